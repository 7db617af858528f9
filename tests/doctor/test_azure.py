"""The checks of credentials, states, rights and Event Grid."""

import json
import shlex
import socket
import threading
from pathlib import Path

import pytest

from azdrift.doctor.results import NoAnswer, attempt_each
from azdrift.sandbox.callers import Caller
from azdrift.sandbox.messages import Response
from tests.support.estate import GROUP, INLINE_GROUP, SUBSCRIPTION, state_of
from tests.terraform.backends.stand_ins import Site, group_state

ACCOUNT = f"{GROUP}/providers/Microsoft.Storage/storageAccounts/devstoreaccount1"
GRID = f"{SUBSCRIPTION}/providers/Microsoft.EventGrid"


def option(command, name):
    words = shlex.split(command)
    return words[words.index(name) + 1]


def declare(*groups, subscription=SUBSCRIPTION, file="shop.tfstate"):
    resources = [
        (f"azurerm_resource_group.g{number}", {"id": f"{subscription}/resourceGroups/{name}"})
        for number, name in enumerate(groups)
    ]
    Path(file).write_text(json.dumps(state_of(*resources)))


def grant(sandbox, roles):
    """By scope. As in Azure, a role covers all below it, and a scope with none refuses."""

    def route(request):
        scope, asked, _ = request.path.lower().partition("/providers/microsoft.authorization/permissions")
        held = [role for at, role in roles.items() if f"{scope}/".startswith(f"{at.lower()}/")]
        if not held:
            return Response(403, {"error": {"code": "AuthorizationFailed"}})
        return Response(body={"value": held}) if asked else None

    sandbox.routes.append(route)


def test_a_sound_setup_passes_and_nothing_is_changed(doctor, sandbox, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    report = doctor("--webhook", "https://localhost:1/CANARY")
    assert report.status == 0
    for check in ("settings", "credentials", "state", "rights", "receiver"):
        report.one(check, "ok")
    for check in ("ledger", "redis", "queue", "last-event", "secrets"):
        report.one(check, "skipped")
    assert sorted(tmp_path.rglob("*")) == before
    assert {request.method for request in sandbox.requests} == {"GET"}


def test_each_bad_setting_is_named_and_the_rest_is_still_checked(doctor):
    Path("azdrift.toml").write_text('stat = "x"\nredis_url = "ftp://:CANARY@x"\ndisabled_rules = ["nope"]')
    report = doctor()
    assert (report.status, len(report.all("settings", "failed")), report.all("settings", "ok")) == (1, 3, [])
    assert "redis_url" in report.one("redis", "skipped")["message"]
    report.one("rights", "ok")


def test_a_file_that_is_no_toml_leaves_the_credentials_to_check(doctor):
    Path("azdrift.toml").write_text("= =")
    report = doctor()
    assert "TOML" in report.one("settings", "failed")["message"]
    assert [one["check"] for one in report.checks if one["status"] == "ok"] == ["credentials"]


def test_a_refused_sign_in_hides_no_state(doctor, sandbox):
    sandbox.faults.refuse_tokens = True
    Path("cut.tfstate").write_text('{"version": 4, "lineage"')
    report = doctor("--state", "shop.tfstate", "cut.tfstate", "absent.tfstate", "none/*.tfstate")
    assert "ARM_CLIENT_SECRET" in report.one("credentials", "failed")["fix"]
    assert len(report.all("state", "failed")) == 3
    report.one("state", "ok")
    report.one("rights", "skipped")
    assert sandbox.client_secret not in report.text


def test_a_missing_role_is_assigned_on_just_the_group_that_lacks_it(doctor, sandbox):
    declare("readable", "it's(odd)")
    grant(sandbox, {f"{SUBSCRIPTION}/resourceGroups/readable": {"actions": ["*/read"]}})
    [command] = doctor().one("rights", "failed")["commands"]
    assert command.startswith("az role assignment create ")
    assert option(command, "--scope") == f"{SUBSCRIPTION}/resourceGroups/it's(odd)"
    assert option(command, "--assignee-object-id") == Caller(None, sandbox.client_id).object_id
    assert option(command, "--assignee-principal-type") == "ServicePrincipal"


@pytest.mark.parametrize(("groups", "flags"), [("abcdef", []), ("a", ["--unmanaged"])])
def test_the_subscription_is_the_scope_for_many_groups_or_for_unmanaged_resources(
    doctor, sandbox, groups, flags
):
    declare(*groups)
    grant(sandbox, {})
    [command] = doctor(*flags).one("rights", "failed")["commands"]
    assert option(command, "--scope") == SUBSCRIPTION


@pytest.mark.parametrize(
    ("roles", "status"),
    [
        ({SUBSCRIPTION: {"actions": ["*"], "notActions": ["Microsoft.Authorization/*/Write"]}}, "ok"),
        ({GROUP: {"actions": ["Microsoft.Network/*"]}}, "ok"),
        ({INLINE_GROUP: {"actions": ["*/read"]}}, "ok"),
        ({GROUP: {"actions": ["Microsoft.Storage/*", "Microsoft.Resources/*"]}}, "failed"),
        ({GROUP: {"actions": ["*"], "notActions": ["Microsoft.Network/*"]}}, "failed"),
    ],
)
def test_any_role_counts_that_reads_the_declared_types(doctor, sandbox, roles, status):
    Path("shop.tfstate").write_text(
        json.dumps(state_of(("azurerm_network_security_group.a", {"id": INLINE_GROUP})))
    )
    grant(sandbox, roles)
    doctor().one("rights", status)


@pytest.mark.parametrize(
    ("failure", "fix"),
    [
        ({"status": 401, "code": "InvalidAuthenticationTokenTenant"}, "ARM_TENANT_ID"),
        ({"status": 404, "code": "SubscriptionNotFound"}, "still exists"),
        ({"status": 403, "body": "<html>Blocked</html>"}, "firewall"),
    ],
)
def test_other_refusals_get_no_role_and_cost_only_their_subscription(doctor, sandbox, failure, fix):
    declare("a", subscription="/subscriptions/other", file="other.tfstate")
    sandbox.faults.fail("/subscriptions/other", **failure)
    report = doctor("--state", "*.tfstate")
    failed = report.one("rights", "failed")
    assert (failed["subject"], failed["commands"], fix in failed["fix"]) == ("other", [], True)
    report.one("rights", "ok")
    report.one("event-grid", "skipped")


@pytest.fixture
def refusing(sandbox):
    """`refusing(code)` is a storage account on the sandbox, which takes Entra tokens and refuses."""

    def account(code):
        refusal = Response(403, b"", {"x-ms-error-code": code})
        sandbox.routes.append(
            lambda request: refusal if request.path.startswith("/devstoreaccount1") else None
        )
        return f"{sandbox.url}/devstoreaccount1"

    return account


def test_a_storage_role_is_assigned_on_the_container_or_the_queue(doctor, sandbox, refusing):
    sandbox.load([{"id": ACCOUNT}])
    account = refusing("AuthorizationPermissionMismatch")
    report = doctor("--state", f"{account}/tfstate/*", "--event-queue", f"{account}/events")
    [blob], [queue] = (report.one(check, "failed")["commands"] for check in ("state", "queue"))
    assert option(blob, "--role") == "Storage Blob Data Reader"
    assert option(blob, "--scope") == f"{ACCOUNT}/blobServices/default/containers/tfstate"
    assert option(queue, "--role") == "Storage Queue Data Message Processor"
    assert option(queue, "--scope") == f"{ACCOUNT}/queueServices/default/queues/events"


def test_an_account_that_we_cannot_see_is_looked_up_by_the_command(doctor, refusing):
    state = f"{refusing('AuthorizationPermissionMismatch')}/tfstate/firewall refused: a.tfstate"
    [command] = doctor("--state", state).one("state", "failed")["commands"]
    assert command.endswith(
        '--scope "$(az storage account show --name devstoreaccount1 --query id -o tsv)"'
        "/blobServices/default/containers/tfstate"
    )


def test_a_firewall_is_told_from_a_missing_role(doctor, refusing):
    failed = doctor("--state", f"{refusing('AuthorizationFailure')}/tfstate/a.tfstate").one("state", "failed")
    assert "firewall" in failed["message"]
    assert [command.split()[3] for command in failed["commands"]] == ["network-rule"]


def test_a_blob_is_read_and_a_queue_keeps_its_messages(doctor, azurite, monkeypatch):
    container, queue = azurite.container(), azurite.queue()
    container.put("a.tfstate", group_state("a"))
    container.put("notes.txt", b"no state")
    queue.send_message("event")
    monkeypatch.setenv("ARM_ACCESS_KEY", azurite.key)
    report = doctor(
        "--state", container.url, f"{azurite.container().url}/b?sv=1&sig=CANARY", "--event-queue", queue.url
    )
    assert report.one("state", "ok")["subject"] == f"{container.url}/a.tfstate"
    assert "SAS" in report.one("state", "failed")["fix"]
    assert report.one("queue", "ok")["message"].endswith("1")
    assert [message.dequeue_count for message in queue.peek_messages()] == [0]


def test_event_grid_must_deliver_to_the_queue_that_is_set(doctor, sandbox, refusing):
    flags = ("--event-queue", f"{refusing('QueueNotFound')}/events")
    assert "/events?code=" in doctor().one("event-grid", "warning")["commands"][0]
    topic = f"{GROUP}/providers/Microsoft.EventGrid/systemTopics/all"
    sandbox.load([{"id": topic, "properties": {"topicType": "Microsoft.Resources.Subscriptions"}}])
    for queue, status in (("another", "failed"), ("events", "ok")):
        destination = {"properties": {"resourceId": ACCOUNT, "queueName": queue}}
        properties = {"deliveryWithResourceIdentity": {"destination": destination}}
        sandbox.load([{"id": f"{topic}/eventSubscriptions/{queue}", "name": queue, "properties": properties}])
        doctor(*flags).one("event-grid", status)


@pytest.mark.parametrize(("state", "status"), [("Succeeded", "ok"), ("AwaitingManualAction", "warning")])
def test_a_webhook_counts_once_it_is_validated(doctor, sandbox, state, status):
    destination = {"properties": {"endpointBaseUrl": "https://azdrift.example.com/events"}}
    properties = {"topic": SUBSCRIPTION, "destination": destination, "provisioningState": state}
    listed = Response(body={"value": [{"name": "ours", "properties": properties}]})
    sandbox.routes.append(lambda request: listed if request.path == f"{GRID}/eventSubscriptions" else None)
    assert doctor().one("event-grid", status)["message"].startswith("ours")


def test_a_server_that_never_answers_is_given_up_on(doctor):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/account/tfstate/a?sig=CANARY"
        report = doctor("--state", url, "--timeout", "0.5")
    assert "in time" in report.one("state", "failed")["message"]


def test_work_that_hangs_or_fails_costs_only_itself():
    never = threading.Event()
    hung, failed, done = attempt_each(lambda work: work(), [never.wait, lambda: 1 / 0, lambda: 7], timeout=1)
    never.set()
    assert (type(hung), type(failed), done) == (NoAnswer, ZeroDivisionError, 7)


def test_the_table_is_short_for_many_states_and_keeps_names_as_text(azdrift):
    for number in range(20):
        declare("a", file=f"{number}.tfstate")
    ran = azdrift("doctor", "--state", "*.tfstate", "\x1b[2J[red]gone")
    assert ran.status == 1
    assert "and 20 more" in ran.out
    assert "\\x1b[2J[red]gone: No such file" in ran.out
    assert "Fix: Correct `state`" in ran.out


def test_a_workspace_that_refuses_the_token_fails(doctor, monkeypatch):
    monkeypatch.setenv("TFE_TOKEN", "CANARY")
    with Site() as site:
        site.answer = lambda path: (401, {}, b"")
        failed = doctor("--state", f"{site.url}/app/acme/workspaces/app").one("state", "failed")
    assert "expired" in failed["message"]
    assert "token" in failed["fix"]


def test_a_configuration_that_is_gone_is_to_blame_rather_than_the_state(doctor):
    assert "config_dir" in doctor("--config-dir", "gone").one("state", "failed")["fix"]

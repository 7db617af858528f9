"""What a state takes or drops while azdrift is not running, so that no process has its earlier version."""

import json

import pytest
from sqlalchemy import text

from azdrift.ledger.clock import Clock
from azdrift.states.outlines import UNKNOWN
from tests.lifecycle.stories import ADDRESS, CLOSED, ENV, RULE, SOURCE, declare, heard, paths, with_code
from tests.support import estate
from tests.support.bench import AZURE_CLI, DEPLOYER, small_state
from tests.support.estate import INLINE_GROUP, instances, without

RULES = "/properties/securityRules"
ACCOUNT, SSH = "azurerm_storage_account.data", 'azurerm_network_security_rule.split["ssh"]'


def come_back(bench, announce=True, **options):
    """Starts again ten minutes later, and then gets the event of a write from that time."""
    written, code = bench.now, bench.folder / "code"
    bench.now += 600
    bench.start(config_dir=code if code.exists() else None, **options.pop("settings", {}))
    if announce:
        bench.announce(INLINE_GROUP, at=written, **options)
    for seconds in (1, 40):
        bench.work(after=seconds)


def open_the_port(bench):
    bench.edit(INLINE_GROUP, SOURCE, "*")
    declare(bench, source="*")


@pytest.mark.parametrize("client", [None, AZURE_CLI])
@pytest.mark.parametrize(("pointer", "value", "old"), [(SOURCE, "*", CLOSED), (ENV, "test", "prod")])
def test_the_code_gives_the_old_value_back(idle, receiver, pointer, value, old, client):
    with_code(idle).edit(INLINE_GROUP, pointer, value)
    declare(idle, **{"source" if pointer == SOURCE else "env": value})
    come_back(idle, client=client)
    [change] = idle.findings()[0]["changes"]
    assert (change["declared"], change["live"], change["actor"]["name"]) == (old, value, "alex@example.com")
    idle.work(after=7200)
    assert heard(receiver) == ["opened absorbed"]
    idle.edit(INLINE_GROUP, pointer, old)
    declare(idle)
    idle.work(after=10)
    assert heard(receiver)[1:] == ["resolved reverted"]


def test_with_no_code_the_portals_severe_change_opens_and_an_apply_ends_it(either, receiver):
    open_the_port(either)
    come_back(either)
    [finding] = either.findings()
    assert (finding["severity"], finding["changes"][0]["declared"]) == ("critical", UNKNOWN)
    either.edit(INLINE_GROUP, SOURCE, CLOSED)
    declare(either)
    either.announce(INLINE_GROUP, by="terraform")
    for seconds in (10, 7200):
        either.work(after=seconds)
    assert (either.findings(), len(receiver.notices)) == ([], 2)
    with either.watcher.ledger.reading() as connection:
        rows = connection.execute(text("SELECT outline, earlier_outline FROM claims")).all()
    assert (CLOSED in repr(rows), RULE["access"] in repr(rows)) == (False, False)
    assert {row.earlier_outline for row in rows} == {None}


@pytest.mark.parametrize("source", ['"*"', '"192.0.2.0/24"', "var.it"])
def test_a_persons_apply_is_no_drift_unless_the_code_has_the_very_value_that_the_state_had(
    idle, receiver, source
):
    open_the_port(with_code(idle, source=source))
    come_back(idle, client=AZURE_CLI)
    assert receiver.notices == []


def test_a_deployers_apply_is_no_drift_though_the_code_is_behind(idle, receiver):
    open_the_port(with_code(idle))
    come_back(idle, by="terraform", settings={"deployers": [DEPLOYER]})
    assert receiver.notices == []


def test_a_second_restart_before_any_check_loses_nothing(idle, receiver):
    open_the_port(with_code(idle))
    restarted = idle.another_process(config_dir=idle.folder / "code")
    restarted.prepare_to_serve()
    restarted.keep_up()
    idle.edit(INLINE_GROUP, ENV, "test")
    declare(idle, source="*", env="test")
    come_back(idle)
    assert len(paths(idle.findings()[0])) == 2


@pytest.mark.parametrize("how", ["added", "removed"])
def test_a_whole_rule_counts(idle, how):
    live, state = with_code(idle).sandbox.get(INLINE_GROUP)["properties"]["securityRules"], small_state()
    declared = instances(state)[ADDRESS]["attributes"]["security_rule"]
    if how == "added":
        name, changed = "extra", {"priority": 777}
        live.append({"name": name, "properties": live[1]["properties"] | changed})
        declared.append(RULE | changed | {"name": name})
    else:
        name = declared.pop(0)["name"]
        live.pop(1)
    idle.edit(INLINE_GROUP, RULES, live)
    idle.save(state)
    come_back(idle)
    assert [paths(finding) for finding in idle.findings()] == [[f'security_rule["{name}"]']]


@pytest.mark.parametrize("declared", [True, False])
def test_a_deletion_that_a_refresh_dropped_opens_while_the_code_has_the_resource(idle, receiver, declared):
    with_code(idle, declared=declared).sandbox.delete(INLINE_GROUP)
    idle.save(without(small_state(), ADDRESS))
    come_back(idle, kind="DeleteSuccess", operation="x/y/delete", client=AZURE_CLI)
    found = [(it["kind"], it["resource_id"], it["absorbed"]) for it in idle.findings()]
    assert (found, idle.coverage()["unchecked"]) == ([("deleted", INLINE_GROUP, True)] * declared, [])


def test_an_open_finding_that_the_state_took_meanwhile_is_not_found_twice(bench, receiver):
    bench.change(INLINE_GROUP, SOURCE, "*")
    declare(bench, source="*")
    come_back(bench, announce=False)
    assert [change["declared"] for change in bench.findings()[0]["changes"]] == [CLOSED]
    assert heard(receiver) == ["opened", "updated absorbed"]


@pytest.mark.parametrize(
    ("address", "pointer", "at", "live", "old"),
    [
        (
            ACCOUNT,
            "/properties/networkAcls/defaultAction",
            "/network_rules/0/default_action",
            "Allow",
            "Deny",
        ),
        (ACCOUNT, "/properties/supportsHttpsTrafficOnly", "/https_traffic_only_enabled", False, True),
        (SSH, "/properties/sourceAddressPrefix", "/source_address_prefix", "*", UNKNOWN),
    ],
)
def test_other_types_count_too(idle, address, pointer, at, live, old):
    idle.save(state := estate.load("state.json"))
    instance, written = instances(state)[address], idle.start().now
    idle.edit(instance["attributes"]["id"], pointer, live)
    instance["attributes"] = estate.with_value(instance["attributes"], at, live)
    idle.save(state)
    idle.start().announce(instance["attributes"]["id"], at=written)
    idle.work(after=1)
    [finding] = idle.findings()
    assert (finding["address"], [it["declared"] for it in finding["changes"]]) == (address, [old])


@pytest.mark.parametrize("kind", ["changed", "deleted"])
def test_an_azapi_resource_counts_too(idle, kind):
    account = f"{estate.GROUP}/providers/Microsoft.Storage/storageAccounts/stpublic"

    def state(is_public):
        body = json.dumps({"properties": {"allowBlobPublicAccess": is_public}})
        attributes = {"id": account, "type": "Microsoft.Storage/storageAccounts@2023-01-01", "body": body}
        return estate.state_of(("azapi_resource.it", attributes))

    idle.sandbox.load([{"id": account, "properties": {"allowBlobPublicAccess": False}}])
    idle.save(state(False))
    written = idle.start().now
    if kind == "changed":
        idle.edit(account, "/properties/allowBlobPublicAccess", True)
    else:
        idle.sandbox.delete(account)
    idle.save(state(True) if kind == "changed" else estate.state_of() | {"serial": 2})
    idle.start().announce(account, at=written)
    idle.work(after=1)
    assert [(finding["kind"], finding["absorbed"]) for finding in idle.findings()] == [(kind, True)]


def test_an_apply_that_changed_everything_meanwhile_is_no_drift_and_fails_no_check(idle, receiver):
    def other(value):
        if isinstance(value, dict):
            return {name: it if name in ("id", "name") else other(it) for name, it in value.items()}
        if isinstance(value, list):
            more = [value[0] | {"name": "gone"}] if value and isinstance(value[0], dict) else []
            return [*map(other, value), *more]
        return f"{value}x" if isinstance(value, str) else value and value + 5000

    earlier = estate.load("state.json")
    for instance in instances(earlier).values():
        instance["attributes"] = other(instance["attributes"])
    idle.save(earlier)
    restarted = idle.another_process()
    restarted.prepare_to_serve()
    restarted.keep_up()
    idle.save(estate.load("state.json"))
    idle.start().work(after=60)
    with idle.watcher.ledger.reading() as connection:
        unused = connection.scalars(
            text("SELECT address FROM claims WHERE earlier_outline IS NOT NULL")
        ).all()
    unchecked = [it for it in idle.coverage()["unchecked"] if "want of the provider" not in it["reason"]]
    assert (receiver.notices, unchecked, unused) == ([], [], [])


def test_a_clock_that_steps_back_does_not_delay_what_the_code_shows(idle, receiver):
    open_the_port(with_code(idle))
    idle.work(after=5)
    clock = Clock(lambda: idle.now)
    clock.keep(idle.watcher.ledger)
    idle.now -= 3600
    clock.keep(idle.watcher.ledger)
    for seconds in (31, 31):
        idle.work(after=seconds)
    assert heard(receiver) == ["opened absorbed"]

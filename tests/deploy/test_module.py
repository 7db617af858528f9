import json
import re
import time
from collections import Counter
from contextlib import closing

import pytest

from azdrift.cli import build_parser
from azdrift.events.deliveries import parse_delivery
from azdrift.ledger import due, progress
from azdrift.sandbox import Sandbox
from azdrift.settings.loading import load_settings
from azdrift.settings.schema import Settings
from tests.deploy.plans import (
    CHECKOUT,
    GROUP,
    HOME,
    MODULE,
    OTHER,
    STATES,
    TOPIC_PRINCIPAL,
    Plan,
    lay_out,
    topic,
)
from tests.support import programs
from tests.support.estate import assert_no_secret
from tests.support.requirements import require
from tests.support.terraform import Terraform, TerraformFailed

SUBSCRIPTION = f"/subscriptions/{HOME}"
CONTAINERS = f"{STATES}/blobServices/default/containers"
ON_TOPIC = "eventgrid_system_topic_event_subscription"
APPS = ("server", "worker")


@pytest.fixture(scope="module")
def made(tmp_path_factory, plugin_dir):
    """What Terraform printed for main.tf, and the plan."""
    folder = lay_out(tmp_path_factory.mktemp("module"), "main.tf")
    with (
        Sandbox(folder / "sandbox", [topic("defender", STATES), topic("activity", SUBSCRIPTION)]) as sandbox,
        closing(Terraform(require(programs.TERRAFORM), folder, sandbox.environment())) as terraform,
    ):
        terraform.run("init", f"-plugin-dir={plugin_dir}")
        terraform.run("fmt", "-check", "-diff", "-recursive")
        validation = json.loads(terraform.run("validate", "-json"))
        printed = terraform.run("plan", "-out=plan")
        return validation, printed, Plan(terraform.run("show", "-json", "plan"))


@pytest.fixture
def plan(made):
    return made[2]


def filter_of(subscription, operator):
    (condition,) = subscription["advanced_filter"][0][operator]
    return condition["key"], condition["values"]


def container(plan, module, app):
    return plan.one(module, "container_app", name=app)["template"][0]["container"][0]


def test_it_is_valid_without_a_warning_and_a_plan_prints_no_secret(made):
    validation, printed, _ = made
    assert validation["diagnostics"] == []
    assert "Warning" not in printed
    assert_no_secret(printed)


def test_by_default_nothing_is_granted_beyond_reading_and_the_queue(plan):
    assert Counter(plan.roles("least")) == {
        ("Reader", SUBSCRIPTION): 1,
        ("Storage Blob Data Reader", f"{CONTAINERS}/prod"): 1,
        ("Storage Blob Data Reader", f"{CONTAINERS}/test"): 1,
        # On the module's own storage account: azdrift's three, then two for each topic.
        ("Storage Queue Data Message Processor", None): 1,
        ("Storage Blob Data Reader", None): 1,
        ("Storage Queue Data Message Sender", None): 3,
        ("Storage Blob Data Contributor", None): 2,
    }
    assert plan.all("least", "role_definition") == []


def test_the_wider_role_has_the_actions_that_the_manual_asks_for(plan):
    rights = (
        (CHECKOUT / "docs/reference/coverage.md").read_text().partition("## Rights")[2].partition("\n## ")[0]
    )
    asked = set(re.findall(r"`(Microsoft\.\S+/action)`", rights))
    assert asked
    for scope in (SUBSCRIPTION, f"/subscriptions/{OTHER}"):
        (permissions,) = plan.one("private", "role_definition", scope=scope)["permissions"]
        assert asked <= set(permissions["actions"])
        assert not permissions["data_actions"]
        assert {(None, scope), ("Reader", scope)} <= set(plan.roles("private"))


def test_topics_are_made_where_azure_wants_them(plan):
    for source, place in ((SUBSCRIPTION, ("global", "rg-least")), (STATES, ("northeurope", "rg-platform"))):
        made = plan.one("least", "eventgrid_system_topic", source_resource_id=source)
        assert (made["location"], made["resource_group_name"]) == place
        assert made["identity"][0]["type"] == "SystemAssigned"


def test_an_existing_topic_is_used_and_no_second_one_is_made(plan):
    assert plan.one("private", "eventgrid_system_topic")["source_resource_id"] == SUBSCRIPTION
    assert plan.one("private", ON_TOPIC, system_topic="defender")["resource_group_name"] == "rg-platform"
    assert plan.all("alone", "eventgrid_system_topic") == []
    assert plan.one("alone", ON_TOPIC)["system_topic"] == "activity"
    assert plan.one(
        "alone",
        "role_assignment",
        principal_id=TOPIC_PRINCIPAL,
        role_definition_name="Storage Queue Data Message Sender",
    )


def test_every_source_delivers_to_the_queue_and_has_dead_letters(plan):
    for module, here, elsewhere in (("least", 2, 0), ("private", 2, 0), ("separate", 1, 0), ("alone", 1, 2)):
        on_topics, at_scopes = plan.all(module, ON_TOPIC), plan.all(module, "eventgrid_event_subscription")
        assert (len(on_topics), len(at_scopes)) == (here, elsewhere)
        for subscription in on_topics + at_scopes:
            assert subscription["storage_queue_endpoint"][0]["queue_name"] == "events"
            (dead_letters,) = subscription["storage_blob_dead_letter_destination"]
            assert dead_letters["storage_blob_container_name"] == "dead-letters"
        for subscription in on_topics:
            assert subscription["delivery_identity"][0]["type"] == "SystemAssigned"
            assert subscription["dead_letter_identity"][0]["type"] == "SystemAssigned"


def test_the_filters_drop_only_what_azdrift_would_ignore(plan):
    def writes(event_type, operation):
        event = {
            "id": "1",
            "eventType": event_type,
            "eventTime": "2026-01-01T00:00:00Z",
            "subject": STATES,
            "dataVersion": "2",
            "data": {"operationName": f"Microsoft.Storage/storageAccounts{operation}"},
        }
        return parse_delivery(json.dumps([event]).encode(), 0).writes

    for subscription in (
        plan.one("least", ON_TOPIC, system_topic=f"azdrift-{HOME}"),
        plan.one("public", "eventgrid_event_subscription", scope=f"/subscriptions/{OTHER}"),
    ):
        assert len(set(subscription["included_event_types"])) == 9
        assert all(writes(name, "/regenerateKey/action") for name in subscription["included_event_types"])
        key, endings = filter_of(subscription, "string_not_ends_with")
        assert key == "data.operationName"
        assert "/listKeys/action" in endings
        assert len(endings) <= 25
        assert not any(writes("Microsoft.Resources.ResourceActionSuccess", ending) for ending in endings)


def test_a_state_account_sends_only_the_blobs_of_its_containers(plan):
    far = f"/subscriptions/{OTHER}/resourceGroups/rg-far/providers/Microsoft.Storage/storageAccounts/far"
    for subscription, names in (
        (plan.one("least", ON_TOPIC, system_topic="azdrift-states"), ["prod", "test"]),
        (
            plan.one("alone", "eventgrid_event_subscription", scope=far.replace(OTHER, OTHER.upper())),
            ["tfstate"],
        ),
    ):
        types = ["Microsoft.Storage.BlobCreated", "Microsoft.Storage.BlobDeleted"]
        assert subscription["included_event_types"] == types
        prefixes = [f"/blobServices/default/containers/{name}/blobs/" for name in names]
        assert filter_of(subscription, "string_begins_with") == ("subject", prefixes)


@pytest.mark.parametrize(
    ("module", "has_keys", "firewall"),
    [
        ("least", False, "Deny"),
        ("private", False, "Deny"),
        ("public", True, "Allow"),
        ("alone", True, "Allow"),
    ],
)
def test_the_queue_is_locked_unless_a_source_has_no_identity(plan, module, has_keys, firewall):
    account = plan.one(module, "storage_account")
    (rules,) = account["network_rules"]
    assert (account["shared_access_key_enabled"], rules["default_action"]) == (has_keys, firewall)
    assert "AzureServices" in rules["bypass"]
    assert not account["allow_nested_items_to_be_public"]


def test_the_event_wiring_alone_makes_nothing_else(plan):
    kinds = {item["type"] for item in plan.changes if item["address"].startswith("module.alone.")}
    assert {kind.split("_")[1] for kind in kinds} == {"storage", "eventgrid", "role"}
    assert {queue["name"] for queue in plan.all("alone", "storage_queue")} == {"events", "events-poison"}


@pytest.mark.parametrize("module", ["least", "private", "public"])
def test_the_ledger_and_redis_are_private_and_suit_celery(plan, module):
    assert plan.one(module, "postgresql_flexible_server")["public_network_access_enabled"] is False
    redis = plan.one(module, "managed_redis", public_network_access="Disabled")["default_database"][0]
    suitable = {
        "clustering_policy": "NoCluster",
        "eviction_policy": "NoEviction",
        "client_protocol": "Encrypted",
    }
    assert suitable.items() <= redis.items()


def test_the_database_waits_for_the_endpoint_since_a_server_refuses_two_operations_at_once(plan):
    resources = plan.configuration["root_module"]["module_calls"]["least"]["module"]["resources"]
    (child,) = (item for item in resources if item["type"].startswith("azurerm_postgresql_flexible_server_"))
    assert "azurerm_private_endpoint.this" in child["depends_on"]


def test_the_image_can_be_pulled_from_a_registry_in_either_mode(plan):
    registry = f"{GROUP}/providers/Microsoft.ContainerRegistry/registries/images"
    roles = {role for role, scope in plan.roles("private") if scope == registry}
    assert roles == {"AcrPull", "Container Registry Repository Reader"}


def test_a_given_network_gets_the_endpoints_each_in_its_zone(plan):
    subnets = f"{GROUP}/providers/Microsoft.Network/virtualNetworks/hub/subnets"
    assert plan.all("private", "virtual_network") == plan.all("private", "private_dns_zone") == []
    assert plan.one("private", "container_app_environment")["infrastructure_subnet_id"] == f"{subnets}/apps"
    endpoints = plan.all("private", "private_endpoint")
    assert {endpoint["subnet_id"] for endpoint in endpoints} == {f"{subnets}/endpoints"}
    assert Counter(
        (
            endpoint["private_service_connection"][0].get("private_connection_resource_id"),
            *endpoint["private_service_connection"][0]["subresource_names"],
            endpoint["private_dns_zone_group"][0]["private_dns_zone_ids"][0].rpartition("/")[2],
        )
        for endpoint in endpoints
    ) == Counter(
        [
            (STATES, "blob", "blob.example"),
            (None, "blob", "blob.example"),
            (None, "queue", "queue.example"),
            (None, "postgresqlServer", "postgres.example"),
            (None, "redisEnterprise", "redis.example"),
        ]
    )


def test_a_new_network_resolves_its_endpoints(plan):
    zones = {zone["name"] for zone in plan.all("least", "private_dns_zone")}
    links = plan.all("least", "private_dns_zone_virtual_network_link")
    assert zones == {link["private_dns_zone_name"] for link in links}
    assert len(zones) == len(plan.all("least", "private_endpoint")) == 4
    (delegation,) = plan.one("least", "subnet", name="apps")["delegation"]
    assert delegation["service_delegation"][0]["name"] == "Microsoft.App/environments"


def test_the_page_is_private_until_ranges_are_named(plan):
    assert plan.one("least", "container_app_environment")["internal_load_balancer_enabled"]
    assert not plan.one("public", "container_app_environment")["internal_load_balancer_enabled"]
    (ingress,) = plan.one("public", "container_app", name="azdrift-server")["ingress"]
    (allowed,) = ingress["ip_security_restriction"]
    assert (allowed["action"], allowed["ip_address_range"]) == ("Allow", "203.0.113.0/24")
    assert not ingress["allow_insecure_connections"]
    assert plan.one("public", "container_app", name="azdrift-worker")["ingress"] == []


def test_the_workers_scale_on_the_backlog_that_the_api_reports(plan, idle, postgres_url):
    server, worker = (
        plan.one("private", "container_app", name=f"drift-private-{app}")["template"][0] for app in APPS
    )
    assert (server["max_replicas"], server["custom_scale_rule"], worker["max_replicas"]) == (1, [], 6)
    [rule] = worker["custom_scale_rule"]
    assert rule["authentication"] == [{"secret_name": "env-pgpassword", "trigger_parameter": "password"}]

    # The plan does not show it, since the host beside it is not known yet.
    [query] = re.findall(r'query += "(.*)"', (MODULE / "apps.tf").read_text())
    now = time.time()
    with idle.another_process(database_url=postgres_url).ledger.transaction() as connection:
        due.add(connection, ["idle", "due", "also due", "later"])
        due.mark(connection, ["due", "also due"], now - 60, due.Priority.SWEEP)
        due.mark(connection, ["later"], now + 600, due.Priority.SWEEP)
        counted = connection.exec_driver_sql(query).scalar()
        assert counted == progress.backlog(connection, now).roots == 2


def test_the_server_and_the_workers_share_settings_and_secrets(plan):
    server, worker = (plan.one("private", "container_app", name=f"drift-private-{app}") for app in APPS)
    assert [app["template"][0]["min_replicas"] for app in (server, worker)] == [1, 3]
    assert server["secret"] == worker["secret"]
    assert server["registry"][0]["server"] == "images.example"

    serving, working = (container(plan, "private", f"drift-private-{app}") for app in APPS)
    for command, planned in (("serve", serving), ("worker", working)):
        assert planned["args"][0] == command
        port = build_parser().parse_args(planned["args"]).port
        assert port == planned["liveness_probe"][0]["port"] == server["ingress"][0]["target_port"]
    assert serving["env"] == working["env"]
    secrets = {secret["name"]: secret.get("value") for secret in server["secret"]}
    variables = {variable["name"]: variable for variable in serving["env"]}
    assert secrets[variables["SLACK_URL"]["secret_name"]] == "https://chat.example/CANARY"
    assert secrets[variables["AZDRIFT_DIGEST_KEY"]["secret_name"]].startswith("CANARY-digest-key")
    assert_no_secret(json.dumps(serving["env"]))

    folder, _, name = variables["AZDRIFT_SETTINGS"]["value"].rpartition("/")
    assert folder == serving["volume_mounts"][0]["path"]
    assert (secrets[name], secrets["manifest"]) == ("config_dir = 'manifest'", "{}")


def test_sign_in_reaches_the_server_as_valid_settings_and_a_secret(plan, monkeypatch):
    server = plan.one("public", "container_app", name="azdrift-server")
    variables = {variable["name"]: variable for variable in server["template"][0]["container"][0]["env"]}
    monkeypatch.setenv("AZDRIFT_OIDC", variables["AZDRIFT_OIDC"]["value"])
    oidc = load_settings({}).oidc
    assert re.fullmatch(r"https://login.microsoftonline.com/[-\w]{36}/v2.0", oidc.issuer)
    assert [(it.role, it.owners) for it in oidc.grants] == [("read-only", None), ("operator", ("payments",))]
    secrets = {secret["name"]: secret.get("value") for secret in server["secret"]}
    assert secrets[variables[oidc.client_secret.env]["secret_name"]] == "CANARY-client-secret"


def test_each_variable_is_a_setting(plan):
    names = {variable["name"] for variable in container(plan, "least", "azdrift-server")["env"]}
    settings = {f"AZDRIFT_{name}".upper() for name in Settings.model_fields}
    assert {name for name in names if name.startswith("AZDRIFT_")} - settings == {"AZDRIFT_SETTINGS"}


def test_the_manual_names_each_input_and_output():
    manual = (CHECKOUT / "docs/reference/terraform-module.md").read_text()
    declared = "".join(path.read_text() for path in MODULE.glob("*.tf"))
    for word, heading in (("variable", "Input"), ("output", "Output")):
        table = manual.partition(f"| {heading} |")[2].partition("\n\n")[0]
        listed = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE)))
        assert sorted(listed) == sorted(re.findall(rf'^{word} "(\w+)"', declared, re.MULTILINE))


MISTAKES = {
    "bad_inputs.tf": [
        "Use 3 to 16 lower-case letters",
        "the text of the settings, not their path",
        "so no dot",
        "as a GUID",
        "the resource ID of a storage account",
        "Name 1 to 25 containers",
        "azdrift only reads",
        "Give IPv4 ranges",
        "24 characters or more",
        "three kinds of character",
        "must be base64",
    ],
    "bad_topics.tf": [
        "Each key must be one of subscription_ids",
        "The topic anonymous needs a system-assigned identity",
        f"The topic foreign belongs to {STATES}",
    ],
}


@pytest.mark.parametrize("configuration", MISTAKES)
def test_mistakes_are_refused_with_their_cause(tmp_path, sandbox, terraform, configuration):
    sandbox.load([topic("anonymous", SUBSCRIPTION, with_identity=False), topic("foreign", STATES)])
    with pytest.raises(TerraformFailed) as refusal:
        terraform(lay_out(tmp_path, configuration), sandbox.environment()).run("plan")
    message = " ".join(str(refusal.value).split())
    assert [cause for cause in MISTAKES[configuration] if cause not in message] == []
    assert_no_secret(message)

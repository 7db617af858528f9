"""The comparison on the real provider's schemas, with values that no sandbox has to make."""

import json

import pytest

from azdrift.compare.verdict import compare
from azdrift.model.claims import Claim, Claims
from azdrift.model.declared import Declared
from azdrift.model.observation import Observation
from azdrift.readers.provider.blocks import resource_block
from azdrift.readers.provider.ownership import without_owned
from azdrift.settings.rules import rules_from
from azdrift.settings.schema import Settings
from tests.support import programs
from tests.support.estate import GROUP
from tests.support.requirements import require

TARGET = f"{GROUP}/providers/a.b/things/it".lower()
GUID = "b24988ac-6180-42a0-ab88-20f7382dd24c"


@pytest.fixture
def judged(provided):
    """`judged(type, declared, live)` is the drift, or None."""
    pool, binary = provided.readers.provider.binaries.pool, require(programs.PROVIDER)

    def judge(name, declared, live, claims=(), evidence=None, facts=None):
        resource = Declared("s", f"azurerm_{name}.it", f"azurerm_{name}", TARGET, "f", declared)
        block = resource_block(pool.schema(binary, resource.type), declared, live)
        others = Claims(claims, state="s", address=resource.address, target=TARGET)
        block = without_owned(block, resource, TARGET, claims)
        rules = rules_from(Settings())
        seen = Observation(live, None, facts or {})
        return compare(resource, seen, block, others, rules, gather=lambda *_: evidence).drift

    return judge


def flows(*streams):
    return [{"streams": list(each)} for each in streams]


def rule_set(*ranges, action="Deny"):
    return [{"default_action": action, "ip_rule": [{"action": "Allow", "ip_range": each} for each in ranges]}]


@pytest.mark.parametrize(
    ("name", "attribute", "declared", "noise", "real"),
    [
        ("redis_cache", "sku_name", "Premium", "premium", "Basic"),
        ("redis_cache", "tags", {"Env": "prod"}, {"env": "prod"}, {"Env": "Prod"}),
        ("redis_cache", "zones", None, [], ["1"]),
        ("role_definition", "description", "Reads", "Reads", "reads"),
        ("role_definition", "assignable_scopes", [GROUP, "/x"], ["/x", GROUP.upper()], [GROUP]),
        ("synapse_workspace_aad_admin", "object_id", GUID, GUID.upper(), GUID.replace("b", "c")),
        (
            "firewall",
            "dns_servers",
            ["10.0.0.1", "10.0.0.2"],
            ["10.0.0.1", "10.0.0.2"],
            ["10.0.0.2", "10.0.0.1"],
        ),
        ("api_management_api", "service_url", "https://a.test/V1", "https://A.test/V1", "https://a.test/v1"),
        ("servicebus_queue", "lock_duration", "PT60S", "PT1M", "PT5M"),
        (
            "policy_definition",
            "policy_rule",
            '{"a":1,"b":["x"]}',
            '{ "b": ["x"], "a": 1 }',
            '{"a":1,"b":["X"]}',
        ),
        ("policy_definition", "metadata", '{"v":"1"}', '{"v":"1","updatedBy":"x"}', '{"v":"2"}'),
        ("mssql_server", "administrator_login_password", "CANARY-1", "", "CANARY-2"),
        ("signalr_service", "location", "westeurope", "West Europe", "North Europe"),
        (
            "container_registry",
            "network_rule_set",
            rule_set("10.0.0.1"),
            rule_set("10.0.0.1/32"),
            rule_set("10.0.0.1/31"),
        ),
        ("redis_cache", "redis_version", "6.0", "6.0.14", "4.0.14"),
        ("dns_ns_record", "records", ["a.test", "b.test"], ["b.test", "a.test"], ["a.test"]),
        ("monitor_data_collection_rule", "data_flow", flows("ab", "c"), flows("c", "ba"), flows("a", "c")),
        (
            "servicebus_subscription_rule",
            "correlation_filter",
            *([{"correlation_id": word}] for word in ("Eu", "Eu", "eu")),
        ),
        ("servicebus_subscription_rule", "action", "SET to = 'Eu'", "set to = 'Eu'", "SET to = 'eu'"),
        (
            "signalr_service",
            "cors",
            *([{"allowed_origins": list(origins)}] for origins in ("ab", "ba", "abc")),
        ),
        (
            "mysql_flexible_server",
            "storage",
            *(
                [{"auto_grow_enabled": True, "size_gb": size, "iops": iops}]
                for size, iops in ((20, 360), (30, 390), (30, 900))
            ),
        ),
        (
            "api_management_api_policy",
            "xml_content",
            '<policies><base a="1" b="2" /></policies>',
            "<policies>\r\n\t<base b='2' a='1'></base>\r\n</policies>",
            '<policies><base a="1" b="3" /></policies>',
        ),
        ("dns_aaaa_record", "records", ["2001:db8::1"], ["2001:0DB8:0:0:0:0:0:1"], ["2001:db8::10"]),
        ("ip_group", "cidrs", ["2001:db8::/48"], ["2001:db8:0::/48"], ["2001:db8::/32"]),
        ("private_dns_zone_virtual_network_link", "resolution_policy", "", "None", "NxDomainRedirect"),
    ],
)
def test_noise_and_its_look_alike(judged, name, attribute, declared, noise, real):
    assert judged(name, {attribute: declared}, {attribute: noise}) is None

    drift = judged(name, {attribute: declared}, {attribute: real})

    assert drift.changes[0].path.startswith(attribute)
    assert "CANARY" not in json.dumps(drift.to_json())


def test_what_nobody_can_set_or_read_is_not_compared(judged):
    def values(word):
        names = ("id", "fully_qualified_domain_name", "administrator_login_password_wo_version")
        return dict.fromkeys(names, word) | {"timeouts": {"read": word}}

    assert judged("mssql_server", values("a"), values("b")) is None


def test_a_deprecated_twin_is_one_change(judged):
    def values(on):
        return {"local_authentication_enabled": on, "local_authentication_disabled": not on}

    drift = judged("log_analytics_workspace", values(False), values(True))

    assert ([change.path for change in drift.changes], drift.severity) == (
        ["local_authentication_enabled"],
        "high",
    )
    assert [(it.path, it.live, name) for it, name in drift.deprecated] == [
        ("local_authentication_disabled", False, "local_authentication_enabled")
    ]


def test_an_emptied_secret_is_drift_where_azure_gave_out_the_secrets(judged):
    sides = [{"secret": [{"name": "db", "value": value}]} for value in ("CANARY", "")]

    assert judged("container_app", *sides) is None
    drift = judged("container_app", *sides, facts={"disclosed": ["secret"]})
    assert [change.path for change in drift.changes] == ['secret["db"].value']


def test_a_new_order_is_drift_for_blocks_that_run_in_order(judged):
    def template(block, names):
        return {"template": [{block: [{"name": name, "image": "app:1"} for name in names]}]}

    assert judged("container_app", template("container", "ab"), template("container", "ba")) is None
    swapped = judged("container_app", template("init_container", "ab"), template("init_container", "ba"))
    assert swapped.changes[0].path == "template.init_container[0].name"
    added = judged("container_app", template("init_container", "ab"), template("init_container", "cab"))
    assert [change.path for change in added.changes] == ['template.init_container["c"]']


def test_a_member_whose_name_is_sensitive_is_not_named(judged):
    added = {"protected_parameter": [{"name": "CANARY", "value": "CANARY"}]}

    drift = judged("virtual_machine_run_command", {"protected_parameter": []}, added)

    assert "CANARY" not in json.dumps(drift.to_json())


def test_a_secret_that_the_schema_does_not_mark_is_hidden(judged):
    drift = judged("virtual_network_gateway_connection", {"shared_key": "CANARY"}, {"shared_key": "CANARY2"})

    assert "CANARY" not in json.dumps(drift.to_json())


@pytest.mark.parametrize(
    ("channel", "live", "moved_by_itself"),
    [
        ("patch", "1.30.9", True),
        ("patch", "1.31.0", False),
        ("stable", "1.31.0", True),
        ("rapid", "1.29.9", False),
        ("node-image", "1.30.9", False),
        (None, "1.30.9", False),
    ],
)
def test_a_pools_version_moves_only_within_its_channel(judged, channel, live, moved_by_itself):
    name = "orchestrator_version"

    drift = judged("kubernetes_cluster_node_pool", {name: "1.30.2"}, {name: live}, evidence=channel)

    assert (drift is None) == moved_by_itself


@pytest.mark.parametrize(("capacity", "noise"), [(4, True), (9, False), (1, False)])
def test_an_event_hub_inflates_only_upwards_to_its_limit(judged, capacity, noise):
    values = {"auto_inflate_enabled": True, "maximum_throughput_units": 8, "capacity": 2}

    assert (judged("eventhub_namespace", values, values | {"capacity": capacity}) is None) == noise


@pytest.mark.parametrize(
    ("name", "attribute", "declared", "live", "severity"),
    [
        ("cosmosdb_account", "public_network_access_enabled", False, True, "high"),
        ("cosmosdb_account", "public_network_access_enabled", True, False, "medium"),
        ("cosmosdb_account", "ip_range_filter", ["10.0.0.1"], ["10.0.0.1", "0.0.0.0/0"], "critical"),
        ("cosmosdb_account", "ip_range_filter", ["10.0.0.1", "10.0.0.2"], ["10.0.0.1"], "medium"),
        ("cosmosdb_account", "minimal_tls_version", "Tls12", "Tls", "high"),
        ("mssql_server", "minimum_tls_version", "1.2", "Disabled", "high"),
        ("mssql_server", "minimum_tls_version", "Disabled", "1.2", "medium"),
        ("mssql_server", "minimum_tls_version", "1.0", "1.2", "medium"),
        ("redis_cache", "non_ssl_port_enabled", False, True, "high"),
        ("kubernetes_cluster", "local_account_disabled", True, False, "high"),
        ("storage_container", "container_access_type", "private", "blob", "critical"),
        ("container_registry", "network_rule_set", rule_set(), rule_set(action="Allow"), "high"),
        ("container_registry", "network_rule_set", rule_set(), rule_set("10.0.0.0/8"), "high"),
        ("container_registry", "network_rule_set", rule_set(), rule_set("0.0.0.0/0"), "critical"),
    ],
)
def test_exposure_is_rated_on_any_type(judged, name, attribute, declared, live, severity):
    assert judged(name, {attribute: declared}, {attribute: live}).severity == severity


def test_a_copy_is_stale_once_its_owner_has_left_and_an_addition_is_drift_again(judged):
    left = Claim(
        "other", 'module.m["a.b"].azurerm_iothub_route.r[0]', TARGET, f"{TARGET}/routes/r", removed=True
    )
    none, one = {"route": []}, {"route": [{"name": "r", "source": "DeviceMessages"}]}

    assert judged("iothub", one, none)
    assert judged("iothub", one, none, [left]) is None
    assert judged("iothub", none, one, [left])


def test_what_an_azapi_update_sets_is_not_drift_here(judged):
    owned = ("properties.publicnetworkaccess", "tags.owner")
    claims = [Claim("other", "azapi_update_resource.it", TARGET, TARGET, each) for each in owned]
    declared = {"public_network_access_enabled": True, "tags": {}}
    live = {"public_network_access_enabled": False, "tags": {"Owner": "me", "team": "a"}}

    assert [change.path for change in judged("redis_cache", declared, live, claims).changes] == [
        'tags["team"]'
    ]


def test_members_whose_order_has_a_meaning_keep_it(judged):
    def indexed(columns):
        return {"indexing_policy": [{"composite_index": [{"index": [{"path": each} for each in columns]}]}]}

    assert judged("cosmosdb_sql_container", indexed("ab"), indexed("ba"))


@pytest.mark.parametrize(("size", "tier", "noise"), [(64, "P6", True), (64, "P30", False), (32, "P6", False)])
def test_a_disks_tier_follows_only_its_own_growth(judged, size, tier, noise):
    values = {"auto_grow_enabled": True, "storage_mb": 32 * 1024, "storage_tier": "P4"}
    live = values | {"storage_mb": size * 1024, "storage_tier": tier}

    assert (judged("postgresql_flexible_server", values, live) is None) == noise


def header(name, value):
    return {"actions": [{"request_header_action": [{"header_name": name, "value": value}]}]}


def hook(path):
    return {"webhook_receiver": [{"name": "pager", "service_uri": f"https://hooks.test/{path}"}]}


@pytest.mark.parametrize(
    ("name", "declared", "live", "hidden"),
    [
        ("cdn_frontdoor_rule", header("X-Api-Key", "CANARY"), header("X-Api-Key", "CANARY2"), True),
        ("cdn_frontdoor_rule", header("X-Mode", "a"), header("Authorization", "CANARY"), True),
        ("cdn_frontdoor_rule", header("X-Mode", "a"), header("X-Mode", "CANARY"), False),
        ("monitor_action_group", hook("alerts"), hook("CANARY0123456789abcdef/enqueue"), True),
        ("monitor_action_group", hook("alerts"), hook("CANARY"), False),
        *(
            ("api_management_backend", {"credentials": [before]}, {"credentials": [after]}, True)
            for before, after in (
                ({"query": {}}, {"query": {"code": "CANARY"}}),
                ({"authorization": []}, {"authorization": [{"scheme": "Basic", "parameter": "CANARY"}]}),
            )
        ),
    ],
)
def test_a_secret_is_known_by_its_place(judged, name, declared, live, hidden):
    assert ("CANARY" not in json.dumps(judged(name, declared, live).to_json())) == hidden


@pytest.mark.parametrize(
    ("parent", "sibling", "block", "name"),
    [
        ("virtual_desktop_scaling_plan", "host_pool_association", "host_pool", "hostpool_id"),
        ("synapse_workspace", "key", "customer_managed_key", "key_versionless_id"),
        (
            "mssql_managed_instance",
            "active_directory_administrator",
            "azure_active_directory_administrator",
            "object_id",
        ),
    ],
)
def test_a_sibling_that_is_not_named_for_its_block_still_owns_it(judged, parent, sibling, block, name):
    owner = Claim("other", f"azurerm_{parent}_{sibling}.it", TARGET, f"{TARGET}/parts/a")
    declared, live = {block: []}, {block: [{name: GUID}]}

    assert judged(parent, declared, live)
    assert judged(parent, declared, live, [owner]) is None


@pytest.mark.parametrize(
    ("name", "block", "zeros", "shown"),
    [
        (
            "api_management_backend",
            "tls",
            {"validate_certificate_name": False},
            {"validate_certificate_name": False},
        ),
        ("kubernetes_cluster", "web_app_routing", {"dns_zone_ids": []}, {}),
        ("mysql_flexible_server", "maintenance_window", {"day_of_week": 0, "start_hour": 0}, {}),
    ],
)
def test_a_block_of_nothing_but_zeros_is_a_change_when_it_comes_or_goes(judged, name, block, zeros, shown):
    absent, present = {block: []}, {block: [zeros]}

    ((came,), (went,)) = judged(name, absent, present).changes, judged(name, present, absent).changes

    assert (came.path, came.declared, came.live) == (block, None, shown)
    assert (went.path, went.declared, went.live) == (block, shown, None)
    assert judged(name, present, {block: [dict.fromkeys(zeros)]}) is None


@pytest.mark.parametrize(("sku", "noise"), [("Premium_3", True), ("Premium_5", False), ("Standard_3", False)])
def test_autoscale_moves_the_count_within_an_api_management_sku(judged, sku, noise):
    drift = judged("api_management", {"sku_name": "Premium_1"}, {"sku_name": sku}, evidence=[("1", "4")])

    assert (drift is None) == noise


def test_a_member_beyond_the_one_that_the_schema_allows_is_seen(judged):
    def profile(*keys):
        return {"linux_profile": [{"admin_username": "ops", "ssh_key": [{"key_data": key} for key in keys]}]}

    assert judged("kubernetes_cluster", profile("ours", "other"), profile("other", "ours")) is None
    [change] = judged("kubernetes_cluster", profile("ours"), profile("ours", "theirs")).changes
    assert (change.declared, change.live) == (None, {"key_data": "theirs"})


def test_a_secret_that_is_added_to_a_map_is_seen_although_its_value_is_withheld(judged):
    def group(**variables):
        return {"container": [{"name": "app", "secure_environment_variables": variables}]}

    assert judged("container_group", group(OLD="secret"), group(OLD="")) is None
    [change] = judged("container_group", group(OLD="secret"), group(OLD="", NEW="")).changes
    assert change.path == 'container["app"].secure_environment_variables["NEW"]'

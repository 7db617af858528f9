"""Reported situations whose cause is a resource in the state, each with one detail changed."""

import json
from pathlib import Path

import pytest

from tests.readers.azapi.resources import IT, resource
from tests.support.estate import state_of

CASES = {
    case["name"]: case for case in json.loads((Path(__file__).parents[1] / "reported/cases.json").read_text())
}
BACKUP, BOUND = "blob-backup-turns-on-protection", "hostname-binding-stale-after-apply"
POSTGRES, ZONE_GROUP = "postgres-storage-endpoint", "endpoint-dns-group-by-policy"
SUBSCRIPTION = "/subscriptions/00000000-0000-0000-0000-000000000000"


def changed(name, part="", old="", new=""):
    """The case, with a text replaced in the bodies whose IDs hold `part`."""
    case = CASES[name]
    bodies = [
        json.loads(json.dumps(one).replace(old, new)) if part in one["id"] else one for one in case["azure"]
    ]
    assert (bodies != case["azure"]) == bool(old)
    return case["state"], bodies


def findings(provided, state, bodies):
    provided.sandbox.load(bodies, replace=True)
    report = provided.scan(json.loads(json.dumps(state).replace("{{endpoint}}", provided.sandbox.url)))
    assert not report["unchecked"]
    return {
        finding["address"].partition(".")[0].removeprefix("azurerm_"): finding
        for finding in report["findings"]
    }


@pytest.mark.parametrize(
    ("name", "part", "old", "new", "reported"),
    [
        (BACKUP, "backupInstances", "stappdata01", "other", "storage_account"),
        (BACKUP, "blobServices", '"days": 35', '"days": 35, "allowPermanentDelete": true', "storage_account"),
        (BOUND, "hostNameBindings", "A1A1", "C3C3", "app_service_custom_hostname_binding"),
        (POSTGRES, "vnet-app", '"Microsoft.Storage"', '"Microsoft.Sql"', "subnet"),
        (ZONE_GROUP, "privateDnsZoneGroups", "deployedByPolicy", "default", "private_endpoint"),
        (ZONE_GROUP, "privateDnsZoneGroups", "privatelink.blob", "evil", "private_endpoint"),
    ],
)
def test_a_look_alike_is_reported(provided, name, part, old, new, reported):
    found = findings(provided, *changed(name, part, old, new))

    assert found[reported]["severity"] != "low"


def test_a_storage_endpoint_is_reported_on_a_subnet_of_another_service(provided):
    state, bodies = json.loads(json.dumps(changed(POSTGRES)).replace("DBforPostgreSQL", "DBforMySQL"))

    assert list(findings(provided, state, bodies)) == ["subnet"]


def test_a_declared_cause_is_found_in_another_subscription(provided):
    hub = "/resourceGroups/rg-app/providers/Microsoft.Network/virtualHubs"
    moved = json.dumps(changed("vwan-hub-peering")).replace(SUBSCRIPTION + hub, SUBSCRIPTION[:-1] + "9" + hub)

    assert findings(provided, *json.loads(moved)) == {}


@pytest.mark.parametrize(("zone", "severities"), [("blob", []), ("file", ["low"])])
@pytest.mark.parametrize("as_azapi", [False, True])
def test_a_zone_group_is_quiet_if_a_policy_deploys_that_zone(provided, as_azapi, zone, severities):
    state, bodies = changed(ZONE_GROUP)
    if as_azapi:
        endpoint = next(one for one in bodies if one["id"].split("/")[-2] == "privateEndpoints")
        state = state_of((IT, resource(endpoint, id=endpoint["id"])))
    zones = f"{SUBSCRIPTION}/resourceGroups/rg-dns/providers/Microsoft.Network/privateDnsZones"
    details = {
        "type": "Microsoft.Network/privateEndpoints/privateDnsZoneGroups",
        "deployment": {"name": "[concat(parameters('endpoint'), '/deployedByPolicy')]"},
    }
    definition = {
        "id": f"{SUBSCRIPTION}/providers/Microsoft.Authorization/policyDefinitions/dns",
        "properties": {"policyRule": {"then": {"effect": "deployIfNotExists", "details": details}}},
    }
    parameters = {"privateDnsZoneId": {"value": f"{zones}/privatelink.{zone}.core.windows.net"}}
    assignment = {
        "id": f"{SUBSCRIPTION}/providers/Microsoft.Authorization/policyAssignments/dns",
        "properties": {"policyDefinitionId": definition["id"], "parameters": parameters},
    }

    found = findings(provided, state, [*bodies, definition, assignment])

    assert [finding["severity"] for finding in found.values()] == severities


@pytest.mark.parametrize(
    ("service", "declared", "live", "quiet"),
    [
        (
            "blob",
            {"restorePolicy": {"enabled": False}},
            {"restorePolicy": {"enabled": True, "days": 30}},
            True,
        ),
        ("blob", {"deleteRetentionPolicy": {"days": 7}}, {"deleteRetentionPolicy": {"days": 35}}, True),
        ("blob", {"deleteRetentionPolicy": {"days": 7}}, {"deleteRetentionPolicy": {"days": 1}}, False),
        (
            "blob",
            {"changeFeed": {"enabled": True, "retentionInDays": 7}},
            {"changeFeed": {"enabled": True, "retentionInDays": 35}},
            True,
        ),
        (
            "blob",
            {"changeFeed": {"enabled": True, "retentionInDays": "7"}},
            {"changeFeed": {"enabled": True, "retentionInDays": 1}},
            False,
        ),
        ("blob", {"isVersioningEnabled": True}, {"isVersioningEnabled": False}, False),
        (
            "file",
            {"shareDeleteRetentionPolicy": {"days": 7}},
            {"shareDeleteRetentionPolicy": {"days": 14}},
            True,
        ),
    ],
)
def test_backup_explains_only_more_protection_under_azapi(provided, service, declared, live, quiet):
    _, bodies = changed(BACKUP)
    account = next(one["id"] for one in bodies if one["id"].endswith("stappdata01"))
    providers, own = account.partition("/Microsoft.Storage")[0], f"{account}/{service}Services/default"
    shares = f"{providers}/Microsoft.RecoveryServices/vaults/shares"
    bodies = [
        *bodies,
        {"id": own, "properties": live},
        {"id": f"{providers}/Microsoft.DataProtection/backupVaults/bv-app"},
        {"id": shares},
        {"id": f"{shares}/backupProtectionContainers/it", "properties": {"sourceResourceId": account}},
    ]

    assert (
        not findings(provided, state_of((IT, resource({"properties": declared}, id=own))), bodies)
    ) == quiet


@pytest.mark.parametrize(("throughput", "quiet"), [(4000, True), (5000, False)])
def test_cosmos_throughput_moves_up_to_its_autoscale_maximum(provided, throughput, quiet):
    own = f"{SUBSCRIPTION}/resourceGroups/rg/providers/Microsoft.DocumentDB/databaseAccounts/it"
    own += "/sqlDatabases/db/throughputSettings/default"
    declared, live = (
        {"properties": {"resource": {"throughput": value, "autoscaleSettings": {"maxThroughput": 4000}}}}
        for value in (400, throughput)
    )

    assert (
        not findings(provided, state_of((IT, resource(declared, id=own))), [{"id": own, **live}])
    ) == quiet


@pytest.mark.parametrize(
    ("name", "parent", "cause"),
    [
        ("vwan-hub-peering", "virtual_network", "hub-peering"),
        ("kubenet-node-routes", "route_table", "kubenet"),
        ("sqlmi-security-rules", "network_security_group", "managed-instance-network"),
        ("defender-jit-deny-rule", "network_security_group", "just-in-time"),
        ("ml-workspace-vault-policy", "key_vault", "workspace-access-policy"),
        (POSTGRES, "subnet", "postgres-storage-endpoint"),
    ],
)
def test_a_cause_explains_what_an_azapi_body_does_not_mention(provided, name, parent, cause):
    state, bodies = changed(name)
    [held] = [one for one in state["resources"] if one["type"] == f"azurerm_{parent}"]
    as_azapi = state_of((IT, resource({"properties": {}}, id=held["instances"][0]["attributes"]["id"])))
    others = [one for one in state["resources"] if one is not held]
    provided.sandbox.load(bodies, replace=True)

    report = provided.scan(state | {"resources": others + as_azapi["resources"]})

    assert cause in {entry["rule"] for entry in report["set_aside"] if entry["address"] == IT}

"""Each kind of child in the catalogue is found under azurerm and azapi alike, and the provider agrees."""

import re

import pytest

from azdrift.advice.imports import delete_command
from azdrift.rules.children import CHILDREN
from azdrift.sandbox import Sandbox
from tests.readers.azapi.resources import IT, resource
from tests.support.estate import GROUP, state_of
from tests.support.scanning import connect, scan

# What makes a parent able to have each kind, and each kind count.
PARENT = {"location": "westeurope"}
PARENT_PROPERTIES = {
    "sku": {"name": "Premium"},
    "isSftpEnabled": True,
    "capabilities": [{"name": "EnableMongoRoleBasedAccessControl"}],
}
ATTRIBUTES = {"sku_name": "Premium", "kind": "OpenAI", "capabilities": PARENT_PROPERTIES["capabilities"]}
RULES = {"rules": [{"sourceAddresses": ["10.0.0.1"]}]}
PROPERTIES = {"publicAccess": "Blob", "forwardTo": "out", "ruleCollections": [RULES], **RULES}
PROPERTIES |= {"sourceAccount": "it"}

each_kind = pytest.mark.parametrize("child", CHILDREN, ids=lambda child: f"{child.parent.arm}/{child.name}")


def parent_id(child):
    namespace, *kinds = child.parent.arm.split("/")
    return f"{GROUP}/providers/Microsoft.{namespace}" + "".join(f"/{kind}/it" for kind in kinds)


def bodies(child, *names):
    kind = "StorageV2" if "storage" in child.parent.arm else "OpenAI"
    parent = {"id": parent_id(child), "kind": kind, **PARENT, "properties": dict(PARENT_PROPERTIES)}
    children = [
        {"id": f"{parent['id']}/{child.collection}/{name}", "name": name, "properties": PROPERTIES}
        for name in names
    ]
    if child.name == "object_replication":
        feed = {"changeFeed": {"enabled": True}}
        children.append({"id": f"{parent['id']}/blobServices/default", "properties": feed})
    if not child.embedded:
        return [parent, *children]
    *above, last = child.at.split(".")
    holder = parent
    for step in above:
        holder = holder.setdefault(step, {})
    holder[last] = children
    return [parent]


def parents(child):
    own = parent_id(child)
    as_azapi = resource({"id": own, "location": "westeurope", "properties": {}}, id=own)
    attributes = {"id": own, "name": "it", **ATTRIBUTES}
    return [(IT, as_azapi), (f"azurerm_{child.parent.terraform.split()[0]}.it", attributes)]


@pytest.fixture(scope="module")
def azure(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("children")) as sandbox:
        arm = connect(sandbox)

        def findings(bodies, *states):
            sandbox.load(bodies, replace=True)
            report = scan(sandbox, *states, arm=arm)
            assert not report["unchecked"]
            return [finding for finding in report["findings"] if finding["address"].endswith(".it")]

        yield findings


@each_kind
def test_a_child_that_no_state_owns_is_severe_drift_with_a_way_out(child, azure):
    owned = f"{parent_id(child)}/{child.collection}/owned"
    elsewhere = state_of(("azurerm_thing.owned", {"id": owned})) | {"lineage": "another"}
    for parent in parents(child):
        (finding,) = azure(bodies(child, "owned", "by-hand"), state_of(parent), elsewhere)

        assert [change["path"] for change in finding["changes"]] == [f'{child.name}["by-hand"]']
        assert finding["severity"] in ("high", "critical")
        assert re.fullmatch(r"az .* (delete|detach) .*by-hand", finding["advice"]["revert"]["command"])
        assert f"/{child.collection}/by-hand" in finding["advice"]["adopt"]["hcl"]


@pytest.mark.parametrize(
    ("parent_type", "name", "imported_as"),
    [
        ("ai_services", "deployment", "azurerm_cognitive_deployment"),
        ("logic_app_standard", "slot", "azapi_resource"),
        ("function_app", "slot", "azurerm_function_app_slot"),
    ],
)
def test_another_type_for_the_same_parent_has_its_children_too(parent_type, name, imported_as, azure):
    child = next(child for child in CHILDREN if child.name == name)
    parent = (f"azurerm_{parent_type}.it", {"id": parent_id(child), "name": "it"})
    owned = ("azurerm_thing.owned", {"id": f"{parent_id(child)}/{child.collection}/owned"})

    (finding,) = azure(bodies(child, "owned", "by-hand"), state_of(parent, owned))

    assert [change["path"] for change in finding["changes"]] == [f'{name}["by-hand"]']
    assert f"to = {imported_as}." in finding["advice"]["adopt"]["hcl"]


def test_a_child_that_arm_cannot_delete_by_its_id_is_removed_by_name():
    rule = f"{GROUP}/providers/Microsoft.Network/loadBalancers/front/loadBalancingRules/web"

    assert re.fullmatch("az network lb rule delete .* --lb-name front --name web", delete_command(rule))


def test_the_provider_has_each_type_and_setting(oracle):
    known = {name.removeprefix("azurerm_") for name in oracle.provider.types()}
    named = {name for child in CHILDREN for name in (child.terraform, *child.parent.terraform.split())}
    assert named - known == {"", "sql_server", "*_slot"}
    for child in CHILDREN:
        schemas = [
            oracle.provider.schema(f"azurerm_{name}") for name in known & {*child.parent.terraform.split()}
        ]
        names = {name for schema in schemas for name in (*schema["attributes"], *schema["blocks"])}
        settings = [setting for setting in (child.only_if, *child.unless) if setting]
        assert {setting.terraform.partition("[")[0] for setting in settings} | {child.inline} <= {*names, ""}
        # A parent's own attribute of that name would be taken for the child.
        assert child.name not in names or child.collection in ("administrators", "privateDnsZoneGroups")


def kind(parent, name):
    return next(child for child in CHILDREN if (child.parent.arm, child.name) == (parent, name))


def rule_group(action, **rule):
    return {"ruleCollections": [{"action": {"type": action}, "rules": [rule]}]}


SQL, POLICY = kind("sql/servers", "firewall_rule"), kind("network/firewallpolicies", "rule_collection_group")
KEYS, CONTAINERS = (
    kind("servicebus/namespaces", "authorization_rule"),
    kind("storage/storageaccounts", "container"),
)
ZONE_GROUPS = kind("network/privateendpoints", "private_dns_zone_group")
BLOB_ZONE = f"{GROUP}/providers/Microsoft.Network/privateDnsZones/privatelink.blob.core.windows.net"
LINKED = {"privateDnsZoneConfigs": [{"properties": {"privateDnsZoneId": BLOB_ZONE}}]}
ANYONE = {"sourceAddresses": ["*"]}


@pytest.mark.parametrize(
    ("child", "name", "properties", "expected"),
    [
        (SQL, "all", {"startIpAddress": "0.0.0.0", "endIpAddress": "255.255.255.255"}, "critical"),
        (SQL, "azure", {"startIpAddress": "0.0.0.0", "endIpAddress": "0.0.0.0"}, "high"),
        (SQL, "leaving", {"provisioningState": "Deleting"}, None),
        (
            kind("cache/redis", "firewall_rule"),
            "all",
            {"startIP": "1.0.0.0", "endIP": "223.0.0.0"},
            "critical",
        ),
        (POLICY, "rdp", rule_group("DNAT", **ANYONE, translatedPort="3389"), "critical"),
        (POLICY, "any", rule_group("Allow", **ANYONE, destinationAddresses=["*"]), "critical"),
        (POLICY, "dns", rule_group("Allow", **ANYONE, destinationAddresses=["10.0.0.4"]), "high"),
        (POLICY, "block", rule_group("Deny", **ANYONE, destinationAddresses=["*"]), "medium"),
        (ZONE_GROUPS, "deployedByPolicy", LINKED, "low"),
        (ZONE_GROUPS, "default", LINKED, "high"),
        (KEYS, "RootManageSharedAccessKey", {}, None),
        (kind("servicebus/namespaces/queues", "authorization_rule"), "RootManageSharedAccessKey", {}, "high"),
        (CONTAINERS, "open", {"publicAccess": "Container"}, "critical"),
        (CONTAINERS, "closed", {"publicAccess": "None"}, None),
    ],
)
def test_the_severity_follows_what_the_child_does(child, name, properties, expected, azure):
    added = {"id": f"{parent_id(child)}/{child.collection}/{name}", "properties": properties}
    for parent in parents(child):
        found = azure([*bodies(child), added], state_of(parent))

        assert [finding["severity"] for finding in found] == ([expected] if expected else [])


def test_a_cluster_declares_its_first_node_pool_itself(azure):
    pools = kind("containerservice/managedclusters", "node_pool")
    cluster, *children = bodies(pools, "system", "apart", "by-hand")
    cluster["properties"]["agentPoolProfiles"] = [{"name": child["name"]} for child in children]
    as_azapi = resource({"properties": {"agentPoolProfiles": [{"name": "system"}]}}, id=cluster["id"])
    as_azurerm = {"id": cluster["id"], "name": "it", "default_node_pool": [{"name": "system"}]}
    apart = ("azurerm_kubernetes_cluster_node_pool.apart", {"id": children[1]["id"], "name": "apart"})
    for parent in ((IT, as_azapi), ("azurerm_kubernetes_cluster.it", as_azurerm)):
        (finding,) = azure([cluster, *children], state_of(parent, apart))

        assert [change["path"] for change in finding["changes"]] == ['node_pool["by-hand"]']


def test_a_refused_list_is_partial_and_a_failed_one_unchecked(sandbox):
    sandbox.load(bodies(SQL, "by-hand"))
    sandbox.faults.fail("/firewallRules", 403)
    refused = scan(sandbox, state_of(parents(SQL)[0]))
    assert (refused["findings"], refused["unchecked"]) == ([], [])
    assert "firewall_rule not compared: they could not be listed" in refused["partial"][0]["reason"]

    sandbox.faults.clear()
    sandbox.faults.fail("/firewallRules", 503)
    assert scan(sandbox, state_of(parents(SQL)[0]))["unchecked"]


def test_no_list_is_paid_for_where_there_can_be_no_such_child(sandbox):
    account = {"id": parent_id(CONTAINERS), "properties": {"allowBlobPublicAccess": False}}
    other = {"id": f"{GROUP}/providers/Microsoft.Network/natGateways/it"}
    sandbox.load([account, other])

    scan(sandbox, state_of((IT, resource({}, id=account["id"])), ("azapi_resource.b", resource({}, **other))))

    assert {request.path for request in sandbox.requests if GROUP in request.path} == {
        account["id"],
        other["id"],
    }


@pytest.mark.parametrize(("status", "is_drift"), [(200, True), (403, True), (404, False)])
def test_a_data_disk_counts_unless_azure_has_no_such_disk(sandbox, status, is_drift):
    disks, disk = kind("compute/virtualmachines", "data_disk"), f"{GROUP}/providers/Microsoft.Compute/disks/d"
    (machine,) = bodies(disks)
    machine["properties"]["storageProfile"]["dataDisks"] = [{"name": "d", "managedDisk": {"id": disk}}]
    sandbox.load([machine] if status == 404 else [machine, {"id": disk}])
    if status == 403:
        sandbox.faults.fail("/disks/", 403)

    for parent in parents(disks):
        assert bool(scan(sandbox, state_of(parent))["findings"]) == is_drift


@pytest.mark.parametrize("child", [it for it in CHILDREN if it.beside_owned], ids=lambda child: child.name)
def test_some_children_are_left_to_a_service_where_no_state_owns_any(child, azure):
    for parent in parents(child):
        assert azure(bodies(child, "by-a-service"), state_of(parent)) == []


def test_a_replication_is_not_drift_on_its_destination(azure):
    replication = kind("storage/storageaccounts", "object_replication")
    account, policy, service = bodies(replication, "inward")
    policy["properties"] = {"sourceAccount": "other", "destinationAccount": "it"}

    for parent in parents(replication):
        assert azure([account, policy, service], state_of(parent)) == []

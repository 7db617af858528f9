import json
import time

import pytest
from pydantic import ValidationError

from azdrift.model.declared import Declared, State
from azdrift.model.ids import ResourceId
from azdrift.model.times import timestamp
from azdrift.sandbox.messages import Response
from azdrift.settings.schema import Settings
from azdrift.unmanaged.inventory import LiveResource
from azdrift.unmanaged.managed_ids import ManagedIds
from azdrift.unmanaged.search import is_managed
from tests.readers.azapi.resources import resource
from tests.support import estate
from tests.support.estate import GROUP, SUBSCRIPTION, state_of
from tests.support.scanning import scan

GUID = "44444444-4444-4444-4444-444444444444"
OWN_GROUP = ("azurerm_resource_group.shop", {"id": GROUP, "name": "rg-shop", "location": "westeurope"})


def at(path, group=GROUP):
    return f"{group}/providers/Microsoft.{path}"


def role(name, **properties):
    return {
        "id": at(f"Authorization/roleAssignments/{name}"),
        "properties": {"principalId": GUID, **properties},
    }


def serve(sandbox, ending, body):
    sandbox.routes.append(
        lambda request: Response(body=body) if request.path.lower().endswith(ending) else None
    )


def search(sandbox, bodies, *declared, **settings):
    sandbox.load([{"id": GROUP, "location": "westeurope"}, *bodies])
    return scan(sandbox, state_of(OWN_GROUP, *declared), unmanaged=True, **settings)


def unmanaged(report):
    return {f["resource_id"].rpartition("/")[2]: f for f in report["findings"] if f["kind"] == "unmanaged"}


def test_the_estate_is_clean_until_someone_adds_to_it(sandbox):
    sandbox.load(estate.load("azure.json"))
    sandbox.faults.reader_only = True
    clean = scan(sandbox, estate.load("state.json"), unmanaged=True)
    assert (clean["findings"], clean["unchecked"]) == ([], [])

    other = f"{SUBSCRIPTION}/resourcegroups/rg-hand"
    windows = {"storageProfile": {"osDisk": {"osType": "Windows"}}}
    sandbox.load(
        [
            {"id": other},
            {
                "id": at("compute/virtualmachines/jump", other),
                "properties": windows,
                "tags": {"password": "CANARY-1"},
            },
            {
                "id": at("Automation/automationAccounts/aa-shop-ops/modules/Own"),
                "properties": {"isGlobal": False},
            },
            {
                "id": at("Automation/automationAccounts/aa-shop-ops/modules/Az"),
                "properties": {"isGlobal": True},
            },
            role(GUID, createdBy="someone"),
        ]
    )
    report = scan(sandbox, estate.load("state.json"), unmanaged=True)

    found = unmanaged(report)
    assert {name: (f["type"], f["severity"]) for name, f in found.items()} == {
        "rg-hand": ("azurerm_resource_group", "medium"),
        "jump": ("azurerm_windows_virtual_machine", "medium"),
        "Own": ("azurerm_automation_module", "medium"),
        GUID: ("azurerm_role_assignment", "high"),
    }
    assert (
        "/resourceGroups/rg-hand/providers/Microsoft.Compute/virtualMachines/jump"
        in found["jump"]["advice"]["adopt"]["hcl"]
    )
    assert found[GUID]["actor"]["id"] == "someone"
    assert report["summary"]["resources"] == clean["summary"]["resources"]
    estate.assert_no_secret(json.dumps(report))


def test_what_azure_makes_is_left_out_and_its_look_alikes_are_not(sandbox):
    nodes, watchers = (
        f"{SUBSCRIPTION}/resourceGroups/nodes",
        f"{SUBSCRIPTION}/resourceGroups/NetworkWatcherRG",
    )
    machine, instance = at("Compute/virtualMachines/vm"), at("Compute/virtualMachines/flex_1a2b3c4d")
    bodies = [
        {"id": nodes, "managedBy": at("ContainerService/managedClusters/aks")},
        {"id": at("Network/loadBalancers/kubernetes", nodes)},
        *(
            role(kind, principalType=kind) | {"id": at(f"Authorization/roleAssignments/{kind}", nodes)}
            for kind in ("User", "Group", "ServicePrincipal")
        ),
        {"id": watchers},
        {"id": at("Network/networkWatchers/NetworkWatcher_westeurope", watchers)},
        {"id": at("Storage/storageAccounts/hidden", watchers)},
        {
            "id": machine,
            "properties": {"storageProfile": {"osDisk": {"managedDisk": {"id": at("Compute/disks/boot")}}}},
        },
        {"id": at("Compute/disks/boot"), "managedBy": machine},
        {"id": at("Compute/disks/data"), "managedBy": machine},
        {"id": at("Compute/disks/old_OsDisk_1"), "properties": {"osType": "Linux"}},
        {
            "id": instance,
            "properties": {"virtualMachineScaleSet": {"id": at("Compute/virtualMachineScaleSets/flex")}},
        },
        {"id": at("Network/networkInterfaces/flex-nic"), "properties": {"virtualMachine": {"id": instance}}},
        {"id": at("Network/networkInterfaces/pe"), "properties": {"privateEndpoint": {"id": "x"}}},
        {"id": at("Network/networkInterfaces/loose.nic")},
        {"id": at("Compute/restorePointCollections/AzureBackup_vm_1")},
    ]
    report = search(sandbox, bodies, ("azapi_resource.vm", {"id": f"{machine}?api-version=2024-03-01"}))
    assert unmanaged(report).keys() == {"hidden", "data", "old_OsDisk_1", "loose.nic", "User", "Group"}


def test_children_in_the_list_count_unless_the_parents_check_has_them(sandbox):
    paths = (
        "Sql/servers/s/databases/master",
        "Sql/servers/s/databases/extra",
        "Compute/virtualMachines/vm/extensions/x",
        "Web/sites/a/config/web",
    )
    serve(sandbox, "/resources", {"value": [{"id": at(path)} for path in paths]})
    assert unmanaged(search(sandbox, [])).keys() == {"extra"}


def test_any_kind_of_id_holds_a_resource_and_a_mere_reference_does_not(sandbox):
    names = ("deposed", "tainted", "joined", "recorded", "templated", "referred")
    ids = {name: at(f"Network/applicationSecurityGroups/{name}") for name in names}
    deployment = at("Resources/deployments/d")
    template = {
        "resources": [{"type": "Microsoft.Network/applicationSecurityGroups", "name": "[parameters('n')]"}]
    }
    state = state_of(
        ("azurerm_application_security_group.a", {"id": ids["deposed"].upper()}),
        ("azurerm_application_security_group.b", {"id": ids["tainted"], "peer_id": ids["referred"]}),
        ("azurerm_thing_association.c", {"id": f"{ids['tainted']}|{ids['joined']}"}),
        (
            "azurerm_resource_group_template_deployment.d",
            {
                "id": deployment,
                "template_content": json.dumps(template),
                "parameters_content": '{"n": {"value": "templated"}}',
            },
        ),
    )
    state["resources"][0]["instances"][0]["deposed"] = "0a1b2c3d"
    state["resources"][1]["instances"][0]["status"] = "tainted"
    sandbox.load([{"id": one} for one in ids.values()])
    sandbox.load([{"id": deployment, "properties": {"outputResources": [{"id": ids["recorded"]}]}}])
    assert unmanaged(scan(sandbox, state, unmanaged=True)).keys() == {"referred"}


def test_a_pim_activation_is_left_out(sandbox):
    instances = [
        {"properties": {"assignmentType": kind, "originRoleAssignmentId": role(kind)["id"]}}
        for kind in ("Activated", "Assigned")
    ]
    serve(sandbox, "scheduleinstances", {"value": instances})
    assert unmanaged(search(sandbox, [role("Activated"), role("Assigned")])).keys() == {"Assigned"}


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ({"unmanaged_exclude": [{"scope": "*/resourceGroups/rg-shop"}]}, set()),
        ({"unmanaged_exclude": [{"type": "Microsoft.Web/*"}]}, {"old"}),
        ({"unmanaged_exclude": [{"type": "azurerm_public_ip", "tag": "team"}]}, {"old", "new"}),
        ({"unmanaged_exclude": [{"tag": "team=lab"}]}, {"old"}),
        ({"unmanaged_exclude": [{"creator": "*@example.com"}]}, {"new"}),
        ({"unmanaged_min_age_seconds": 3600}, {"old"}),
        ({"ignore": [{"type": "azurerm_public_ip"}]}, {"new"}),
    ],
)
def test_users_leave_things_out(sandbox, settings, left):
    old = {"id": at("Network/publicIPAddresses/old"), "createdTime": "2020-01-01T00:00:00.1234567Z"}
    new = {"id": at("Web/serverFarms/new"), "createdTime": timestamp(time.time()), "tags": {"Team": "lab"}}
    change = {
        "changeType": "Create",
        "targetResourceId": old["id"],
        "changeAttributes": {"changedBy": "a@example.com"},
    }
    serve(sandbox, "resourcegraph/resources", {"data": [{"properties": change}]})
    serve(sandbox, "/resources", {"value": [old, new]})
    assert unmanaged(search(sandbox, [], **settings)).keys() == left


@pytest.mark.parametrize(("name", "left"), [("Unspecified", {"ip"}), ("System", {"ip"}), ("sam", set())])
def test_a_change_that_no_caller_made_names_no_creator(sandbox, name, left):
    address = {"id": at("Network/publicIPAddresses/ip")}
    change = {
        "changeType": "Create",
        "targetResourceId": address["id"],
        "changeAttributes": {"changedBy": name},
    }
    serve(sandbox, "resourcegraph/resources", {"data": [{"properties": change}]})
    assert unmanaged(search(sandbox, [address], unmanaged_exclude=[{"creator": name}])).keys() == left


def test_a_users_severity_rule_applies(sandbox):
    rule = {"level": "critical", "kind": "unmanaged", "type": "azurerm_public_ip"}
    report = search(sandbox, [{"id": at("Network/publicIPAddresses/ip")}], severity=[rule])
    assert unmanaged(report)["ip"]["severity"] == "critical"


@pytest.mark.parametrize(
    ("path", "status", "found", "unchecked"),
    [
        ("/resources?", 403, {GUID}, 1),
        ("/resources?", 404, {GUID}, 1),
        ("/resourcegroups?", 403, set(), 1),
        ("/roleAssignments?", 403, {"ip"}, 1),
        ("$expand", 400, {"ip", GUID}, 0),
        ("ResourceGraph", 500, {"ip", GUID}, 0),
        ("ScheduleInstances", 400, {"ip", GUID}, 0),
    ],
)
def test_a_failed_list_is_unchecked_and_a_failed_extra_costs_nothing(sandbox, path, status, found, unchecked):
    sandbox.faults.fail(path, status)
    report = search(sandbox, [{"id": at("Network/publicIPAddresses/ip")}, role(GUID)])
    assert (unmanaged(report).keys(), len(report["unchecked"])) == (found, unchecked)


def test_an_apply_that_begins_during_the_listing_holds_everything_back(sandbox, tmp_path):
    path = tmp_path / "a.tfstate"
    path.write_text(json.dumps(state_of(OWN_GROUP)))
    lock = json.dumps({"Operation": "OperationTypeApply", "Created": timestamp(time.time())})

    def start_applying(request):
        if request.path.endswith("/resources"):
            (tmp_path / ".a.tfstate.lock.info").write_text(lock)

    sandbox.routes.append(start_applying)
    sandbox.load([{"id": GROUP, "location": "westeurope"}, {"id": at("Network/publicIPAddresses/ip")}])
    report = scan(sandbox, path, unmanaged=True)
    assert report["findings"] == []
    assert "being applied" in report["unchecked"][0]["reason"]


def test_the_scope_is_where_the_states_live_unless_one_is_named(sandbox):
    hub = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/hub"
    bodies = [{"id": hub}, {"id": at("Network/dnsZones/theirs", hub)}, {"id": at("Network/dnsZones/ours")}]
    visitor = ("azurerm_dns_a_record.a", {"id": at("Network/dnsZones/theirs/A/a", hub)})
    assert unmanaged(search(sandbox, bodies, visitor)).keys() == {"ours"}
    assert unmanaged(search(sandbox, bodies, unmanaged_scopes=[hub])).keys() == {"hub", "theirs"}


@pytest.mark.parametrize(
    "settings",
    [
        {"unmanaged_scopes": ["rg-shop"]},
        {"unmanaged_scopes": [f"{SUBSCRIPTION}/resourceGroups"]},
        {"unmanaged_exclude": [{"tag": "*"}]},
        {"unmanaged_exclude": [{"scope": "rg-shop"}]},
    ],
)
def test_a_setting_that_cannot_be_meant_is_refused(settings):
    with pytest.raises(ValidationError):
        Settings(**settings)


def test_what_a_plan_is_about_to_create_is_left_to_that_plans_check():
    values = {"name": "IP", "resource_group_name": "rg-shop"}
    planned = Declared("plan", "azurerm_public_ip.a", "azurerm_public_ip", "", "f_1", values, planned=True)
    held = ManagedIds.of(State("plan", "plan", "digest", {planned.address: planned}, is_plan=True))
    ids = (ResourceId.parse(at(f"Network/publicIPAddresses/{name}")) for name in ("ip", "other"))
    assert [is_managed(LiveResource(one, one.key, {}), held) for one in ids] == [True, False]


def test_records_containers_diagnostics_locks_and_policies_are_searched(sandbox):
    zone, private = at("Network/dnsZones/shop.example"), at("Network/privateDnsZones/shop.internal")
    account = at("Storage/storageAccounts/data")
    containers = f"{account}/blobServices/default/containers"
    by_endpoint = {"metadata": {"creator": "created by private endpoint pe with resource guid 1"}}
    by_hand = {
        f"{zone}/NS/sub": "dns_ns_record",
        f"{private}/A/db": "private_dns_a_record",
        f"{containers}/private": "storage_container",
        at("Insights/diagnosticSettings/copy", account): "monitor_diagnostic_setting",
        at("Authorization/locks/keep", account): "management_lock",
        at("Authorization/policyAssignments/audit", SUBSCRIPTION): "subscription_policy_assignment",
        at("Authorization/policyExemptions/off"): "resource_group_policy_exemption",
    }
    azures = [
        *({"id": it} for it in (f"{zone}/NS/@", f"{zone}/SOA/@", f"{containers}/$logs")),
        {"id": f"{private}/A/vault", "properties": by_endpoint},
        {"id": f"{private}/A/vm", "properties": {"isAutoRegistered": True}},
        {"id": at("Authorization/policyAssignments/SecurityCenterBuiltIn", SUBSCRIPTION)},
        {"id": f"{SUBSCRIPTION}/resourceGroups/Default-EventGrid"},
    ]
    public = {"id": f"{containers}/public", "properties": {"publicAccess": "Blob"}}
    parents = [(f"azapi_resource.r{n}", resource({}, id=it)) for n, it in enumerate((zone, private, account))]
    sandbox.faults.reader_only = True

    report = search(
        sandbox, [*({"id": it} for it in (zone, private, account, *by_hand)), *azures, public], *parents
    )

    found = unmanaged(report)
    assert {it["resource_id"]: it["type"].removeprefix("azurerm_") for it in found.values()} == by_hand
    assert f'"{account}|copy"' in found["copy"]["advice"]["adopt"]["hcl"]
    assert (len(report["findings"]), report["unchecked"]) == (len(by_hand) + 1, [])


def test_a_type_without_diagnostic_settings_is_no_gap_and_a_refusal_is(sandbox):
    address = at("Network/publicIPAddresses/ip")
    declared = ("azapi_resource.ip", resource({}, id=address))
    unsupported = Response(400, {"code": "ResourceTypeNotSupported", "message": "No."})
    sandbox.routes.append(lambda request: unsupported if "/ip/providers/" in request.path else None)
    assert search(sandbox, [{"id": address}], declared)["unchecked"] == []

    sandbox.routes.clear()
    sandbox.faults.fail("/ip/providers/", 403)
    (gap,) = search(sandbox, [], declared)["unchecked"]
    assert "its diagnostic settings could not be read" in gap["reason"]


def test_an_apply_holds_back_only_its_own_subscription(sandbox, tmp_path):
    group = GROUP.replace("00000000-", "11111111-", 1)
    path = tmp_path / "a.tfstate"
    path.write_text(json.dumps(state_of(("azurerm_resource_group.a", {"id": group})) | {"lineage": "a"}))
    lock = {"Operation": "OperationTypeApply", "Created": timestamp(time.time())}
    (tmp_path / ".a.tfstate.lock.info").write_text(json.dumps(lock))
    added = [{"id": at(f"Network/publicIPAddresses/{it[15]}", it)} for it in (GROUP, group)]
    sandbox.load([{"id": GROUP, "location": "westeurope"}, {"id": group}, *added])

    report = scan(sandbox, path, state_of(OWN_GROUP), unmanaged=True)

    assert unmanaged(report).keys() == {"0"}
    assert [gap["address"] for gap in report["unchecked"]] == [group.partition("/resourceGroups")[0]]


def test_each_history_table_takes_its_own_query_and_a_failure_shows(sandbox):
    tables = []

    def refuse(request):
        if "ResourceGraph" in request.path:
            tables.append(request.json()["query"].split()[0])
            return Response(400, {"error": {"code": "BadRequest"}})
        return None

    sandbox.routes.append(refuse)
    (note,) = unmanaged(search(sandbox, [{"id": at("Network/publicIPAddresses/ip")}]))["ip"]["notes"]

    assert tables == ["resourcechanges", "resourcecontainerchanges"]
    assert "Resource Graph could not be asked: Azure answered 400" in note

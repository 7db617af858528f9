"""A plan as the declaration."""

import json
from contextlib import closing

import pytest

from azdrift.model.resource_types import type_pairs
from azdrift.terraform.plans.ids import NoId, planned_id
from azdrift.terraform.state import parse_state
from tests.support import estate
from tests.support.bench import Bench
from tests.support.estate import GROUP, SUBSCRIPTION, assert_no_secret, with_value
from tests.support.scanning import changes, scan
from tests.terraform.plans import plans
from tests.terraform.plans.plans import entry, plan_of

OWN = SUBSCRIPTION.rpartition("/")[2]
OTHER = "11111111-1111-1111-1111-111111111111"
MODULE = 'azurerm_automation_module.az["Az.Accounts"]'


def read(plan, **environment):
    return parse_state(json.dumps(plan).encode(), key="k", name="k", environment=environment)


def partial(report):
    return {item["address"]: item["reason"] for item in report["partial"]}


def create(address, **after):
    return entry(address, None, after, ["create"], after_unknown={"id": True})


@pytest.fixture
def azure(sandbox):
    sandbox.load(plans.bodies())
    return sandbox


def test_planned_values_are_the_declaration_and_unknown_ones_are_listed(planned, azure):
    report = scan(azure, planned.full)

    found = changes(report)
    assert found.pop(("azurerm_public_ip.edge", "zones"))[0] == ["1"]
    assert found == {
        ("azurerm_virtual_machine_scale_set_extension.boot", "settings.commandToExecute"): (
            "sh b.sh",
            "sh a.sh",
        ),
        ("azurerm_windows_function_app.orders", 'app_settings["DB_PASSWORD"]'): ("(secret)", "(secret)"),
    }
    assert [item["address"] for item in report["findings"] if item["kind"] != "changed"] == [MODULE]
    assert report["unchecked"] == []
    gaps = partial(report)
    for address, path in {
        "azurerm_network_security_group.inline": 'security_rule["https"].source_address_prefix',
        "azurerm_resource_group.main": "tags",
        "azurerm_route_table.egress": "route",
    }.items():
        assert gaps[address] == f"{path} not compared: known only after apply"
    assert "its name is not known before the apply" in gaps["azurerm_private_dns_zone.unnamed"]
    assert_no_secret(json.dumps(report))


def test_what_is_known_beside_an_unknown_value_is_still_compared(planned, azure):
    azure.put(
        with_value(azure.get(estate.INLINE_GROUP), "/properties/securityRules/0/properties/priority", 222)
    )
    table = azure.get(f"{GROUP}/providers/Microsoft.Network/routeTables/rt-egress")
    stranger = {"name": "out", "properties": {"addressPrefix": "10.5.0.0/16", "nextHopType": "Internet"}}
    azure.put(with_value(table, "/properties/routes", [stranger, *table["properties"]["routes"]]))

    found = changes(scan(azure, planned.full))

    assert [path for address, path in found if "route_table" in address] == ['route["out"]']
    assert [live for (address, _), (_, live) in found.items() if address.endswith("inline")] == [222]


def test_a_create_that_exists_gets_its_import_block(planned, azure):
    (finding,) = (item for item in scan(azure, planned.full)["findings"] if item["address"] == MODULE)

    assert finding["kind"] == "unmanaged"
    assert finding["advice"]["adopt"]["hcl"].split() == (
        f'import {{ to = {MODULE} id = "{plans.DEFAULT_MODULE["id"]}" }}'.split()
    )
    assert finding["advice"]["revert"]["command"] is None


def test_the_provider_reads_by_planned_values(planned, provided):
    provided.sandbox.load(plans.bodies())
    kept = (
        "azurerm_log_analytics_workspace",
        "azurerm_private_dns_a_record",
        "azurerm_user_assigned_identity",
    )
    plan = plan_of(*(item for item in planned.full["resource_changes"] if item["type"] in kept))

    report = provided.scan(plan)

    assert [item["address"] for item in report["findings"]] == ["azurerm_log_analytics_workspace.logs"]
    assert list(changes(report).values()) == [(30, 90)]
    assert partial(report) == {
        "azurerm_private_dns_a_record.db": "records not compared: known only after apply"
    }


def test_a_watcher_reports_a_create_once_while_it_exists(planned, tmp_path, sandbox, receiver):
    with closing(Bench(tmp_path, sandbox, receiver)) as bench:
        bench.save(
            plan_of(*(item for item in planned.full["resource_changes"] if "automation" in item["type"]))
        )
        bench.start()
        assert bench.findings("all") == []

        sandbox.load([plans.DEFAULT_MODULE])
        for _ in range(2):
            bench.announce(plans.DEFAULT_MODULE["id"])
            bench.work(after=10)
        (finding,) = bench.findings()
        assert "import {" in finding["advice"]["adopt"]["hcl"]

        sandbox.delete(plans.DEFAULT_MODULE["id"])
        bench.announce(plans.DEFAULT_MODULE["id"])
        bench.work(after=10)
        assert receiver.summary == [("opened", MODULE), ("resolved", MODULE)]


def test_each_action_says_what_is_declared(planned):
    state = read(planned.full)
    resources = state.resources

    assert state.is_plan
    assert all(declared.planned for declared in resources.values())
    assert resources["azurerm_route_table.old"].id == plans.IMPORTED["id"]
    assert resources["azurerm_public_ip.edge"].pending == "replace"
    assert resources["azurerm_user_assigned_identity.app"].id.endswith("/id-shop-2")
    assert sorted(declared.id.rpartition("/")[2] for declared in state.deposed) == ["id-shop", "rdp"]
    assert not [
        name for name in resources if "role_assignment" in name or "images" in name or "data." in name
    ]
    before = read(estate.load("state.json")).resources["azurerm_container_registry.images"]
    assert resources["azurerm_container_registry.moved"].finding_id == before.finding_id


def test_a_refresh_only_plan_neither_hides_drift_nor_confirms_it(planned, azure):
    azure.load([plans.changed_by_hand()])

    assert not any(declared.planned for declared in read(planned.refresh_only).resources.values())
    assert changes(scan(azure, planned.refresh_only)) == {
        ("azurerm_public_ip.edge", "idle_timeout_in_minutes"): (4, 20)
    }


@pytest.mark.parametrize("flags", [{"complete": False}, {"errored": True}])
def test_what_a_plan_did_not_reach_is_as_the_state_recorded_it(planned, flags):
    reached = [item for item in planned.full["resource_changes"] if item["type"] == "azurerm_public_ip"]

    resources = read(planned.full | flags | {"resource_changes": reached}).resources

    assert [name for name, declared in resources.items() if declared.planned] == ["azurerm_public_ip.edge"]
    assert resources["azurerm_log_analytics_workspace.logs"].attributes["retention_in_days"] == 90


def test_only_what_the_plan_makes_anew_may_be_missing(planned, azure):
    azure.delete(f"{GROUP}/providers/Microsoft.Network/publicIPAddresses/pip-edge")
    azure.delete(plans.IMPORTED["id"])

    findings = scan(azure, planned.full)["findings"]

    assert [item["address"] for item in findings if item["kind"] == "deleted"] == ["azurerm_route_table.old"]


def test_a_create_is_no_finding_once_its_own_state_holds_it(azure):
    plan = plan_of(create("azurerm_resource_group.main", name="rg-shop"))
    plan["configuration"] = provider_with({"constant_value": OWN})

    assert len(scan(azure, plan)["findings"]) == 1
    assert scan(azure, plan, estate.load("state.json"))["findings"] == []


def test_a_create_waits_while_its_state_is_being_applied(tmp_path, sandbox, receiver):
    made = {"name": "new", "resource_group_name": "rg-shop", "location": "westeurope"}
    plan = plan_of(create("azurerm_route_table.new", **made))
    with closing(Bench(tmp_path, sandbox, receiver)) as bench:
        bench.save(plan, tmp_path / "plan.json")
        bench.start(state=[str(tmp_path / "plan.json"), str(bench.state_file)])
        lock, table = bench.lock(), f"{GROUP}/providers/Microsoft.Network/routeTables/new"
        sandbox.put({"id": table})
        bench.announce(table, by="terraform")
        bench.work(after=10)
        report = scan(sandbox, plan, bench.state_file)
        assert (receiver.summary, report["findings"], len(report["unchecked"])) == ([], [], 1)
        lock.unlink()
        bench.work(after=60)
        assert receiver.summary == [("opened", "azurerm_route_table.new")]


@pytest.mark.parametrize(
    ("flags", "word"), [({"errored": True}, "failed"), ({"complete": False}, "targeted")]
)
def test_a_scan_warns_of_an_incomplete_plan(azure, flags, word):
    only = create("azurerm_route_table.new")
    assert scan(azure, plan_of(only))["warnings"] == []
    (warning,) = scan(azure, plan_of(only, **flags))["warnings"]
    assert word in warning


def test_a_rename_without_a_moved_block_is_a_replacement_and_a_deposed_object_is_not_judged():
    group = {"id": GROUP, "name": "rg-shop"}
    state = read(
        plan_of(
            entry("azurerm_resource_group.old", group, None, ["delete"]),
            create("azurerm_resource_group.new", name="rg-shop"),
            entry("azurerm_resource_group.new", {"id": f"{GROUP}-0"}, None, ["delete"]) | {"deposed": "ab12"},
        )
    )

    assert [(item.id, item.pending) for item in state.resources.values()] == [(GROUP, "replace")]
    assert len(state.deposed) == 2


def test_azapi_is_imported_with_its_version_and_its_unknown_values_are_not_compared(azure):
    table = {"type": "Microsoft.Network/routeTables@2024-05-01", "parent_id": GROUP}
    values = table | {"id": f"{GROUP}/providers/Microsoft.Network/routeTables/rt-egress"}
    planned_body = {"properties": {"routes": [{"name": "default", "properties": {"nextHopType": "None"}}]}}
    unknown = {"body": {"tags": True, "properties": {"routes": [{"properties": {"addressPrefix": True}}]}}}
    unknown["body"]["identity"] = {"userAssignedIdentities": True}
    azure.put(azure.get(values["id"]) | {"tags": {"a": "b"}})

    report = scan(
        azure,
        plan_of(
            create("azapi_resource.old", name="rt-old", **table),
            create("azapi_resource.new", name="rt-new", **table),
            entry("azapi_resource.egress", values, values | {"body": planned_body}, after_unknown=unknown),
        ),
    )

    found = {item["address"]: item for item in report["findings"]}
    assert found.keys() == {"azapi_resource.old", "azapi_resource.egress"}
    assert 'rt-old?api-version=2024-05-01"' in found["azapi_resource.old"]["advice"]["adopt"]["hcl"]
    assert list(changes(report).values()) == [("None", "VirtualAppliance")]
    assert "addressPrefix" in partial(report)["azapi_resource.egress"]


def provider_with(subscription_id):
    return {"provider_config": {"azurerm": {"expressions": {"subscription_id": subscription_id}}}}


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        ({"constant_value": OTHER}, OTHER),
        ({"references": ["var.target"]}, OTHER),
        ({"references": ["local.target"]}, None),
        (None, OWN),
    ],
)
def test_the_providers_subscription_comes_before_the_environments(argument, expected):
    plan = plan_of(
        create("azurerm_resource_group.new", name="rg"),
        configuration=provider_with(argument),
        variables={"target": {"value": OTHER}},
    )

    (declared,) = read(plan, ARM_SUBSCRIPTION_ID=OWN).resources.values()

    assert declared.id == (f"/subscriptions/{expected}/resourceGroups/rg" if expected else "")
    assert bool(declared.opaque) == (expected is None)


def test_worked_out_ids_are_those_that_the_provider_gave():
    compared = 0
    for address, instance in estate.instances(estate.load("state.json")).items():
        attributes = instance["attributes"]
        assert planned_id(address.split(".")[0], attributes, OWN).lower() == attributes["id"].lower()
        compared += 1
    assert compared > 20


def test_every_form_makes_an_id():
    for arm_type, name, uses, parents in type_pairs():
        if "plan" in uses:
            namespace, *kinds = f"Microsoft.{arm_type}".split("/")
            parent = f"{GROUP}/providers/{namespace}" + "".join(f"/{kind}/p" for kind in kinds[:-1])
            given = {key: (parent if key.endswith("_id") else "p") if kinds[1:] else GROUP for key in parents}
            values = given | {"name": "n", "resource_group_name": "rg-shop"}
            assert planned_id(f"azurerm_{name}", values, OWN) == f"{parent}/{kinds[-1]}/n"


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("azurerm_mssql_database", {"name": "db", "server_id": estate.NETWORK}),
        ("azurerm_route_table", {"name": "../x", "resource_group_name": "rg"}),
        ("azurerm_postgresql_flexible_server_configuration", {"name": "work_mem"}),
    ],
)
def test_an_id_is_never_guessed(kind, values):
    with pytest.raises(NoId):
        planned_id(kind, values, OWN)

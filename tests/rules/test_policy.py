"""A tag is quiet only if a policy in force on the resource would give it that very value."""

import pytest

from azdrift.readers.evidence.policies import KNOWN_DEFINITIONS
from azdrift.sandbox import Sandbox
from tests.readers.azapi.resources import resource
from tests.readers.example import GROUP, SUBSCRIPTION
from tests.support.estate import state_of
from tests.support.scanning import connect, scan

AUTHORIZATION = "providers/Microsoft.Authorization"
CORP, OTHER = (f"/providers/Microsoft.Management/managementGroups/{name}" for name in ("corp", "other"))
TABLE = f"{GROUP}/providers/Microsoft.Network/routeTables/rt"
ADD, APPEND, REPLACE, ADD_TO_GROUPS, INHERIT, FROM_SUBSCRIPTION = (
    f"/{AUTHORIZATION}/policyDefinitions/{next(name for name in KNOWN_DEFINITIONS if name.startswith(start))}"
    for start in ("4f9dc7db", "2a0e14a6", "5ffd78d9", "726aca4c", "cd3aa116", "40df99da")
)
CUSTOM = f"{CORP}/{AUTHORIZATION}/policyDefinitions/custom"
INITIATIVE = f"{CORP}/{AUTHORIZATION}/policySetDefinitions/tagging"
QUIET, LIKELY, REPORTED = None, "Azure Policy probably", "Only tags changed"


@pytest.fixture(scope="module")
def azure(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("policy")) as running:
        yield running, connect(running)


def given(**values):
    return {name: {"value": value} for name, value in values.items()}


def assignment(definition=ADD, scope=SUBSCRIPTION, **more):
    properties = {"policyDefinitionId": definition, "parameters": given(tagName="Cost", tagValue="42")}
    return {"id": f"{scope}/{AUTHORIZATION}/policyAssignments/it", "properties": properties | more}


def custom(value="42", condition=None, field="tags['cost']", effect="[parameters('effect')]"):
    change = {"field": field, "value": value}
    details = [change] if effect == "append" else {"operations": [{"operation": "addOrReplace", **change}]}
    rule = {
        "if": condition or {"field": "tags.cost", "exists": False},
        "then": {"effect": effect, "details": details},
    }
    defaults = {"effect": {"defaultValue": "Modify"}}
    return {"id": CUSTOM, "properties": {"mode": "Indexed", "parameters": defaults, "policyRule": rule}}


def initiative():
    passed = given(tagName="[parameters('name')]", tagValue="[concat('4', parameters('digit'))]")
    one = {"policyDefinitionId": ADD, "policyDefinitionReferenceId": "cost", "parameters": passed}
    return {
        "id": INITIATIVE,
        "properties": {"parameters": {"digit": {"defaultValue": "2"}}, "policyDefinitions": [one]},
    }


def by_initiative(**more):
    return [assignment(INITIATIVE, CORP, parameters=given(name="cost"), **more), initiative()]


def exemption(**more):
    properties = {"policyAssignmentId": assignment()["id"], **more}
    return {"id": f"{GROUP}/{AUTHORIZATION}/policyExemptions/it", "properties": properties}


def load(sandbox, policies, *resources):
    assignments = [one for one in policies if "/policyAssignments/" in one["id"]]
    sandbox.load(
        [
            {"id": SUBSCRIPTION, "tags": {"cost": "7"}},
            {"id": GROUP, "name": "rg", "location": "westeurope", "tags": {"COST": "42"}},
            {"id": f"{CORP}/descendants", "value": [{"id": SUBSCRIPTION}]},
            # Azure's list includes what the subscription inherits.
            {"id": f"{SUBSCRIPTION}/{AUTHORIZATION}/policyAssignments", "value": assignments},
            *(one for one in policies if one not in assignments),
            *resources,
        ],
        replace=True,
    )


def table(tags, id=TABLE):
    return {"id": id, "name": "rt", "location": "westeurope", "tags": tags, "properties": {}}


def reasons(azure, declared=None):
    """The reason for the table's finding under azurerm and under azapi, or None."""
    sandbox, arm = azure
    values = {"id": TABLE, "location": "westeurope", "tags": declared}
    states = (
        state_of(("azurerm_route_table.it", values)),
        state_of(("azapi_resource.it", resource({}, **values))),
    )
    reports = [scan(sandbox, state, arm=arm) for state in states]
    assert not any(report["unchecked"] for report in reports)
    return [report["findings"][0]["why"] if report["findings"] else None for report in reports]


@pytest.mark.parametrize(
    ("policies", "expected"),
    [
        ([], REPORTED),
        ([assignment()], QUIET),
        ([assignment(APPEND, GROUP)], QUIET),
        ([assignment(scope=CORP)], QUIET),
        ([assignment(scope=f"{GROUP}2")], REPORTED),
        ([assignment(parameters=given(tagName="cost", tagValue="43"))], REPORTED),
        ([assignment(parameters=given(tagName="owner", tagValue="42"))], REPORTED),
        ([assignment(ADD_TO_GROUPS)], REPORTED),
        ([assignment(INHERIT)], QUIET),
        ([assignment(FROM_SUBSCRIPTION)], REPORTED),
        ([assignment(enforcementMode="DoNotEnforce")], REPORTED),
        ([assignment(enforcementMode="Enroll")], REPORTED),
        ([assignment(CUSTOM), custom(condition={"field": "location", "notIn": ["West Europe"]})], REPORTED),
        ([assignment(CUSTOM), custom(condition={"field": "Location", "notEquals": "West Europe"})], REPORTED),
        ([assignment(notScopes=[GROUP.upper()])], REPORTED),
        ([assignment(notScopes=[f"{GROUP}2", OTHER])], QUIET),
        ([assignment(notScopes=[CORP])], REPORTED),
        (
            [assignment(resourceSelectors=[{"selectors": [{"kind": "resourceLocation", "in": ["eastus"]}]}])],
            REPORTED,
        ),
        ([assignment(), exemption()], REPORTED),
        ([assignment(), exemption(expiresOn="2020-01-01T00:00:00Z")], QUIET),
        (by_initiative(), QUIET),
        (by_initiative(overrides=[{"kind": "policyEffect", "value": "Disabled"}]), REPORTED),
        ([assignment(CUSTOM)], REPORTED),
        ([assignment(CUSTOM), custom()], QUIET),
        ([assignment(CUSTOM), custom({"Cost": "42"}, field="tags", effect="append")], QUIET),
        ([assignment(CUSTOM, parameters=given(effect="Audit")), custom()], REPORTED),
        ([assignment(CUSTOM), custom("[if(empty(field('name')), '', resourceGroup().tags.cost)]")], QUIET),
        ([assignment(CUSTOM), custom(condition={"field": "type", "like": "Microsoft.Network/*"})], QUIET),
        (
            [assignment(CUSTOM), custom(condition={"not": {"field": "location", "in": ["westeurope"]}})],
            REPORTED,
        ),
        ([assignment(CUSTOM), custom("[utcNow()]")], LIKELY),
        ([assignment(CUSTOM), custom("[concat('4', ]")], LIKELY),
        (
            [assignment(CUSTOM), custom(condition={"field": "Microsoft.Network/routeTables/x", "equals": 1})],
            LIKELY,
        ),
    ],
)
def test_an_added_tag(azure, policies, expected):
    load(azure[0], policies, table({"cost": "42"}))

    assert [why and why[: len(expected or "")] for why in reasons(azure)] == [expected] * 2


@pytest.mark.parametrize(("definition", "quiet"), [(REPLACE, True), (INHERIT, True), (ADD, False)])
def test_only_a_policy_that_replaces_explains_a_changed_tag(azure, definition, quiet):
    load(azure[0], [assignment(definition)], table({"cost": "42"}))

    assert [why is None for why in reasons(azure, {"cost": "1"})] == [quiet] * 2


@pytest.mark.parametrize(("definition", "quiet"), [(ADD_TO_GROUPS, True), (ADD, False)])
def test_a_resource_group_gets_tags_only_from_a_policy_for_groups(azure, definition, quiet):
    load(azure[0], [assignment(definition)])
    state = state_of(("azurerm_resource_group.it", {"id": GROUP, "location": "westeurope", "tags": {}}))

    assert (not scan(azure[0], state, arm=azure[1])["findings"]) == quiet


def test_assignments_that_cannot_be_read_excuse_nothing(azure):
    load(azure[0], [assignment()], table({"cost": "42"}))
    azure[0].faults.fail("policyAssignments", 403)

    assert reasons(azure) == ["Only tags changed."] * 2


@pytest.mark.parametrize(("tags", "calls"), [({}, 0), ({"cost": "42"}, 2)])
def test_a_scan_reads_the_policies_once_and_only_if_a_tag_differs(azure, tags, calls):
    sandbox, arm = azure
    ids = [f"{TABLE}{number}" for number in range(6)]
    load(sandbox, [assignment()], *(table(tags, one) for one in ids))
    state = state_of(*((f"azurerm_route_table.it{one[-1]}", {"id": one, "tags": {}}) for one in ids))

    assert scan(sandbox, state, arm=arm)["findings"] == []
    assert sum("/policy" in request.path for request in sandbox.requests) == calls


@pytest.mark.parametrize(("location", "findings", "unchecked"), [("westeurope", 0, 1), ("eastus", 1, 0)])
def test_an_outage_of_the_evidence_holds_back_no_other_change(azure, location, findings, unchecked):
    sandbox, arm = azure
    load(sandbox, [assignment()], table({"cost": "42"}))
    sandbox.faults.fail("policyAssignments", 500)

    report = scan(
        sandbox,
        state_of(("azurerm_route_table.it", {"id": TABLE, "location": location, "tags": {}})),
        arm=arm,
    )

    assert (len(report["findings"]), len(report["unchecked"])) == (findings, unchecked)

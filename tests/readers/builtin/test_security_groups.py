import pytest

from azdrift.sandbox import Sandbox
from tests.support.networks import NETWORKING, body, checker, child, paths, severity, verdicts
from tests.support.scanning import rules_used

GROUP = f"{NETWORKING}/networkSecurityGroups/nsg"
NETWORK = f"{NETWORKING}/virtualNetworks/vnet"
DATABRICKS = "Microsoft.Databricks-workspaces_UseOnly_databricks-"
OFFICE = "198.51.100.0/24"


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("sandbox")) as sandbox:
        yield checker(sandbox)


def rule(name="web", source=OFFICE, destination="*", ports="443", **more):
    """In Terraform's shape. A list goes into the plural attribute."""
    values = {
        "priority": 100,
        "direction": "Inbound",
        "access": "Allow",
        "protocol": "Tcp",
        "description": "",
    }
    for singular, plural, value in (
        ("source_address_prefix", "source_address_prefixes", source),
        ("destination_address_prefix", "destination_address_prefixes", destination),
        ("destination_port_range", "destination_port_ranges", ports),
    ):
        values |= {singular: "", plural: value} if isinstance(value, list) else {singular: value, plural: []}
    return {"name": name, "source_port_range": "*", **values, **more}


def live(*rules, **properties):
    def camel(name):
        first, *rest = name.split("_")
        return first + "".join(map(str.title, rest))

    children = [
        child(one["name"], **{camel(name): value for name, value in one.items() if value and name != "name"})
        for one in rules
    ]
    return [body(GROUP, securityRules=children, **properties)]


def inline(*rules):
    return {"azurerm_network_security_group.it": {"id": GROUP, "security_rule": list(rules)}}


def separate(one):
    return {
        f"azurerm_network_security_rule.{one['name']}": {"id": f"{GROUP}/securityRules/{one['name']}", **one}
    }


each_form = pytest.mark.parametrize("declare", [inline, separate])


@each_form
@pytest.mark.parametrize(
    ("declared", "now", "excuse"),
    [
        (rule(), rule(source=[OFFICE], ports=["443"]), "singular-or-plural"),
        (rule(source=["10.0.0.1"]), rule(source="10.0.0.1/32"), "singular-or-plural"),
        (rule(source="10.0.0.1"), rule(source="10.0.0.1/32"), "host-prefix"),
        (rule(ports=["80", "443"]), rule(ports=["443", "80"]), "order"),
        (rule(source="VirtualNetwork"), rule(source="virtualnetwork", protocol="TCP"), "letter-case"),
    ],
)
def test_another_spelling_of_a_rule_is_no_drift(check, declare, declared, now, excuse):
    report = check(live(now), declare(declared))
    assert (report["findings"], rules_used(report)) == ([], {excuse})


@each_form
@pytest.mark.parametrize(
    ("declared", "now", "expected"),
    [
        *(
            (rule(), rule(source=source), "critical")
            for source in ("*", "Internet", "::/0", [OFFICE, "128.0.0.0/1"])
        ),
        (rule(source="*", access="Deny"), rule(source="*"), "critical"),
        (rule(source="*", direction="Outbound"), rule(source="*"), "critical"),
        (rule(source="*"), rule(source="*", ports=["443", "22"]), "critical"),
        (rule(source="*"), rule(source="*", protocol="*"), "critical"),
        (rule(source="*", destination="10.0.0.4"), rule(source="*"), "critical"),
        (rule(), rule(source=[OFFICE, "203.0.113.7"]), "high"),
        (rule(), rule(source="10.0.0.0/8"), "high"),
        (rule(), rule(ports="1-1024"), "high"),
        (rule(access="Deny", ports="*"), rule(access="Deny"), "high"),
        (rule(access="Deny", direction="Outbound"), rule(direction="Outbound"), "high"),
        (rule(access="Deny"), rule(access="Deny", ports="*"), "medium"),
        (rule(), rule(source="198.51.100.7"), "medium"),
        (rule(direction="Outbound"), rule(direction="Outbound", source="*"), "medium"),
        # A rule that was open already.
        (rule(source="*"), rule(source="*", priority=200), "medium"),
        (rule(source="*", ports="400-500"), rule(source="*"), "medium"),
        (rule(source="*", protocol="*"), rule(source="*"), "medium"),
        (rule(source="*"), rule(source="0.0.0.0/0"), "medium"),
        (rule(source="*"), rule(source="Internet"), "medium"),
        (rule(source="*"), rule(), "medium"),
        (rule(source="*"), rule(source="*", access="Deny"), "medium"),
        (rule(source="*"), rule(source="*", description="For the shop"), "low"),
    ],
)
def test_an_edit_is_as_severe_as_the_traffic_that_it_adds(check, declare, declared, now, expected):
    assert severity(check(live(now), declare(declared))) == expected


def test_a_user_can_override_such_a_severity(check):
    override = [{"rule": "open-to-internet", "level": "low"}]
    assert severity(check(live(rule(source="*")), inline(rule()), severity=override)) == "low"


def test_two_rules_that_swap_priority_have_both_changed(check):
    declared = inline(rule("a", priority=100), rule("b", priority=200))
    report = check(live(rule("b", priority=100), rule("a", priority=200)), declared)
    assert paths(report) == ['security_rule["a"].priority', 'security_rule["b"].priority']


@pytest.mark.parametrize(
    ("added", "expected"),
    [(rule("temp", "*"), "critical"), (rule("temp"), "high"), (rule("temp", "*", access="Deny"), "medium")],
)
def test_a_rule_that_nothing_owns_is_drift_on_the_group(check, added, expected):
    report = check(live(rule(), added), inline(), separate(rule()))
    assert (paths(report), severity(report)) == (['security_rule["temp"]'], expected)


@pytest.mark.parametrize(
    ("removed", "expected"), [(rule(source="*"), "medium"), (rule(access="Deny"), "high")]
)
def test_an_inline_rule_that_is_gone_is_drift(check, removed, expected):
    assert severity(check(live(), inline(removed))) == expected


@pytest.mark.parametrize("together", [True, False], ids=["same state", "another state"])
def test_a_separate_rule_wins_over_the_groups_stale_copy(check, together):
    copy, own = inline(rule(ports="80"), rule("destroyed")), separate(rule())
    states = [copy | own] if together else [copy, own]
    report = check(live(rule()), *states)
    assert (report["findings"], rules_used(report)) == ([], {"stale-copy"})
    address = "azurerm_network_security_rule.web"
    assert verdicts(check(live(rule(source="*")), *states)) == {address: ("changed", "critical")}
    assert verdicts(check(live(), *states)) == {address: ("deleted", "high")}


def databricks(name, source="VirtualNetwork", destination="VirtualNetwork", **more):
    return rule(DATABRICKS + name, source, destination, **more)


SQL = databricks("worker-to-sql", destination="Sql", ports="3306", direction="Outbound")
WORKSPACE_RULES = [
    databricks("worker-to-worker-inbound", ports="*"),
    databricks("control-plane-to-worker-ssh", "AzureDatabricks", ports="22"),
    databricks("control-plane-to-worker-proxy", "AzureDatabricks", ports="5557"),
    databricks("worker-to-worker-outbound", ports="*", direction="Outbound"),
    databricks("worker-to-databricks-webapp", destination="AzureDatabricks", direction="Outbound"),
    databricks("worker-to-storage", destination="Storage", direction="Outbound"),
    databricks("worker-to-eventhub", destination="EventHub", ports="9093", direction="Outbound"),
    SQL,
]


def guarding(service, *rules, group=GROUP, points_back=True):
    subnet = child("a", networkSecurityGroup={"id": group}, delegations=[child("d", serviceName=service)])
    back = {"subnets": [{"id": f"{NETWORK}/subnets/a"}]} if points_back else {}
    return [*live(*rules, **back), body(NETWORK, subnets=[subnet])]


@pytest.mark.parametrize("points_back", [True, False], ids=["as Azure answers", "a thin body"])
def test_the_rules_of_a_databricks_workspace_are_no_drift(check, points_back):
    report = check(
        guarding("Microsoft.Databricks/workspaces", *WORKSPACE_RULES, points_back=points_back), inline()
    )
    assert (report["findings"], rules_used(report)) == ([], {"databricks-rules"})


@pytest.mark.parametrize(
    "bodies",
    [
        live(SQL),
        guarding("Microsoft.Web/serverFarms", SQL),
        guarding("Microsoft.Databricks/workspaces", SQL, group=f"{GROUP}-other", points_back=False),
    ],
    ids=["no subnet", "another service", "another group's subnet"],
)
def test_they_are_drift_where_no_subnet_is_delegated_to_databricks(check, bodies):
    assert paths(check(bodies, inline())) == [f'security_rule["{SQL["name"]}"]']


@pytest.mark.parametrize(
    "impostor",
    [
        databricks("control-plane-to-worker-ssh", "*", ports="22"),
        databricks("worker-to-worker-inbound", source_address_prefixes=["0.0.0.0/0"]),
        databricks("worker-to-storage", destination="Internet", direction="Outbound"),
        databricks("worker-to-worker-inbound", access="Deny"),
        databricks("rdp", ports="3389"),
        rule("databricks-worker-to-worker-inbound", "VirtualNetwork", "VirtualNetwork"),
    ],
)
def test_a_rule_that_only_borrows_the_name_is_drift(check, impostor):
    report = check(guarding("Microsoft.Databricks/workspaces", SQL, impostor), inline())
    assert paths(report) == [f'security_rule["{impostor["name"]}"]']


def test_a_databricks_rule_that_the_state_holds_is_compared(check):
    bodies = guarding("Microsoft.Databricks/workspaces", SQL | {"destination_port_range": "*"})
    assert paths(check(bodies, inline(SQL))) == [f'security_rule["{SQL["name"]}"].destination_port_range']

"""Virtual networks, subnets, and the resource group that holds them."""

import pytest

from azdrift.sandbox import Sandbox
from tests.support.estate import GROUP
from tests.support.networks import NETWORKING, body, checker, child, paths, severity, verdicts
from tests.support.scanning import changes, rules_used

NETWORK = f"{NETWORKING}/virtualNetworks/vnet"
SUBNET = f"{NETWORK}/subnets/app"
PREFIX = "10.0.1.0/24"
WEB, SQL = "Microsoft.Web/serverFarms", "Microsoft.Sql/managedInstances"
JOIN = "Microsoft.Network/virtualNetworks/subnets/join/action"


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("sandbox")) as sandbox:
        yield checker(sandbox)


def live(*others, **properties):
    return [body(NETWORK, subnets=[child("app", **{"addressPrefix": PREFIX} | properties), *others])]


def network(**attributes):
    return {"azurerm_virtual_network.it": {"id": NETWORK, **attributes}}


def inline(**attributes):
    return network(subnet=[{"name": "app", **attributes}])


def separate(**attributes):
    return {"azurerm_subnet.it": {"id": SUBNET, **attributes}}


each_form = pytest.mark.parametrize("declare", [inline, separate])


def delegated(service, actions=None):
    return [{"name": "d", "service_delegation": [{"name": service, "actions": actions}]}]


@each_form
@pytest.mark.parametrize("actions", [None, [], [JOIN, "Microsoft.Network/networkinterfaces/*"]])
def test_a_delegations_actions_are_azures_own(check, declare, actions):
    now = live(delegations=[child("d", serviceName=WEB, actions=[JOIN])])
    report = check(now, declare(delegation=delegated(WEB, actions)))
    assert (report["findings"], rules_used(report)) == ([], {"delegation-actions"})


@each_form
@pytest.mark.parametrize(
    ("declared", "service", "ending"),
    [
        ([], WEB, 'delegation["d"]'),
        (delegated(WEB), None, 'delegation["d"]'),
        (delegated(WEB), SQL, 'delegation["d"].service_delegation.name'),
    ],
    ids=["added", "removed", "repointed"],
)
def test_a_delegation_itself_is_not(check, declare, declared, service, ending):
    now = live(delegations=[child("d", serviceName=service, actions=[JOIN])] if service else [])
    (path,) = paths(check(now, declare(delegation=declared)))
    assert path.endswith(ending)


@each_form
@pytest.mark.parametrize("recorded", [{"address_prefixes": [PREFIX]}, {"address_prefix": PREFIX}], ids=str)
def test_a_prefix_may_stand_in_either_field_but_a_second_one_is_drift(check, declare, recorded):
    assert check(live(addressPrefix=None, addressPrefixes=[PREFIX]), declare(**recorded))["findings"] == []
    assert len(paths(check(live(addressPrefixes=[PREFIX, "10.0.2.0/24"]), declare(**recorded)))) == 1


def test_a_prefix_that_azurerm_3_did_not_record_is_no_drift(check):
    report = check(live(addressPrefix=None, addressPrefixes=[PREFIX]), inline(address_prefix=""))
    assert (report["findings"], rules_used(report)) == ([], {"unrecorded-prefix"})


def test_a_pool_allocates_the_prefixes_and_its_size_is_compared(check):
    pool = f"{NETWORKING}/networkManagers/avnm/ipamPools/europe"
    state = separate(address_prefixes=None, ip_address_pool=[{"id": pool, "number_of_ip_addresses": "256"}])
    report = check(
        live(ipamPoolPrefixAllocations=[{"pool": {"id": pool}, "numberOfIpAddresses": "512"}]), state
    )
    assert (list(changes(report).values()), rules_used(report)) == ([("256", "512")], {"pool-allocation"})


AZURERM_2 = {
    "enforce_private_link_endpoint_network_policies": True,
    "enforce_private_link_service_network_policies": False,
}
EARLY_3 = {
    "private_endpoint_network_policies_enabled": False,
    "private_link_service_network_policies_enabled": True,
}
AZURERM_4 = {
    "private_endpoint_network_policies": "Disabled",
    "private_link_service_network_policies_enabled": True,
}


@pytest.mark.parametrize(
    ("older", "newest"),
    [({}, AZURERM_2), (AZURERM_2, EARLY_3), (AZURERM_2 | EARLY_3, AZURERM_4), ({}, AZURERM_4)],
    ids=["2", "early 3", "late 3", "4"],
)
def test_network_policies_are_compared_once_under_their_newest_names(check, older, newest):
    def with_policies(endpoint, service):
        now = live(privateEndpointNetworkPolicies=endpoint, privateLinkServiceNetworkPolicies=service)
        return paths(check(now, separate(**older | newest)))

    assert with_policies("Disabled", "Enabled") == []
    assert with_policies(None, None) == []
    assert with_policies("Enabled", "Disabled") == list(newest)


@each_form
@pytest.mark.parametrize(
    "recorded",
    [
        {"service_endpoints": ["Microsoft.Sql", "Microsoft.Storage"]},
        {"service_endpoint": [{"service": "Microsoft.Sql"}, {"service": "Microsoft.Storage"}]},
    ],
    ids=["azurerm 4", "azurerm 5"],
)
def test_service_endpoints_have_no_order(check, declare, recorded):
    endpoints = [{"service": "Microsoft.Storage", "locations": ["westeurope"]}, {"service": "Microsoft.Sql"}]
    assert check(live(serviceEndpoints=endpoints), declare(**recorded))["findings"] == []
    assert len(paths(check(live(serviceEndpoints=endpoints[:1]), declare(**recorded)))) == 1


@pytest.mark.parametrize(
    ("declare", "declared", "now", "drifted"),
    [
        (separate, True, None, False),
        (separate, False, None, True),
        (inline, True, None, False),
        (inline, False, None, False),
        (inline, False, True, True),
    ],
)
def test_absent_outbound_access_is_on_except_in_an_inline_subnet(check, declare, declared, now, drifted):
    report = check(live(defaultOutboundAccess=now), declare(default_outbound_access_enabled=declared))
    assert bool(report["findings"]) == drifted


@pytest.mark.parametrize("together", [True, False], ids=["same state", "another state"])
def test_a_separate_subnet_wins_over_the_networks_stale_copy(check, together):
    copy = network(subnet=[{"name": "APP", "address_prefixes": ["10.0.9.0/24"]}, {"name": "destroyed"}])
    own = separate(address_prefixes=[PREFIX])
    states = [copy | own] if together else [copy, own]
    report = check(live(), *states)
    assert (report["findings"], rules_used(report)) == ([], {"stale-copy"})
    assert verdicts(check(live(addressPrefix="10.0.2.0/24"), *states)) == {
        "azurerm_subnet.it": ("changed", "medium")
    }
    assert verdicts(check([body(NETWORK)], *states)) == {"azurerm_subnet.it": ("deleted", "high")}


def test_an_inline_subnet_that_is_gone_is_drift(check):
    assert paths(check([body(NETWORK, subnets=[])], inline())) == ['subnet["app"]']


def test_a_subnet_that_nothing_owns_is_drift_on_the_network(check):
    report = check(live(child("temp", addressPrefix="10.0.9.0/24")), network(subnet=[]) | separate())
    assert changes(report) == {
        ("azurerm_virtual_network.it", 'subnet["temp"]'): (
            None,
            {"name": "temp", "address_prefixes": ["10.0.9.0/24"]},
        )
    }


def test_so_is_a_peering_until_some_state_owns_it(check):
    now = [
        body(NETWORK, virtualNetworkPeerings=[child("hub", remoteVirtualNetwork={"id": f"{NETWORK}-hub"})])
    ]
    report = check(now, network())
    assert (paths(report), severity(report)) == (['peering["hub"]'], "high")
    owner = {"azurerm_virtual_network_peering.it": {"id": f"{NETWORK}/virtualNetworkPeerings/hub"}}
    assert check(now, network(), owner)["findings"] == []


each_reference = pytest.mark.parametrize(
    ("name", "at"), [("network_security_group", "networkSecurityGroup"), ("route_table", "routeTable")]
)
ATTACHED = f"{NETWORKING}/things/one"


@each_form
@each_reference
def test_a_group_or_table_that_nothing_owns_is_drift_on_the_subnet(check, declare, name, at):
    assert list(changes(check(live(**{at: {"id": ATTACHED}}), declare())).values()) == [(None, ATTACHED)]


@each_form
@each_reference
def test_an_association_answers_for_it_alone(check, declare, name, at):
    address = f"azurerm_subnet_{name}_association.it"
    states = declare(), {address: {"id": SUBNET, f"{name}_id": ATTACHED}}
    assert check(live(**{at: {"id": ATTACHED.upper()}}), *states)["findings"] == []
    assert verdicts(check(live(**{at: {"id": f"{ATTACHED}x"}}), *states)) == {address: ("changed", "high")}
    assert verdicts(check(live(), *states)) == {address: ("deleted", "high")}


@each_reference
def test_azurerm_5_declares_it_on_the_subnet_only_with_a_version(check, name, at):
    copied = separate(**{f"{name}_id": ATTACHED, f"{name}_id_wo_version": 0})
    declared = separate(**{f"{name}_id": ATTACHED, f"{name}_id_wo_version": 1})
    attached = live(**{at: {"id": ATTACHED}})
    assert (paths(check(attached, copied)), paths(check(live(), copied))) == ([f"{name}_id"], [])
    assert (paths(check(attached, declared)), severity(check(live(), declared))) == ([], "high")


@pytest.mark.parametrize("name", ["security_group", "route_table_id"])
def test_detaching_it_from_an_inline_subnet_is_high(check, name):
    assert severity(check(live(), inline(**{name: ATTACHED}))) == "high"


def test_separate_dns_servers_win_over_the_networks_copy_and_keep_their_order(check):
    servers = ["10.0.0.4", "10.0.0.5"]
    own = {"id": f"{NETWORK}/dnsServers/default", "virtual_network_id": NETWORK, "dns_servers": servers}
    state = network(dns_servers=[]) | {"azurerm_virtual_network_dns_servers.it": own}
    assert check([body(NETWORK, dhcpOptions={"dnsServers": servers})], state)["findings"] == []
    swapped = check([body(NETWORK, dhcpOptions={"dnsServers": servers[::-1]})], state)
    assert list(verdicts(swapped)) == ["azurerm_virtual_network_dns_servers.it"]


PLAN = {"ddos_protection_plan": [{"id": ATTACHED, "enable": True}]}


@pytest.mark.parametrize(
    ("declared", "now", "expected"),
    [
        (PLAN, {"enableDdosProtection": False}, "high"),
        (PLAN, {"enableDdosProtection": False, "ddosProtectionPlan": {"id": ATTACHED}}, "high"),
        (PLAN, {"enableDdosProtection": True, "ddosProtectionPlan": {"id": f"{ATTACHED}x"}}, "medium"),
        ({"encryption": [{"enforcement": "AllowUnencrypted"}]}, {"encryption": {"enabled": False}}, "high"),
        ({"encryption": []}, {"encryption": {"enabled": True, "enforcement": "AllowUnencrypted"}}, "medium"),
    ],
)
def test_less_protection_is_high(check, declared, now, expected):
    assert severity(check([body(NETWORK, **now)], network(**declared))) == expected


def test_what_azure_fills_in_on_a_network_is_no_drift(check):
    state = network(encryption=[], ddos_protection_plan=[], flow_timeout_in_minutes=0, dns_servers=None)
    defaults = {
        "encryption": {"enabled": False, "enforcement": "AllowUnencrypted"},
        "enableDdosProtection": False,
        "dhcpOptions": {"dnsServers": []},
        "virtualNetworkPeerings": [],
    }
    assert check([body(NETWORK, **defaults)], state)["findings"] == []


def test_a_resource_groups_tags_are_low_and_its_loss_is_high(check):
    address = "azurerm_resource_group.it"
    state = {address: {"id": GROUP, "location": "West Europe", "managed_by": "", "tags": {"env": "prod"}}}
    assert check([body(GROUP) | {"tags": {"Env": "prod"}}], state)["findings"] == []
    assert verdicts(check([body(GROUP) | {"tags": {"env": "Prod"}}], state)) == {address: ("changed", "low")}
    assert verdicts(check([], state)) == {address: ("deleted", "high")}

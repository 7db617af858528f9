"""Route tables, public IP addresses and network interfaces."""

import pytest

from azdrift.sandbox import Sandbox
from tests.support.networks import NETWORKING, body, checker, child, paths, severity, verdicts
from tests.support.scanning import changes, rules_used

TABLE = f"{NETWORKING}/routeTables/rt"
ADDRESS = f"{NETWORKING}/publicIPAddresses/pip"
INTERFACE = f"{NETWORKING}/networkInterfaces/nic"
GUARD = f"{NETWORKING}/networkSecurityGroups/nsg"
ASSOCIATION = "azurerm_network_interface_security_group_association.it"


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    with Sandbox(tmp_path_factory.mktemp("sandbox")) as sandbox:
        yield checker(sandbox)


def route(name="default", prefix="0.0.0.0/0", hop="VirtualAppliance", address="10.0.0.4"):
    return child(name, addressPrefix=prefix, nextHopType=hop, nextHopIpAddress=address)


DEFAULT = {
    "name": "default",
    "address_prefix": "0.0.0.0/0",
    "next_hop_type": "VirtualAppliance",
    "next_hop_in_ip_address": "10.0.0.4",
}
INLINE = {"azurerm_route_table.it": {"id": TABLE, "route": [DEFAULT]}}
SEPARATE = {"azurerm_route.it": {"id": f"{TABLE}/routes/default", **DEFAULT}}


@pytest.mark.parametrize("state", [INLINE, SEPARATE], ids=["inline", "separate"])
@pytest.mark.parametrize(
    ("live", "expected"),
    [
        (route(hop="Internet", address=None), "critical"),
        (route(address="10.0.0.9"), "high"),
        (route(prefix="10.0.0.0/8"), "high"),
    ],
)
def test_a_changed_default_route_is_severe(check, state, live, expected):
    assert severity(check([body(TABLE, routes=[live])], state)) == expected


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        (route("temp", "128.0.0.0/1", "Internet", None), "critical"),
        (route("temp", "::/0", "Internet", None), "critical"),
        (route("temp", "AzureMonitor", "Internet", None), "high"),
        (route("temp", "10.9.0.0/16"), "medium"),
    ],
)
def test_a_route_that_nothing_owns_is_drift_on_the_table(check, added, expected):
    report = check([body(TABLE, routes=[route(), added])], INLINE)
    assert (paths(report), severity(report)) == (['route["temp"]'], expected)


def test_a_removed_default_route_is_high(check):
    assert severity(check([body(TABLE, routes=[])], INLINE)) == "high"


def test_a_separate_route_is_reported_at_its_own_address_only(check):
    changed, gone = body(TABLE, routes=[route(address="10.0.0.9")]), body(TABLE, routes=[])
    assert verdicts(check([changed], INLINE, SEPARATE)) == {"azurerm_route.it": ("changed", "high")}
    assert verdicts(check([gone], INLINE, SEPARATE)) == {"azurerm_route.it": ("deleted", "high")}


def test_routes_have_no_order_and_a_host_needs_no_prefix_length(check):
    host = DEFAULT | {"name": "host", "address_prefix": "10.1.1.1/32"}
    state = {"azurerm_route_table.it": {"id": TABLE, "route": [DEFAULT, host]}}
    report = check([body(TABLE, routes=[route("HOST", "10.1.1.1", "virtualappliance"), route()])], state)
    assert (report["findings"], rules_used(report)) == ([], {"host-prefix", "letter-case"})


@pytest.mark.parametrize(
    "recorded",
    [
        {"disable_bgp_route_propagation": False},
        {"disable_bgp_route_propagation": False, "bgp_route_propagation_enabled": True},
        {"bgp_route_propagation_enabled": True},
    ],
    ids=["azurerm 2", "azurerm 3", "azurerm 4"],
)
def test_route_propagation_is_compared_once_under_its_newest_name(check, recorded):
    state = {"azurerm_route_table.it": {"id": TABLE, **recorded}}
    assert check([body(TABLE)], state)["findings"] == []
    assert paths(check([body(TABLE, disableBgpRoutePropagation=True)], state)) == [list(recorded)[-1]]


def address(**attributes):
    return {"azurerm_public_ip.it": {"id": ADDRESS, **attributes}}


def test_an_addresss_defaults_and_its_number_are_no_drift(check):
    state = address(sku_tier="", ddos_protection_mode="VirtualNetworkInherited", ip_tags=None, ip_address="")
    live = body(ADDRESS, ipAddress="203.0.113.9", ipTags=[]) | {"sku": {"tier": "Regional"}}
    assert check([live], state)["findings"] == []


def test_ddos_protection_switched_off_is_high(check):
    live = body(ADDRESS, ddosSettings={"protectionMode": "Disabled"})
    assert severity(check([live], address(ddos_protection_mode="VirtualNetworkInherited"))) == "high"


@pytest.mark.parametrize(
    ("recorded", "zones", "expected"),
    [
        ({"zones": [], "availability_zone": "Zone-Redundant"}, ["2", "1", "3"], []),
        ({"zones": ["2"], "availability_zone": "2"}, ["2"], []),
        ({"zones": [], "availability_zone": "No-Zone"}, None, []),
        ({"zones": [], "availability_zone": "Zone-Redundant"}, ["1"], ["availability_zone"]),
        ({"zones": ["1", "2", "3"]}, ["2", "1", "3"], []),
        ({"zones": ["1", "2", "3"]}, ["1"], ["zones"]),
    ],
)
def test_zones_are_read_as_each_provider_records_them(check, recorded, zones, expected):
    assert paths(check([body(ADDRESS) | {"zones": zones}], address(**recorded))) == expected


def configuration(name="main", method="Dynamic", number="10.0.1.4", **more):
    return child(name, privateIPAllocationMethod=method, privateIPAddress=number, **more)


def interface(method="Dynamic", **attributes):
    main = {
        "name": "main",
        "private_ip_address_allocation": method,
        "private_ip_address": "10.0.1.4",
        "public_ip_address_id": "",
    }
    return {"azurerm_network_interface.it": {"id": INTERFACE, "ip_configuration": [main], **attributes}}


def live_interface(*configurations, **properties):
    return [body(INTERFACE, ipConfigurations=list(configurations or [configuration()]), **properties)]


def test_a_dynamic_address_may_move(check):
    report = check(live_interface(configuration(number="10.0.1.7")), interface())
    assert (report["findings"], rules_used(report)) == ([], {"dynamic-address"})


@pytest.mark.parametrize(
    ("declared", "live"), [("Static", "Static"), ("Dynamic", "Static"), ("static", "Dynamic")]
)
def test_an_address_that_is_or_was_static_may_not(check, declared, live):
    report = check(live_interface(configuration(method=live, number="10.0.1.7")), interface(declared))
    assert 'ip_configuration["main"].private_ip_address' in paths(report)


@pytest.mark.parametrize(
    ("configurations", "expected"),
    [
        ([configuration(publicIPAddress={"id": ADDRESS})], "high"),
        ([configuration(), configuration("more", publicIPAddress={"id": ADDRESS})], "high"),
        ([configuration(), configuration("more")], "medium"),
    ],
)
def test_a_new_public_address_is_an_exposure(check, configurations, expected):
    assert severity(check(live_interface(*configurations), interface())) == expected


@pytest.mark.parametrize("name", ["enable_ip_forwarding", "ip_forwarding_enabled"])
def test_forwarding_switched_on_is_high_under_either_name(check, name):
    state = interface(**{"enable_ip_forwarding": False, name: False})
    report = check(live_interface(enableIPForwarding=True), state)
    assert (paths(report), severity(report)) == ([name], "high")


def test_the_order_of_an_interfaces_dns_servers_matters(check):
    live = live_interface(dnsSettings={"dnsServers": ["10.0.0.5", "10.0.0.4"]})
    assert paths(check(live, interface(dns_servers=["10.0.0.4", "10.0.0.5"]))) == ["dns_servers"]


def test_a_security_group_that_nothing_owns_is_drift_on_the_interface(check):
    report = check(live_interface(networkSecurityGroup={"id": GUARD}), interface())
    assert changes(report) == {("azurerm_network_interface.it", "network_security_group_id"): (None, GUARD)}


@pytest.mark.parametrize(
    ("group", "expected"),
    [
        ({"id": GUARD.upper()}, {}),
        ({"id": f"{GUARD}-open"}, {ASSOCIATION: ("changed", "high")}),
        (None, {ASSOCIATION: ("deleted", "high")}),
    ],
)
def test_an_association_in_any_state_answers_for_the_security_group(check, group, expected):
    association = {ASSOCIATION: {"id": f"{INTERFACE}|{GUARD}", "network_security_group_id": GUARD}}
    assert verdicts(check(live_interface(networkSecurityGroup=group), interface(), association)) == expected


def test_pools_and_application_security_groups_are_no_drift_and_hide_none(check):
    pool, group = (
        f"{NETWORKING}/loadBalancers/lb/backendAddressPools/all",
        f"{NETWORKING}/applicationSecurityGroups/a",
    )
    joined = {"loadBalancerBackendAddressPools": [{"id": pool}], "applicationSecurityGroups": [{"id": group}]}
    state = interface() | {
        "azurerm_network_interface_backend_address_pool_association.it": {
            "id": f"{INTERFACE}/ipConfigurations/main|{pool}"
        },
        "azurerm_network_interface_application_security_group_association.it": {"id": f"{INTERFACE}|{group}"},
    }
    assert check(live_interface(configuration(**joined)), state)["findings"] == []
    guarded = live_interface(configuration(**joined), networkSecurityGroup={"id": GUARD})
    assert paths(check(guarded, state)) == ["network_security_group_id"]

"""Virtual networks, routes, interfaces and public addresses."""

from azdrift.compare.edits import Edit
from azdrift.compare.matching import (
    A_BLOCK,
    ANY_TYPE,
    NOTHING,
    OFF,
    ON,
    SOMETHING,
    Excuse,
    Types,
    globs_hold,
)
from azdrift.compare.severity import critical, high

_NETWORKS = Types("virtual_network subnet subnet_route_table_association", "network/virtualnetworks*")
_ROUTES = Types("route_table route", "network/routetables network/routetables/routes")
_INTERFACES = Types("network_interface", "network/networkinterfaces")
_PUBLIC_IPS = Types("public_ip", "network/publicipaddresses")

_ROUTE = {"route address_prefix next_hop_*": "routes addressPrefix nextHop*"}
# Two halves outrank a default route, and are the usual way around one.
_DEFAULT = {"address_prefix": ("*/0", "*/1")}
_TO_INTERNET = {"next_hop_type": ("Internet",)}
_DYNAMIC = {"private_ip_address_allocation private_ip_allocation_method": ("Dynamic",)}


def _was_guarded(edit: Edit) -> bool:
    """Tells whether the route did not lead to the Internet already. If it did, no change can expose more."""
    return not globs_hold(("Internet",), edit.old("next_hop_type"))


NOISE = (
    Excuse(
        "dynamic-address",
        "Azure chooses a network interface's dynamic IP address.",
        _INTERFACES.at({"private_ip_address": "privateIPAddress"}, was=_DYNAMIC, where=_DYNAMIC),
    ),
)

SEVERITIES = (
    critical(
        "route-to-internet",
        "A default route now leads straight to the Internet.",
        _ROUTES.at(_ROUTE, where=_DEFAULT | _TO_INTERNET),
    ),
    high(
        "default-route-changed",
        "A default route was added, removed or pointed elsewhere.",
        _ROUTES.at(_ROUTE, where=_DEFAULT, when=_was_guarded),
        _ROUTES.at(_ROUTE, was=_DEFAULT, when=_was_guarded),
    ),
    high(
        "firewall-bypassed",
        "A route now sends some traffic straight to the Internet.",
        _ROUTES.at(_ROUTE, where=_TO_INTERNET),
    ),
    high(
        "security-group-changed",
        "The security group that guards it was removed or replaced.",
        ANY_TYPE.at(
            {"*network_security_group_id subnet.security_group": "networkSecurityGroup"}, declared=SOMETHING
        ),
    ),
    high(
        "route-table-changed",
        "The route table that steers its traffic was removed or replaced.",
        _NETWORKS.at({"route_table_id": "routeTable"}, declared=SOMETHING),
    ),
    high(
        "ddos-protection-off",
        "DDoS protection was switched off.",
        _NETWORKS.at(
            {"ddos_protection_plan": "enableDdosProtection ddosProtectionPlan"},
            was={"enable enable_ddos_protection": ON},
            live=("", "false"),
        ),
        _PUBLIC_IPS.at({"ddos_protection_mode": "ddosSettings.protectionMode"}, live=OFF),
    ),
    high(
        "encryption-weakened",
        "The network no longer encrypts its traffic, or no longer insists on it.",
        _NETWORKS.at(
            {"encryption": "encryption"}, declared=SOMETHING, live=("", "false", "AllowUnencrypted")
        ),
    ),
    high(
        "peering-added",
        "The network was peered with another.",
        _NETWORKS.at({"peering": "virtualNetworkPeerings"}, live=SOMETHING),
    ),
    high(
        "public-access",
        "The interface was given a public IP address.",
        _INTERFACES.at(
            {"ip_configuration": "ipConfigurations"},
            declared=NOTHING,
            live=A_BLOCK,
            where={"public_ip_address_id public_ip_address": SOMETHING},
        ),
    ),
    high(
        "ip-forwarding",
        "The interface may now forward traffic that is not its own.",
        _INTERFACES.at({"*ip_forwarding*": "enableIPForwarding"}, live=ON),
    ),
)

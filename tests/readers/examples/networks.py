"""Resource groups, virtual networks, subnets and security groups."""

from tests.readers.example import GROUP, SUBSCRIPTION, Example
from tests.readers.examples.network_bodies import NETWORKING, ONE_KIND_OF_ZONE, child, resource

NETWORK = f"{NETWORKING}/virtualNetworks/vnet-hub"
SUBNET = f"{NETWORK}/subnets/apps"
SECURITY_GROUP = f"{NETWORKING}/networkSecurityGroups/nsg-apps"
# The Terraform name of each association, with the property that it owns and what that points at.
ATTACHED = {
    "network_security_group": ("networkSecurityGroup", SECURITY_GROUP),
    "route_table": ("routeTable", f"{NETWORKING}/routeTables/rt-apps"),
    "nat_gateway": ("natGateway", f"{NETWORKING}/natGateways/ng-apps"),
}
ACTIONS = {"*/delegations/*/actions/*": "Azure sets them."}


def pool(size, prefix):
    pool_id = f"{NETWORKING}/networkManagers/avnm/ipamPools/europe"
    return [{"pool": {"id": pool_id}, "numberOfIpAddresses": size, "allocatedAddressPrefixes": [prefix]}]


SUBNET_BODY = child(
    SUBNET,
    {
        "addressPrefixes": ["10.8.1.0/24", "10.8.2.0/24"],
        "ipamPoolPrefixAllocations": pool("512", "10.8.1.0/24"),
        **{at: {"id": target} for at, target in ATTACHED.values()},
        "serviceEndpoints": [
            {"service": "Microsoft.Storage", "locations": ["northeurope"], "provisioningState": "Succeeded"}
        ],
        "serviceEndpointPolicies": [{"id": f"{NETWORKING}/serviceEndpointPolicies/own-accounts"}],
        "delegations": [
            child(
                f"{SUBNET}/delegations/plans",
                {
                    "serviceName": "Microsoft.Web/serverFarms",
                    "actions": ["Microsoft.Network/virtualNetworks/subnets/action"],
                },
            )
        ],
        "ipConfigurations": [{"id": f"{NETWORKING}/networkInterfaces/nic/ipConfigurations/main"}],
        "privateEndpointNetworkPolicies": "Enabled",
        "privateLinkServiceNetworkPolicies": "Enabled",
        "defaultOutboundAccess": False,
        "sharingScope": "Tenant",
    },
)
DNS = {"dhcpOptions": {"dnsServers": ["10.8.0.4", "10.8.0.5"]}}
NETWORK_BODY = resource(
    NETWORK,
    {
        "addressSpace": {
            "addressPrefixes": ["10.8.0.0/16", "10.9.0.0/16"],
            "ipamPoolPrefixAllocations": pool("65536", "10.8.0.0/16"),
        },
        **DNS,
        "flowTimeoutInMinutes": 10,
        "bgpCommunities": {"virtualNetworkCommunity": "12076:20000", "regionalCommunity": "12076:50003"},
        "encryption": {"enabled": True, "enforcement": "AllowUnencrypted"},
        "enableDdosProtection": True,
        "ddosProtectionPlan": {"id": f"{NETWORKING}/ddosProtectionPlans/ddos"},
        "privateEndpointVNetPolicies": "Basic",
        "subnets": [SUBNET_BODY, child(f"{NETWORK}/subnets/plain", {"addressPrefix": "10.8.3.0/24"})],
        "virtualNetworkPeerings": [],
    },
    extendedLocation={"type": "EdgeZone", "name": "perth"},
)

ONE_OF_EACH = child(
    f"{SECURITY_GROUP}/securityRules/web",
    {
        "description": "From the office",
        "priority": 100,
        "direction": "Inbound",
        "access": "Allow",
        "protocol": "Tcp",
        "sourceAddressPrefix": "198.51.100.0/24",
        "sourcePortRange": "*",
        "destinationAddressPrefix": "VirtualNetwork",
        "destinationPortRange": "443",
        "sourceAddressPrefixes": [],
        "destinationPortRanges": [],
    },
)
MANY_OF_EACH = child(
    f"{SECURITY_GROUP}/securityRules/data",
    {
        "priority": 110,
        "direction": "Outbound",
        "access": "Deny",
        "protocol": "*",
        "sourceAddressPrefixes": ["10.8.1.0/24", "10.8.2.7"],
        "sourcePortRanges": ["1024-2047", "4000"],
        "destinationAddressPrefixes": ["10.9.0.0/24", "10.9.1.0/24"],
        "destinationPortRanges": ["1433", "5432"],
        "sourceApplicationSecurityGroups": [{"id": f"{NETWORKING}/applicationSecurityGroups/web"}],
        "destinationApplicationSecurityGroups": [{"id": f"{NETWORKING}/applicationSecurityGroups/data"}],
    },
)
DEFAULT_RULE = child(
    f"{SECURITY_GROUP}/defaultSecurityRules/DenyAllInBound",
    {"priority": 65500, "direction": "Inbound", "access": "Deny"},
)
PROTOCOLS = {"*/protocol": "Udp"}


def with_rules(*rules):
    return [
        resource(
            SECURITY_GROUP,
            {
                "securityRules": list(rules),
                "defaultSecurityRules": [DEFAULT_RULE],
                "subnets": [{"id": SUBNET}],
            },
        )
    ]


def association(name):
    return f"azurerm_subnet_{name}_association"


def own_name(collection):
    return {f"/0/properties/{collection}/0/{key}": "It would be another resource." for key in ("id", "name")}


EXAMPLES = [
    Example(
        type="azurerm_resource_group",
        id=GROUP,
        bodies=[
            {
                "id": GROUP,
                "name": GROUP.rpartition("/")[2],
                "type": "Microsoft.Resources/resourceGroups",
                "location": "northeurope",
                "managedBy": f"{SUBSCRIPTION}/resourceGroups/a/providers/Microsoft.Solutions/applications/a",
                "tags": {"team": "network"},
                "properties": {"provisioningState": "Succeeded"},
            }
        ],
    ),
    Example(
        type="azurerm_virtual_network",
        id=NETWORK,
        bodies=[NETWORK_BODY],
        fixed=ONE_KIND_OF_ZONE | {"/0/properties/subnets/?/id": "It follows from the subnet's name."},
        departures=ACTIONS,
    ),
    Example(
        type="azurerm_virtual_network_dns_servers",
        id=f"{NETWORK}/dnsServers/default",
        bodies=[resource(NETWORK, DNS)],
    ),
    Example(
        type="azurerm_subnet",
        id=SUBNET,
        bodies=[resource(NETWORK, {"subnets": [SUBNET_BODY]})],
        siblings=tuple(
            (f"{association(name)}.apps", {"id": SUBNET, f"{name}_id": target})
            for name, (_, target) in ATTACHED.items()
        ),
        fixed=own_name("subnets"),
        departures=ACTIONS,
    ),
    *(
        Example(
            type=association(name),
            id=SUBNET,
            bodies=[resource(NETWORK, {"subnets": [child(SUBNET, {at: {"id": target}})]})],
            fixed=own_name("subnets"),
        )
        for name, (at, target) in ATTACHED.items()
    ),
    Example(
        type="azurerm_network_security_group",
        id=SECURITY_GROUP,
        bodies=with_rules(ONE_OF_EACH, MANY_OF_EACH),
        replacements=PROTOCOLS,
    ),
    *(
        Example(
            type="azurerm_network_security_rule",
            name=f"azurerm_network_security_rule, {rule['name']}",
            id=rule["id"],
            bodies=with_rules(rule),
            replacements=PROTOCOLS,
            fixed=own_name("securityRules"),
        )
        for rule in (ONE_OF_EACH, MANY_OF_EACH)
    ),
]

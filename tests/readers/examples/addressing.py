"""Route tables, public IP addresses and network interfaces."""

from tests.readers.example import GROUP, Example
from tests.readers.examples.network_bodies import NETWORKING, ONE_KIND_OF_ZONE, child, resource

TABLE = f"{NETWORKING}/routeTables/rt-out"
ADDRESS = f"{NETWORKING}/publicIPAddresses/pip-gate"
INTERFACE = f"{NETWORKING}/networkInterfaces/nic-gate"
SUBNET = f"{NETWORKING}/virtualNetworks/vnet-hub/subnets/gate"
SECURITY_GROUP = f"{NETWORKING}/networkSecurityGroups/nsg-gate"
BALANCER = f"{NETWORKING}/loadBalancers/lb-gate"

ROUTE = child(
    f"{TABLE}/routes/default",
    {
        "addressPrefix": "0.0.0.0/0",
        "nextHopType": "VirtualAppliance",
        "nextHopIpAddress": "10.8.0.4",
        "hasBgpOverride": False,
    },
)
TABLE_BODY = resource(
    TABLE,
    {
        "disableBgpRoutePropagation": True,
        "routes": [
            ROUTE,
            child(f"{TABLE}/routes/monitor", {"addressPrefix": "AzureMonitor", "nextHopType": "Internet"}),
        ],
        "subnets": [{"id": SUBNET}],
    },
)

ADDRESS_BODY = resource(
    ADDRESS,
    {
        "ipAddress": "203.0.113.20",
        "publicIPAddressVersion": "IPv4",
        "publicIPAllocationMethod": "Static",
        "idleTimeoutInMinutes": 10,
        "dnsSettings": {
            "domainNameLabel": "gate",
            "domainNameLabelScope": "TenantReuse",
            "fqdn": "gate.northeurope.cloudapp.example.test",
            "reverseFqdn": "gate.example.test.",
        },
        "ipTags": [{"ipTagType": "RoutingPreference", "tag": "Internet"}],
        "publicIPPrefix": {"id": f"{NETWORKING}/publicIPPrefixes/ippre-gate"},
        "ddosSettings": {
            "protectionMode": "Enabled",
            "ddosProtectionPlan": {"id": f"{NETWORKING}/ddosProtectionPlans/ddos"},
        },
        "ipConfiguration": {"id": f"{INTERFACE}/ipConfigurations/front"},
    },
    sku={"name": "Standard", "tier": "Regional"},
    zones=["3", "1"],
    extendedLocation={"type": "EdgeZone", "name": "perth"},
)

INTERFACE_BODY = resource(
    INTERFACE,
    {
        "ipConfigurations": [
            child(
                f"{INTERFACE}/ipConfigurations/front",
                {
                    "primary": True,
                    "privateIPAddress": "10.8.0.4",
                    "privateIPAllocationMethod": "Static",
                    "privateIPAddressVersion": "IPv4",
                    "subnet": {"id": SUBNET},
                    "publicIPAddress": {"id": ADDRESS},
                    "gatewayLoadBalancer": {"id": f"{BALANCER}/frontendIPConfigurations/chain"},
                    "loadBalancerBackendAddressPools": [{"id": f"{BALANCER}/backendAddressPools/all"}],
                    "loadBalancerInboundNatRules": [{"id": f"{BALANCER}/inboundNatRules/ssh"}],
                    "applicationSecurityGroups": [{"id": f"{NETWORKING}/applicationSecurityGroups/gates"}],
                },
            ),
            child(
                f"{INTERFACE}/ipConfigurations/spare",
                {
                    "primary": False,
                    "privateIPAddress": "10.8.0.9",
                    "privateIPAllocationMethod": "Dynamic",
                    "privateIPAddressVersion": "IPv4",
                    "subnet": {"id": SUBNET},
                },
            ),
        ],
        "dnsSettings": {
            "dnsServers": ["10.8.1.4", "10.8.1.5"],
            "appliedDnsServers": ["10.8.1.4", "10.8.1.5"],
            "internalDnsNameLabel": "gate",
            "internalDomainNameSuffix": "internal.example.test",
        },
        "macAddress": "00-00-5E-00-53-01",
        "enableAcceleratedNetworking": True,
        "enableIPForwarding": False,
        "disableTcpStateTracking": False,
        "vnetEncryptionSupported": True,
        "networkSecurityGroup": {"id": SECURITY_GROUP},
        "primary": True,
        "virtualMachine": {"id": f"{GROUP}/providers/Microsoft.Compute/virtualMachines/vm-gate"},
        "nicType": "Standard",
        "auxiliaryMode": "AcceleratedConnections",
        "auxiliarySku": "A2",
    },
    kind="Regular",
    extendedLocation={"type": "EdgeZone", "name": "perth"},
)
ASSOCIATION = {
    "id": f"{INTERFACE}|{SECURITY_GROUP}",
    "network_interface_id": INTERFACE,
    "network_security_group_id": SECURITY_GROUP,
}

EXAMPLES = [
    Example(type="azurerm_route_table", id=TABLE, bodies=[TABLE_BODY]),
    Example(
        type="azurerm_route",
        id=ROUTE["id"],
        bodies=[TABLE_BODY],
        fixed={"/0/properties/routes/0/name": "It would be another route."},
    ),
    Example(type="azurerm_public_ip", id=ADDRESS, bodies=[ADDRESS_BODY], fixed=ONE_KIND_OF_ZONE),
    Example(
        type="azurerm_network_interface",
        id=INTERFACE,
        bodies=[INTERFACE_BODY],
        fixed=ONE_KIND_OF_ZONE,
        siblings=(("azurerm_network_interface_security_group_association.gate", ASSOCIATION),),
        departures={"/0/properties/ipConfigurations/1/properties/privateIPAddress": "Azure chooses it."},
    ),
    Example(
        type="azurerm_network_interface_security_group_association",
        id=ASSOCIATION["id"],
        bodies=[resource(INTERFACE, {"networkSecurityGroup": {"id": SECURITY_GROUP}})],
        # The provider notices only that no group is attached, and not that another one is.
        replacements={"*/networkSecurityGroup/id": None},
        departures={"*/networkSecurityGroup/id": "Both find it gone, and a deleted finding names no path."},
    ),
]

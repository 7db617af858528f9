"""Declares the network interfaces that a scale set gives each instance."""

from azdrift.model.documents import Json
from azdrift.readers.bodies import dig
from azdrift.readers.builtin.common import caseless, caseless_set, with_alias
from azdrift.readers.builtin.compute.noise import AZURE_CHOSEN
from azdrift.readers.builtin.compute.profiles import under
from azdrift.readers.fields import Field, Nested


def _sku_name(sku: Json) -> Json:
    name, tier = dig(sku, "name"), dig(sku, "tier")
    return f"{name}_{tier}" if name and tier else None


_NAME = caseless("name", "name")

_PUBLIC_ADDRESS = (
    _NAME,
    caseless("sku_name", "sku", convert=_sku_name),
    *under(
        "properties",
        caseless("domain_name_label", "dnsSettings.domainNameLabel"),
        Field("idle_timeout_in_minutes", "idleTimeoutInMinutes", noise=(AZURE_CHOSEN,)),
        caseless("public_ip_prefix_id", "publicIPPrefix.id"),
        caseless("version", "publicIPAddressVersion", default="IPv4"),
        Nested("ip_tag", "ipTags", (caseless("type", "ipTagType"), Field("tag", "tag")), key="type"),
    ),
)

_IP_CONFIGURATION = under(
    "properties",
    Field("primary", "primary"),
    caseless("subnet_id", "subnet.id"),
    caseless("version", "privateIPAddressVersion", default="IPv4"),
    caseless_set(
        "application_gateway_backend_address_pool_ids", "applicationGatewayBackendAddressPools[].id"
    ),
    caseless_set("application_security_group_ids", "applicationSecurityGroups[].id"),
    caseless_set("load_balancer_backend_address_pool_ids", "loadBalancerBackendAddressPools[].id"),
    caseless_set("load_balancer_inbound_nat_rules_ids", "loadBalancerInboundNatPools[].id"),
    Nested("public_ip_address", "publicIPAddressConfiguration", _PUBLIC_ADDRESS, when=bool),
)

_INTERFACE = under(
    "properties",
    Field("primary", "primary"),
    caseless("auxiliary_mode", "auxiliaryMode", default="None"),
    caseless("auxiliary_sku", "auxiliarySku", default="None"),
    Field("dns_servers", "dnsSettings.dnsServers"),
    *with_alias(
        Field("enable_accelerated_networking", "enableAcceleratedNetworking"),
        "accelerated_networking_enabled",
    ),
    *with_alias(Field("enable_ip_forwarding", "enableIPForwarding"), "ip_forwarding_enabled"),
    caseless("network_security_group_id", "networkSecurityGroup.id"),
    Nested("ip_configuration", "ipConfigurations", (_NAME, *_IP_CONFIGURATION), key="name"),
)

# The path is relative to the machine profile.
INTERFACES = Nested(
    "network_interface", "networkProfile.networkInterfaceConfigurations", (_NAME, *_INTERFACE), key="name"
)

"""Declares network interfaces, and the association that owns an interface's security group.

Backend pools, NAT rules and application security groups are no attributes of an interface, so the resources
that attach them need no exception here.
"""

from dataclasses import replace

from azdrift.readers.api_versions import NETWORK_API
from azdrift.readers.builtin.common import (
    EDGE_ZONE,
    LOCATION,
    TAGS,
    association,
    caseless,
    with_alias,
)
from azdrift.readers.fields import Field, Nested
from azdrift.readers.sources import Endpoint
from azdrift.readers.types import ResourceType

INTERFACE = Endpoint(NETWORK_API)


_SECURITY_GROUP = caseless("network_security_group_id", "properties.networkSecurityGroup.id")
_FORWARDING = Field("ip_forwarding_enabled", "properties.enableIPForwarding")
_ACCELERATION = Field("accelerated_networking_enabled", "properties.enableAcceleratedNetworking")

TYPES = (
    ResourceType(
        names=("azurerm_network_interface",),
        source=INTERFACE,
        fields=(
            LOCATION,
            EDGE_ZONE,
            TAGS,
            *with_alias(_FORWARDING, "enable_ip_forwarding"),
            *with_alias(_ACCELERATION, "enable_accelerated_networking"),
            caseless("auxiliary_mode", "properties.auxiliaryMode", default="None"),
            caseless("auxiliary_sku", "properties.auxiliarySku", default="None"),
            caseless("dns_servers", "properties.dnsSettings.dnsServers"),
            caseless("internal_dns_name_label", "properties.dnsSettings.internalDnsNameLabel"),
            # Terraform has no such attribute, so only a group that no association owns shows here.
            replace(_SECURITY_GROUP, child=True),
            Nested(
                "ip_configuration",
                "properties.ipConfigurations",
                (
                    caseless("name", "name"),
                    Field("primary", "properties.primary"),
                    caseless("subnet_id", "properties.subnet.id"),
                    caseless("private_ip_address", "properties.privateIPAddress"),
                    caseless("private_ip_address_allocation", "properties.privateIPAllocationMethod"),
                    caseless(
                        "private_ip_address_version", "properties.privateIPAddressVersion", default="IPv4"
                    ),
                    caseless("public_ip_address_id", "properties.publicIPAddress.id"),
                    caseless(
                        "gateway_load_balancer_frontend_ip_configuration_id",
                        "properties.gatewayLoadBalancer.id",
                    ),
                ),
                key="name",
            ),
        ),
    ),
    association("azurerm_network_interface_security_group_association", INTERFACE, _SECURITY_GROUP),
)

"""Network interfaces, and the association that owns one's security group.

Backend pools, NAT rules and application security groups are no attributes of an interface, so
the resources that attach them need no exception here.
"""

from dataclasses import replace

from azdrift.compare.schema import NoiseRule
from azdrift.compare.severity import SeverityRule
from azdrift.model.findings import Severity
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.common import (
    EDGE_ZONE,
    IN_THE_ID,
    LOCATION,
    NETWORK_API,
    TAGS,
    caseless,
    in_the_id,
)
from azdrift.readers.fields import Field, Nested
from azdrift.readers.sources import Endpoint
from azdrift.readers.types import ResourceType

INTERFACE = Endpoint(NETWORK_API)

DYNAMIC_ADDRESS = NoiseRule(
    "dynamic-address",
    "Azure chooses a dynamic IP address.",
    lambda difference, _: all(
        text(block.get("private_ip_address_allocation")) != "static"
        for block in (difference.declared_block, difference.live_block)
    ),
)

_SECURITY_GROUP = caseless("network_security_group_id", "properties.networkSecurityGroup.id")


def _renamed(name: str, older: str, at: str) -> tuple[Field, Field]:
    return Field(name, at), Field(older, at, superseded_by=name)


TYPES = (
    ResourceType(
        names=("azurerm_network_interface",),
        source=INTERFACE,
        fields=(
            LOCATION,
            EDGE_ZONE,
            TAGS,
            *_renamed("ip_forwarding_enabled", "enable_ip_forwarding", "properties.enableIPForwarding"),
            *_renamed(
                "accelerated_networking_enabled",
                "enable_accelerated_networking",
                "properties.enableAcceleratedNetworking",
            ),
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
                    caseless("private_ip_address", "properties.privateIPAddress", noise=(DYNAMIC_ADDRESS,)),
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
        not_compared=in_the_id(),
    ),
    ResourceType(
        names=("azurerm_network_interface_security_group_association",),
        source=INTERFACE,
        owns=("properties.networkSecurityGroup",),
        exists=lambda interface: dig(interface, "properties.networkSecurityGroup.id"),
        fields=(_SECURITY_GROUP,),
        not_compared={"network_interface_id": IN_THE_ID},
    ),
)

_PUBLIC_ADDRESS = SeverityRule(
    name="public-access",
    severity=Severity.HIGH,
    why="The interface was given a public IP address.",
    types=("azurerm_network_interface",),
    declared=("",),
    where={"public_ip_address_id": ("?*",)},
)

SEVERITIES = (
    replace(_PUBLIC_ADDRESS, paths=("ip_configuration.*.public_ip_address_id",)),
    # A whole IP configuration that was added with one.
    replace(_PUBLIC_ADDRESS, live=("{…}",)),
    SeverityRule(
        name="ip-forwarding",
        severity=Severity.HIGH,
        why="The interface may now forward traffic that is not its own.",
        types=("azurerm_network_interface",),
        paths=("ip_forwarding_enabled", "enable_ip_forwarding"),
        live=("true",),
    ),
)

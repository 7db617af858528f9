"""Declares virtual networks, subnets, and the resources that own one property of either."""

from dataclasses import replace

from azdrift.compare.schema import NoiseRule
from azdrift.model.documents import Json, JsonObject
from azdrift.readers.api_versions import NETWORK_API
from azdrift.readers.bodies import dig
from azdrift.readers.builtin.common import (
    EDGE_ZONE,
    LOCATION,
    TAGS,
    Children,
    association,
    caseless,
    caseless_set,
    equals,
)
from azdrift.readers.fields import Field, Nested
from azdrift.readers.sources import Embedded, Endpoint
from azdrift.readers.types import ResourceType

NETWORK = Endpoint(NETWORK_API)
SUBNET = Embedded(NETWORK, "properties.subnets")

UNREPORTED_OUTBOUND_ACCESS = NoiseRule(
    "unreported-outbound-access",
    "Azure left an inline subnet's outbound access out, which the provider records as either value.",
    lambda difference, _: difference.live is None,
)
UNREPORTED_POLICY = NoiseRule(
    "unreported-policy",
    "Azure left a subnet's network policy out, which the provider records as off whatever its default.",
    lambda difference, _: difference.live is None,
)
UNRECORDED_PREFIX = NoiseRule(
    "unrecorded-prefix",
    "Before azurerm 4, an inline subnet's prefix was not recorded when ARM held it in a list.",
    lambda difference, _: not difference.declared,
)
POOL_ALLOCATION = NoiseRule(
    "pool-allocation",
    "An IP address pool allocates the prefixes.",
    lambda difference, _: bool(difference.declared_block.get("ip_address_pool")) and not difference.declared,
)


def _prefixes(properties: Json) -> Json:
    one, many = dig(properties, "addressPrefix"), dig(properties, "addressPrefixes") or []
    return [one, *many] if one and one not in many else many


def _pools(at: str) -> Nested:
    fields = (caseless("id", "pool.id"), Field("number_of_ip_addresses", "numberOfIpAddresses"))
    return Nested("ip_address_pool", f"{at}.ipamPoolPrefixAllocations", fields, key="id")


def _without_computed_references(attributes: JsonObject) -> JsonObject:
    """Drops the security group and route table that azurerm 5 merely copies into a subnet's state.

    The subnet declares one itself only if the matching `_wo_version` attribute is set.
    """
    copies = [
        name
        for name in ("network_security_group_id", "route_table_id")
        if not attributes.get(f"{name}_wo_version")
    ]
    return attributes | dict.fromkeys(copies)


def _policy(name: str, at: str, word: str, superseded_by: str | None = None) -> Field:
    return Field(name, at, convert=equals(word), noise=(UNREPORTED_POLICY,), superseded_by=superseded_by)


_ENDPOINT_POLICIES = "properties.privateEndpointNetworkPolicies"
_SERVICE_POLICIES = "properties.privateLinkServiceNetworkPolicies"

_SECURITY_GROUP = caseless("network_security_group_id", "properties.networkSecurityGroup.id")
_ROUTE_TABLE = caseless("route_table_id", "properties.routeTable.id")
_OUTBOUND_ACCESS = Field("default_outbound_access_enabled", "properties.defaultOutboundAccess", default=True)
_DNS_SERVERS = caseless("dns_servers", "properties.dhcpOptions.dnsServers")

_SUBNET_FIELDS = (
    caseless_set(
        "address_prefixes",
        "properties",
        convert=_prefixes,
        noise=(POOL_ALLOCATION,),
        claimed_as="properties.addressPrefixes",
    ),
    caseless(
        "address_prefix",
        "properties",
        convert=lambda properties: ", ".join(_prefixes(properties)),
        noise=(UNRECORDED_PREFIX,),
        claimed_as="properties.addressPrefixes",
        superseded_by="address_prefixes",
    ),
    Nested(
        "delegation",
        "properties.delegations",
        (
            caseless("name", "name"),
            Nested(
                "service_delegation",
                "properties",
                (
                    caseless("name", "serviceName"),
                    caseless_set("actions", "actions"),
                ),
            ),
        ),
        key="name",
    ),
    caseless("private_endpoint_network_policies", _ENDPOINT_POLICIES, default="Disabled"),
    _policy("private_link_service_network_policies_enabled", _SERVICE_POLICIES, "Enabled"),
    caseless_set(
        "service_endpoints", "properties.serviceEndpoints[].service", superseded_by="service_endpoint"
    ),
    Nested(
        "service_endpoint",
        "properties.serviceEndpoints",
        (caseless("service", "service"), caseless("network_identifier", "networkIdentifier.id")),
        key="service",
    ),
    caseless_set("service_endpoint_policy_ids", "properties.serviceEndpointPolicies[].id"),
)

_OLDER_SUBNET_FIELDS = (
    _policy(
        "private_endpoint_network_policies_enabled",
        _ENDPOINT_POLICIES,
        "Enabled",
        superseded_by="private_endpoint_network_policies",
    ),
    # To "enforce" one of these is to switch the policies off.
    _policy(
        "enforce_private_link_endpoint_network_policies",
        _ENDPOINT_POLICIES,
        "Disabled",
        superseded_by="private_endpoint_network_policies_enabled",
    ),
    _policy(
        "enforce_private_link_service_network_policies",
        _SERVICE_POLICIES,
        "Disabled",
        superseded_by="private_link_service_network_policies_enabled",
    ),
)


TYPES = (
    ResourceType(
        names=("azurerm_virtual_network",),
        source=NETWORK,
        fields=(
            LOCATION,
            EDGE_ZONE,
            TAGS,
            caseless_set(
                "address_space", "properties.addressSpace.addressPrefixes", noise=(POOL_ALLOCATION,)
            ),
            _pools("properties.addressSpace"),
            _DNS_SERVERS,
            Field("bgp_community", "properties.bgpCommunities.virtualNetworkCommunity"),
            Field("flow_timeout_in_minutes", "properties.flowTimeoutInMinutes"),
            Field("vm_protection_enabled", "properties.enableVmProtection"),
            caseless(
                "private_endpoint_vnet_policies", "properties.privateEndpointVNetPolicies", default="Disabled"
            ),
            Nested(
                "ddos_protection_plan",
                "properties",
                (caseless("id", "ddosProtectionPlan.id"), Field("enable", "enableDdosProtection")),
                when=lambda properties: dig(properties, "ddosProtectionPlan.id"),
                claimed_as="properties.ddosProtectionPlan",
            ),
            Nested(
                "encryption",
                "properties.encryption",
                (caseless("enforcement", "enforcement"),),
                when=lambda encryption: dig(encryption, "enabled"),
            ),
            Children(
                "subnet",
                "properties.subnets",
                (
                    caseless("name", "name"),
                    *_SUBNET_FIELDS,
                    replace(_ROUTE_TABLE, child=True),
                    replace(_SECURITY_GROUP, name="security_group", child=True),
                    replace(_OUTBOUND_ACCESS, noise=(UNREPORTED_OUTBOUND_ACCESS,)),
                ),
                collection="subnets",
            ),
            # Terraform has no inline form of a peering, so only those that nothing owns show here.
            Nested(
                "peering",
                "properties.virtualNetworkPeerings",
                (
                    caseless("name", "name"),
                    caseless("remote_virtual_network_id", "properties.remoteVirtualNetwork.id"),
                    Field("allow_virtual_network_access", "properties.allowVirtualNetworkAccess"),
                    Field("allow_forwarded_traffic", "properties.allowForwardedTraffic"),
                    Field("allow_gateway_transit", "properties.allowGatewayTransit"),
                    Field("use_remote_gateways", "properties.useRemoteGateways"),
                ),
                key="name",
                collection="virtualNetworkPeerings",
                child=True,
            ),
        ),
    ),
    ResourceType(
        names=("azurerm_subnet",),
        source=SUBNET,
        fields=(
            *_SUBNET_FIELDS,
            *_OLDER_SUBNET_FIELDS,
            replace(_SECURITY_GROUP, child=True),
            replace(_ROUTE_TABLE, child=True),
            _OUTBOUND_ACCESS,
            _pools("properties"),
            caseless("sharing_scope", "properties.sharingScope"),
        ),
        prepare=_without_computed_references,
    ),
    association("azurerm_subnet_network_security_group_association", SUBNET, _SECURITY_GROUP),
    association("azurerm_subnet_route_table_association", SUBNET, _ROUTE_TABLE),
    association(
        "azurerm_subnet_nat_gateway_association",
        SUBNET,
        caseless("nat_gateway_id", "properties.natGateway.id"),
    ),
    ResourceType(
        names=("azurerm_virtual_network_dns_servers",),
        source=NETWORK,
        target=lambda attributes: attributes.get("virtual_network_id"),
        owns=("properties.dhcpOptions",),
        fields=(_DNS_SERVERS,),
    ),
)

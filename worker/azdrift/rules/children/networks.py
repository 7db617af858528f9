"""Rules of firewalls and load balancers, and the connections and routes that move traffic."""

from collections.abc import Iterator

from azdrift.compare.children import Remover
from azdrift.compare.edits import Edit, listed, text_of
from azdrift.compare.matching import Types
from azdrift.model.documents import Json, member, objects
from azdrift.rules.addresses import includes_everyone
from azdrift.rules.children.child import Child, Effect
from azdrift.rules.firewalls import is_open_to_everyone

_API = "2025-01-01"
_HUBS = Types("virtual_hub route_server", "network/virtualhubs")


def _permitting_rules(edit: Edit) -> Iterator[Json]:
    """Yields the rules that allow or forward, of a policy's group or of one collection on a firewall."""
    collections = objects(edit.new("rule_collections")) or [
        {"action": edit.new("action"), "rules": edit.new("rules")}
    ]
    for collection in collections:
        if text_of(member(member(collection, "action"), "type")).lower() != "deny":
            yield from objects(member(collection, "rules"))


def _permits_everyone(edit: Edit) -> bool:
    return any(map(is_open_to_everyone, _permitting_rules(edit)))


def _permits(edit: Edit) -> bool:
    return any(_permitting_rules(edit))


def _firewall_collection(kind: str) -> Child:
    return Child(
        Types("firewall", "network/azurefirewalls"),
        f"{kind}_rule_collection",
        f"{kind}RuleCollections",
        _API,
        f"firewall_{kind}_rule_collection",
        Effect.WAY_IN,
        "priority action rules",
        at=f"properties.{kind}RuleCollections",
        embedded=True,
        has_effect=_permits,
        opens_to_everyone=_permits_everyone,
        remover=Remover(
            f"network firewall {kind}-rule collection delete", "firewall_name", "collection_name"
        ),
    )


def _balancer_rule(
    name: str, collection: str, words: str, effect: Effect, *, beside_owned: bool = False
) -> Child:
    return Child(
        Types("lb", "network/loadbalancers"),
        name,
        collection,
        _API,
        f"lb_{name}",
        effect,
        "protocol frontendPort frontendPortRangeStart frontendPortRangeEnd backendPort",
        at=f"properties.{collection}",
        embedded=True,
        # A NAT pool gives each instance of a scale set a rule.
        left_out=("properties.backendIPConfiguration.id", ("*/virtualMachineScaleSets/*",)),
        beside_owned=beside_owned,
        remover=Remover(f"network lb {words} delete", "lb_name"),
    )


def _traffic_manager_endpoint(kind: str) -> Child:
    return Child(
        Types("traffic_manager_profile", "network/trafficmanagerprofiles"),
        f"{kind.lower()}_endpoint",
        f"{kind}Endpoints",
        "2022-04-01",
        f"traffic_manager_{kind.lower()}_endpoint",
        Effect.TRAFFIC,
        "target targetResourceId",
        at="properties.endpoints",
        embedded=True,
    )


CHILDREN = (
    Child(
        Types("firewall_policy", "network/firewallpolicies"),
        "rule_collection_group",
        "ruleCollectionGroups",
        _API,
        "firewall_policy_rule_collection_group",
        Effect.WAY_IN,
        "priority ruleCollections",
        has_effect=_permits,
        opens_to_everyone=_permits_everyone,
    ),
    *map(_firewall_collection, ("application", "nat", "network")),
    # Kubernetes and Service Fabric write the rules of a load balancer that is handed to them.
    _balancer_rule("rule", "loadBalancingRules", "rule", Effect.WAY_IN, beside_owned=True),
    _balancer_rule("nat_rule", "inboundNatRules", "inbound-nat-rule", Effect.WAY_IN),
    _balancer_rule("outbound_rule", "outboundRules", "outbound-rule", Effect.TRAFFIC),
    *map(_traffic_manager_endpoint, ("Azure", "External", "Nested")),
    Child(
        Types("network_security_perimeter_profile", "network/networksecurityperimeters/profiles"),
        "access_rule",
        "accessRules",
        _API,
        "network_security_perimeter_access_rule",
        Effect.WAY_IN,
        "direction addressPrefixes fullyQualifiedDomainNames subscriptions",
        opens_to_everyone=lambda edit: includes_everyone(listed(edit.new("address_prefixes"))),
    ),
    Child(
        Types(
            "network_manager_admin_rule_collection",
            "network/networkmanagers/securityadminconfigurations/rulecollections",
        ),
        "rule",
        "rules",
        _API,
        "network_manager_admin_rule",
        Effect.WAY_IN,
        "access direction protocol sources destinations destinationPortRanges",
        has_effect=lambda edit: text_of(edit.new("access")).lower() != "deny",
    ),
    Child(
        Types("virtual_hub", _HUBS.arm),
        "connection",
        "hubVirtualNetworkConnections",
        _API,
        "virtual_hub_connection",
        Effect.TRAFFIC,
        "remoteVirtualNetwork.id",
    ),
    Child(
        _HUBS,
        "bgp_connection",
        "bgpConnections",
        _API,
        "virtual_hub_bgp_connection",
        Effect.TRAFFIC,
        "peerAsn peerIp",
    ),
    Child(
        Types("vpn_gateway", "network/vpngateways"),
        "connection",
        "vpnConnections",
        _API,
        "vpn_gateway_connection",
        Effect.TRAFFIC,
        "remoteVpnSite.id",
        at="properties.connections",
    ),
    *(
        Child(
            parent,
            "nat_rule",
            "natRules",
            _API,
            f"{parent.terraform}_nat_rule",
            Effect.TRAFFIC,
            "mode internalMappings externalMappings",
            at="properties.natRules",
            embedded=True,
        )
        for parent in (
            Types("vpn_gateway", "network/vpngateways"),
            Types("virtual_network_gateway", "network/virtualnetworkgateways"),
        )
    ),
    Child(
        Types("private_dns_zone", "network/privatednszones"),
        "virtual_network_link",
        "virtualNetworkLinks",
        "2024-06-01",
        "private_dns_zone_virtual_network_link",
        Effect.TRAFFIC,
        "virtualNetwork.id registrationEnabled",
        # A private AKS cluster links its own network to its zone.
        left_out=("id", ("*.azmk8s.io/*",)),
    ),
    Child(
        Types("express_route_circuit", "network/expressroutecircuits"),
        "authorization",
        "authorizations",
        _API,
        "express_route_circuit_authorization",
        Effect.ACCESS,
        "",
        at="properties.authorizations",
    ),
    Child(
        Types("private_dns_resolver_dns_forwarding_ruleset", "network/dnsforwardingrulesets"),
        "forwarding_rule",
        "forwardingRules",
        "2022-07-01",
        "private_dns_resolver_forwarding_rule",
        Effect.TRAFFIC,
        "domainName targetDnsServers",
    ),
    Child(
        Types("cdn_frontdoor_origin_group", "cdn/profiles/origingroups"),
        "origin",
        "origins",
        "2025-12-01",
        "cdn_frontdoor_origin",
        Effect.TRAFFIC,
        "hostName",
    ),
    Child(
        Types("cdn_frontdoor_endpoint", "cdn/profiles/afdendpoints"),
        "route",
        "routes",
        "2025-12-01",
        "cdn_frontdoor_route",
        Effect.TRAFFIC,
        "patternsToMatch originGroup.id",
    ),
    Child(
        Types("databricks_workspace", "databricks/workspaces"),
        "peering",
        "virtualNetworkPeerings",
        "2026-01-01",
        "databricks_virtual_network_peering",
        Effect.TRAFFIC,
        "remoteVirtualNetwork.id",
    ),
    Child(
        Types("private_endpoint", "network/privateendpoints"),
        "private_dns_zone_group",
        "privateDnsZoneGroups",
        _API,
        "",
        Effect.TRAFFIC,
        "privateDnsZoneConfigs",
        # The rules about Azure Policy rate a group of this name.
        has_effect=lambda edit: text_of(edit.new("name")).lower() != "deployedbypolicy",
    ),
)

"""Rules of firewalls and load balancers, and the connections and routes that move traffic."""

from collections.abc import Iterator

from azdrift.compare.edits import Edit, listed, text_of
from azdrift.model.documents import Json, member, objects
from azdrift.rules.addresses import includes_everyone
from azdrift.rules.children.child import Child, Effect
from azdrift.rules.firewalls import is_open_to_everyone

_API = "2025-01-01"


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
        f"Network/azureFirewalls/{kind}RuleCollections",
        f"{kind}_rule_collection",
        _API,
        Effect.WAY_IN,
        "priority action rules",
        at=f"properties.{kind}RuleCollections",
        embedded=True,
        has_effect=_permits,
        opens_to_everyone=_permits_everyone,
    )


def _balancer_rule(name: str, collection: str, effect: Effect, *, beside_owned: bool = False) -> Child:
    return Child(
        f"Network/loadBalancers/{collection}",
        name,
        _API,
        effect,
        "protocol frontendPort frontendPortRangeStart frontendPortRangeEnd backendPort",
        at=f"properties.{collection}",
        embedded=True,
        # A NAT pool gives each instance of a scale set a rule.
        left_out=("properties.backendIPConfiguration.id", ("*/virtualMachineScaleSets/*",)),
        beside_owned=beside_owned,
    )


def _traffic_manager_endpoint(kind: str) -> Child:
    return Child(
        f"Network/trafficManagerProfiles/{kind}Endpoints",
        f"{kind.lower()}_endpoint",
        "2022-04-01",
        Effect.TRAFFIC,
        "target targetResourceId",
        at="properties.endpoints",
        embedded=True,
    )


CHILDREN = (
    Child(
        "Network/firewallPolicies/ruleCollectionGroups",
        "rule_collection_group",
        _API,
        Effect.WAY_IN,
        "priority ruleCollections",
        has_effect=_permits,
        opens_to_everyone=_permits_everyone,
    ),
    *map(_firewall_collection, ("application", "nat", "network")),
    # Kubernetes and Service Fabric write the rules of a load balancer that is handed to them.
    _balancer_rule("rule", "loadBalancingRules", Effect.WAY_IN, beside_owned=True),
    _balancer_rule("nat_rule", "inboundNatRules", Effect.WAY_IN),
    _balancer_rule("outbound_rule", "outboundRules", Effect.TRAFFIC),
    *map(_traffic_manager_endpoint, ("Azure", "External", "Nested")),
    Child(
        "Network/networkSecurityPerimeters/profiles/accessRules",
        "access_rule",
        _API,
        Effect.WAY_IN,
        "direction addressPrefixes fullyQualifiedDomainNames subscriptions",
        opens_to_everyone=lambda edit: includes_everyone(listed(edit.new("address_prefixes"))),
    ),
    Child(
        "Network/networkManagers/securityAdminConfigurations/ruleCollections/rules",
        "rule",
        _API,
        Effect.WAY_IN,
        "access direction protocol sources destinations destinationPortRanges",
        has_effect=lambda edit: text_of(edit.new("access")).lower() != "deny",
    ),
    Child(
        "Network/virtualHubs/hubVirtualNetworkConnections",
        "connection",
        _API,
        Effect.TRAFFIC,
        "remoteVirtualNetwork.id",
        parents="virtual_hub",
    ),
    Child(
        "Network/virtualHubs/bgpConnections",
        "bgp_connection",
        _API,
        Effect.TRAFFIC,
        "peerAsn peerIp",
        parents="virtual_hub route_server",
        chosen_type="virtual_hub_bgp_connection",
    ),
    Child(
        "Network/vpnGateways/vpnConnections",
        "connection",
        _API,
        Effect.TRAFFIC,
        "remoteVpnSite.id",
        at="properties.connections",
    ),
    *(
        Child(
            f"Network/{gateways}/natRules",
            "nat_rule",
            _API,
            Effect.TRAFFIC,
            "mode internalMappings externalMappings",
            at="properties.natRules",
            embedded=True,
        )
        for gateways in ("vpnGateways", "virtualNetworkGateways")
    ),
    Child(
        "Network/privateDnsZones/virtualNetworkLinks",
        "virtual_network_link",
        "2024-06-01",
        Effect.TRAFFIC,
        "virtualNetwork.id registrationEnabled",
        # A private AKS cluster links its own network to its zone.
        left_out=("id", ("*.azmk8s.io/*",)),
    ),
    Child(
        "Network/expressRouteCircuits/authorizations",
        "authorization",
        _API,
        Effect.ACCESS,
        "",
        at="properties.authorizations",
    ),
    Child(
        "Network/dnsForwardingRulesets/forwardingRules",
        "forwarding_rule",
        "2022-07-01",
        Effect.TRAFFIC,
        "domainName targetDnsServers",
    ),
    Child("Cdn/profiles/originGroups/origins", "origin", "2025-12-01", Effect.TRAFFIC, "hostName"),
    Child(
        "Cdn/profiles/afdEndpoints/routes",
        "route",
        "2025-12-01",
        Effect.TRAFFIC,
        "patternsToMatch originGroup.id",
    ),
    Child(
        "Databricks/workspaces/virtualNetworkPeerings",
        "peering",
        "2026-01-01",
        Effect.TRAFFIC,
        "remoteVirtualNetwork.id",
    ),
    Child(
        "Network/privateEndpoints/privateDnsZoneGroups",
        "private_dns_zone_group",
        _API,
        Effect.TRAFFIC,
        "privateDnsZoneConfigs",
        # The rules about Azure Policy rate a group of this name.
        has_effect=lambda edit: text_of(edit.new("name")).lower() != "deployedbypolicy",
    ),
)

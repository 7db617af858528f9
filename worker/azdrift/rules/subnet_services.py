"""What services write into the subnets that they use, and into those subnets' groups and route tables."""

from collections.abc import Callable
from ipaddress import ip_network

from azdrift.compare.direction import around
from azdrift.compare.edits import Edit, Side, all_listed, listed, text_of
from azdrift.compare.matching import NOTHING, SOMETHING, Excuse, Types, globs_hold
from azdrift.model.documents import Json, member, objects, stable_text
from azdrift.rules.evidence import Cluster, RuleEvidence, Subnet

_GROUPS = Types("network_security_group", "network/networksecuritygroups")
_TABLES = Types("route_table", "network/routetables")
_SUBNETS = Types("virtual_network subnet", "network/virtualnetworks network/virtualnetworks/subnets")
_ROUTE = {"route": "routes"}

_INSTANCE_NAME = "Microsoft.Sql-managedInstances_UseOnly_*"
# The service tags that a managed instance is reached from, and those that it reaches.
_INSTANCE_CALLERS = ("AzureLoadBalancer", "SqlManagement", "CorpNetSaw", "CorpNetPublic")
_INSTANCE_SERVICES = (
    *("AzureActiveDirectory", "AzureCloud", "AzureCloud.*", "AzureMonitor", "EventHub.*", "OneDsCollector"),
    *("Storage", "Storage.*", *_INSTANCE_CALLERS[1:]),
)


def _settings(edit: Edit) -> Side:
    """Returns the side that has the entry. A service can also remove one that a refresh has recorded."""
    return edit.old if edit.whole and edit.live is None else edit.new


def _is_named(glob: str) -> Callable[[Edit], bool]:
    return lambda edit: globs_hold((glob,), edit.member_name)


def _instance_prefixes(subnets: list[Subnet]) -> tuple[str, ...]:
    delegated = (subnet for subnet in subnets if "microsoft.sql/managedinstances" in subnet.delegations)
    return tuple(prefix for subnet in delegated for prefix in subnet.prefixes)


def _is_instance_rule(edit: Edit, subnets: list[Subnet]) -> bool:
    rule, own = _settings(edit), _instance_prefixes(subnets)
    source, destination = (
        all_listed(rule, f"{end}_address_prefix {end}_address_prefixes") for end in ("source", "destination")
    )
    inbound = globs_hold(("Inbound",), rule("direction"))
    near, far = (destination, source) if inbound else (source, destination)
    others = (*own, *(_INSTANCE_CALLERS if inbound else _INSTANCE_SERVICES))
    return (
        bool(near and far)
        and near <= set(own)
        and all(globs_hold(others, end) for end in far)
        and globs_hold(("Allow",), rule("access"))
    )


def _is_instance_route(edit: Edit, subnets: list[Subnet]) -> bool:
    route, own = _settings(edit), _instance_prefixes(subnets)
    prefixes = {"vnetlocal": own, "internet": _INSTANCE_SERVICES}.get(text_of(route("next_hop_type")).lower())
    return bool(own and prefixes and globs_hold(prefixes, route("address_prefix")))


def _lies_in(value: Json, ranges: list[str]) -> bool:
    try:
        inner, outers = ip_network(text_of(value)), [ip_network(outer, strict=False) for outer in ranges]
    except ValueError:
        return False
    return any(inner.overlaps(outer) and inner.prefixlen >= outer.prefixlen for outer in outers)


def _is_node_route(edit: Edit, clusters: list[Cluster]) -> bool:
    route = _settings(edit)
    return any(
        _lies_in(route("address_prefix"), cluster.pod_ranges)
        and _lies_in(route("next_hop_in_ip_address next_hop_ip_address"), subnet.prefixes)
        for cluster in clusters
        for subnet in cluster.subnets
    )


def _linked(edit: Edit) -> str:
    return text_of(member(edit.live, "id") or edit.live).lower()


def _is_the_clusters_own(edit: Edit, clusters: list[Cluster]) -> bool:
    own = edit.resource.id.lower()
    subnet_id = f"{own}/subnets/{edit.member_name.lower()}" if edit.member_name else own
    return any(
        subnet.id == subnet_id
        and _linked(edit).startswith(f"{edit.subscription}/resourcegroups/{cluster.node_group}/")
        for cluster in clusters
        for subnet in cluster.subnets
    )


def _is_storage_for_postgres(edit: Edit) -> bool:
    before, after = (
        listed([member(one, "service") for one in objects([side])] or side)
        for side in (edit.declared, edit.live)
    )
    delegations = stable_text(around(edit, "delegation delegations")[1]).lower()
    return (
        before <= after
        and after - before == {"microsoft.storage"}
        and '"microsoft.dbforpostgresql/flexibleservers"' in delegations
    )


_INSTANCE = (
    "managed-instance-network",
    "SQL Managed Instance keeps its own rules and routes on a subnet delegated to it.",
)

NOISE = (
    Excuse(
        *_INSTANCE,
        _GROUPS.at({"security_rule": "securityRules"}, when=_is_named(_INSTANCE_NAME)),
        RuleEvidence.SUBNETS,
        _is_instance_rule,
    ),
    Excuse(
        *_INSTANCE,
        _TABLES.at(_ROUTE, when=_is_named(_INSTANCE_NAME)),
        RuleEvidence.SUBNETS,
        _is_instance_route,
    ),
    Excuse(
        "kubenet",
        "A kubenet cluster attaches a table and a group to its subnet, and routes each node's pods.",
        _TABLES.at(_ROUTE, when=_is_named("aks-*")),
        RuleEvidence.KUBENET,
        _is_node_route,
    ),
    Excuse(
        "kubenet",
        "A kubenet cluster attaches its own route table and security group to a subnet that has none.",
        _SUBNETS.at(
            {"route_table_id network_security_group_id security_group": "routeTable networkSecurityGroup"},
            declared=NOTHING,
            live=SOMETHING,
            when=lambda edit: "/aks-agentpool-" in _linked(edit),
        ),
        RuleEvidence.KUBENET,
        _is_the_clusters_own,
    ),
    Excuse(
        "postgres-storage-endpoint",
        "PostgreSQL adds the storage service endpoint to a subnet delegated to it, to archive its logs.",
        _SUBNETS.at({"service_endpoint*": "serviceEndpoints"}, when=_is_storage_for_postgres),
    ),
)

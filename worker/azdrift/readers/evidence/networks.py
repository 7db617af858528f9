"""Evidence of the services that write into a network, a security group, a route table or a gateway."""

from contextlib import suppress
from dataclasses import replace

from azdrift.model.documents import Json, JsonObject, objects
from azdrift.model.errors import Refused
from azdrift.model.ids import ResourceId
from azdrift.readers.api_versions import NETWORK_API
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.virtual_networks import SUBNET
from azdrift.readers.evidence.inquiry import Inquiry, key_of
from azdrift.readers.evidence.services import CLUSTER_API
from azdrift.rules.evidence import Cluster, GuardedPort, Ingress, Subnet, Topology

_CLUSTERS = "Microsoft.ContainerService/managedClusters"
_JUST_IN_TIME_API = "2020-01-01"


def _all(body: Json, one: str, many: str) -> list[str]:
    """ARM holds one address prefix in either of two fields."""
    return [text(value) for value in (dig(body, one), *(dig(body, many) or ())) if value]


def _subnet(body: Json) -> Subnet:
    return Subnet(
        key_of(dig(body, "id")),
        _all(dig(body, "properties"), "addressPrefix", "addressPrefixes"),
        [text(name) for name in dig(body, "properties.delegations[].properties.serviceName")],
    )


def subnets(inquiry: Inquiry) -> list[Subnet]:
    """A subnet that may not be read is left out, so that it excuses nothing and hides no other."""
    own = ResourceId.parse(inquiry.resource.root)
    body = inquiry.reading.get(str(own), NETWORK_API)
    found: list[Json] = []
    for subnet_id in dig(body, "properties.subnets[].id"):
        with suppress(ValueError, Refused):
            found.append(SUBNET.fetch(inquiry.reading, ResourceId.parse(subnet_id)))
    if dig(body, "properties.subnets") is None:
        # The body does not point back at its subnets, so ask the networks beside it.
        with suppress(Refused):
            found += (
                subnet
                for network in inquiry.listed(f"{own.parent}/virtualNetworks", NETWORK_API)
                for subnet in objects(dig(network, "properties.subnets"))
                for link in ("networkSecurityGroup", "routeTable")
                if key_of(dig(subnet, f"properties.{link}.id")) == own.key
            )
    return [_subnet(one) for one in found if one]


def kubenet(inquiry: Inquiry) -> list[Cluster]:
    if inquiry.resource.arm_type.startswith("microsoft.network/routetables"):
        near = subnets(inquiry)
    else:
        network = inquiry.reading.get(inquiry.resource.root, NETWORK_API)
        near = [_subnet(one) for one in objects(dig(network, "properties.subnets"))]

    def subnets_of(cluster: JsonObject) -> list[Subnet]:
        used = set(map(key_of, dig(cluster, "properties.agentPoolProfiles[].vnetSubnetID")))
        is_kubenet = text(dig(cluster, "properties.networkProfile.networkPlugin")) == "kubenet"
        return [subnet for subnet in near if is_kubenet and subnet.id in used]

    return [
        Cluster(
            subnets_of(cluster),
            _all(dig(cluster, "properties.networkProfile"), "podCidr", "podCidrs"),
            text(dig(cluster, "properties.nodeResourceGroup")),
        )
        for cluster in (inquiry.search(_CLUSTERS, CLUSTER_API, subnets_of) if near else ())
    ]


def hubs(inquiry: Inquiry) -> list[str]:
    connections = inquiry.naming(
        "Microsoft.Network/virtualHubs/hubVirtualNetworkConnections",
        NETWORK_API,
        "remoteVirtualNetwork.id",
        inquiry.resource.root,
    )
    return [ResourceId.parse(dig(connection, "id")).parent.name.lower() for connection in connections]


def managed_topologies(inquiry: Inquiry) -> list[Topology]:
    """A manager is usually in the hub's subscription, so those of the peered networks are searched too."""
    network = inquiry.reading.get(inquiry.resource.root, NETWORK_API)
    ends = [inquiry.resource] + [
        ResourceId.parse(remote)
        for peering in objects(dig(network, "properties.virtualNetworkPeerings"))
        if text(dig(peering, "name")).startswith("anm_")
        and (remote := dig(peering, "properties.remoteVirtualNetwork.id"))
    ]
    found: list[Topology] = []
    for end in {end.subscription: end for end in reversed(ends)}.values():
        with suppress(Refused):
            found += _topologies(replace(inquiry, resource=end))
    return found


def _topologies(inquiry: Inquiry) -> list[Topology]:
    def static_members(configuration: JsonObject) -> set[str]:
        return {
            key_of(dig(one, "properties.resourceId"))
            for group in dig(configuration, "properties.appliesToGroups[].networkGroupId")
            for one in inquiry.listed(f"{group}/staticMembers", NETWORK_API)
        }

    return [
        Topology(set(map(key_of, dig(found, "properties.hubs[].resourceId"))), static_members(found))
        for found in inquiry.search(
            "Microsoft.Network/networkManagers/connectivityConfigurations",
            NETWORK_API,
            lambda body: text(dig(body, "properties.connectivityTopology")) == "hubandspoke",
        )
    ]


def ingress(inquiry: Inquiry) -> Ingress:
    def controls(cluster: JsonObject) -> bool:
        add_on = dig(cluster, "properties.addonProfiles.ingressApplicationGateway")
        named = (dig(add_on, f"config.{name}GatewayId") for name in ("application", "effectiveApplication"))
        return bool(dig(add_on, "enabled")) and inquiry.resource.key in map(key_of, named)

    clusters: list[JsonObject] = []
    with suppress(Refused):
        clusters = inquiry.search(_CLUSTERS, CLUSTER_API, controls)
    gateway = None if clusters else inquiry.reading.get(str(inquiry.resource), NETWORK_API)
    return Ingress(bool(clusters), dig(gateway, "tags.managed-by-k8s-ingress") is not None)


def just_in_time(inquiry: Inquiry) -> list[GuardedPort]:
    group = inquiry.reading.get(inquiry.resource.root, NETWORK_API)
    if not any("-jitrule" in text(name) for name in dig(group, "properties.securityRules[].name")):
        return []
    guarded = _guarded_addresses(inquiry, group)
    # A policy is in the resource group and the location of its machines.
    place = text(dig(group, "location")).replace(" ", "")
    below = f"providers/Microsoft.Security/locations/{place}/jitNetworkAccessPolicies"
    policies = [
        policy
        for scope in {machine.partition("/providers/")[0] for machine in guarded if machine}
        for policy in inquiry.listed(f"{scope}/{below}", _JUST_IN_TIME_API)
    ]
    return [
        GuardedPort(
            text(dig(port, "number")),
            guarded[key_of(dig(machine, "id"))],
            _sources(port),
            _requests(policy, key_of(dig(machine, "id")), dig(port, "number")),
        )
        for policy in policies
        for machine in objects(dig(policy, "properties.virtualMachines"))
        if key_of(dig(machine, "id")) in guarded
        for port in objects(dig(machine, "ports"))
    ]


def _guarded_addresses(inquiry: Inquiry, group: Json) -> dict[str, set[str]]:
    """Returns the private addresses of each machine that the group guards, itself or by its subnet."""
    guarded_subnets = {subnet.id for subnet in subnets(inquiry)}

    def is_guarded(interface: JsonObject) -> bool:
        attached = dig(interface, "properties.ipConfigurations[].properties.subnet.id")
        own_group = key_of(dig(interface, "properties.networkSecurityGroup.id"))
        return own_group == key_of(dig(group, "id")) or not guarded_subnets.isdisjoint(map(key_of, attached))

    addresses: dict[str, set[str]] = {}
    for interface in inquiry.search("Microsoft.Network/networkInterfaces", NETWORK_API, is_guarded):
        own = dig(interface, "properties.ipConfigurations[].properties.privateIPAddress")
        addresses.setdefault(key_of(dig(interface, "properties.virtualMachine.id")), set()).update(own)
    return addresses


def _sources(port: Json) -> set[str]:
    found = _all(port, "allowedSourceAddressPrefix", "allowedSourceAddressPrefixes")
    return {source.removesuffix("/32") for source in found}


def _requests(policy: JsonObject, machine: str, number: Json) -> set[str]:
    return {
        source
        for request in objects(dig(policy, "properties.requests"))
        for asked in objects(dig(request, "virtualMachines"))
        if key_of(dig(asked, "id")) == machine
        for port in objects(dig(asked, "ports"))
        if dig(port, "number") == number and text(dig(port, "status")) in ("initiating", "initiated")
        for source in _sources(port)
    }

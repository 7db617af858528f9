"""The security rules that Databricks adds to the groups of a workspace's subnets."""

from collections.abc import Mapping
from contextlib import suppress

from azdrift.compare.schema import Difference, NoiseRule
from azdrift.model.documents import Json, JsonObject, objects
from azdrift.model.errors import Refused
from azdrift.model.ids import InvalidId, ResourceId
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.common import NETWORK_API
from azdrift.readers.builtin.traffic import listed
from azdrift.readers.builtin.virtual_networks import SUBNET
from azdrift.readers.sources import Reading

_PREFIX = "microsoft.databricks-workspaces_useonly_databricks-"
_NETWORK = "virtualnetwork"
# How a name goes on, with the rule's source and destination. Databricks changes the ports over time.
_ENDS = {
    "control-plane-to-worker": ("azuredatabricks", _NETWORK),
    "worker-to-worker": (_NETWORK, _NETWORK),
    "worker-to-databricks": (_NETWORK, "azuredatabricks"),
    "worker-to-sql": (_NETWORK, "sql"),
    "worker-to-storage": (_NETWORK, "storage"),
    "worker-to-eventhub": (_NETWORK, "eventhub"),
}


def databricks_facts(
    reading: Reading, group: ResourceId, _declared: JsonObject, body: JsonObject
) -> JsonObject:
    """Reads subnets only for a group that has such rules."""
    if not any(text(name).startswith(_PREFIX) for name in dig(body, "properties.securityRules[].name")):
        return {}
    services = (
        text(service)
        for subnet in _guarded_subnets(reading, group, body)
        for service in dig(subnet, "properties.delegations[].properties.serviceName")
    )
    return {"delegated_to_databricks": "microsoft.databricks/workspaces" in services}


def _guarded_subnets(reading: Reading, group: ResourceId, body: JsonObject) -> list[Json]:
    """A subnet that we may not read excuses nothing, and does not cost the group its verdict."""
    subnets: list[Json] = []
    for subnet_id in dig(body, "properties.subnets[].id"):
        with suppress(InvalidId, Refused):
            subnets.append(SUBNET.fetch(reading, ResourceId.parse(subnet_id)))
    if dig(body, "properties.subnets") is None:
        # A body that does not point back at its subnets: ask the networks beside it.
        with suppress(Refused):
            subnets += (
                subnet
                for network in reading.list(f"{group.parent}/virtualNetworks", NETWORK_API)
                for subnet in objects(dig(network, "properties.subnets"))
                if text(dig(subnet, "properties.networkSecurityGroup.id")) == group.key
            )
    return subnets


def _is_databricks_rule(difference: Difference, facts: Mapping[str, Json]) -> bool:
    if not facts.get("delegated_to_databricks") or difference.declared is not None:
        return False
    rule = difference.live
    ends = [
        listed(rule, f"{side}_address_prefix", f"{side}_address_prefixes")
        for side in ("source", "destination")
    ]
    return text(rule["access"]) == "allow" and any(
        text(rule["name"]).startswith(_PREFIX + name) and ends == [{source}, {destination}]
        for name, (source, destination) in _ENDS.items()
    )


DATABRICKS_RULES = NoiseRule(
    "databricks-rules",
    "Databricks adds its rules to the group of a subnet delegated to it.",
    _is_databricks_rule,
)

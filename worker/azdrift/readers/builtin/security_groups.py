"""Network security groups and their rules."""

from collections.abc import Mapping

from azdrift.compare.noise import singular_or_plural
from azdrift.compare.schema import Difference, NoiseRule, Shape, Spelling
from azdrift.compare.severity import SeverityRule
from azdrift.compare.spellings import HOST_PREFIX, LETTER_CASE
from azdrift.model.documents import Json, JsonObject
from azdrift.model.findings import Severity
from azdrift.model.ids import InvalidId, ResourceId
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.common import LOCATION, NETWORK_API, TAGS, caseless, caseless_set, in_the_id
from azdrift.readers.builtin.virtual_networks import SUBNET
from azdrift.readers.fields import Field, Nested
from azdrift.readers.sources import Embedded, Endpoint, Reading
from azdrift.readers.types import ResourceType

GROUP = Endpoint(NETWORK_API)

_DATABRICKS_PREFIX = "microsoft.databricks-workspaces_useonly_"
# Databricks only opens a group inbound to the network itself and to its own control plane.
_DATABRICKS_SOURCES = ("virtualnetwork", "azuredatabricks")


def _one_or_many(
    singular: str, plural: str, at: str, many_at: str, *spellings: Spelling
) -> tuple[Field, Field]:
    noise = (singular_or_plural(singular, plural),)
    return (
        Field(singular, f"properties.{at}", spellings=spellings, noise=noise),
        Field(plural, f"properties.{many_at}", shape=Shape.SET, spellings=spellings, noise=noise),
    )


def _end(side: str) -> tuple[Field, ...]:
    port, prefix = f"{side}_port_range", f"{side}_address_prefix"
    return (
        *_one_or_many(port, f"{port}s", f"{side}PortRange", f"{side}PortRanges"),
        *_one_or_many(
            prefix, f"{prefix}es", f"{side}AddressPrefix", f"{side}AddressPrefixes", LETTER_CASE, HOST_PREFIX
        ),
        caseless_set(
            f"{side}_application_security_group_ids", f"properties.{side}ApplicationSecurityGroups[].id"
        ),
    )


RULE_FIELDS = (
    Field("description", "properties.description"),
    Field("priority", "properties.priority"),
    caseless("direction", "properties.direction"),
    caseless("access", "properties.access"),
    caseless("protocol", "properties.protocol"),
    *_end("source"),
    *_end("destination"),
)


def _databricks_facts(
    reading: Reading, _id: ResourceId, _declared: JsonObject, body: JsonObject
) -> JsonObject:
    if not any(
        text(name).startswith(_DATABRICKS_PREFIX) for name in dig(body, "properties.securityRules[].name")
    ):
        return {}
    for subnet_id in dig(body, "properties.subnets[].id"):
        try:
            subnet = SUBNET.fetch(reading, ResourceId.parse(subnet_id))
        except InvalidId:
            continue
        services = dig(subnet, "properties.delegations[].properties.serviceName")
        if "microsoft.databricks/workspaces" in map(text, services):
            return {"delegated_to_databricks": True}
    return {}


def _is_databricks_rule(difference: Difference, facts: Mapping[str, Json]) -> bool:
    rule = difference.live
    return (
        bool(facts.get("delegated_to_databricks"))
        and difference.declared is None
        and text(rule["name"]).startswith(_DATABRICKS_PREFIX)
        and text(rule["source_address_prefix"]) in _DATABRICKS_SOURCES
    )


DATABRICKS_RULES = NoiseRule(
    "databricks-rules",
    "Databricks adds its rules to the group of a subnet delegated to it.",
    _is_databricks_rule,
)

TYPES = (
    ResourceType(
        names=("azurerm_network_security_group",),
        source=GROUP,
        fields=(
            LOCATION,
            TAGS,
            Nested(
                "security_rule",
                "properties.securityRules",
                (caseless("name", "name"), *RULE_FIELDS),
                key="name",
                collection="securityRules",
                noise=(DATABRICKS_RULES,),
            ),
        ),
        facts=_databricks_facts,
        not_compared=in_the_id(),
    ),
    ResourceType(
        names=("azurerm_network_security_rule",),
        source=Embedded(GROUP, "properties.securityRules"),
        fields=RULE_FIELDS,
        not_compared=in_the_id("network_security_group_name"),
    ),
)

_BOTH = ("azurerm_network_security_group", "azurerm_network_security_rule")

SEVERITIES = (
    SeverityRule(
        name="rule-description",
        severity=Severity.LOW,
        why="Only a rule's description changed.",
        types=_BOTH,
        paths=("description", "security_rule.*.description"),
    ),
    SeverityRule(
        name="open-to-internet",
        severity=Severity.CRITICAL,
        why="A rule now lets traffic in from the Internet.",
        types=_BOTH,
        where={
            "direction": ("Inbound",),
            "access": ("Allow",),
            # A lone ? stands for *, the one source of a single character.
            "source_address_prefix*": ("?", "Any", "Internet", "0.0.0.0", "*/0", "*/1"),
        },
    ),
    SeverityRule(
        name="deny-rule-weakened",
        severity=Severity.HIGH,
        why="A rule that denied traffic was changed or removed.",
        types=_BOTH,
        was={"access": ("Deny",)},
    ),
    SeverityRule(
        name="allow-rule-changed",
        severity=Severity.HIGH,
        why="A rule that lets traffic in was added or changed.",
        types=_BOTH,
        where={"direction": ("Inbound",), "access": ("Allow",)},
    ),
)

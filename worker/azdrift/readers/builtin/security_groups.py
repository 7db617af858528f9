"""Declares network security groups and their rules."""

from collections.abc import Mapping

from azdrift.compare.noise import LETTER_CASE
from azdrift.compare.schema import Attribute, Difference, NoiseRule, Normaliser, Shape
from azdrift.compare.values import canonical
from azdrift.model.documents import Json
from azdrift.readers.api_versions import NETWORK_API
from azdrift.readers.builtin.common import (
    LOCATION,
    TAGS,
    Children,
    caseless,
    caseless_set,
)
from azdrift.readers.fields import Field
from azdrift.readers.sources import Embedded, Endpoint
from azdrift.readers.types import ResourceType
from azdrift.rules.normalisers import HOST_PREFIX

GROUP = Endpoint(NETWORK_API)


def _singular_or_plural(singular: str, plural: str) -> NoiseRule:
    """Returns the noise rule for two attributes whose union is the real value."""

    def union(node: Attribute, block: Mapping[str, Json]) -> set[str]:
        many = block.get(plural)
        values = [block.get(singular), *(many if isinstance(many, list) else ())]
        return {str(canonical(Attribute(normalisers=node.normalisers), value)) for value in values if value}

    def applies(difference: Difference, _facts: Mapping[str, Json]) -> bool:
        node = difference.node
        return isinstance(node, Attribute) and (
            union(node, difference.declared_block) == union(node, difference.live_block)
        )

    return NoiseRule("singular-or-plural", "ARM holds one value in either of two fields.", applies)


def _one_or_many(
    singular: str, plural: str, at: str, many_at: str, *normalisers: Normaliser
) -> tuple[Field, Field]:
    noise = (_singular_or_plural(singular, plural),)
    return (
        Field(singular, f"properties.{at}", normalisers=normalisers, noise=noise),
        Field(plural, f"properties.{many_at}", shape=Shape.SET, normalisers=normalisers, noise=noise),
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

TYPES = (
    ResourceType(
        names=("azurerm_network_security_group",),
        source=GROUP,
        fields=(
            LOCATION,
            TAGS,
            Children(
                "security_rule",
                "properties.securityRules",
                (caseless("name", "name"), *RULE_FIELDS),
                collection="securityRules",
            ),
        ),
    ),
    ResourceType(
        names=("azurerm_network_security_rule",),
        source=Embedded(GROUP, "properties.securityRules"),
        fields=RULE_FIELDS,
    ),
)

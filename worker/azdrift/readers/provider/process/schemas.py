"""Holds the provider's schema as plain data, and shapes values to fit it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from azdrift.model.documents import JsonObject

_PRIMITIVES = {"string": str, "bool": bool, "number": int}


@dataclass(frozen=True, slots=True)
class ProviderAttribute:
    # In Terraform's JSON notation: "string", ["set", "string"], ["list", ["object", {...}]].
    type: Any
    required: bool
    optional: bool
    computed: bool
    sensitive: bool
    deprecated: bool

    @property
    def computed_only(self) -> bool:
        return not (self.required or self.optional)


@dataclass(frozen=True, slots=True, eq=False)
class ProviderBlock:
    """A resource type or a nested block. It is hashed by identity, so it can be the key of a cache."""

    attributes: Mapping[str, ProviderAttribute]
    blocks: Mapping[str, "ProviderBlock"]
    deprecated: bool = False
    # A nested block is "single", "list", "set", "map" or "group". A `max_items` of 0 means any number.
    nesting: str = "single"
    max_items: int = 0
    # A resource type has a version, which a state records as `schema_version`.
    version: int = 0


def block_from(message: Any, **place: Any) -> ProviderBlock:
    attributes = {
        item.name: ProviderAttribute(
            json.loads(item.type),
            item.required,
            item.optional,
            item.computed,
            item.sensitive,
            item.deprecated,
        )
        for item in message.attributes
    }
    blocks = {
        item.type_name: block_from(
            item.block,
            nesting=item.NestingMode.Name(item.nesting).lower(),
            max_items=item.max_items,
        )
        for item in message.block_types
    }
    return ProviderBlock(attributes, blocks, message.deprecated, **place)


def filled(schema: ProviderBlock, values: Mapping[str, Any], *, as_configuration: bool = False) -> JsonObject:
    """Returns the values with exactly the schema's names, as the protocol demands.

    A name that is left out gets a null or an empty list. `as_configuration` also blanks what only the
    provider computes, since a configuration cannot hold that.
    """
    result = {
        name: None
        if as_configuration and attribute.computed_only
        else _typed(attribute.type, values.get(name))
        for name, attribute in schema.attributes.items()
    }
    for name, block in schema.blocks.items():
        value = values.get(name)
        if block.nesting in ("list", "set"):
            result[name] = [
                filled(block, item or {}, as_configuration=as_configuration) for item in value or ()
            ]
        else:
            result[name] = None if value is None else filled(block, value, as_configuration=as_configuration)
    return result


def fits(schema: ProviderBlock, values: Any) -> bool:
    """Tells whether values have exactly the schema's names and types, and can be sent as they are."""
    if not isinstance(values, dict) or len(values) != len(schema.attributes) + len(schema.blocks):
        return False
    for name, attribute in schema.attributes.items():
        if name not in values or not _is_of_type(attribute.type, values[name]):
            return False
    for name, block in schema.blocks.items():
        value = values.get(name, ())
        if block.nesting in ("list", "set"):
            if not (isinstance(value, list) and all(fits(block, item) for item in value)):
                return False
        elif not (value is None or fits(block, value)):
            return False
    return True


def _is_of_type(type_: Any, value: Any) -> bool:
    if value is None:
        return True
    if isinstance(type_, str):
        # The protocol's fractions are finer than a float, so the provider has to convert those itself.
        is_too_large = isinstance(value, int) and abs(value) >= 2**63
        return type(value) is _PRIMITIVES.get(type_) and not is_too_large
    match type_, value:
        case ["object", members, *_], dict():
            return members.keys() == value.keys() and all(_is_of_type(members[it], value[it]) for it in value)
        case ["list" | "set", element], list():
            return all(_is_of_type(element, item) for item in value)
        case ["map", element], dict():
            return all(_is_of_type(element, item) for item in value.values())
    return False


def _typed(type_: Any, value: Any) -> Any:
    match type_, value:
        case "number", str() if re.fullmatch(r"-?\d+\.\d+", value):
            # The protocol sends as text what a float cannot hold exactly, such as 0.1.
            return float(value)
        case ["object", members, *_], dict():
            return {name: _typed(member, value.get(name)) for name, member in members.items()}
        case ["list" | "set", element], list():
            return [_typed(element, item) for item in value]
        case ["map", element], dict():
            return {key: _typed(element, item) for key, item in value.items()}
    return value

"""Lines up a state with what another version of the provider reads."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from azdrift.compare.values import members_of
from azdrift.model.documents import Json, JsonObject, is_empty
from azdrift.readers.provider.blocks import nested_blocks
from azdrift.readers.provider.process.schemas import ProviderBlock
from azdrift.rules.renames import as_twin, twin_of


def as_recorded(stored: JsonObject, upgraded: JsonObject) -> JsonObject:
    """Returns the upgraded values without the attributes that the upgrade added, which nobody declared."""
    return {
        name: _recorded(value, upgraded[name]) if name in upgraded else value
        for name, value in stored.items()
    }


def _recorded(stored: Json, upgraded: Json) -> Json:
    if not (_is_block(stored) and _is_block(upgraded)):
        return upgraded
    if len(stored) == len(upgraded) == 1:
        return [as_recorded(stored[0], upgraded[0])]
    # A set comes back in another order, so only the names can be taken from the state.
    return [_only(item, stored) for item in upgraded]


def _only(upgraded: JsonObject, stored: Sequence[JsonObject]) -> JsonObject:
    kept = {name: value for name, value in upgraded.items() if any(name in item for item in stored)}
    for name, value in kept.items():
        inner = [member for item in stored if _is_block(item.get(name)) for member in item[name]]
        if inner and _is_block(value):
            kept[name] = [_only(member, inner) for member in value]
    return kept


def _is_block(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def with_old_names(
    schema: ProviderBlock, declared: Sequence[JsonObject], live: Sequence[JsonObject]
) -> ProviderBlock:
    """Adds each renamed attribute to the schema, and to `live`, under the name that the state has."""
    attributes, blocks = dict(schema.attributes), dict(schema.blocks)
    recorded = {name for member in declared for name in member}
    for name in recorded - attributes.keys() - blocks.keys():
        if twin := twin_of(name, schema.attributes.keys() - recorded):
            attributes[name] = attributes[twin]
            for member in live:
                member[name] = as_twin(member.get(twin), twin, name)
    for name, block in blocks.items():
        if inner := members_of(declared, name):
            blocks[name] = with_old_names(block, inner, members_of(live, name))
    return replace(schema, attributes=attributes, blocks=blocks)


def unknown_to(schema: ProviderBlock, declared: Sequence[JsonObject]) -> Iterator[str]:
    """Yields the dotted paths at which the state holds something, and the provider has nothing."""
    for name in dict.fromkeys(
        name for member in declared for name, value in member.items() if not is_empty(value)
    ):
        if (
            name not in schema.attributes
            and name not in schema.blocks
            and not twin_of(name, schema.attributes)
        ):
            yield name
    for name, block in nested_blocks(schema).items():
        yield from (f"{name}.{path}" for path in unknown_to(block, members_of(declared, name)))


def differs_in_shape(schema: ProviderBlock, declared: Sequence[JsonObject]) -> bool:
    """Tells whether another version of the provider wrote the state, which only its attributes show."""
    names = schema.attributes.keys() | schema.blocks.keys()
    return any(member and member.keys() != names for member in declared) or any(
        differs_in_shape(block, members_of(declared, name)) for name, block in nested_blocks(schema).items()
    )

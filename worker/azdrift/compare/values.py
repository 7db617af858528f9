"""Decides when two values that are written differently are the same value."""

from collections.abc import Collection, Iterable, Iterator

from azdrift.compare.noise import ORDER
from azdrift.compare.schema import Attribute, Block, Normaliser, Shape
from azdrift.model.documents import Json, JsonObject, embedded_json, is_empty, stable_text, with_each
from azdrift.model.observation import Unread


def same(left: Json, right: Json) -> bool:
    if isinstance(left, list | dict):
        return bool(left == right) and stable_text(left) == stable_text(right)
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def fingerprint(value: Json) -> str:
    """Returns a text that is equal for values that are the `same`, so that many can be paired at once."""
    try:
        return stable_text(value)
    except TypeError:
        # A part of it could not be read.
        return repr(value)


def with_default(node: Attribute, value: Json, other: Json) -> Json:
    """Returns the value, or what its absence means beside the other side's value."""
    if not is_empty(value):
        return value
    if node.default is not None:
        return node.default
    if isinstance(other, bool):
        return False
    return 0 if isinstance(other, int | float) else None


def normaliser_between(
    node: Attribute, left: Json, right: Json, disabled: Collection[str]
) -> Normaliser | None:
    """Applies the attribute's normalisers in turn, and returns the one that makes two values equal."""
    for normaliser in _normalisers(node):
        if normaliser.name not in disabled:
            left, right = _normalised(normaliser, left), _normalised(normaliser, right)
            if same(left, right):
                return normaliser
    return None


def canonical(node: Attribute | Block, value: Json) -> Json:
    """Returns one form for every way of writing a value, or one member of a block."""
    if isinstance(node, Block):
        return {
            name: _canonical_members(inner, content)
            if isinstance(inner, Block)
            else canonical(inner, content)
            for name, inner, content in meaningful(node, value)
        }
    if node.shape is Shape.JSON:
        value = embedded_json(value)
    for normaliser in _normalisers(node):
        value = _normalised(normaliser, value)
    return None if is_empty(value) else value


def members(value: Json) -> list[JsonObject]:
    """Returns the members of a nested block. Terraform writes an empty one as null."""
    listed = [value] if isinstance(value, dict) else value if isinstance(value, list) else []
    return [item if isinstance(item, dict) else {} for item in listed]


def members_of(holders: Iterable[JsonObject], name: str) -> list[JsonObject]:
    """Returns the members of the nested block `name` in all of the holders together."""
    return [item for holder in holders for item in members(holder.get(name))]


def first_member(value: Json) -> JsonObject:
    """Returns the content of a block that occurs at most once. An absent block is empty."""
    return next(iter(members(value)), {})


def meaningful(block: Block, values: Json) -> Iterator[tuple[str, Attribute | Block, Json]]:
    """Yields the attributes of one member that say more than their absence would."""
    for name, node in block.attributes.items():
        value = values.get(name) if isinstance(values, dict) else None
        if is_empty(value) or isinstance(value, Unread) or node.superseded_by in values:
            continue
        if isinstance(node, Block) or not same(value, with_default(node, None, value)):
            yield name, node, value


def is_unset(node: Attribute | Block, value: Json) -> bool:
    """Tells whether an attribute, or all of a block, is absent or at its default."""
    if isinstance(node, Block):
        return all(
            is_unset(inner, item.get(name))
            for item in members(value)
            for name, inner in node.attributes.items()
        )
    return is_empty(value) or same(canonical(node, value), canonical(node, with_default(node, None, value)))


def _canonical_members(block: Block, value: Json) -> list[Json]:
    forms = [canonical(block, item) for item in members(value)]
    return forms if block.ordered else sorted(forms, key=stable_text)


def _normalisers(node: Attribute) -> tuple[Normaliser, ...]:
    return (*node.normalisers, ORDER) if node.shape is Shape.SET else node.normalisers


def _normalised(normaliser: Normaliser, value: Json) -> Json:
    if normaliser is ORDER:
        return sorted({stable_text(item) for item in value}) if isinstance(value, list) else value
    return with_each(value, str, normaliser.canonical)

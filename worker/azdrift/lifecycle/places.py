"""Finds what a change's path names in other values of the resource: an earlier state's, or the code's."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from azdrift.compare.schema import Attribute, Block, Shape
from azdrift.compare.values import canonical, is_unset, members
from azdrift.model.claims import Claims
from azdrift.model.documents import Json, JsonObject, embedded_json, exactly, member, stable_text
from azdrift.model.paths import Path, Step, name_of

# This is the text of a place that holds no value.
NOTHING = "null"

# Each change of a resource looks for its place in the same documents.
_opened = lru_cache(maxsize=8)(embedded_json)


@dataclass(frozen=True)
class Place:
    """Holds the value that a path leads to, with its part of the schema."""

    node: Attribute | Block
    value: Json
    # The place is all the members of a repeated block, and not one of them.
    repeated: bool = False
    # The place is a part of a map or a document, and not the whole attribute.
    inner: bool = False

    def below(self, step: Step) -> "Place":
        node, value = self.node, self.value
        if isinstance(node, Attribute):
            return Place(node, _part(_opened(value) if isinstance(value, str) else value, step), inner=True)
        if self.repeated:
            return Place(node, _named(node, members(value), step))
        child = node.attributes.get(str(step), Attribute(shape=Shape.JSON))
        value = value.get(step) if isinstance(value, dict) else None
        if isinstance(child, Attribute):
            return Place(child, value)
        if child.key or child.ordered:
            return Place(child, value, repeated=True)
        return Place(child, exactly(members(value), 0))

    @property
    def text(self) -> str:
        """Returns the unredacted value as text, which is the same however the value is written."""
        node, value = self.node, self.value
        if self.repeated:
            form: Json = sorted(_spelled(canonical(node, item)) for item in members(value))
        elif value is None or (isinstance(node, Attribute) and not self.inner and is_unset(node, value)):
            form = None
        else:
            form = canonical(node, value)
        return _spelled(form)


def along(schema: Block, values: JsonObject | None, path: Path) -> Iterator[Place]:
    """Yields the resource itself, and then the place at each step of a path."""
    place = Place(schema, values)
    yield place
    for step in path:
        place = place.below(step)
        yield place


def place_at(schema: Block, values: JsonObject | None, path: Path) -> Place:
    return list(along(schema, values, path))[-1]


def is_claimed_apart(schema: Block, path: Path, claims: Claims) -> bool:
    """Tells whether another address owns what the path names, as a child or as a property."""
    target: str | None = claims.target
    for step, above in zip(path, along(schema, None, path), strict=False):
        if target is None or isinstance(above.node, Attribute):
            return False
        if above.repeated:
            collection = above.node.collection
            target = f"{target}/{collection}/{name_of(step)}".lower() if collection else None
            if target and claims.child_is_separate(target):
                return True
        elif (origin := above.below(step).node.origin) and any(
            not claim.removed for claim in claims.on_property(target, origin)
        ):
            return True
    return False


def _spelled(value: Json) -> str:
    # A part that could not be read is not JSON, so it becomes null.
    return stable_text(json.loads(json.dumps(value, default=lambda _: None)))


def _named(block: Block, listed: list[JsonObject], step: Step) -> Json:
    if block.key is None:
        return _part(listed, step)
    name = name_of(step).lower()
    for item in listed:
        # In the code, what names a member can be an expression.
        with suppress(TypeError, LookupError, AttributeError):
            if block.key(item).lower() == name:
                return item
    return None


def _part(container: Json, step: Step) -> Json:
    name = name_of(step)
    if not isinstance(container, list):
        return member(container, name)
    if isinstance(step, int):
        return exactly(container, step)
    return next((item for item in container if str(member(item, "name")).lower() == name.lower()), None)

"""Walks a resource's values before and after, and lists every place where they differ.

A check's walk visits only what its schema compares, and forgives what Azure withholds. This one visits all
of both sides, and uses the schema only to pair members and to read values.
"""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from azdrift.compare.schema import Attribute, Block, Shape
from azdrift.compare.secrets import (
    HIDDEN,
    is_plain_key,
    is_secret_attribute,
    is_secret_name,
    labelled_places,
    may_be_secret,
    names_a_secret_header,
    secret_places,
)
from azdrift.compare.values import members, same
from azdrift.model.documents import Json, JsonObject, embedded_json, exactly, is_empty, parts_of, stable_text
from azdrift.model.paths import Key, Path, Step

# In a block with no schema, an attribute that fits one of these names each member. The first is best.
_KEYS = tuple(map(re.compile, ("name", "category(_group)?|location|lun", r"\w+_name", r"(\w+_)?id")))
_MOST_KEYS_TRIED = 50


@dataclass(frozen=True, slots=True, repr=False)
class Position:
    """A position is one path within a resource, with its value before and after and what is known of it."""

    path: Path
    before: Json
    after: Json
    # This comes from the type's schema, if the schema has this path.
    node: Attribute | Block | None = None
    # These have the shape of the values, with True wherever the plan calls one unknown or sensitive.
    unknown: Json = None
    marks: tuple[Json, Json] = (None, None)
    # The type or a name says that it is a secret, whatever the marks say.
    secret: bool = False
    # This is the path with only the names of attributes and keys.
    names: tuple[str, ...] = ()
    # These are the name of the nearest attribute or block, and the object that holds it on each side.
    name: str = ""
    holders: tuple[JsonObject, JsonObject] = ({}, {})
    # The position lies below the attribute, in a map or in a JSON document.
    in_map: bool = False
    in_document: bool = False
    # The values are members of a block, or lists of them.
    of_block: bool = False
    # The difference is the order of a block's members, and the values are lists of their names.
    is_order: bool = False

    @property
    def is_unknown(self) -> bool:
        return any(part is True for part in parts_of(self.unknown))

    @property
    def is_marked(self) -> bool:
        return any(part is True for part in parts_of(list(self.marks)))

    def below(self, step: Step | None, old: str | int | None, new: str | int | None) -> "Position":
        """Steps down to a child, which is found under `old` before the change and under `new` after it."""
        return replace(
            self,
            path=self.path if step is None else (*self.path, step),
            before=exactly(self.before, old),
            after=exactly(self.after, new),
            unknown=_mirrored(self.unknown, new),
            marks=(_mirrored(self.marks[0], old), _mirrored(self.marks[1], new)),
            names=(*self.names, new) if isinstance(new, str) else self.names,
        )


@dataclass(frozen=True)
class Walk:
    strict_marks: bool
    is_harmless: Callable[[Position], bool]

    def member(self, at: Position) -> Iterator[Position]:
        """Yields the differences within a resource, or within one member of a block."""
        for inner in self.attributes(at):
            if same(inner.before, inner.after) and not inner.is_unknown:
                continue
            yield from self._block(inner) if is_block(inner) else self._value(inner)

    def attributes(self, at: Position) -> Iterator[Position]:
        """Yields the position of each attribute that either side has, marked if it holds a secret."""
        before, after = at.before or {}, at.after or {}
        nodes = at.node.attributes if isinstance(at.node, Block) else {}
        labelled = labelled_places(before) | labelled_places(after)
        for name in sorted({*before, *after, *_unknown_keys(at)}):
            node, inner = nodes.get(name), at.below(name, name, name)
            inner = replace(inner, node=node, name=name, holders=(before, after), of_block=False)
            if not isinstance(node, Block) and (
                name in labelled or (node.secret if node else _seems_secret(inner, at.name))
            ):
                inner = replace(inner, secret=True)
            yield inner

    def _block(self, at: Position) -> Iterator[Position]:
        before, after = members(at.before), members(at.after)
        block = at.node if isinstance(at.node, Block) else None
        at = replace(at, before=before, after=after, of_block=True)
        if not (before or after):
            yield at
        elif key := (block.key if block else _guessed_key(at)):
            yield from self._named(at, key)
        elif max(len(before), len(after)) == 1 and not (block and block.ordered):
            yield from self._pair(
                at.below(None, 0, 0), may_be_implied=bool(block and not block.presence_matters)
            )
        else:
            for index in range(max(len(before), len(after))):
                yield from self._pair(at.below(index, index, index))

    def _named(self, at: Position, key: Callable[[JsonObject], str]) -> Iterator[Position]:
        """Pairs a block's members by their key, and yields their differences and any change of order."""

        def label(item: JsonObject) -> str:
            return key(item).lower()

        # Where several share a name, equal ones pair first.
        pairs: dict[int, int] = {}
        left = dict.fromkeys(range(len(at.before)))
        for form in (lambda item: (label(item), stable_text(item))), label:
            waiting: dict[object, deque[int]] = {}
            for old in left:
                waiting.setdefault(form(at.before[old]), deque()).append(old)
            for new, item in enumerate(at.after):
                if new not in pairs and (candidates := waiting.get(form(item))):
                    pairs[new] = candidates.popleft()
                    del left[pairs[new]]
        names_are_hidden = self.strict_marks and at.is_marked

        def step(item: JsonObject) -> Key:
            return Key(HIDDEN if names_are_hidden else key(item) or "?")

        found = [
            place
            for new, item in enumerate(at.after)
            for place in self._pair(at.below(step(item), pairs.get(new), new))
        ]
        found += (at.below(step(at.before[old]), old, None) for old in left)
        yield from found
        # Terraform sorts a set by content, so its changed members move by themselves.
        may_be_a_set = at.node is not None or any(mirror is True for mirror in at.marks)
        moved = [
            (new, old)
            for new, old in sorted(pairs.items())
            if not may_be_a_set or same(at.before[old], at.after[new])
        ]
        olds = [old for _, old in moved]
        if olds != sorted(olds):
            names = ([step(at.before[old]).name for old in order] for order in (sorted(olds), olds))
            yield replace(at, before=next(names), after=next(names), unknown=None, is_order=True)

    def _pair(self, at: Position, *, may_be_implied: bool = False) -> Iterator[Position]:
        if at.before is not None and at.after is not None and at.unknown is not True:
            yield from self.member(at)
            return
        # A block with nothing but defaults is the same as none.
        inside = list(self.member(at)) if may_be_implied and not at.is_unknown else []
        if inside and all(self.is_harmless(p) and (p.node or is_empty(p.before)) for p in inside):
            yield from inside
        else:
            yield at

    def _value(self, at: Position) -> Iterator[Position]:
        if same(at.before, at.after) and not at.is_unknown:
            return
        inside = [] if at.unknown is True else self.parts(at)
        found = [place for inner in inside for place in self._value(inner)]
        if at.secret:
            steps = (place.path[len(at.path)] for place in found)
            if not all(isinstance(step, int | Key) or is_plain_key(step) for step in steps):
                found = []
        # Two documents with equal parts still differ as text, so the whole value is the difference.
        yield from found or [at]

    def parts(self, at: Position) -> list[Position]:
        """Splits a map or a document into its entries. A value that is compared whole has none."""
        shape = at.node.shape if isinstance(at.node, Attribute) else None
        in_text = isinstance(at.before, str) or isinstance(at.after, str)
        if at.in_map or (in_text and (self.strict_marks and at.is_marked)):
            return []
        before, after = embedded_json(at.before), embedded_json(at.after)
        if at.in_document and isinstance(at.before, str) != isinstance(at.after, str):
            # A document and the text of one are not the same to whatever reads them.
            return []
        is_document = at.in_document or in_text or shape is Shape.JSON
        if not at.in_document:
            before = {} if is_empty(before) and isinstance(after, dict) else before
            after = {} if is_empty(after) and isinstance(before, dict) else after
        opened = replace(at, before=before, after=after, in_document=is_document, in_map=not is_document)
        steps: list[str] | range
        if isinstance(before, dict) and isinstance(after, dict):
            steps = sorted({*before, *after, *_unknown_keys(at)})
        elif (
            is_document and isinstance(before, list) and isinstance(after, list) and len(before) == len(after)
        ):
            steps = range(len(before))
        else:
            return []
        secret = secret_places(before) | secret_places(after)
        if names_a_secret_header([before, after]):
            secret |= {"value", "headerValue"}
        inside = (opened.below(step if is_document else Key(str(step)), step, step) for step in steps)
        return [
            replace(inner, secret=inner.secret or step in secret)
            for step, inner in zip(steps, inside, strict=True)
        ]


def is_block(at: Position) -> bool:
    sides = (at.before, at.after)
    if at.unknown is True or isinstance(at.node, Attribute):
        return False
    if not all(side is None or isinstance(side, list) for side in sides):
        return False
    items = [item for side in sides for item in side or ()]
    is_shaped = at.node is not None or any(isinstance(item, dict) for item in items)
    return is_shaped and all(isinstance(item, dict | None) for item in items)


def _seems_secret(at: Position, block: str) -> bool:
    named = is_secret_name(at.name) and not is_block(at) and may_be_secret([at.before, at.after])
    return named or is_secret_attribute(at.name, block, at.holders)


def _guessed_key(at: Position) -> Callable[[JsonObject], str] | None:
    """Finds an attribute that tells a block's members apart on both sides, for a block with no schema."""
    items = [*at.before, *at.after]
    is_single = max(len(at.before), len(at.after)) == 1
    for pattern in _KEYS[:1] if is_single else _KEYS:
        for name in sorted(filter(pattern.fullmatch, items[0]))[:_MOST_KEYS_TRIED]:
            sides = [[item.get(name) for item in side] for side in (at.before, at.after)]
            plain = all(isinstance(value, str | int) and value != "" for side in sides for value in side)
            if plain and all(len(set(side)) == len(side) for side in sides):
                renamed = is_single and len({*sides[0], *sides[1]}) > 1
                return None if renamed else partial(_text_at, name)
    return None


def _text_at(name: str, item: JsonObject) -> str:
    return str(item[name])


def _unknown_keys(at: Position) -> list[str]:
    return [key for key, inner in at.unknown.items() if inner is True] if isinstance(at.unknown, dict) else []


def _mirrored(mirror: Json, step: str | int | None) -> Json:
    return True if mirror is True else exactly(mirror, step)

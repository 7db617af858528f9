"""Decides what may be shown of the values and names that a state marks as sensitive.

Terraform marks more than the secret: a whole set for one secret member, and a whole `jsonencode` for one
sensitive variable. Only the code tells which part caused a mark, so what it does not prove public is hidden.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto

from azdrift.compare.schema import Attribute, Block, Shape
from azdrift.compare.secrets.names import is_plain_key
from azdrift.compare.secrets.text import HIDDEN
from azdrift.compare.values import members
from azdrift.model.declared import Declared, Proof
from azdrift.model.documents import Json, JsonObject, embedded_json, is_empty
from azdrift.model.paths import Key, Path, PathSet, StatePath, Step, name_of, names_in

# These attributes say which member of a block it is, as an extension's publisher, type and version do.
_NAMING = re.compile(r"name|publisher|type|(?:\w+_)?version")

_Node = Attribute | Block | None

_CHILD_NAMES = ("name", "object_id", "objectId")


class Cover(Enum):
    """How far a mark hides what lies under it. The strictest comes first."""

    # The mark is on this very value, so no code makes it public.
    EXACT = auto()
    # Something in this block, map or document is sensitive. Only what the code proves public shows.
    BROAD = auto()
    # A secret of the type explains the mark on this set. Names, numbers and switches show too.
    EXPLAINED = auto()


class Marks:
    """The marks of one resource. `recorded` holds the state's attributes, and then any sides of a plan."""

    def __init__(
        self,
        marks: Iterable[StatePath],
        schema: Block | None,
        recorded: Sequence[JsonObject],
        proof: Proof | None,
        *,
        strict: bool,
    ) -> None:
        self._schema, self._proof, self._strict = schema, None if strict else proof, strict
        paths: dict[Cover, list[StatePath]] = {cover: [] for cover in Cover}
        for mark in set(marks):
            paths[cover_of(mark, schema)] += [mark, *_twins(mark, schema)]
        self._marks = {cover: PathSet(found) for cover, found in paths.items() if found}
        self._in_any_member = {cover: PathSet(map(names_in, paths[cover])) for cover in self._marks}
        self._values: dict[StatePath, list[tuple[StatePath, Json]]] = {(): [((), side) for side in recorded]}
        self._in_state: Json = recorded[0]
        self._hidden_names: dict[StatePath, dict[str, bool]] = {}
        self._labels: dict[StatePath, dict[str, str]] = {}

    def cover(self, path: StatePath, *, in_any_member: bool = False) -> Cover | None:
        """Returns the strictest mark on, above or within a value. A new member takes its siblings' marks."""
        marks, path = (self._in_any_member, names_in(path)) if in_any_member else (self._marks, path)
        return next((cover for cover, paths in marks.items() if paths.touches(path)), None)

    def shown(self, cover: Cover | None, path: StatePath, value: Json, recorded: Json) -> Json:
        """Returns the value with its hidden parts replaced. `recorded` is what the state has in its place."""
        if cover is None or is_empty(value):
            return value
        if cover is Cover.EXACT or self._strict:
            return HIDDEN
        if cover is Cover.EXPLAINED and self._is_naming(path):
            return value
        return self._public_parts(cover, path, value, recorded)

    def recorded_at(self, path: StatePath) -> Json:
        """Returns the state's values at a place, in all members of the blocks and lists on the way to it."""
        found = self._in_state
        for name in names_in(path):
            found = _part(found, name)
        return found

    def steps(self, path: Path) -> Path:
        """Returns the path with each sensitive name replaced by a numbered label."""
        if not self._marks:
            return path
        shown: list[Step] = []
        names: StatePath = ()
        for step in path:
            node = _node_at(names, self._schema)
            if isinstance(step, int):
                shown.append(step)
            elif isinstance(step, Key) and self._has_members(names, node):
                hidden = self._hides_member(names, node, step.name)
                shown.append(Key(self._label(names, step.name)) if hidden else step)
            else:
                name = name_of(step)
                if not isinstance(node, Block) and self._hides_key(names, name, in_map=isinstance(step, Key)):
                    step = Key(self._label(names, name))
                shown.append(step)
                names = (*names, name)
        return tuple(shown)

    def hidden_names(self) -> set[str]:
        """Returns the names of the recorded members that are sensitive."""
        for names, block in _named_blocks(self._schema, ()) if self._marks and self._schema else ():
            self._hides_member(names, block, "")
        return {name for labels in self._labels.values() for name in labels}

    def _is_public(self, path: StatePath, recorded: Json) -> bool:
        return self._proof is not None and self._proof.is_public(path, recorded)

    def _is_naming(self, path: StatePath) -> bool:
        *above, name = names_in(path)
        return isinstance(_node_at(tuple(above), self._schema), Block) and bool(_NAMING.fullmatch(str(name)))

    def _public_parts(self, cover: Cover, path: StatePath, value: Json, recorded: Json) -> Json:
        if isinstance(value, dict):
            node = _node_at(names_in(path), self._schema)
            in_map = isinstance(node, Attribute) and node.shape is Shape.MAP
            if any(self._hides_key(names_in(path), key, in_map=in_map) for key in value):
                return HIDDEN
            parts = {
                key: self._public_parts(cover, (*path, key), item, _part(recorded, key))
                for key, item in value.items()
            }
            return HIDDEN if _all_hidden(parts.values()) else parts
        if isinstance(value, list):
            is_public = self._is_public(path, recorded)
            items = (
                value
                if is_public and not any(isinstance(item, dict | list) for item in value)
                else [self._public_parts(cover, path, item, recorded) for item in value]
            )
            return HIDDEN if _all_hidden(items) else items
        if is_empty(value) or (cover is Cover.EXPLAINED and not isinstance(value, str)):
            return value
        return value if self._is_public(path, recorded) else HIDDEN

    def _at(self, names: StatePath) -> list[tuple[StatePath, Json]]:
        """Returns every recorded value that these names lead to, each with its full path."""
        if names not in self._values:
            holders = self._members(names[:-1])
            name = names[-1]
            self._values[names] = [
                ((*path, name), embedded_json(item[name])) for path, item in holders if name in item
            ]
        return self._values[names]

    def _members(self, names: StatePath) -> Iterator[tuple[StatePath, Json]]:
        for path, value in self._at(names):
            if isinstance(value, dict):
                yield path, value
            elif isinstance(value, list):
                yield from (((*path, at), item) for at, item in enumerate(value) if isinstance(item, dict))

    def _has_members(self, names: StatePath, node: _Node) -> bool:
        """Tells whether a key here names a member of a block or of a list, and not an entry of a map."""
        if node is not None:
            return isinstance(node, Block) or node.shape is Shape.JSON
        return not any(isinstance(value, dict) for _, value in self._at(names))

    def _is_under_a_mark(self, names: StatePath, *covers: Cover) -> bool:
        return any(cover in covers and paths.covers(names) for cover, paths in self._in_any_member.items())

    def _hides_key(self, names: StatePath, key: str, *, in_map: bool) -> bool:
        node = _node_at(names, self._schema)
        if in_map:
            # The keys of the type's own secret map, such as `app_settings`, are names and no secrets.
            is_suspect = self._is_under_a_mark(names, Cover.BROAD, Cover.EXACT)
            is_suspect = is_suspect and not (isinstance(node, Attribute) and node.secret)
        else:
            is_suspect = self._is_under_a_mark(names, *Cover) and not is_plain_key(key)
        if not is_suspect:
            return False
        is_recorded = any(key in item for _, item in self._members(names))
        return not self._is_public(names, key if is_recorded else None)

    def _hides_member(self, names: StatePath, node: _Node, name: str) -> bool:
        if self.cover(names, in_any_member=True) in (None, Cover.EXPLAINED):
            return False
        key = node.key if isinstance(node, Block) else None
        if names not in self._hidden_names:
            self._hidden_names[names] = self._names_of_members(names, key)
        known = self._hidden_names[names]
        # In a document, an item can be named by several of its values together.
        parts = [name.lower()] if key else [name.lower(), *re.split("[,/]", name.lower())]
        if verdicts := [known[part] for part in parts if part in known]:
            return any(verdicts)
        # A member that only Azure has may come from an apply that the state does not show yet.
        is_marked = self.cover((*names, "name"), in_any_member=True) not in (None, Cover.EXPLAINED)
        return bool(key and any(known.values())) or (
            is_marked and not self._is_public((*names, "name"), None)
        )

    def _names_of_members(self, names: StatePath, key: Callable[[JsonObject], str] | None) -> dict[str, bool]:
        """Tells for each recorded member's lower-cased name whether it is made of a hidden value."""
        found: dict[str, bool] = {}
        for path, item in self._members(names):
            public = {
                attribute: value
                for attribute, value in item.items()
                if self.cover((*path, attribute)) in (None, Cover.EXPLAINED)
                or self._is_public((*path, attribute), value)
            }
            if key:
                verdicts = [(key(item), key(dict.fromkeys(item) | public) != key(item))]
            else:
                verdicts = [(str(v), a not in public) for a, v in item.items() if isinstance(v, str | int)]
            for name, is_hidden in verdicts:
                found[name.lower()] = is_hidden or found.get(name.lower(), False)
            for name in (name for name, is_hidden in verdicts if key and is_hidden):
                self._label(names, name)
        return found

    def _label(self, names: StatePath, name: str) -> str:
        """Returns a numbered stand-in for a hidden name, so that members keep different paths."""
        labels = self._labels.setdefault(names, {})
        return labels.setdefault(name, f"{HIDDEN} #{len(labels) + 1}")


def _part(recorded: Json, key: str) -> Json:
    recorded = embedded_json(recorded)
    if isinstance(recorded, list):
        return [part for item in recorded if (part := _part(item, key))]
    return recorded.get(key) if isinstance(recorded, dict) else recorded


def _all_hidden(parts: Iterable[Json]) -> bool:
    return {part == HIDDEN for part in parts} == {True}


def _node_at(path: StatePath, schema: Block | None) -> _Node:
    """Returns the block or attribute at a path. A path into a map or a document gives its attribute."""
    node: _Node = schema
    for name in names_in(path):
        if isinstance(node, Block):
            node = node.attributes.get(name)
    return node


def _named_blocks(block: Block, names: StatePath) -> Iterator[tuple[StatePath, Block]]:
    for name, node in block.attributes.items():
        if isinstance(node, Block):
            if node.key:
                yield (*names, name), node
            yield from _named_blocks(node, (*names, name))


def cover_of(mark: StatePath, schema: Block | None) -> Cover:
    node = _node_at(mark, schema)
    if isinstance(node, Block):
        has_secret = any(isinstance(inner, Attribute) and inner.secret for inner in node.walk())
        return Cover.EXPLAINED if has_secret and (node.key or node.is_set) else Cover.BROAD
    is_whole = isinstance(_node_at(mark[:-1], schema), Block)
    if node and is_whole and not node.secret and node.shape in (Shape.MAP, Shape.JSON):
        return Cover.BROAD
    return Cover.EXACT


def _twins(mark: StatePath, schema: Block | None) -> Iterator[StatePath]:
    """Yields the singular or plural twin of a marked field, since ARM moves values between the two."""
    for depth, step in enumerate(mark):
        if isinstance(step, str) and isinstance(node := _node_at(mark[:depth], schema), Block):
            for name in node.attributes:
                if name in (f"{step}s", f"{step}es") or step in (f"{name}s", f"{name}es"):
                    yield (*mark[:depth], name)


def has_sensitive_child_names(declared: Declared, schema: Block | None) -> bool:
    """Tells whether a mark may cover a child's name. Without a schema, any member with an ID is a child."""
    return any(_may_cover_a_name(mark, declared, schema) for mark in declared.marks)


def _may_cover_a_name(mark: StatePath, declared: Declared, schema: Block | None) -> bool:
    if not mark:
        return True
    if declared.type.startswith("azapi_"):
        # Children are listed at body.properties.<collection>.
        return mark[0] in ("body", "payload") and (len(mark) <= 3 or mark[-1] in _CHILD_NAMES)
    if len(mark) > 2 and mark[-1] not in _CHILD_NAMES:
        return False
    if schema is None:
        return any(item.get("id") for item in members(declared.attributes.get(str(mark[0]))))
    node = schema.attributes.get(str(mark[0]))
    return isinstance(node, Block) and bool(node.collection) and cover_of(mark, schema) is not Cover.EXPLAINED

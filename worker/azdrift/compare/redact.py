"""Turns a difference into a change that is safe to store and to send."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import islice

from azdrift.compare.noise import HIDDEN_TAG_PREFIXES
from azdrift.compare.schema import Attribute, Block, Difference, Shape
from azdrift.compare.secrets import (
    HIDDEN,
    SHORTEST,
    Known,
    KnownSecrets,
    holds_copy,
    is_labelled,
    is_secret_name,
    labelled_places,
    may_be_secret,
    scrub,
    searchable,
    secret_places,
)
from azdrift.compare.values import meaningful, members, with_default
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, embedded_json, is_empty, is_past_limits, stable_text
from azdrift.model.findings import Change
from azdrift.model.paths import Key, Path, PathSet, StatePath, Step, path_text

MAX_TEXT = 2000
MAX_TAGS = 50

_CUT = re.compile(r"… \(\d+ characters\)")


class Redactor:
    """Hides what the state marks, what the type declares, and what looks like a secret."""

    def __init__(
        self, declared: Declared, schema: Block, *, strict_marks: bool, also_secret: Known = ()
    ) -> None:
        self._declared, self._schema, self._strict_marks = declared, schema, strict_marks
        self._known = declared.known_secrets, also_secret
        # Many paths begin with the same steps.
        self._steps: dict[Step, Step] = {}

    @cached_property
    def _marks(self) -> PathSet:
        schema = self._schema
        marks = [
            mark for mark in set(self._declared.marks) if self._strict_marks or not _is_narrowed(mark, schema)
        ]
        return PathSet([*marks, *(twin for mark in marks for twin in _twins(mark, schema))])

    @cached_property
    def _own(self) -> KnownSecrets:
        own = self._own_secrets(self._schema, self._declared.attributes, ())
        return KnownSecrets(secret for secret in own if len(secret) >= SHORTEST)

    def change(self, difference: Difference) -> Change:
        node, declared, live = difference.node, difference.declared, difference.live
        if isinstance(node, Block):
            declared, live = (self._member(node, side, difference.state_path) for side in (declared, live))
        else:
            if node.shape in (Shape.VALUE, Shape.SET):
                declared, live = with_default(node, declared, live), with_default(node, live, declared)
            if self._is_secret(difference, node):
                declared, live = _hide(declared), _hide(live)
            else:
                # What replaced a secret is presumably the next one, whether or not it looks like one.
                replaced = self._leaves_no_clue(declared)
                declared, live = self._plain(declared), _hide(live) if replaced else self._plain(live)
        return Change(self.path(difference.path), declared, live)

    def aside(self, difference: Difference) -> Change:
        """A member that the state lacks has no marks, and as noise its documents are not worth the risk."""
        node = difference.node
        if isinstance(node, Block) and difference.declared is None:
            documents = {
                name: HIDDEN
                for name, inner, _ in meaningful(node, difference.live)
                if isinstance(inner, Attribute) and inner.shape is Shape.JSON
            }
            if documents:
                difference = replace(difference, live=difference.live | documents)
        return self.change(difference)

    def path(self, path: Path) -> str:
        return path_text(self.steps(path))

    def steps(self, path: Path) -> Path:
        return tuple(map(self._step, path))

    def text(self, text: str) -> str:
        """Azure's own words, which can quote any secret that the resource was given."""
        return _safe(text, *self._known, self._own)

    def _step(self, step: Step) -> Step:
        if isinstance(step, int):
            return step
        if step not in self._steps:
            is_key = isinstance(step, Key)
            safe = _safe(step.name if isinstance(step, Key) else step, *self._known)
            self._steps[step] = Key(safe) if is_key else safe
        return self._steps[step]

    def _own_secrets(self, block: Block, values: JsonObject, path: StatePath) -> Iterator[str]:
        for name, node, value in meaningful(block, values):
            if isinstance(node, Block):
                for index, item in enumerate(members(value)):
                    yield from self._own_secrets(node, item, (*path, name, index))
            elif node.secret or self._is_marked((*path, name)):
                yield from filter(may_be_secret, _strings(embedded_json(value)))

    def _is_secret(self, difference: Difference, node: Attribute) -> bool:
        if node.secret or self._is_marked(difference.state_path):
            return True
        step = difference.path[-1]
        named = (
            difference.named_secret
            or (isinstance(step, Key) and (is_secret_name(step.name) or _is_hidden_tag(step.name)))
            or is_labelled(step, difference.declared_block, difference.live_block)
        )
        return named and may_be_secret([difference.declared, difference.live])

    def _is_marked(self, path: StatePath) -> bool:
        """Whether a mark covers the path, or a part of its value."""
        return self._marks.touches(path)

    def _member(self, block: Block, values: Json, path: StatePath) -> Json:
        if values is None:
            return None
        shown: dict[str, Json] = {}
        for name, node, value in meaningful(block, values):
            if isinstance(node, Block):
                shown[name] = [
                    self._member(node, item, (*path, name, index))
                    for index, item in enumerate(members(value))
                ]
            elif node.secret or self._is_marked((*path, name)) or is_labelled(name, values):
                shown[name] = HIDDEN
            else:
                shown[name] = self._plain(embedded_json(value) if node.shape is Shape.JSON else value)
        return shown

    def _plain(self, value: Json) -> Json:
        if isinstance(value, str):
            document = embedded_json(value)
            if isinstance(document, str) and is_past_limits(value):
                # The names of its secrets cannot be read.
                return HIDDEN
            if not isinstance(document, str) and (clean := self._plain(document)) != document:
                value = stable_text(clean)
            return _safe(value, *self._known)
        if not isinstance(value, list | dict):
            return value
        secret = secret_places(value)
        if isinstance(value, list):
            return [_hide(item) if index in secret else self._plain(item) for index, item in enumerate(value)]
        return {
            _safe(key, *self._known): _hide(item)
            if key in secret or _is_hidden_tag(key)
            else self._plain(item)
            for key, item in value.items()
        }

    def _leaves_no_clue(self, value: Json) -> bool:
        """Whether it holds a secret that has no name or command beside it to give its successor away."""
        return any(rest == HIDDEN or holds_copy(rest, *self._known) for rest in map(scrub, _strings(value)))


def redacted_tags(declared: Declared) -> dict[str, str]:
    """Within Azure's own limits. A tag that holds a secret is hidden whole."""
    tags = declared.attributes.get("tags")
    if not isinstance(tags, dict) or not tags:
        return {}
    marked = {mark[1:2] for mark in declared.marks if mark[:1] in ((), ("tags",))}
    labelled, shown = labelled_places(tags), {}
    for name, value in islice(tags.items(), MAX_TAGS):
        if value is not None:
            text = value if isinstance(value, str) else stable_text(value)
            # The cache outlives the state, so it takes no tag that is longer than Azure allows.
            judge = _judge_tag if len(name) + len(text) <= 512 + 256 else _judge_tag.__wrapped__
            safe_name, is_plain = judge(name, text, searchable(declared.known_secrets))
            hidden = not is_plain or name in labelled or marked & {(), (name,)}
            shown[safe_name[:512]] = HIDDEN if hidden else text[:256]
    return shown


# An estate has few distinct tags, and a scan meets each many times.
@lru_cache(maxsize=1024)
def _judge_tag(name: str, text: str, known: Known) -> tuple[str, bool]:
    named = _is_hidden_tag(name) or (is_secret_name(name) and may_be_secret(text))
    document = embedded_json(text)
    nested = is_past_limits(text) if isinstance(document, str) else _names_a_secret(document)
    return _safe(name, known), not (named or nested) and scrub(text, known) == text


def _names_a_secret(value: Json) -> bool:
    if not isinstance(value, list | dict):
        return False
    items = value.values() if isinstance(value, dict) else value
    return bool(secret_places(value)) or any(map(_names_a_secret, items))


def is_cut(text: str) -> bool:
    return _CUT.search(text) is not None


def _safe(text: str, *known: Known) -> str:
    # Redact before truncating: a cut could spoil the shape by which a secret is known.
    clean = scrub(text, *known)
    return clean if len(clean) <= MAX_TEXT else f"{clean[:MAX_TEXT]}… ({len(clean)} characters)"


def _strings(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _hide(value: Json) -> Json:
    return None if is_empty(value) else HIDDEN


def _is_hidden_tag(name: str) -> bool:
    return name.lower().startswith(HIDDEN_TAG_PREFIXES)


def _twins(mark: StatePath, schema: Block) -> Iterator[StatePath]:
    """ARM moves a value between a singular field and its plural, so a mark on one holds for both."""
    node: Attribute | Block | None = schema
    for depth, step in enumerate(mark):
        if isinstance(step, str) and isinstance(node, Block):
            for name in node.attributes:
                if name in (f"{step}s", f"{step}es") or step in (f"{name}s", f"{name}es"):
                    yield (*mark[:depth], name)
            node = node.attributes.get(step)


def _is_narrowed(mark: StatePath, schema: Block) -> bool:
    """Terraform marks a whole set for one secret member. We know which attribute that is."""
    node: Attribute | Block | None = schema
    for step in mark:
        if isinstance(step, str):
            node = node.attributes.get(step) if isinstance(node, Block) else None
    return (
        bool(mark)
        and isinstance(node, Block)
        and any(isinstance(inner, Attribute) and inner.secret for inner in node.walk())
    )

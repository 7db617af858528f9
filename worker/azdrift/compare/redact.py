"""Turns a difference into a change that is safe to store and to send."""

from collections.abc import Iterator

from azdrift.compare.schema import Attribute, Block, Difference, Shape
from azdrift.compare.secrets import HIDDEN, is_secret_name, scrub, secret_places
from azdrift.compare.values import meaningful, members, with_default
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, embedded_json, is_empty, stable_text
from azdrift.model.findings import Change
from azdrift.model.paths import Key, Path, StatePath, path_text

MAX_TEXT = 2000


class Redactor:
    """Hides what the state marks, what the type declares, and what looks like a secret."""

    def __init__(self, declared: Declared, schema: Block, *, strict_marks: bool) -> None:
        self._known = declared.known_secrets
        self._marks = [mark for mark in declared.marks if strict_marks or not _is_narrowed(mark, schema)]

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
                # What replaced a secret that we know only by its value is presumably the next secret.
                replaced = any(
                    secret in text for text in self._unrecognised(declared) for secret in self._known
                )
                declared, live = self._plain(declared), _hide(live) if replaced else self._plain(live)
        return Change(self.path(difference.path), declared, live)

    def path(self, path: Path) -> str:
        return path_text(
            tuple(
                Key(self.text(step.name))
                if isinstance(step, Key)
                else step
                if isinstance(step, int)
                else self.text(step)
                for step in path
            )
        )

    def text(self, text: str) -> str:
        # Redact before truncating: a cut could spoil the shape by which a secret is known.
        clean = scrub(text, self._known)
        return clean if len(clean) <= MAX_TEXT else f"{clean[:MAX_TEXT]}… ({len(clean)} characters)"

    def _is_secret(self, difference: Difference, node: Attribute) -> bool:
        step = difference.path[-1]
        return (
            node.secret
            or difference.named_secret
            or self._is_marked(difference.state_path)
            or (isinstance(step, Key) and _is_secret_key(step.name))
        )

    def _is_marked(self, path: StatePath) -> bool:
        """Whether a mark covers the path, or a part of its value."""
        return any(mark[: len(path)] == path[: len(mark)] for mark in self._marks)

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
            elif node.secret or self._is_marked((*path, name)):
                shown[name] = HIDDEN
            else:
                shown[name] = self._plain(embedded_json(value) if node.shape is Shape.JSON else value)
        return shown

    def _plain(self, value: Json) -> Json:
        if isinstance(value, str):
            document = embedded_json(value)
            if not isinstance(document, str) and (clean := self._plain(document)) != document:
                value = stable_text(clean)
            return self.text(value)
        if not isinstance(value, list | dict):
            return value
        secret = secret_places(value)
        if isinstance(value, list):
            return [_hide(item) if index in secret else self._plain(item) for index, item in enumerate(value)]
        return {
            self.text(key): _hide(item) if key in secret or _is_hidden_link(key) else self._plain(item)
            for key, item in value.items()
        }

    def _unrecognised(self, value: Json) -> Iterator[str]:
        """The value's strings, less the secrets that their shape gives away."""
        if isinstance(value, str):
            yield scrub(value)
        elif isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                yield from self._unrecognised(item)


def _hide(value: Json) -> Json:
    return None if is_empty(value) else HIDDEN


def _is_hidden_link(name: str) -> bool:
    return name.lower().startswith("hidden-link:")


def _is_secret_key(name: str) -> bool:
    return is_secret_name(name) or _is_hidden_link(name)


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

"""Parses Terraform's static references: attribute paths, addresses, and the moves between addresses."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from azdrift.model.paths import StatePath

MODULE = "module"
# An address may have this many parts, which is far more than modules may nest.
MAX_PARTS = 100

_STEP = re.compile(
    r"""\s*(?:
        \.\s*(?P<name>[^\W\d][\w-]*)
      | \.\s*(?P<dotted>[0-9]{1,18})(?![\w-])
      | \[\s*(?: (?P<index>[0-9]{1,18}) | (?P<key>"(?:[^"\\]|\\.)*") )\s*\]
    )""",
    re.VERBOSE,
)
_LITERAL = re.compile(r'"((?:\\.|\$\$\{|%%\{|(?![$%]\{)[^"\\])*+)"')
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)|\$\$\{|%%\{")
_CONTROLS = {"\\n": "\n", "\\r": "\r", "\\t": "\t"}


class Part(NamedTuple):
    """One module call, or the resource that ends an address."""

    kind: str
    name: str
    key: str | int | None = None


Traversal = tuple[Part, ...]


@dataclass(frozen=True, slots=True)
class Move:
    """A `moved` block. Both addresses are relative to the module that holds it."""

    origin: Traversal
    target: Traversal

    def apply(self, address: Traversal) -> Traversal | None:
        last = len(self.origin) - 1
        if len(address) <= last or address[:last] != self.origin[:last]:
            return None
        found, old, new = address[last], self.origin[last], self.target[-1]
        if old.key is None and new.key is None:
            # Neither end names an instance, so every instance moves and keeps its key.
            old, new = old._replace(key=found.key), new._replace(key=found.key)
        # After a move to another type, the arguments are not those of the resource in state.
        if found != old or old.kind != new.kind:
            return None
        return (*self.target[:-1], new, *address[last + 1 :])


def string_literal(text: str) -> str | None:
    """Returns the value of a quoted string, or None if the text is not one or holds a template."""
    match = _LITERAL.fullmatch(text)
    # Terraform composes accents in every string, so that is how a state spells them.
    return unicodedata.normalize("NFC", _ESCAPE.sub(_unescape, match[1])) if match else None


def attribute_path(text: str) -> StatePath | None:
    steps = _steps(text)
    return tuple(value for _, value in steps) if steps else None


def parse_address(text: str) -> Traversal | None:
    """Parses the address of a module or a managed resource. Returns None for any other text."""
    steps, parts = _steps(text), list[Part]()
    while steps:
        if len(parts) == MAX_PARTS:
            return None
        if len(steps) < 2 or steps[0][0] or steps[1][0] or (parts and parts[-1].kind != MODULE):
            return None
        keyed = len(steps) > 2 and steps[2][0]
        parts.append(Part(str(steps[0][1]), str(steps[1][1]), steps[2][1] if keyed else None))
        del steps[: 3 if keyed else 2]
    return tuple(parts) or None


def module_text(calls: tuple[str, ...]) -> str:
    return ".".join(f"{MODULE}.{name}" for name in calls)


def _steps(text: str) -> list[tuple[bool, str | int]]:
    """Splits a static reference into steps, each with whether it is an index. Other text gives none."""
    text, at = f".{text.strip()}", 0
    steps: list[tuple[bool, str | int]] = []
    while at < len(text):
        match = _STEP.match(text, at)
        if not match:
            return []
        if match["name"]:
            steps.append((False, match["name"]))
        elif not match["key"]:
            steps.append((True, int(match["dotted"] or match["index"])))
        elif (key := string_literal(match["key"])) is not None:
            steps.append((True, key))
        else:
            return []
        at = match.end()
    return steps


def _unescape(match: re.Match[str]) -> str:
    escape = match[0]
    if len(escape) > 3:
        return chr(int(escape[2:], 16))
    return _CONTROLS.get(escape, escape[1:])

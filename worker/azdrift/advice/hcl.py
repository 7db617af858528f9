"""Writes HCL as `terraform fmt` would. Whatever a string holds, Terraform reads it as that text."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from azdrift.model.documents import Json

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
# As the bare key of an object, each of these would be read as something else.
_KEYWORDS = ("for", "null", "true", "false")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_INLINE_WIDTH = 80

# An expression is held as its lines, indented relative to the first.
Lines = list[str]


@dataclass(frozen=True)
class Argument:
    name: str
    value: Lines


# A block or a comment is just its lines.
BodyItem = Argument | Lines


@dataclass(frozen=True)
class RawExpression:
    """Holds an expression that is written into a value as it is, such as a variable."""

    text: str


def quoted(text: str) -> str:
    escaped = "".join(_ESCAPES.get(char) or (char if char.isprintable() else _code(char)) for char in text)
    # Terraform's scanner counts a run of these signs in pairs, so those before the last go by number.
    return '"' + re.sub(r"[$%]+\{?", _without_template, escaped) + '"'


def key(name: str) -> str:
    if _IDENTIFIER.fullmatch(name) and name not in _KEYWORDS:
        return name
    # `fmt` aligns by graphemes, and each of the characters that stay is exactly one.
    return "".join(char if char.isascii() or _stands_alone(char) else _code(char) for char in quoted(name))


def identifier(text: str) -> str:
    """Turns any text into a valid name for a resource or a variable."""
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")[-60:].lstrip("_") or "this"
    return f"_{name}" if name[0].isdigit() else name


def traversal(steps: Iterable[str | int]) -> str:
    return "".join(
        f".{step}" if isinstance(step, str) and _IDENTIFIER.fullmatch(step) else index(step) for step in steps
    ).removeprefix(".")


def index(step: str | int) -> str:
    return f"[{step if isinstance(step, int) else quoted(step)}]"


def expression(value: Json) -> Lines:
    if isinstance(value, RawExpression):
        return [value.text]
    if isinstance(value, str):
        return [quoted(value)]
    if isinstance(value, dict):
        return braces([Argument(key(name), expression(item)) for name, item in value.items()])
    if not isinstance(value, list):
        return [json.dumps(value)]
    items = [expression(item) for item in value]
    inline = f"[{', '.join(item[0] for item in items)}]"
    if len(inline) <= _INLINE_WIDTH and all(len(item) == 1 for item in items):
        return [inline]
    return brackets([line for item in items for line in wrapped("", item, ",")])


def braces(items: Sequence[BodyItem]) -> Lines:
    return ["{", *_indented(_aligned(items)), "}"] if items else ["{}"]


def brackets(lines: Lines) -> Lines:
    return ["[", *_indented(lines), "]"]


def block(header: str, items: Sequence[BodyItem]) -> Lines:
    return wrapped(f"{header} ", braces(items), "")


def comment(text: str) -> Lines:
    """Writes a comment. Pass other people's text through `quoted` first, so that it cannot end the line."""
    return [f"# {text}"]


def wrapped(before: str, lines: Lines, after: str) -> Lines:
    lines = [before + lines[0], *lines[1:]]
    return [*lines[:-1], lines[-1] + after]


def document(blocks: Iterable[Lines]) -> str:
    return "\n\n".join("\n".join(lines) for lines in blocks) + "\n"


def _aligned(items: Sequence[BodyItem]) -> Iterator[str]:
    """Yields the items' lines, with the equals signs of neighbouring one-line arguments in one column."""
    for is_short, group in groupby(items, lambda item: isinstance(item, Argument) and len(item.value) == 1):
        run = list(group)
        width = max(len(item.name) for item in run if isinstance(item, Argument)) if is_short else 0
        for item in run:
            yield from (
                wrapped(f"{item.name:<{width}} = ", item.value, "") if isinstance(item, Argument) else item
            )


def _indented(lines: Iterable[str]) -> Lines:
    return [f"  {line}" for line in lines]


def _without_template(run: re.Match[str]) -> str:
    if not run[0].endswith("{"):
        return run[0]
    return "".join(map(_code, run[0][:-2])) + run[0][-2] * 2 + "{"


def _stands_alone(char: str) -> bool:
    return unicodedata.category(char) in ("Lu", "Ll") or "\u4e00" <= char <= "\u9fff"


def _code(char: str) -> str:
    number = 0xFFFD if unicodedata.category(char) == "Cs" else ord(char)
    return f"\\u{number:04x}" if number <= 0xFFFF else f"\\U{number:08x}"

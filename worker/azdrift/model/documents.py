"""Parses JSON from outside within limits, and looks into it. Errors never quote the content."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, repeat
from typing import Any, NoReturn

from azdrift.model.errors import InputError
from azdrift.model.paths import StatePath

Json = Any
JsonObject = dict[str, Any]

MAX_DEPTH = 100
# A value as short as `{}` takes some 70 bytes once parsed. Real documents spend 15 bytes or more on each.
FREE_VALUES = 1_000_000
FEWEST_BYTES_PER_VALUE = 8
# Each value's path gets spelled out, in marks and in changes. Those of a real document come to a few times
# its size, where a step counts as its name and a pointer.
PATH_BYTES_PER_BYTE = 64
FREE_PATH_BYTES = 16 * 2**20
_STEP_BYTES = 8
# Below a path this short, even values of two bytes each keep within the limit.
_SHORT_PATH = 2 * PATH_BYTES_PER_BYTE
# Writing out a document within a string doubles each backslash below it.
MAX_LAYERS = 5
_NESTING = frozenset((dict, list))
_JSON_START = re.compile(r"\s*+[{\[]")
# JSON can spell a NUL or half a surrogate pair; a database's text cannot hold either.
NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")
# `json.dumps` would build this anew for each of the many small values of a comparison.
_STABLE = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


class DocumentError(ValueError):
    """A document cannot be used. The message is worded to follow the document's name."""


class TooLarge(DocumentError):
    pass


@contextmanager
def naming(document: object) -> Iterator[None]:
    """Turns a failure to read or understand a document into an InputError that begins with its name."""
    try:
        yield
    except (DocumentError, OSError) as error:
        raise InputError(f"{document}: {getattr(error, 'strerror', None) or error}") from None


def parse_json(data: bytes | str, max_depth: int = MAX_DEPTH) -> Json:
    """Parses JSON in UTF-8, -16 or -32, with or without a byte order mark."""
    document = _loaded(data, max_depth)
    if deeper_than(document, max_depth):
        raise _too_deep(max_depth)
    return document


def json_or_none(data: bytes | str, max_depth: int = MAX_DEPTH) -> Json:
    """Parses an answer that may not be JSON at all, such as a proxy's error page."""
    try:
        return parse_json(data, max_depth)
    except DocumentError:
        return None


def parse_values(data: bytes | str, free_path_bytes: int = FREE_PATH_BYTES) -> Json:
    """Parses a document whose values will be compared. It also limits the total length of their paths."""
    document = _loaded(data, MAX_DEPTH)
    room = free_path_bytes + PATH_BYTES_PER_BYTE * len(data)
    # A quick bound clears nearly every document. A value follows a comma, perhaps an escaped one.
    if _longest_path(document) * _count(data, ",\\") > room and _path_bytes(document) > room:
        raise TooLarge(
            f"holds so many values under long names or deep nesting that their paths come to more than"
            f" {PATH_BYTES_PER_BYTE} times its size"
        )
    return document


def _loaded(data: bytes | str, max_depth: int) -> Json:
    # Every value follows a bracket or a comma, so counting those bounds the memory that parsing takes.
    most_values = max(FREE_VALUES, len(data) // FEWEST_BYTES_PER_VALUE)
    if len(data) > most_values and _count(data, "[{,") > most_values:
        raise TooLarge(
            f"holds more than {FREE_VALUES:,} values, of fewer than {FEWEST_BYTES_PER_VALUE} bytes each"
        )
    try:
        return json.loads(data, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise DocumentError(_syntax_problem(error)) from None
    except UnicodeDecodeError as error:
        cut = error.end >= len(error.object) and ("truncated" in error.reason or "end of" in error.reason)
        raise DocumentError(
            "is truncated: it ends within a character" if cut else "is not UTF-8 or UTF-16 text"
        ) from None
    except RecursionError:
        raise _too_deep(max_depth) from None
    except ValueError:
        raise DocumentError("is not valid JSON: it holds a number that is out of range") from None


def _too_deep(max_depth: int) -> DocumentError:
    return DocumentError(f"is nested more than {max_depth} levels deep")


def _levels(document: Json) -> Iterator[list[Json]]:
    """Yields the objects and arrays at each depth, from the top down."""
    level = [document] if type(document) in _NESTING else []
    while level:
        yield level
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) in _NESTING
        ]


def _longest_path(document: Json) -> int:
    """Returns an upper bound on the bytes of any path. Raises DocumentError if the document is too deep."""
    longest = 0
    for depth, level in enumerate(_levels(document)):
        if depth == MAX_DEPTH:
            raise _too_deep(MAX_DEPTH)
        names = chain.from_iterable(outer for outer in level if type(outer) is dict)
        longest += _STEP_BYTES + max(map(len, names), default=0)
    return longest


def _path_bytes(document: Json) -> int:
    """Returns the length of all the document's paths together."""
    total, level = 0, [(document, 0)] if type(document) in _NESTING else []
    while level:
        below: list[tuple[Json, int]] = []
        for outer, above in level:
            total += above * max(len(outer) - 1, 0)
            for name, inner in outer.items() if type(outer) is dict else zip(repeat(""), outer):
                if type(inner) in _NESTING:
                    below.append((inner, above + _STEP_BYTES + len(name)))
                elif above + len(name) > _SHORT_PATH and type(inner) is str:
                    total += (above + len(name)) * _values_within(inner)
        level = below
    return total


def _values_within(text: str) -> int:
    """Returns an upper bound on the values in a string that holds JSON, where a comma may be escaped."""
    return text.count(",") + text.count("u002") if _JSON_START.match(text) else 0


def embedded_json(value: Json) -> Json:
    """Parses a string that holds a JSON object or array. Any other value is returned as it is."""
    document = _opened(value)
    # Callers go on into the documents within this one, so the limit is on the depth of all together.
    if document is not value and "\\" in value and _is_too_deep_in_all(document):
        return value
    return document


def is_past_limits(text: str) -> bool:
    """Returns whether a string holds JSON that is too large or deep for `embedded_json` to parse."""
    if not _JSON_START.match(text) or embedded_json(text) is not text:
        return False
    try:
        parse_json(text)
    except DocumentError as error:
        return isinstance(error, TooLarge)
    return True


def text_of(content: bytes) -> str:
    # A stray byte in a comment or a value is no reason to lose the file.
    return content.decode(json.detect_encoding(content), errors="replace")


def is_empty(value: Json) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def stable_text(value: Json) -> str:
    """Returns the same text for equal values. Unlike `==`, it tells `true` from `1`."""
    value = with_each(value, float, lambda number: int(number) if number.is_integer() else number)
    return _STABLE.encode(value)


def member(value: Json, name: str) -> Json:
    """Looks up an object's member in any letter case, since Azure's services disagree on case."""
    if not isinstance(value, dict):
        return None
    if name in value:
        return value[name]
    folded = name.lower()
    for key in value:
        if key.lower() == folded:
            return value[key]
    return None


def exactly(value: Json, *steps: str | int | None) -> Json:
    """Follows exact names and list positions down. Returns None if any of them is absent."""
    for step in steps:
        if isinstance(value, list) and isinstance(step, int):
            value = value[step] if 0 <= step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def objects(value: Json) -> list[JsonObject]:
    """Returns the objects in an ARM list, which may itself be null."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def parts_of(value: Json) -> Iterator[Json]:
    """Yields a value and every value within it, at any depth."""
    yield value
    if isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from parts_of(inner)


def parts_with_paths(value: Json, path: StatePath = ()) -> Iterator[tuple[StatePath, Json]]:
    """Yields what `parts_of` does, each after its path. `path` is that of the value itself."""
    yield path, value
    if isinstance(value, list | dict):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from parts_with_paths(inner, (*path, step))


def strings_in(value: Json) -> Iterator[str]:
    return (part for part in parts_of(value) if isinstance(part, str))


def with_each(value: Json, kind: type | tuple[type, ...], rewrite: Callable[[Json], Json]) -> Json:
    """Returns a copy of a value in which every part of one type is rewritten, from the inside out."""
    if isinstance(value, list):
        value = [with_each(inner, kind, rewrite) for inner in value]
    elif isinstance(value, dict):
        value = {key: with_each(inner, kind, rewrite) for key, inner in value.items()}
    return rewrite(value) if isinstance(value, kind) else value


def _count(data: bytes | str, characters: str) -> int:
    return (
        sum(map(data.count, characters))
        if isinstance(data, str)
        else sum(map(data.count, characters.encode()))
    )


def _opened(value: Json) -> Json:
    if isinstance(value, str) and _JSON_START.match(value):
        try:
            return parse_values(value, free_path_bytes=4096)
        except DocumentError:
            pass
    return value


def _is_too_deep_in_all(document: Json) -> bool:
    level = [(document, 1)]
    for _ in range(MAX_DEPTH):
        level = [
            (opened, layers + (opened is not inner))
            for outer, layers in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(opened := _opened(inner)) in _NESTING
        ]
        if not level:
            return False
        if any(layers > MAX_LAYERS for _, layers in level):
            break
    return True


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)


def _syntax_problem(error: json.JSONDecodeError) -> str:
    if not error.doc.strip():
        return "is empty"
    rest = error.doc[error.pos :].rstrip()
    # A cut can also fall within a literal, a number or an escape, which leaves a short stump.
    stump = error.pos > 0 and len(rest) <= 5 and not set(rest) & set("]}") and error.msg != "Extra data"
    if stump or error.msg.startswith("Unterminated string"):
        return f"is truncated: its JSON stops short at line {error.lineno}"
    return f"is not valid JSON: {error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"


def deeper_than(document: Json, limit: int) -> bool:
    return any(islice(_levels(document), limit, None))

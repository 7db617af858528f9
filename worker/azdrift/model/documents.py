"""JSON from outside: parsed within limits, with errors that never quote the content."""

import json
import re
from typing import Any, NoReturn

Json = Any
JsonObject = dict[str, Any]

MAX_DEPTH = 100
# A value as short as `{}` takes some 70 bytes once parsed. Real documents spend 15 bytes or more on each.
FREE_VALUES = 1_000_000
FEWEST_BYTES_PER_VALUE = 8
_NESTING = frozenset((dict, list))
# JSON can spell a NUL or half a surrogate pair; a database's text cannot hold either.
NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


class DocumentError(ValueError):
    """The cause, worded to follow the document's name."""


class TooLarge(DocumentError):
    pass


def parse_json(data: bytes | str, max_depth: int = MAX_DEPTH) -> Json:
    """Parse UTF-8, -16 or -32, with or without a byte order mark."""
    if _is_too_dense(data):
        raise TooLarge(
            f"holds more than {FREE_VALUES:,} values, of fewer than {FEWEST_BYTES_PER_VALUE} bytes each"
        )
    too_deep = f"is nested more than {max_depth} levels deep"
    try:
        document = json.loads(data, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise DocumentError(_syntax_problem(error)) from None
    except UnicodeDecodeError as error:
        cut = error.end >= len(error.object) and ("truncated" in error.reason or "end of" in error.reason)
        raise DocumentError(
            "is truncated: it ends within a character" if cut else "is not UTF-8 or UTF-16 text"
        ) from None
    except RecursionError:
        raise DocumentError(too_deep) from None
    except ValueError:
        raise DocumentError("is not valid JSON: it holds a number that is out of range") from None
    if deeper_than(document, max_depth):
        raise DocumentError(too_deep)
    return document


def embedded_json(value: Json) -> Json:
    """The object or array that a string spells, or else the value as it is."""
    document = _opened(value)
    # Callers go on into the documents within this one, so the limit is on the depth of all together.
    if document is not value and "\\" in value and _is_too_deep_in_all(document):
        return value
    return document


def is_empty(value: Json) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def stable_text(value: Json) -> str:
    """One spelling for equal values. Unlike `==`, it tells `true` from `1`."""
    return json.dumps(_whole_numbers(value), sort_keys=True, separators=(",", ":"))


def member(value: Json, name: str) -> Json:
    """An object's member in any letter case, since Azure's services disagree on it."""
    if not isinstance(value, dict):
        return None
    if name in value:
        return value[name]
    folded = name.lower()
    for key in value:
        if key.lower() == folded:
            return value[key]
    return None


def objects(value: Json) -> list[JsonObject]:
    """The objects of an ARM list, which may itself be null."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _is_too_dense(data: bytes | str) -> bool:
    """Judged before parsing, by the signs that come before a value."""
    if len(data) <= FREE_VALUES:
        return False
    values = sum(map(data.count, "[{,")) if isinstance(data, str) else sum(map(data.count, b"[{,"))
    return values > max(FREE_VALUES, len(data) // FEWEST_BYTES_PER_VALUE)


def _opened(value: Json) -> Json:
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return parse_json(value)
        except DocumentError:
            pass
    return value


def _is_too_deep_in_all(document: Json) -> bool:
    level = [document]
    for _ in range(MAX_DEPTH):
        within = (inner for outer in level for inner in (outer.values() if type(outer) is dict else outer))
        level = [inner for inner in map(_opened, within) if type(inner) in _NESTING]
        if not level:
            return False
    return True


def _whole_numbers(value: Json) -> Json:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, list):
        return [_whole_numbers(inner) for inner in value]
    if isinstance(value, dict):
        return {key: _whole_numbers(inner) for key, inner in value.items()}
    return value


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
    level = [document] if isinstance(document, dict | list) else []
    for _ in range(limit):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if type(inner) in _NESTING
        ]
        if not level:
            return False
    return True

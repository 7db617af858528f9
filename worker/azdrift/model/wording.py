"""Holds the phrases that reports, notices and errors share: counts, lists and why a value was refused."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

# These reword pydantic's errors, by their type.
_BY_TYPE = {
    "missing": "is required",
    "extra_forbidden": "is not a field of this request",
    "string_pattern_mismatch": "has a character that is not allowed",
    "string_too_long": "is longer than the limit of {max_length} characters",
    "too_long": "has more than the limit of {max_length} values",
    "timezone_aware": "needs a time zone, as in 2027-01-01T09:00Z",
}
# These go by the first word of the error's type.
_BY_SUBJECT = {
    "int": "must be a whole number",
    "float": "must be a number",
    "bool": "must be true or false",
    "string": "must be text",
    "dict": "must be an object",
    "tuple": "must be a value or a list of values",
    "datetime": "must be a time, such as 2027-01-01T09:00Z",
}


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], limit: int) -> str:
    """Joins the first names with commas, and says how many more there are."""
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def backticks(text: str, at_least: int = 1) -> str:
    """Returns a Markdown fence that is longer than any run of backticks in the text."""
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall(r"`+", text))])


def toml_string(text: str) -> str:
    """Quotes text for TOML, with no control character and no half of a surrogate pair."""
    plain = json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08X}" for char in plain)


def cause_of(problem: Mapping[str, Any]) -> str:
    """Words pydantic's refusal of a value, to follow the field's name. It never quotes the value."""
    kind = problem["type"]
    if wording := _BY_TYPE.get(kind) or _BY_SUBJECT.get(kind.partition("_")[0]):
        return wording.format_map(problem.get("ctx", {}))
    return re.sub(r"^\w+ should", "must", problem["msg"].removeprefix("Value error, "))

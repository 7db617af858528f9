"""Evaluates a policy's expressions and conditions, as far as they concern names, places and tags."""

import re
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from azdrift.compare.edits import text_of
from azdrift.compare.patterns import matches
from azdrift.model.documents import Json, member, objects


class Undecided(Exception):
    """A policy's condition depends on something unknown here, such as the time or a property's alias."""


@dataclass(frozen=True)
class AssignedPolicy:
    """A definition as it is assigned. The keys of its mappings are in lower case."""

    rule: Json
    mode: str
    parameters: Mapping[str, Json]
    # What `resourceGroup()` and `subscription()` return.
    surroundings: Mapping[str, Json] = field(default_factory=dict)
    # The resource's `id`, `name`, `type`, `location`, `kind` and `tags`.
    fields: Mapping[str, Json] = field(default_factory=dict)


_TOKEN = re.compile(r"'(?:[^']|'')*'|-?\w+|\S")
_TAG_FIELD = re.compile(r"tags(?:\.(.+)|\['(.+)'\]|\[(.+)\])", re.IGNORECASE)
_FUNCTIONS: dict[str, Any] = {
    "and": lambda *values: all(values),
    "coalesce": lambda *values: next((value for value in values if value is not None), None),
    "concat": lambda *parts: "".join(parts),
    "contains": lambda whole, part: (
        member(whole, part) is not None if isinstance(whole, dict) else part in whole
    ),
    "empty": lambda value: not value,
    "equals": lambda one, other: one == other,
    "false": lambda: False,
    "first": lambda items: items[0],
    "format": lambda form, *values: re.sub(r"\{(\d+)\}", lambda found: text_of(values[int(found[1])]), form),
    "if": lambda condition, one, other: one if condition else other,
    "last": lambda items: items[-1],
    "not": lambda value: not value,
    "or": lambda *values: any(values),
    "replace": str.replace,
    "split": str.split,
    "string": text_of,
    "substring": lambda whole, start, length=None: whole[start:][:length],
    "tolower": str.lower,
    "toupper": str.upper,
    "trim": str.strip,
    "true": lambda: True,
}


def tag_named(field_name: Json) -> str | None:
    """Returns the tag's name in a field such as `tags['env']`."""
    found = _TAG_FIELD.fullmatch(text_of(field_name))
    return (found[1] or found[2] or found[3]).replace("''", "'") if found else None


def evaluate(value: Json, policy: AssignedPolicy) -> Json:
    """Returns a value with its `[expressions]` worked out. Raises Undecided."""
    if isinstance(value, list):
        return [evaluate(item, policy) for item in value]
    if isinstance(value, dict):
        return {evaluate(key, policy): evaluate(item, policy) for key, item in value.items()}
    if not (isinstance(value, str) and value.startswith("[") and value.endswith("]")):
        return value
    if value.startswith("[["):
        return value[1:]
    try:
        return _expression(deque(_TOKEN.findall(value[1:])), policy)
    except (LookupError, TypeError, ValueError, RecursionError):
        raise Undecided from None


def _expression(tokens: deque[str], policy: AssignedPolicy) -> Json:
    token = tokens.popleft()
    if token.startswith("'"):
        return token[1:-1].replace("''", "'")
    if tokens[0] != "(":
        return int(token)
    arguments = []
    while tokens.popleft() != ")":
        if tokens[0] != ")":
            arguments.append(_expression(tokens, policy))
    value = _call(token.lower(), arguments, policy)
    while tokens[0] in (".", "["):
        if tokens.popleft() == ".":
            step = tokens.popleft()
        else:
            step = _expression(tokens, policy)
            tokens.popleft()
        value = value[step] if isinstance(step, int) else member(value, text_of(step))
    return value


def _call(name: str, arguments: list[Json], policy: AssignedPolicy) -> Json:
    if name == "parameters":
        return policy.parameters[text_of(arguments[0]).lower()]
    if name == "field":
        return _field(arguments[0], policy)
    return _FUNCTIONS[name](*arguments) if name in _FUNCTIONS else policy.surroundings[name]


def _field(name: Json, policy: AssignedPolicy) -> Json:
    if tag := tag_named(name):
        return member(policy.fields.get("tags"), tag)
    if text_of(name).lower() not in policy.fields:
        raise Undecided
    return policy.fields[name.lower()]


def _folded(value: Json) -> str:
    return text_of(value).lower()


def _without_spaces(locations: Json) -> Json:
    """Removes the spaces from locations, since Azure Policy takes `East US 2` for `eastus2`."""
    if isinstance(locations, list):
        return [_without_spaces(location) for location in locations]
    return text_of(locations).replace(" ", "")


# Each also has an opposite, whose name starts with `not`.
_OPERATORS: dict[str, Callable[[Json, Json], bool]] = {
    "contains": lambda value, part: _folded(part) in _folded(value),
    "containskey": lambda value, key: member(value, text_of(key)) is not None,
    "equals": lambda value, other: _folded(value) == _folded(other),
    "exists": lambda value, wanted: (value is not None) == (_folded(wanted) == "true"),
    "in": lambda value, items: isinstance(items, list) and _folded(value) in map(_folded, items),
    "like": lambda value, pattern: matches([text_of(pattern)], text_of(value)),
}


def holds(condition: Json, policy: AssignedPolicy) -> bool | None:
    """Tells whether the resource meets a condition. None means that it cannot be told."""
    parts = {name.lower(): value for name, value in condition.items()} if isinstance(condition, dict) else {}
    if "not" in parts:
        inner = holds(parts["not"], policy)
        return None if inner is None else not inner
    for name, decisive in (("allof", False), ("anyof", True)):
        if name in parts:
            results = {holds(one, policy) for one in objects(parts[name])}
            return decisive if decisive in results else None if None in results else not decisive
    operator: str = next((name for name in parts if name.removeprefix("not") in _OPERATORS), "")
    if not operator or "count" in parts:
        return None
    try:
        value = evaluate(parts.get("field", parts.get("value")), policy)
        operand = evaluate(parts[operator], policy)
        if "field" in parts:
            operand = _without_spaces(operand) if _folded(value) == "location" else operand
            value = _field(value, policy)
        met = _OPERATORS[operator.removeprefix("not")](value, operand)
    except Undecided:
        return None
    return met != operator.startswith("not")

"""Reading and editing nested JSON by dotted path, whatever shape it turns out to have."""

from typing import Any

from azdrift.sandbox.messages import JsonBody

# A PATCH replaces these whole, where it would merge any other object.
_REPLACED = {"tags", "settings"}


def dig(value: Any, path: str) -> Any:
    """Returns the value at a dotted path, or None."""
    for step in path.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def branch(body: JsonBody, path: str) -> JsonBody:
    """Returns the object at a dotted path, creating it if need be."""
    for step in path.split("."):
        if not isinstance(body.get(step), dict):
            body[step] = {}
        body = body[step]
    return body


def plant(body: JsonBody, path: str, value: object) -> None:
    above, _, last = path.rpartition(".")
    (branch(body, above) if above else body)[last] = value


def prune(body: JsonBody, path: str) -> None:
    above, _, last = path.rpartition(".")
    holder = dig(body, above) if above else body
    if isinstance(holder, dict):
        holder.pop(last, None)


def objects(value: Any) -> list[JsonBody]:
    """Returns the objects in a list, or nothing if the value is no list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def merged(body: JsonBody, patch: JsonBody) -> JsonBody:
    """Applies a PATCH to a body: objects merge, lists are replaced, and null removes."""
    result = dict(body)
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict) and isinstance(body.get(key), dict) and key not in _REPLACED:
            result[key] = merged(body[key], value)
        else:
            result[key] = value
    return result

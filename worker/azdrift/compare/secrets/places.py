"""Tells which attributes and JSON members are secret, going by what holds them or stands beside them."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from azdrift.compare.secrets.names import is_secret_name, may_be_secret
from azdrift.compare.secrets.text import secret_spans
from azdrift.model.documents import Json, JsonObject, member, parts_of

# Beside a value, `key` is its label more often than it is a key.
_LABELS = frozenset({"name", "key", "parametername", "id", "header", "headername", "header_name"})
_VALUES = frozenset({"value", "defaultvalue", "headervalue", "header_value"})

# These attributes are secret within a block of this name.
_WITHIN = {
    "credentials": ("header", "query"),
    "authorization": ("parameter",),
    "token_body_parameter": ("value",),
}
_HEADER_VALUES = ("header_value", "value", "match_values")
_HOOK = re.compile(r"service_uri|(?:hook|callback)_ur[il]$")
# A GUID or a long unbroken run in a hook's path is as a rule the key to it.
_KEY = re.compile(r"[A-Za-z0-9]{20}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}", re.IGNORECASE)
_PATH = re.compile(r"https?://[^/]*+([^?#]*+)")


def secret_places(container: Json) -> set[str | int]:
    """Returns the keys of an object, or the positions of an array, that hold a secret."""
    if isinstance(container, list):
        return _secret_arguments(container)
    is_pair = any(key.lower() in _VALUES for key in container)
    named = {key for key in container if is_secret_name(key) and not (is_pair and key.lower() in _LABELS)}
    return {key for key in named | labelled_places(container) if may_be_secret(container[key])}


def labelled_places(container: JsonObject) -> set[str]:
    """Returns the key of the value in a name/value pair whose name or type says that it is secret."""
    values = {key for key in container if key.lower() in _VALUES}
    if values and any(_announces_a_secret(key.lower(), value) for key, value in container.items()):
        return values
    return set()


def is_labelled(name: object, *containers: JsonObject) -> bool:
    """Tells whether a key holds the value of a secret name/value pair in any of the containers."""
    is_value = isinstance(name, str) and name.lower() in _VALUES
    return is_value and any(name in labelled_places(container) for container in containers)


def _announces_a_secret(key: str, value: Json) -> bool:
    if key in ("secret", "issecret", "secure", "sensitive"):
        return value is True
    if not isinstance(value, str):
        return False
    if key == "type":
        return value.lower().startswith("secure") or is_secret_name(value)
    return key in _LABELS and is_secret_name(value)


def _secret_arguments(items: list[Json]) -> set[str | int]:
    """Reads the array as a command line, for the secrets that no item shows by itself."""
    words = [str(item) if isinstance(item, str | int) else "" for item in items]
    if sum(map(bool, words)) < 2:
        return set()
    starts = [0, *accumulate(len(word) + 1 for word in words)]
    found: dict[int, set[int]] = {}
    for start, _ in secret_spans(" ".join(words)):
        index = bisect_right(starts, start) - 1
        found.setdefault(index, set()).add(start - starts[index])
    return {
        index
        for index, offsets in found.items()
        if not offsets <= {start for start, _ in secret_spans(words[index])}
    }


def is_secret_attribute(name: str, block: str, members: Sequence[JsonObject]) -> bool:
    """Tells whether an attribute is secret, given the declared and live members of its block."""
    if name in _WITHIN.get(block, ()):
        return True
    if name in _HEADER_VALUES:
        return any(is_secret_name(str(item.get("header_name") or "")) for item in members)
    return bool(_HOOK.search(name)) and any(_has_key(str(item.get(name))) for item in members)


def names_a_secret_header(value: Json) -> bool:
    """Tells whether an ARM value is, or holds, a header such as `X-Api-Key` with its value."""
    return any(is_secret_name(str(member(part, "headerName") or "")) for part in parts_of(value))


def _has_key(url: str) -> bool:
    path = _PATH.match(url)
    return bool(path and _KEY.search(path[1]))

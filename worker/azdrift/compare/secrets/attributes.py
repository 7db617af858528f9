"""Recognises secret attributes that no schema marks, by the block or the header that holds them."""

import re
from collections.abc import Sequence

from azdrift.compare.secrets.names import is_secret_name
from azdrift.model.documents import Json, JsonObject, member, parts_of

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

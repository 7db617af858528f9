"""Looks up values in ARM bodies, whatever the case of their names, and reads how provisioning went."""

from functools import lru_cache

from azdrift.model.documents import Json, JsonObject, member, objects
from azdrift.model.errors import ReadFailed
from azdrift.model.observation import Unread

PROVISIONING_STATE = "properties.provisioningState"
_FAILED = ("failed", "canceled", "cancelled")


class NotReadable(Exception):
    """A field needs a part of the resource that this identity may not read."""

    def __init__(self, unread: Unread) -> None:
        super().__init__(unread.reason)
        self.unread = unread


def dig(body: Json, at: str) -> Json:
    """Returns the value at a dotted path, or None.

    `items[].id` maps over a list, and the empty path is the body itself. Raises NotReadable if the path leads
    through an `Unread`.
    """
    names, mapped, rest = _steps(at)
    value = body
    for name in names:
        value = member(value, name)
        if isinstance(value, Unread):
            raise NotReadable(value)
    if not mapped:
        return value
    found = (dig(item, rest) for item in objects(value))
    return [item for item in found if item is not None]


@lru_cache(maxsize=4096)
def _steps(at: str) -> tuple[tuple[str, ...], str, str]:
    head, mapped, rest = at.partition("[]")
    return tuple(filter(None, head.split("."))), mapped, rest


def text(value: Json) -> str:
    """Returns a value as lower-cased text, or the empty string if it is absent."""
    return "" if value is None else str(value).lower()


def last_segment(value: Json) -> str:
    return str(value or "").rstrip("/").rpartition("/")[2]


def failure_of(body: JsonObject) -> str | None:
    """Returns Azure's error if provisioning failed or was cancelled, and None in any other state."""
    state = dig(body, PROVISIONING_STATE)
    if text(state) not in _FAILED:
        return None
    return ": ".join([f"provisioning state {state}", *_error_lines(dig(body, "properties.error"))])


def settled_failure(body: JsonObject) -> str | None:
    """Returns Azure's error, if any, once provisioning has ended.

    Until then it raises a transient ReadFailed, since the body shows values that may never take effect.
    """
    state = dig(body, PROVISIONING_STATE)
    if text(state) not in ("", "succeeded", *_FAILED):
        raise ReadFailed(f"it is still provisioning ({str(state)[:40]})", transient=True)
    return failure_of(body)


def _error_lines(error: Json) -> list[str]:
    own = [str(part) for part in (dig(error, "code"), dig(error, "message")) if part]
    return own + [line for detail in objects(dig(error, "details")) for line in _error_lines(detail)]

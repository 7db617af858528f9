"""Looks up values in ARM bodies, whatever the letter case of their names."""

from functools import lru_cache

from azdrift.model.documents import Json, member, objects
from azdrift.model.observation import Unread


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

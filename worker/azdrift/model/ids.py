"""Parses ARM resource IDs, and tells how they relate."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

MAX_ID_BYTES = 2000

_ROLE = re.compile(
    r"(/subscriptions/[^/]+)/.*(/providers/microsoft.authorization/roledefinitions/[^/]+)", re.I
)


class InvalidId(ValueError):
    pass


@dataclass(frozen=True, slots=True)
class ResourceId:
    """An ID as key/value pairs, since a resource can itself be named `providers`."""

    pairs: tuple[tuple[str, str], ...]
    _text: str = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_text", "/".join(["", *map("/".join, self.pairs)]))

    @staticmethod
    def parse(text: object) -> "ResourceId":
        """Parses an ID, dropping a last segment with no name, such as an action's verb. Raises InvalidId."""
        return _parsed(text if isinstance(text, str) else None)

    @classmethod
    def try_parse(cls, text: object) -> "ResourceId | None":
        """Parses a value that may not be an ID at all, and returns None if it is not."""
        try:
            return cls.parse(text)
        except InvalidId:
            return None

    def __str__(self) -> str:
        return self._text

    @property
    def key(self) -> str:
        return self._text.lower()

    @property
    def name(self) -> str:
        return self.pairs[-1][1]

    @property
    def parent(self) -> "ResourceId":
        return ResourceId(self.pairs[:-1])

    @property
    def root(self) -> str:
        """Returns the lower-cased ID of the top-level resource. A lock or role assignment is its own root."""
        for position in reversed(range(len(self.pairs))):
            if self.pairs[position][0].lower() == "providers":
                return (ResourceId(self.pairs[: position + 2]) if self.pairs[position + 2 :] else self).key
        return self.key

    @property
    def arm_type(self) -> str:
        """Returns the lower-cased type, such as `microsoft.network/virtualnetworks`. A group has none."""
        kinds = ""
        for kind, name in reversed(self.pairs):
            if kind.lower() == "providers":
                return f"{name}{kinds}".lower()
            kinds = f"/{kind}{kinds}"
        return ""

    @property
    def subscription(self) -> str:
        return self._named("subscriptions").lower()

    @property
    def resource_group(self) -> str:
        return self._named("resourcegroups")

    def _named(self, wanted: str) -> str:
        return next((name for kind, name in self.pairs[:2] if kind.lower() == wanted), "")


# Each step of a check asks for the same ID again.
@lru_cache(maxsize=2048)
def _parsed(text: str | None) -> ResourceId:
    if text is None or not text.isprintable():
        raise InvalidId("an ARM ID is printable text")
    if len(text.encode()) > MAX_ID_BYTES:
        raise InvalidId(f"an ARM ID is at most {MAX_ID_BYTES} bytes")
    segments = [segment for segment in text.split("/") if segment]
    if len(segments) < 2 or segments[0].lower() not in ("subscriptions", "providers"):
        raise InvalidId("an ARM ID starts with /subscriptions/ or /providers/")
    if "." in segments or ".." in segments:
        raise InvalidId("an ARM ID has no . or .. segment")
    return ResourceId(tuple(zip(segments[::2], segments[1::2], strict=False)))


def without_role_scope(text: str) -> str:
    """Shortens a role definition's ID to its subscription, since it is the same role at every scope."""
    role = _ROLE.fullmatch(text)
    return role[1] + role[2] if role else text


def is_within(key: str, scope: str) -> bool:
    """Tells whether one lower-cased ID is the other, or lies below it."""
    return key == scope or key.startswith(scope + "/")


def subscription_of(key: str) -> str:
    """Returns the subscription that a lower-cased ID or path lies in, or an empty string if there is none."""
    return key.split("/")[2] if key.startswith("/subscriptions/") else ""

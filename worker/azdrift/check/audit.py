"""Compares a list with a few of its resources' own reads, before the list is trusted.

A list that leaves a value out, or lags, would clear a resource whose drift is in just that value.
"""

import random
from collections.abc import Iterator, Mapping, Sequence

from azdrift.arm.client import Arm
from azdrift.check.listed_types import RECORD_SETS, Listing
from azdrift.model.documents import Json, JsonObject, member
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.readers.bodies import dig

# One or two resources may simply have changed since the page was made.
_MOST_WITNESSES = 3
_COMPARED = ("tags", "sku", "kind", "zones", "identity", "managedBy", "properties")


class Misleading(Exception):
    """The list differs from its resources' own reads, so it cannot show that any of them is clean."""


def audit(
    arm: Arm, listing: Listing, page: Mapping[str, JsonObject], tagged: Sequence[str], *, like_passed: bool
) -> set[str]:
    """Compares the first page of a list with a few own reads.

    `tagged` names the resources on the page whose states have tags. Returns the resources whose own reads
    differed. Raises Misleading if the list cannot be trusted, and ReadFailed if another attempt may tell.

    With `like_passed`, a list of the same kind has just passed, so this one is audited only if it seems to
    leave tags out.
    """
    if tagged and not any(_has_tags(root, body) for root, body in page.items()):
        # Only a resource that has tags can show that a list leaves them out.
        witnesses = sorted(tagged)[:_MOST_WITNESSES]
    elif like_passed:
        return set()
    else:
        witnesses = random.sample(sorted(page), min(len(page), _MOST_WITNESSES))
    differing: set[str] = set()
    unreadable: ReadFailed | None = None
    for root in witnesses:
        listed = page[root]
        try:
            own = arm.get(str(member(listed, "id")), listing.api_version)
        except ReadFailed as failure:
            if failure.transient:
                raise
            unreadable = failure
            differing.add(root)
            continue
        unlisted = _values(own or {}) - _values(listed)
        # A list that lags can also hold what has been removed.
        outdated = any(value for _, value in _values(listed) - _values(own or {}))
        if own and not (unlisted or outdated):
            return differing
        differing.add(root)
        # A body with another ETag is another version, and shows nothing of what the list leaves out.
        if member(own, "etag") == member(listed, "etag"):
            paths = {path for body in page.values() for path, _ in _values(body)}
            if left_out := {path for path, _ in unlisted} - paths:
                raise Misleading(f"it leaves out {min(left_out)}, so each resource is read by itself")
    if unreadable:
        raise Misleading(f"no resource's own read could confirm it: {unreadable}")
    raise Misleading("it is out of date, so each resource is read by itself")


def _has_tags(key: str, body: JsonObject) -> bool:
    is_record_set = ResourceId.parse(key).arm_type in RECORD_SETS
    return bool(dig(body, "properties.metadata" if is_record_set else "tags"))


def _values(body: JsonObject) -> set[tuple[str, str]]:
    """Flattens a body. Paths hold no index and no tag name, so that they match between resources."""
    return {pair for name in _COMPARED for pair in _leaves(member(body, name), name)}


def _leaves(value: Json, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    elif isinstance(value, dict) and path == "tags":
        yield from ((path, f"{name}={item}") for name, item in value.items())
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, f"{path}.{name.lower()}")
    elif value is not None:
        # Azure spells the IDs in a body as the request did.
        yield path, str(value).lower()

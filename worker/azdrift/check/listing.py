"""Fetches list pages, for the types whose lists carry each resource's whole body."""

import math
from collections.abc import Collection, Generator, Iterator
from contextlib import suppress
from dataclasses import replace

from azdrift.arm.budget import Spent
from azdrift.arm.client import Arm
from azdrift.check.listed_types import BUILT_IN, WHOLE, WITH_PARTS, Listing
from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject, member
from azdrift.model.errors import ReadFailed, Refused
from azdrift.model.ids import subscription_of
from azdrift.readers.choice import Readers
from azdrift.readers.listed import ListedReading
from azdrift.readers.reader import NotCompared
from azdrift.readers.sources import Reading
from azdrift.rules.children import CHILDREN

# With fewer roots, their own reads are quicker than a list that may hold thousands of others.
FEWEST_ROOTS = 5
# Sweeps come again and again, so they list even this few, once each root has been checked before.
FEWEST_SWEPT_ROOTS = 2
# The listed body is never enough for these, since their children need a list of their own.
_PARENTS = {f"microsoft.{child.parent.arm}" for child in CHILDREN if not child.embedded}
# The keys are values of `ResourceId.arm_type`, which is empty for a resource group.
LISTINGS = {listing.arm_type: listing for listing in BUILT_IN.values()} | {
    name: Listing(f"providers/{name}", suffices=name in WHOLE and name not in _PARENTS)
    for name in WHOLE + WITH_PARTS
}


def for_provider(listing: Listing, arm: Arm, readers: Readers, sample: Declared, key: str) -> Listing | None:
    """Fills in the API version in which the provider asks for `key` when it reads `sample`.

    Azure is not called. Returns None if the provider does not begin by asking for that body.
    """
    reading = ListedReading(Reading(arm), {}, "", only_listed=True)
    assert readers.provider
    with suppress(ReadFailed, NotCompared):
        readers.provider.read(reading, sample, ())
    version = reading.versions.get(key)
    return replace(listing, api_version=version) if version else None


def list_attempts(failure: ReadFailed, roots_left: int) -> float:
    """Returns how often a list that fails in this way is tried, before its roots are read singly."""
    if isinstance(failure, Spent):
        return math.inf
    if not failure.transient:
        return 1
    # Being told to slow down is no reason to make a call for each root.
    return min(5, 1 + (failure.status == 429 or failure.retry_after > 0) + roots_left // 50)


def listed_bodies(arm: Arm, listing: Listing, roots: Collection[str]) -> Iterator[dict[str, JsonObject]]:
    """Yields the bodies of roots of one subscription and type, a page at a time. Raises ReadFailed."""
    subscription = f"/subscriptions/{subscription_of(next(iter(roots)))}"
    by_scope, wanted = listing.by_scope(roots), set(roots)
    if len(by_scope) > 1:
        # The identity may have its role on groups alone.
        with suppress(Refused):
            if (yield from pages_in(arm, listing, subscription, wanted)):
                return
        by_scope.pop(subscription, None)
    for scope, members in by_scope.items():
        if len(members & wanted) >= min(FEWEST_ROOTS, len(roots)):
            with suppress(Refused):
                yield from pages_in(arm, listing, scope, members & wanted)


def pages_in(
    arm: Arm, listing: Listing, scope: str, wanted: set[str]
) -> Generator[dict[str, JsonObject], None, bool]:
    """Lists one scope, and removes the roots that it sees from `wanted`. Returns False if it gave up."""
    # A list that is mostly other people's resources is given up while that costs little.
    allowance = max(2.0, len(wanted) / 4)
    for page in arm.pages(f"{scope}/{listing.path}", listing.api_version, listing.query):
        bodies = {str(member(body, "id")).lower(): body for body in page}
        found = {root: body for root, body in bodies.items() if root in wanted and _is_whole(listing, body)}
        wanted.difference_update(bodies)
        yield found
        allowance += len(found) / 2 - 1
        if not wanted or allowance < 1:
            return not wanted
    return True


def _is_whole(listing: Listing, body: JsonObject) -> bool:
    properties = member(body, "properties")
    return (member(properties, listing.holds) if listing.holds else properties) is not None

"""Checks many roots of one subscription and type from the pages of a list, instead of reading each.

A listed body can only show that a root is clean. A root that differs, or that the list lacks, is left for a
check by its own read. No result is given out before the list has passed its audit.

A reader finds the listed body in its `ListedReading`, and so does the provider's gateway. With `only_listed`,
any other call is refused, and the root is handed back with its body for a check that may make calls.
"""

import math
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple

from azdrift.arm.client import Arm
from azdrift.check.audit import Misleading, audit
from azdrift.check.listed_types import Listing
from azdrift.check.listing import (
    FEWEST_ROOTS,
    FEWEST_SWEPT_ROOTS,
    LISTINGS,
    for_provider,
    listed_bodies,
)
from azdrift.check.root import Root, check_root
from azdrift.compare.rules import Rules
from azdrift.logs import log
from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed
from azdrift.model.findings import Verdict
from azdrift.model.ids import ResourceId
from azdrift.readers.builtin.reader import BuiltInReader
from azdrift.readers.choice import Readers
from azdrift.readers.listed import ListedBody
from azdrift.readers.sources import Reading

# Threads that only compute gain nothing by running together, and would crowd out those that wait for Azure.
_COMPUTING = threading.Lock()

# The provider decodes in a process of its own, so several threads can wait for it at once.
_DECODING_THREADS = 4
# This many roots are looked at to tell whether their readers can use a list.
_SAMPLE = 20
# An audit would cost a short list most of what it saves. What a list leaves out depends on its type, and not
# on its subscription, so short lists rely for this long on the last audit that a list of their type passed.
_SHARED_AUDIT_SECONDS = 600.0
# A built-in type's list counts as short below this length, since their sweeps aim at 0.05 calls a resource.
_LONG_BUILT_IN_LIST = 50

# A loader returns the roots with the given keys. It may omit any that cannot be checked at present.
Load = Callable[[Sequence[str]], Sequence[Root]]


class Listed(NamedTuple):
    """What a list showed of one root. With neither `clean` nor `body`, the root needs its own read."""

    root: Root
    # The verdicts by finding ID, if the list showed that the root is clean.
    clean: Mapping[str, Verdict] = {}
    # The listed body, if a check can use it but has to make further calls.
    body: ListedBody | None = None


@dataclass(frozen=True)
class BulkCheck:
    """Checks roots from lists. Threads may share it."""

    arm: Arm
    readers: Readers
    rules: Rules
    clock: Callable[[], float] = time.monotonic
    # When a list last passed its audit, by its path and API version.
    _passed_at: dict[tuple[str, str], float] = field(default_factory=dict)
    _auditing: dict[tuple[str, str], threading.Lock] = field(default_factory=dict)

    def saves_a_read(self, root: Root) -> bool:
        """Tells whether any of the root's readers takes a listed body."""
        return any(self._takes_body(root, declared) for declared in root.resources)

    def pages(self, keys: Collection[str], load: Load) -> Iterator[list[Listed]]:
        """Yields what each page showed of its roots. Raises ReadFailed if Azure fails part of the way."""
        sample = ResourceId.parse(next(iter(keys)))
        try:
            if listing := self._listing(LISTINGS[sample.arm_type], keys, load):
                yield from self._audited_pages(keys, load, listing)
        except Misleading as reason:
            log.warning(
                "list not used", subscription=sample.subscription, type=sample.arm_type, reason=str(reason)
            )
        except ReadFailed:
            raise
        except Exception:
            # The roots' own reads make up for the list.
            log.exception("list not used", subscription=sample.subscription, type=sample.arm_type)

    def _listing(self, listing: Listing, keys: Collection[str], load: Load) -> Listing | None:
        """Completes a type's listing for these roots, or returns None if their readers cannot use it."""
        sample = load(list(keys)[:: max(1, len(keys) // _SAMPLE)])
        roots = list(filter(self.saves_a_read, sample))
        if len(roots) < FEWEST_SWEPT_ROOTS:
            return None
        if listing.api_version:
            return listing
        listings = (
            for_provider(listing, self.arm, self.readers, declared, root.key)
            for root in roots[:FEWEST_ROOTS]
            for declared in root.resources
            if self._takes_body(root, declared)
        )
        return next(filter(None, listings), None)

    def _audit(
        self, listing: Listing, page: Mapping[str, JsonObject], roots: Sequence[Root], total: int
    ) -> set[str]:
        """Audits the first page of a list, and returns the roots whose own reads differed from it."""
        kind = listing.path, listing.api_version
        is_short = total < (FEWEST_ROOTS if _is_for_provider(next(iter(page))) else _LONG_BUILT_IN_LIST)
        tagged = [root.key for root in roots if any(one.attributes.get("tags") for one in root.resources)]
        # Short lists that come at the same time wait for the first one's audit, instead of making their own.
        with self._auditing.setdefault(kind, threading.Lock()) if is_short else nullcontext():
            now = self.clock()
            like_passed = is_short and 0 <= now - self._passed_at.get(kind, -math.inf) < _SHARED_AUDIT_SECONDS
            try:
                doubted = audit(self.arm, listing, page, tagged, like_passed=like_passed)
            except Misleading:
                self._passed_at.pop(kind, None)
                raise
            if not (like_passed or doubted):
                self._passed_at[kind] = now
        return doubted

    def _audited_pages(self, keys: Collection[str], load: Load, listing: Listing) -> Iterator[list[Listed]]:
        audited = None
        # The audit waits for Azure while this thread compares.
        with ThreadPoolExecutor(1, thread_name_prefix="audit") as thread:
            for page in _one_ahead(listed_bodies(self.arm, listing, keys)):
                roots = load(list(page))
                if page and not audited:
                    audited = thread.submit(self._audit, listing, page, roots, len(keys))
                found = self._check_all(roots, page, listing)
                doubted = audited.result() if audited else set()
                yield [Listed(one.root) if one.root.key in doubted else one for one in found]

    def _check_all(
        self, roots: Sequence[Root], page: Mapping[str, JsonObject], listing: Listing
    ) -> list[Listed]:
        def check(root: Root) -> Listed:
            return self._check(root, page[root.key], listing)

        if roots and _is_for_provider(roots[0].key):
            with ThreadPoolExecutor(_DECODING_THREADS, thread_name_prefix="decode") as threads:
                return list(threads.map(check, roots))
        with _COMPUTING:
            return list(map(check, roots))

    def _check(self, root: Root, body: JsonObject, listing: Listing) -> Listed:
        """Checks a root from its listed body alone, without any call."""
        if not self.saves_a_read(root):
            return Listed(root)
        listed = ListedBody(root.key, body, listing.api_version)
        if listing.suffices:
            reading = listed.reading(Reading(self.arm), only_listed=True)
            result = check_root(
                reading, self.readers, self.rules, root, may_read=lambda _: not reading.was_held_back
            )
            if not reading.was_held_back:
                return Listed(root, result.verdicts if result.is_clean else {})
        return Listed(root, body=listed)

    def _takes_body(self, root: Root, declared: Declared) -> bool:
        """Tells whether a resource is read from its root's body, by the reader that the list is made for."""
        if not root.holds(declared):
            return False
        reader = self.readers.choose(declared)
        if _is_for_provider(root.key):
            return reader is self.readers.provider
        return isinstance(reader, BuiltInReader)


def _one_ahead(pages: Iterator[dict[str, JsonObject]]) -> Iterator[dict[str, JsonObject]]:
    """Asks for each page the moment that the one before it has come, so that comparing delays no call."""
    with ThreadPoolExecutor(1, thread_name_prefix="list") as thread:
        coming = thread.submit(next, pages, None)
        while True:
            following = thread.submit(next, pages, None)
            if (page := coming.result()) is None:
                return
            yield page
            coming = following


def _is_for_provider(root: str) -> bool:
    return not LISTINGS[ResourceId.parse(root).arm_type].api_version

"""Checks a partition's leased roots from a list, and records those that it shows to be clean.

It opens and resolves no finding. Every other root stays due for a check of its own, which gets the listed
body if only further calls were lacking.
"""

import math
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from azdrift.check.bulk import BulkCheck, Listed
from azdrift.check.listing import FEWEST_ROOTS, FEWEST_SWEPT_ROOTS, list_attempts
from azdrift.check.root import Root
from azdrift.ledger import declarations, partitions
from azdrift.ledger.database import Ledger, batches
from azdrift.ledger.findings import Gap
from azdrift.ledger.leases import LEASE_SECONDS, Lease
from azdrift.ledger.partitions import ListLease, Partition
from azdrift.logs import log
from azdrift.model.errors import ReadFailed
from azdrift.readers.listed import ListedBody
from azdrift.server.declared import RootLoader
from azdrift.states.cache import StateCache

# Clean roots are recorded in batches of this size, so that an event never waits long for the ledger.
_ROOTS_AT_ONCE = 200
# A short list that saved no call is not tried again for this long.
_USELESS_SECONDS = 24 * 3600.0

_KEPT_SECONDS = 300.0


class Kept(NamedTuple):
    body: ListedBody
    token: str
    # When the list's lease was taken. The body is no older than that.
    listed_at: float


class ListedBodies:
    """Keeps the listed bodies of roots that need further calls, until each root's own check comes up.

    A body is used once, and only by the check that continues the list's work. The bodies stay in this
    process, since they can hold secrets, so a check in another process reads the root itself.
    """

    def __init__(self) -> None:
        self._kept: dict[str, Kept] = {}
        self._lock = threading.Lock()

    def keep(self, bodies: Iterable[ListedBody], lease: ListLease) -> None:
        with self._lock:
            self._kept = {
                key: kept
                for key, kept in self._kept.items()
                if abs(lease.taken_at - kept.listed_at) <= _KEPT_SECONDS
            }
            self._kept.update((body.key, Kept(body, lease.token, lease.taken_at)) for body in bodies)

    def take(self, lease: Lease) -> Kept | None:
        """Returns a leased root's body, unless the root has since been marked, checked or listed again."""
        with self._lock:
            kept = self._kept.pop(lease.root, None)
        # A later list, even in another process, takes over the marks that came after this body.
        if kept is None or lease.marks or kept.token not in lease.unfinished:
            return None
        return kept if 0 <= lease.taken_at - kept.listed_at <= _KEPT_SECONDS else None


@dataclass
class ListChecker:
    """Runs the lists of one process."""

    ledger: Ledger
    bulk: BulkCheck
    bodies: ListedBodies
    cache: StateCache
    clock: Callable[[], float]
    # How many of each partition's lists have failed in a row.
    _failures: Counter[str] = field(default_factory=Counter)
    # When each partition's short list last saved no call, as when the role does not allow it.
    _useless_at: dict[str, float] = field(default_factory=dict)
    _state_names: dict[str, str] = field(default_factory=dict)

    def check(self, partition: Partition, lease: ListLease) -> None:
        left, needs_read, renewed_at = set(lease.roots), True, lease.taken_at
        attempt = self._failures.pop(partition.name, 0) + 1
        is_short, saved = len(left) < FEWEST_ROOTS, 0
        try:
            if (
                is_short
                and lease.taken_at - self._useless_at.get(partition.name, -math.inf) < _USELESS_SECONDS
            ):
                return
            for page in self.bulk.pages(lease.roots, self._load):
                saved += sum(bool(listed.clean or listed.body) for listed in page)
                self.bodies.keep((listed.body for listed in page if listed.body), lease)
                clean = [listed for listed in page if listed.clean]
                for batch in batches(clean, _ROOTS_AT_ONCE):
                    gaps = {listed.root.key: self._gaps(listed) for listed in batch}
                    with self.ledger.transaction(durable=False) as connection:
                        cleared = partitions.clear(connection, lease, gaps)
                    self.ledger.counters.count("checks", {"outcome": "clean"}, cleared)
                    left -= gaps.keys()
                if self.clock() - renewed_at >= LEASE_SECONDS / 3:
                    with self.ledger.transaction(durable=False) as connection:
                        partitions.renew(connection, lease, left, renewed_at := self.clock())
            if is_short and saved < FEWEST_SWEPT_ROOTS:
                self._useless_at[partition.name] = lease.taken_at
        except ReadFailed as failure:
            if attempt < list_attempts(failure, len(left)):
                self._failures[partition.name], needs_read = attempt, False
            log.info(
                "list failed",
                subscription=partition.subscription,
                type=partition.arm_type,
                reason=str(failure),
            )
        finally:
            with self.ledger.transaction(durable=False) as connection:
                partitions.release(connection, lease, left, needs_read=needs_read)

    def _load(self, keys: Sequence[str]) -> list[Root]:
        """Loads the roots, apart from those whose states have just changed or are not at hand."""
        with self.ledger.reading() as connection:
            claims, states = declarations.of_roots(connection, keys)
        self._state_names.update({key: state.name for key, state in states.items()})
        claims = {root: on for root, on in claims.items() if not any(item.earlier_outline for item in on)}
        roots = map(RootLoader(self.cache, states).root, claims.keys(), claims.values())
        return [
            root for root, unavailable in roots if root.resources and not (unavailable or self._moved(root))
        ]

    def _moved(self, root: Root) -> bool:
        """Tells whether a state has just taken new values for a root, which a refresh may have saved."""
        return any(self.cache.earlier.of(claim.state, claim.address) for claim in root.claims)

    def _gaps(self, listed: Listed) -> list[Gap]:
        return [
            Gap(self._state_names[declared.state], declared.address, kind, reason)
            for declared in listed.root.resources
            for kind, reason in listed.clean[declared.finding_id].gaps.items()
        ]

"""Keeps the listed bodies of roots that need further calls, until each root's own check comes up.

A body is used once, and only by the check that continues the list's work. The bodies stay in this process,
since they can hold secrets, so a check in another process reads the root itself.
"""

import threading
from collections.abc import Iterable
from typing import NamedTuple

from azdrift.ledger.leases import Lease
from azdrift.readers.listed import ListedBody

_KEPT_SECONDS = 300.0


class Kept(NamedTuple):
    body: ListedBody
    # When the list's lease was taken. The body is no older than that.
    listed_at: float


class ListedBodies:
    def __init__(self) -> None:
        self._kept: dict[str, Kept] = {}
        self._lock = threading.Lock()

    def keep(self, bodies: Iterable[ListedBody], listed_at: float) -> None:
        with self._lock:
            self._kept = {
                key: kept
                for key, kept in self._kept.items()
                if abs(listed_at - kept.listed_at) <= _KEPT_SECONDS
            }
            self._kept.update((body.key, Kept(body, listed_at)) for body in bodies)

    def take(self, lease: Lease) -> Kept | None:
        """Returns a leased root's body, unless the root was marked or checked after it was listed."""
        with self._lock:
            kept = self._kept.pop(lease.root, None)
        # A list's lease answers all earlier marks, and leaves the whole root to be checked.
        if kept is None or lease.marks or lease.retries or not lease.is_whole:
            return None
        is_fresh = 0 <= lease.taken_at - kept.listed_at <= _KEPT_SECONDS
        return kept if is_fresh and (lease.checked_at or 0.0) < kept.listed_at else None

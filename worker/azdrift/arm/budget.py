"""The read budget: a token bucket for each subscription, kept as the one time at which it is full again."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from azdrift.model.errors import ReadFailed

BURST_SECONDS = 10.0

# Maps a subscription's "full at" time to a new one; atomic, wherever the time is kept.
Update = Callable[[float], float]


class Buckets(Protocol):
    def update(self, subscription: str, change: Update) -> float: ...


class MemoryBuckets:
    """For a process that budgets alone."""

    def __init__(self) -> None:
        self._full_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def update(self, subscription: str, change: Update) -> float:
        with self._lock:
            self._full_at[subscription] = change(self._full_at.get(subscription, 0.0))
            return self._full_at[subscription]


@dataclass(frozen=True)
class Budget:
    buckets: Buckets
    reads_per_second: float
    # A longer wait is handed back, so that one throttled subscription does not hold every thread.
    patience: float = 2.0
    clock: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep

    def take(self, subscription: str) -> None:
        now = self.clock()

        def reserve(full_at: float) -> float:
            wait = full_at - BURST_SECONDS - now
            if wait > self.patience:
                raise ReadFailed("the subscription's read budget is spent", transient=True, retry_after=wait)
            return max(full_at, now) + 1 / self.reads_per_second

        wait = self.buckets.update(subscription, reserve) - 1 / self.reads_per_second - BURST_SECONDS - now
        if wait > 0:
            self.sleep(wait)

    def charge(self, subscription: str, reads: int) -> None:
        """For reads that were already made: whoever comes next waits for them."""
        if reads:
            now = self.clock()
            self.buckets.update(
                subscription, lambda full_at: max(full_at, now) + reads / self.reads_per_second
            )

    def pause(self, subscription: str, seconds: float) -> None:
        """Azure said to wait, and refuses any earlier call."""
        until = self.clock() + seconds + BURST_SECONDS
        self.buckets.update(subscription, lambda full_at: max(full_at, until))

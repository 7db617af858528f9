"""Paces reads so that azdrift uses only its share of each of Azure's quotas.

Each quota is a token bucket, which is stored as one number: the time at which it will be full again. `take`
is the hard limit, and is the same for every caller. Whoever starts work asks `has_room` first. That keeps a
reserve for events, and lets a check that has begun always end.
"""

import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from azdrift.arm.quotas import (
    ARM,
    HOURLY,
    MACHINE,
    STORAGE,
    Quota,
    Windows,
    extra_charge,
    key_of,
    remaining_in,
    service_buckets,
    service_quota,
)
from azdrift.model.errors import ReadFailed

BURST_SECONDS = ARM.seconds_to_fill
# However little a header says is left, one call after this long finds out whether that still holds.
_LONGEST_HEED = 60.0
# A header that has never shown more than a few reads speaks of a drained quota, not of a tiny one.
_SMALLEST_QUOTA = 50
# A check that has begun may use this many of a machine's reads at once, however small the share.
_MACHINE_BURST = MACHINE.size / 2
# A long wait is slept in parts and reported before each, which shows that the worker is alive.
_LONGEST_SLEEP = 20.0
SPENT = "the subscription's read budget is spent"

# An update takes the time at which each bucket is full, or 0 if unused, and returns those that change.
Update = Callable[[Mapping[str, float]], Mapping[str, float]]


class Buckets(Protocol):
    def update(self, keys: Sequence[str], change: Update) -> Mapping[str, float]:
        """Changes the buckets atomically, and returns when each is full.

        The first key is the subscription's.
        """


class MemoryBuckets:
    """Keeps the buckets in memory, for a process that shares its budget with no other."""

    def __init__(self) -> None:
        self._full_at: dict[str, float] = {}
        self._lock = threading.Lock()

    def update(self, keys: Sequence[str], change: Update) -> Mapping[str, float]:
        with self._lock:
            self._full_at.update(change({key: self._full_at.get(key, 0.0) for key in keys}))
            return {key: self._full_at.get(key, 0.0) for key in keys}


class Spent(ReadFailed):
    def __init__(self, wait: float, *, throttled: bool = False) -> None:
        reason = f"{SPENT}, since Azure answered 429" if throttled else SPENT
        super().__init__(reason, transient=True, retry_after=wait)


class BudgetWait(NamedTuple):
    seconds: float
    subscription: str
    quota: Quota
    # This is true if a 429 caused the wait, and false if our own share did.
    throttled: bool = False


# This holds the buckets that the present check has drawn on. It is None outside a check.
_DRAWN_ON: ContextVar[set[str] | None] = ContextVar("drawn_on", default=None)


@dataclass
class Budget:
    buckets: Buckets
    reads_per_second: float
    # A longer wait raises Spent, so that one throttled subscription does not hold every thread.
    patience: float = 2.0
    clock: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep
    # This is our share of the services' quotas. By default it is that of `reads_per_second` in ARM's.
    share: float | None = None
    # Events may still use this part of each bucket when deployments have taken the rest.
    reserve: float = 0.0
    hourly: bool = False
    # A read also waits behind this many others, on top of `patience`, however slowly their bucket fills.
    queue: int = 0
    # Only a process that shares its budget with no other can keep to windows exactly.
    windows: Windows | None = None
    # A process that budgets alone and soon ends may refill its share of ARM's bucket faster at first.
    head_start: bool = False
    # Azure counts Storage by region. This gives each account's, by ID; the accounts not here share a bucket.
    regions: Mapping[str, str] = field(default_factory=dict)
    # This is called before each sleep.
    waiting: Callable[[BudgetWait], None] = lambda _wait: None
    # These are the buckets as this process last saw them. Others can only have drained them further.
    _seen: dict[str, float] = field(default_factory=dict, init=False)
    # For each subscription, this holds when its head start ends, and up to when it has been granted.
    _head_starts: dict[str, tuple[float, float]] = field(default_factory=dict, init=False)
    # This holds the highest count that each of Azure's counters has shown.
    _most_remaining: dict[tuple[str, str], int] = field(default_factory=dict, init=False)

    @contextmanager
    def one_check(self) -> Iterator[None]:
        """Marks the reads of one check. After its first they wait longer, as giving up wastes those made."""
        outside = _DRAWN_ON.set(set())
        try:
            yield
        finally:
            _DRAWN_ON.reset(outside)

    def take(self, subscription: str, path: str = "") -> None:
        """Waits for a read's turn, or raises Spent and takes nothing."""
        now, quotas = self.clock(), self._quotas(subscription, path)
        wait, drawn_on = BudgetWait(0.0, subscription, ARM), _DRAWN_ON.get()

        def reserve(full_at: Mapping[str, float]) -> Mapping[str, float]:
            nonlocal wait
            self._seen.update(full_at)
            is_too_long = False
            for key, quota in quotas.items():
                paused, turn = full_at[_paused(key)] - now, full_at[key] - quota.seconds_to_fill - now
                queue = self.queue
                if drawn_on and key in drawn_on:
                    # No other check draws on a machine's bucket, so the whole queue is this one's own.
                    queue += int(MACHINE.size) if quota is MACHINE else 1
                    if quota is MACHINE:
                        turn -= max(0.0, _MACHINE_BURST * self._cost(quota) - quota.seconds_to_fill)
                is_too_long |= max(paused, turn - queue * self._cost(quota)) > self.patience
                if max(paused, turn) > wait.seconds:
                    wait = BudgetWait(max(paused, turn), subscription, quota, throttled=paused > 0)
            if is_too_long:
                raise Spent(wait.seconds, throttled=any(full_at[_paused(key)] > now for key in quotas))
            return {key: max(full_at[key], now) + self._cost(quota) for key, quota in quotas.items()}

        if self.head_start:
            self._update([subscription], lambda full_at: self._refilled(subscription, full_at, now))
        self._update([*quotas, *map(_paused, quotas)], reserve)
        if drawn_on is not None:
            drawn_on.update(quotas)
        self._sleep(self._in_windows(quotas, now, wait))

    def pause(self, subscription: str, seconds: float) -> None:
        """Stops all reads in a subscription for as long as Azure asked."""
        until = self.clock() + seconds
        self._hold(subscription, {subscription: until + BURST_SECONDS, _paused(subscription): until})

    def throttled(self, subscription: str, path: str, headers: Mapping[str, str], seconds: float) -> None:
        """Obeys a 429. It pauses the whole subscription, unless the headers blame a service's own quota."""
        services = list(self._services(subscription, path))
        # The lowest count comes last, so it wins where several counters describe one bucket.
        said = sorted(remaining_in(headers, subscription, path, services).items(), key=lambda item: -item[1])
        remaining = {key: count for (key, _), count in said}
        if not services or remaining.get(subscription, 0) < 1:
            self.pause(subscription, seconds)
        else:
            key = next((key for key in services if remaining.get(key) == 0), services[0])
            self._hold(subscription, {_paused(key): self.clock() + seconds})

    def heed(self, subscription: str, path: str, headers: Mapping[str, str]) -> None:
        """Slows us down when Azure's headers show less quota left than the share kept for deployments."""
        now, quotas, later = self.clock(), self._quotas(subscription, path), dict[str, float]()
        services = list(self._services(subscription, path))
        for counter, remaining in remaining_in(headers, subscription, path, services).items():
            key = counter[0]
            quota, cost = quotas[key], self._cost(quotas[key])
            size = quota.size
            if quota is not MACHINE:
                # Some counters, and some subscriptions such as trials, have less than is documented.
                self._most_remaining[counter] = max(self._most_remaining.get(counter, 0), remaining)
                size = min(size, max(_SMALLEST_QUOTA, self._most_remaining[counter]))
            theirs = size * max(0.0, 1 - self._share(quota))
            spare = max((remaining - theirs) * cost, -_LONGEST_HEED)
            full_at = now + quota.seconds_to_fill * (1 - self.reserve) - spare
            if self._share(quota) <= 1 and full_at > max(now, self._seen.get(key, 0.0)) + cost:
                later[key] = max(full_at, later.get(key, 0.0))
        if later:
            self._hold(subscription, later)
        if reads := extra_charge(headers):
            self._charge(subscription, quotas, reads, now)

    def has_room(self, subscription: str, arm_type: str, *, keeping: float, promised: int = 0) -> bool:
        """Returns whether each bucket would keep the fraction `keeping` after `promised` more reads."""
        now = self.clock()
        for quota in filter(None, (ARM, HOURLY if self.hourly else None, service_quota(arm_type))):
            key = key_of(subscription, quota)
            used = max(0.0, self._seen.get(key, 0.0) - now) + promised * self._cost(quota)
            if used > quota.seconds_to_fill * (1 - keeping) or self._seen.get(_paused(key), 0.0) > now:
                return False
        return True

    def learn(self, full_at: Mapping[str, float]) -> None:
        """Takes in what all processes have used, so that `has_room` can answer without asking the ledger."""
        self._seen = dict(full_at)

    def _charge(self, subscription: str, quotas: Mapping[str, Quota], reads: int, now: float) -> None:
        """Counts reads that were already made, so that later callers wait for them."""
        for _ in range(reads):
            self._in_windows(quotas, now, BudgetWait(0.0, subscription, ARM))
        self._update(
            list(quotas),
            lambda full_at: {
                key: max(full_at[key], now) + reads * self._cost(quota) for key, quota in quotas.items()
            },
        )

    def _refilled(self, subscription: str, full_at: Mapping[str, float], now: float) -> Mapping[str, float]:
        """Refills at up to twice our rate for the first seconds, and never faster than ARM's own bucket.

        So ARM's bucket still holds the deployments' share at every moment. The reads that this gains are
        those that would overflow it, and `heed` gives them up when a deployment draws on it.
        """
        end, granted = self._head_starts.get(subscription, (now + BURST_SECONDS, now))
        until = max(granted, min(now, end))
        self._head_starts[subscription] = end, until
        extra = max(0.0, min(1.0, 1 / self._share(ARM) - 1))
        return {subscription: full_at[subscription] - (until - granted) * extra}

    def _in_windows(self, quotas: Mapping[str, Quota], now: float, wait: BudgetWait) -> BudgetWait:
        for key, quota in quotas.items():
            if self.windows and quota.is_window:
                reads = 2 * quota.size * self._share(quota)
                moment = self.windows.turn(key, reads, quota.seconds_to_fill, now + wait.seconds)
                if moment > now + wait.seconds:
                    wait = BudgetWait(moment - now, wait.subscription, quota)
        return wait

    def _sleep(self, wait: BudgetWait) -> None:
        while wait.seconds > 0:
            self.waiting(wait)
            self.sleep(min(wait.seconds, _LONGEST_SLEEP))
            wait = wait._replace(seconds=wait.seconds - _LONGEST_SLEEP)

    def _quotas(self, subscription: str, path: str) -> dict[str, Quota]:
        hourly = {key_of(subscription, HOURLY): HOURLY} if self.hourly else {}
        return {subscription: ARM, **hourly, **self._services(subscription, path)}

    def _services(self, subscription: str, path: str) -> Mapping[str, Quota]:
        services = service_buckets(subscription, path)
        if self.regions and STORAGE in services.values():
            account = "/".join(path.lower().split("/")[:9])
            return {f"{key_of(subscription, STORAGE)} {self.regions.get(account, '')}": STORAGE}
        return services

    def _share(self, quota: Quota) -> float:
        return self.reads_per_second / ARM.per_second if quota is ARM or self.share is None else self.share

    def _cost(self, quota: Quota) -> float:
        """Returns the seconds in which our share of a quota gains one read."""
        return 1 / (quota.per_second * self._share(quota) * (2 if self.windows and quota.is_window else 1))

    def _hold(self, subscription: str, until: Mapping[str, float]) -> None:
        self._update(
            list(dict.fromkeys([subscription, *until])),
            lambda full_at: {key: max(full_at[key], moment) for key, moment in until.items()},
        )

    def _update(self, keys: Sequence[str], change: Update) -> None:
        self._seen.update(self.buckets.update(keys, change))


def _paused(key: str) -> str:
    """Returns the key that stores the time until which a 429 has closed a bucket."""
    return f"{key} paused"

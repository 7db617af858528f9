"""Turns settings into a read budget, and builds the ARM client of a process that budgets alone."""

import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from azdrift.arm.budget import Buckets, Budget, BudgetWait, MemoryBuckets
from azdrift.arm.client import Arm
from azdrift.arm.quotas import ARM, SERVICES, Windows
from azdrift.logs import log
from azdrift.settings.schema import Settings

# A wait that is shorter than this is not logged.
NOTABLE_SECONDS = 5.0


def budget_from(settings: Settings, buckets: Buckets) -> Budget:
    rate, share = settings.reads_per_second or settings.quota_share * ARM.per_second, settings.quota_share
    if "quota_share" not in settings.model_fields_set:
        # Whoever raises the rate alone expects to read faster, whatever the service.
        share = max(share, rate / ARM.per_second)
    # The patience must let the threads of several workers queue, or a root with many reads never finishes.
    return Budget(buckets, rate, patience=max(2.0, 64 / rate), share=share)


def budget_left(full_at: Mapping[str, float], now: float) -> dict[str, float]:
    """Returns the fraction left of each subscription's emptiest bucket. Full ones are left out."""
    seconds = {quota.name: quota.seconds_to_fill for quota in SERVICES} | {"": ARM.seconds_to_fill}
    left: dict[str, float] = {}
    for key, moment in full_at.items():
        subscription, _, name = key.partition(" ")
        if subscription and moment > now and name.removesuffix(" paused") in seconds:
            part = max(0.0, 1 - (moment - now) / seconds[name]) if name in seconds else 0.0
            left[subscription] = min(part, left.get(subscription, 1.0))
    return left


@dataclass
class _WaitNotes:
    """Says, once for each quota, why a command is slow."""

    settings: Settings
    clock: Callable[[], float]
    # This holds when each quota was first waited for. The time is infinite once the wait has been logged.
    _since: dict[tuple[str, bool], float] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __call__(self, wait: BudgetWait) -> None:
        now, cause = self.clock(), (wait.quota.name, wait.throttled)
        with self._lock:
            if now + wait.seconds - self._since.setdefault(cause, now) < NOTABLE_SECONDS:
                return
            self._since[cause] = math.inf
        about = {"quota": wait.quota.name, "subscription": wait.subscription}
        if wait.throttled:
            log.warning("waiting, since Azure answered 429", **about, seconds=math.ceil(wait.seconds))
            return
        name = "reads_per_second" if wait.quota is ARM and self.settings.reads_per_second else "quota_share"
        log.warning(
            "waiting for the read budget, which leaves a part of Azure's quota to deployments",
            **about,
            next_read_in=f"{math.ceil(wait.seconds)} s",
            remedy=f"raise {name} (AZDRIFT_{name.upper()}) from {getattr(self.settings, name):g}",
        )


def lone_arm(settings: Settings, environment: Mapping[str, str]) -> Arm:
    """Builds the ARM client of a command such as `scan`, whose read budget no other process shares."""
    budget = budget_from(settings, MemoryBuckets())
    # The process has nothing else to do, so a read waits for its turn behind all of the other threads.
    budget = replace(budget, patience=30, queue=2 * settings.scan_concurrency, windows=Windows())
    budget.head_start = not settings.reads_per_second
    budget.waiting = _WaitNotes(settings, lambda: budget.clock())
    return Arm(environment, budget)

"""Chooses a worker's next piece of work.

- A person's change goes first, then other events, then storms, then sweeps.
- Among equals, subscriptions take turns, and so do the types within one.
- Work starts only while its subscription's budget has room for it, so no thread waits on a throttled one.
- Events that come one by one, but far faster than the budget refills, are gathered into a storm.
- Storms and sweeps leave a part of each bucket, and one thread, to single events.
"""

import math
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from azdrift.arm.budget import Budget
from azdrift.check.listing import FEWEST_ROOTS, FEWEST_SWEPT_ROOTS, LISTINGS
from azdrift.check.turns import Turns
from azdrift.ledger import buckets, partitions, progress
from azdrift.ledger.database import Ledger
from azdrift.ledger.due import Priority
from azdrift.ledger.leases import Lease
from azdrift.ledger.partitions import BULK, URGENT, ListLease, Partition

# The part of each bucket that work of a priority must leave.
KEEPS = {Priority.PERSON: 0.0, Priority.EVENT: 0.1, Priority.STORM: 0.25, Priority.SWEEP: 0.3}
# A storm's list may queue for its turn: it is what relieves a bucket that the storm's first events emptied.
_STORM_LIST_KEEPS = -0.1
# A running check is expected to make this many more reads.
_READS_A_CHECK = 2
# Finding the partitions of a large sweep takes a while, so it is not done for every root.
_REFRESH_SECONDS = 1.0
# The pause between two lists of a partition, so that each answers many events of a storm.
_LIST_PAUSE = 1.0
# A long list is followed by a longer pause, or a storm's lists would leave no time to take its events.
_LONGEST_LIST_PAUSE = 15.0
# So many events of one subscription within so many seconds are a storm, even if the workers keep up with it.
_STREAM_EVENTS, _STREAM_SECONDS = 50, 2.0

# Partitions with due work, by priority and subscription, so that choosing one need not sort them all.
_Due = defaultdict[Priority, defaultdict[str, set[Partition]]]


def _grouped(found: Iterable[Partition] = ()) -> _Due:
    due: _Due = defaultdict(lambda: defaultdict(set))
    for partition in found:
        due[partition.priority][partition.subscription].add(partition)
    return due


@dataclass
class Scheduler:
    """Hands out the due work of one process. All of its threads call `work_next`."""

    ledger: Ledger
    budget: Budget
    check: Callable[[Lease], None]
    check_list: Callable[[Partition, ListLease], None]
    concurrency: int
    clock: Callable[[], float]
    wake: Callable[[], None]
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _bulk: _Due = field(default_factory=_grouped)
    _refreshed_at: float | None = None
    # Partitions with too few roots for a list, as of the last refresh.
    _sparse: set[str] = field(default_factory=set)
    _next_list_at: dict[str, float] = field(default_factory=dict)
    _turns: Turns = field(default_factory=Turns)
    _in_hand: Counter[str] = field(default_factory=Counter)
    _bulk_in_hand: int = 0
    # When the latest events of each priority and subscription were taken up.
    _streams: defaultdict[tuple[Priority, str], deque[float]] = field(
        default_factory=lambda: defaultdict(lambda: deque(maxlen=_STREAM_EVENTS))
    )

    def __post_init__(self) -> None:
        self.budget.waiting = lambda _wait: self._waits_for_budget()

    def _waits_for_budget(self) -> None:
        """Counts a wait, so that a worker which is only throttled does not pass for a stalled one."""
        self.ledger.counters.count(progress.BUDGET_WAITS)

    def work_next(self) -> bool:
        """Does one check or one list. Returns False when nothing is due that the budget has room for."""
        urgent, exhausted = self._find_work(), set[Partition]()
        while choice := self._choose(urgent, exhausted):
            partition, by_list = choice
            try:
                if by_list and self._list(partition):
                    return True
                if by_list and partition.priority is Priority.STORM:
                    # The budget may have had room for a storm's list, and have none for a check.
                    continue
                if self._gather(partition) or self._check(partition):
                    return True
            finally:
                with self._lock:
                    self._in_hand[partition.subscription] -= 1
                    self._bulk_in_hand -= partition.priority in BULK
            exhausted.add(partition)
            if partition.priority in BULK:
                with self._lock:
                    self._bulk[partition.priority][partition.subscription].discard(partition)
        return False

    def _find_work(self) -> _Due:
        """Returns the partitions that have urgent work, and now and then looks for those with bulk work."""
        now = self.clock()
        with self._lock:
            stale = self._refreshed_at is None or abs(now - self._refreshed_at) >= _REFRESH_SECONDS
            if stale := stale or not any(any(group.values()) for group in self._bulk.values()):
                self._refreshed_at = now
        with self.ledger.reading() as connection:
            urgent = partitions.with_work(connection, now, URGENT)
            if stale:
                bulk, in_use = partitions.with_work(connection, now, BULK), buckets.in_use(connection, now)
        if stale:
            with self._lock:
                self._bulk, self._sparse = _grouped(bulk), set()
                self.budget.learn(in_use)
        return _grouped(urgent)

    def _in_turn(self, urgent: _Due) -> Iterator[Partition]:
        due = urgent | self._bulk
        for priority in sorted(due):
            yield from self._turns.order(due[priority])

    def _choose(self, urgent: _Due, exhausted: set[Partition]) -> tuple[Partition, bool] | None:
        """Returns the partition whose turn it is and whether to list it, and counts it as in hand."""
        with self._lock:
            now = self.clock()
            for partition in self._in_turn(urgent):
                if partition in exhausted:
                    continue
                if partition.priority in BULK and self._bulk_in_hand >= max(1, self.concurrency - 1):
                    return None
                by_list = self._awaits_list(partition) and self._may_list(partition, now)
                storm_list = by_list and partition.priority is Priority.STORM
                if self.budget.has_room(
                    partition.subscription,
                    partition.arm_type,
                    keeping=_STORM_LIST_KEEPS if storm_list else KEEPS[partition.priority],
                    promised=self._in_hand[partition.subscription] * _READS_A_CHECK
                    if partition.priority in BULK
                    else 0,
                ):
                    self._turns.take(partition.subscription, partition)
                    self._in_hand[partition.subscription] += 1
                    self._bulk_in_hand += partition.priority in BULK
                    if by_list:
                        self._next_list_at[partition.name] = math.inf
                    return partition, by_list
                self._waits_for_budget()
        return None

    def _awaits_list(self, partition: Partition) -> bool:
        return _is_listable(partition) and partition.priority in BULK and partition.name not in self._sparse

    def _may_list(self, partition: Partition, now: float) -> bool:
        wait = self._next_list_at.get(partition.name, 0.0) - now
        # A wait that is longer than any pause means that the clock was set back.
        return wait <= 0 or _LONGEST_LIST_PAUSE < wait < math.inf

    def _gather(self, partition: Partition) -> bool:
        """Turns a partition's events into a storm if they keep streaming in. Returns whether it did."""
        if partition.priority in BULK or not _is_listable(partition):
            return False
        now = self.clock()
        with self._lock:
            stream = self._streams[partition.priority, partition.subscription]
            if len(stream) < _STREAM_EVENTS or not 0 <= now - stream[0] <= _STREAM_SECONDS:
                return False
        with self.ledger.transaction(durable=False) as connection:
            gathered = partitions.gather(connection, partition, now, until=math.floor(now) + 1.0)
        self._took_up(partition, gathered)
        return gathered > 0

    def _took_up(self, partition: Partition, events: int) -> None:
        with self._lock:
            self._streams[partition.priority, partition.subscription].extend([self.clock()] * events)

    def _list(self, partition: Partition) -> bool:
        """Checks a partition's due roots from one list. Returns False if they are too few for that."""
        lease, pause = None, 0.0
        if_checked = FEWEST_SWEPT_ROOTS if partition.priority is Priority.SWEEP else FEWEST_ROOTS
        try:
            with self.ledger.transaction(durable=False) as connection:
                lease = partitions.lease_for_list(
                    connection, partition, self.clock(), FEWEST_ROOTS, if_checked
                )
            if lease:
                pause = _LIST_PAUSE
                self.check_list(partition, lease)
                pause = min(_LONGEST_LIST_PAUSE, max(pause, 4 * (self.clock() - lease.taken_at)))
        finally:
            with self._lock:
                self._next_list_at[partition.name] = self.clock() + pause
                if not lease:
                    self._sparse.add(partition.name)
                elif partition.priority is Priority.SWEEP:
                    # Another thread may have dropped the partition while the list held all of its roots.
                    self._bulk[partition.priority][partition.subscription].add(partition)
                else:
                    self._refreshed_at = None
        if lease:
            self.wake()
        return lease is not None

    def _check(self, partition: Partition) -> bool:
        """Leases one of the partition's roots and checks it. Returns False if none was free."""
        # While a partition is being listed, or is about to be again, its other roots wait for that.
        kinds = (
            (True,)
            if self._awaits_list(partition)
            else (partition.arm_type in LISTINGS, partition.arm_type not in LISTINGS)
        )
        with self.ledger.single_writes() as connection:
            leases = (partitions.take(connection, partition, self.clock(), needs_read=kind) for kind in kinds)
            lease = next(filter(None, leases), None)
        if lease:
            self._took_up(partition, 1)
            with self.budget.one_check():
                self.check(lease)
        return lease is not None


def _is_listable(partition: Partition) -> bool:
    listing = LISTINGS.get(partition.arm_type)
    if not (partition.subscription and listing):
        return False
    # A list makes all of each root due. That would cost a storm of events on children more than it saves.
    return listing.suffices or partition.priority is Priority.SWEEP

"""Checks every root of a scan: from lists where that saves calls, then singly, with retries."""

import math
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field

from azdrift.arm.client import Arm
from azdrift.check.bulk import BulkCheck
from azdrift.check.impacts import Impacts
from azdrift.check.listing import FEWEST_ROOTS, LISTINGS, list_attempts
from azdrift.check.root import CONFIRM_SECONDS, Root, check_root
from azdrift.check.turns import Turns
from azdrift.compare.rules import Rules
from azdrift.logs import log
from azdrift.model.declared import Declared, State
from azdrift.model.errors import ReadFailed
from azdrift.model.findings import Verdict
from azdrift.model.ids import ResourceId
from azdrift.model.retries import backoff
from azdrift.readers.choice import Readers
from azdrift.readers.listed import ListedBody
from azdrift.readers.registry import claims_in
from azdrift.readers.shared import SharedAnswers
from azdrift.readers.sources import Reading
from azdrift.settings.arm import NOTABLE_SECONDS
from azdrift.tuning import favour_throughput

ATTEMPTS = 4
LONGEST_WAIT = 120.0
# For all of a scan's findings together.
IMPACT_SECONDS = 15.0

# Is told how many roots are done, and how many there are. It may be called from any thread.
ShowProgress = Callable[[int, int], None]


@dataclass
class Checks:
    arm: Arm
    readers: Readers
    rules: Rules
    roots: dict[str, Root]
    sleep: Callable[[float], None]
    progress: ShowProgress
    _verdicts: dict[str, Verdict] = field(default_factory=dict)
    # The finding IDs of the resources that some check did not find.
    _missing: set[str] = field(default_factory=set)
    # Listed bodies that spare their roots one read.
    _bodies: dict[str, ListedBody] = field(default_factory=dict)
    _shared: SharedAnswers = field(default_factory=SharedAnswers)
    _done: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def run(self, concurrency: int) -> dict[str, Verdict]:
        """Returns the verdicts by finding ID."""
        self.arm.budget.regions = _storage_regions(self.roots)
        self._count(0)
        resources = [declared for root in self.roots.values() for declared in root.resources]
        if any(map(self.readers.wanted_provider, resources)):
            favour_throughput()
        pool = ThreadPoolExecutor(concurrency)
        try:
            self._retry(pool, self._start_all(pool))
        finally:
            # After Ctrl-C, only the checks that have begun are waited for.
            pool.shutdown(cancel_futures=True)
        self._count(len(self.roots) - self._done)
        checked = [(declared, self._verdicts[declared.finding_id]) for declared in resources]
        with closing(Impacts(self.readers)) as impacts:
            verdicts, _ = impacts.add(self.arm, checked, IMPACT_SECONDS)
        return {declared.finding_id: verdict for declared, verdict in zip(resources, verdicts, strict=True)}

    def _start_all(self, pool: Executor) -> dict[str, Future[float | None]]:
        bulk = BulkCheck(self.arm, self.readers, self.rules)
        partitions = defaultdict(list)
        for key, root in self.roots.items():
            subscription, arm_type = _partition(key)
            if subscription and arm_type in LISTINGS and bulk.saves_a_read(root):
                partitions[subscription, arm_type].append(key)
        listable = [keys for keys in partitions.values() if len(keys) >= FEWEST_ROOTS]
        lists = [pool.submit(self._list, bulk, keys) for keys in listable]
        in_a_list = set[str]().union(*listable)
        started = self._start(pool, [key for key in self.roots if key not in in_a_list])
        return started | self._start(pool, [key for listed in lists for key in listed.result()])

    def _start(self, pool: Executor, keys: Sequence[str]) -> dict[str, Future[float | None]]:
        return {key: pool.submit(self._check, self.roots[key]) for key in self._in_turn(keys)}

    def _retry(self, pool: Executor, started: dict[str, Future[float | None]]) -> None:
        attempts = 0
        while waits := {key: wait for key, one in started.items() if (wait := one.result()) is not None}:
            # Under throttling each attempt gets some way, so only those that finish no root are counted.
            attempts += len(waits) == len(started) or not attempts
            if attempts == ATTEMPTS:
                return
            verdicts = (self._verdicts[one.finding_id] for one in self.roots[next(iter(waits))].resources)
            self._pause(attempts, max(waits.values()), next(v.unchecked for v in verdicts if v.unchecked))
            started = self._start(pool, list(waits))

    def _list(self, bulk: BulkCheck, keys: Sequence[str]) -> list[str]:
        """Records the roots that a list shows to be clean, and returns the keys of the others."""
        unseen, clean = set(keys), set()
        for attempt in range(1, ATTEMPTS + 1):
            try:
                for page in bulk.pages(list(unseen), lambda found: [self.roots[key] for key in found]):
                    for listed in page:
                        key = listed.root.key
                        unseen.discard(key)
                        if listed.body:
                            self._bodies[key] = listed.body
                        elif listed.clean:
                            self._verdicts.update(listed.clean)
                            clean.add(key)
                            self._count(1)
                break
            except ReadFailed as failure:
                attempts = min(ATTEMPTS, list_attempts(failure, len(unseen)))
                if not unseen or attempt >= attempts or failure.retry_after > LONGEST_WAIT:
                    break
                self._pause(attempt, failure.retry_after, failure)
        return [key for key in keys if key not in clean]

    def _check(self, root: Root) -> float | None:
        """Records a root's verdicts. Returns the seconds to wait, if it has to be checked again."""
        result = check_root(
            Reading(self.arm, share=self._shared.after(-math.inf)),
            self.readers,
            self.rules,
            root,
            self._missing,
            may_list=self._list_will_do,
            listed_body=self._bodies.pop(root.key, None),
        )
        self._verdicts.update(result.verdicts)
        self._missing.update(result.missing)
        if result.needs_confirming:
            return max(CONFIRM_SECONDS, result.retry_after or 0.0)
        if result.retry_after is not None and result.retry_after <= LONGEST_WAIT:
            return result.retry_after
        self._count(1)
        return None

    def _list_will_do(self, declared: Declared) -> bool:
        """Tells whether a list may show a resource to be clean. It never overrules an earlier attempt."""
        earlier = self._verdicts.get(declared.finding_id)
        return not (earlier and (earlier.drift or earlier.unchecked))

    def _in_turn(self, keys: Sequence[str]) -> Iterator[str]:
        queues = defaultdict[str, dict[tuple[str, ...], deque[str]]](lambda: defaultdict(deque))
        for key in keys:
            subscription, arm_type = _partition(key)
            # Each region has its own quota for storage accounts.
            queues[subscription][subscription, arm_type, self.arm.budget.regions.get(key, "")].append(key)
        turns = Turns()
        while partition := next(turns.order(queues), None):
            subscription = partition[0]
            turns.take(subscription, partition)
            yield queues[subscription][partition].popleft()
            if not queues[subscription][partition]:
                del queues[subscription][partition]

    def _pause(self, attempt: int, at_least: float, reason: object) -> None:
        seconds = max(at_least, backoff(attempt, longest=LONGEST_WAIT) / 2)
        if seconds >= NOTABLE_SECONDS:
            log.warning("waiting to try again", seconds=round(seconds), reason=str(reason))
        self.sleep(seconds)

    def _count(self, done: int) -> None:
        with self._lock:
            self._done += done
            self.progress(self._done, len(self.roots))


def roots_of(states: Sequence[State], readers: Readers) -> dict[str, Root]:
    """Groups the states' resources by root, and keeps the roots in which something can be compared."""
    claims, resources = defaultdict(list), defaultdict[str, dict[str, Declared]](dict)
    for state in states:
        for declared, claim in claims_in(state):
            claims[claim.root].append(claim)
            if declared.finding_id and not readers.why_not_compared(declared):
                resources[claim.root][declared.finding_id] = declared
    return {key: Root(key, list(found.values()), claims[key]) for key, found in resources.items()}


def _partition(key: str) -> tuple[str, str]:
    resource = ResourceId.parse(key)
    return resource.subscription, resource.arm_type


def _storage_regions(roots: dict[str, Root]) -> dict[str, str]:
    return {
        key: str(declared.attributes.get("location") or "").replace(" ", "").lower()
        for key, root in roots.items()
        for declared in root.resources
        if declared.type == "azurerm_storage_account"
    }

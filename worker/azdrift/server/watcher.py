"""Builds the watcher's parts from the settings, and does the elected `serve`'s regular work."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from azdrift.arm.client import Arm
from azdrift.check.bulk import BulkCheck
from azdrift.compare.rules import Rules
from azdrift.ledger import due, leases, outbox, rescans
from azdrift.ledger.buckets import LedgerBuckets
from azdrift.ledger.database import Ledger
from azdrift.ledger.election import Election
from azdrift.logs import log
from azdrift.model.fingerprints import Fingerprints
from azdrift.notify.delivery import Deliverer
from azdrift.notify.notifier import Notifier
from azdrift.notify.payloads import Payloads
from azdrift.notify.receivers import receivers_from
from azdrift.readers.choice import Readers
from azdrift.receivers import Receiver
from azdrift.server.audit.recorder import WatchRecorder
from azdrift.server.change_history import ChangeHistory
from azdrift.server.checker import Checker
from azdrift.server.digest_key import fingerprints_for
from azdrift.server.lists import ListChecker
from azdrift.server.scheduler import KEEPS, Scheduler
from azdrift.server.sweep import schedule_sweep, sweep_if_due
from azdrift.settings.arm import budget_from
from azdrift.settings.readers import readers_from
from azdrift.settings.rules import rules_from
from azdrift.settings.schema import Settings
from azdrift.settings.secrets import data_file, prepare_data_dir
from azdrift.states.cache import StateCache
from azdrift.states.index import StateIndex
from azdrift.states.indexing import Indexer
from azdrift.unmanaged.sweep import UnmanagedSweep, start_unmanaged_sweeps

LEDGER_FILE = "ledger.sqlite"
# After a takeover, the states that only the last indexer named are kept this long, in case of a rollback.
TAKEOVER_SECONDS = 900.0


@dataclass
class Watcher:
    """Holds the parts of one process.

    Each is built when first used, so `serve` needs no Azure credential when workers do the checks.
    """

    settings: Settings
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)
    clock: Callable[[], float] = time.time
    # Tells whoever wakes the workers that there is new work.
    wake: Callable[[], None] = lambda: None
    # Starts a step that only saves time, and that nothing waits for.
    in_background: Callable[[Callable[[], None]], None] = lambda _step: None
    _is_serving: bool = field(default=False, init=False)
    _has_stood_by: bool = field(default=False, init=False)
    # The election's term in which this process last read all states.
    _indexed_in: str | None = field(default=None, init=False)

    @cached_property
    def ledger(self) -> Ledger:
        if self.settings.database_url:
            return Ledger.on_postgresql(self.settings.database_url.get_secret_value())
        path = data_file(self.settings, LEDGER_FILE)
        prepare_data_dir(path.parent)
        return Ledger.in_file(path)

    @cached_property
    def fingerprints(self) -> Fingerprints:
        return fingerprints_for(self.ledger, self.settings)

    @cached_property
    def cache(self) -> StateCache:
        return StateCache(self.settings, self.environment)

    @cached_property
    def receivers(self) -> Mapping[str, Receiver]:
        return receivers_from(self.settings, self.environment)

    @cached_property
    def payloads(self) -> Payloads:
        return Payloads(self.settings, self.environment)

    @cached_property
    def notifier(self) -> Notifier:
        return Notifier(self.ledger, self.settings, self.payloads, self.clock, self.wake)

    @cached_property
    def indexer(self) -> Indexer:
        hours = self.settings.missing_state_hours
        index = StateIndex(
            self.ledger, self.election, self.fingerprints, self.notifier.announce, hours, self.clock
        )
        return Indexer(index, self.cache, self.settings)

    @cached_property
    def election(self) -> Election:
        return Election(self.ledger)

    @cached_property
    def readers(self) -> Readers:
        return readers_from(self.settings, self.environment)

    @cached_property
    def rules(self) -> Rules:
        return rules_from(self.settings)

    @cached_property
    def arm(self) -> Arm:
        budget = budget_from(self.settings, LedgerBuckets(self.ledger))
        budget = replace(budget, clock=self.clock, reserve=KEEPS[due.Priority.SWEEP])
        return Arm(self.environment, budget, self.ledger.counters.count)

    @cached_property
    def checker(self) -> Checker:
        return Checker(
            ledger=self.ledger,
            arm=self.arm,
            readers=self.readers,
            cache=self.cache,
            rules=self.rules,
            fingerprints=self.fingerprints,
            notifier=self.notifier,
            settings=self.settings,
            clock=self.clock,
            in_background=self.in_background,
            wake=self.wake,
        )

    @cached_property
    def scheduler(self) -> Scheduler:
        bulk = BulkCheck(self.arm, self.readers, replace(self.rules, lists_set_aside=False), self.clock)
        return Scheduler(
            ledger=self.ledger,
            budget=self.arm.budget,
            check=self.checker.check,
            check_list=ListChecker(
                self.ledger, bulk, self.checker.listed_bodies, self.cache, self.clock
            ).check,
            concurrency=self.settings.concurrency,
            clock=self.clock,
            wake=self.wake,
        )

    @cached_property
    def unmanaged_sweep(self) -> UnmanagedSweep:
        return UnmanagedSweep(
            ledger=self.ledger,
            arm=self.arm,
            cache=self.cache,
            rules=self.rules,
            fingerprints=self.fingerprints,
            notifier=self.notifier,
            settings=self.settings,
            clock=self.clock,
            wake=self.wake,
        )

    @cached_property
    def change_history(self) -> ChangeHistory:
        return ChangeHistory(self.ledger, self.arm, self.clock)

    @cached_property
    def recorder(self) -> WatchRecorder:
        return WatchRecorder(self.ledger, self.clock)

    @cached_property
    def deliverer(self) -> Deliverer:
        return Deliverer(self.ledger, self.receivers, self.settings, self.clock, self.wake)

    @property
    def awaits_states(self) -> bool:
        """Tells whether the settings of this `serve` may name states that are not in the index yet."""
        is_indexer = self._indexed_in is not None and self._indexed_in == self.election.term
        return self._is_serving and not (is_indexer and self.indexer.has_read_all)

    def prepare_to_serve(self) -> None:
        """Does what must come before the first event or check. It reads no state, so it is quick."""
        self.indexer.refuse_bad_files()
        if not (self.settings.redis_url or self.settings.database_url):
            with self.ledger.transaction() as connection:
                leases.release(connection)
        self._is_serving = True
        self.election.stand()

    def keep_up(self) -> None:
        """Does what the elected `serve` does every second. Any other only takes events and shows the page."""
        term = self.election.term
        if term is None:
            if not self._has_stood_by:
                log.info("standing by", reason="another `serve` indexes the states of this ledger")
            self._has_stood_by = True
            return
        if term != self._indexed_in:
            self._take_over()
            self._indexed_in = term
        rescans.store_outcomes(self.ledger)
        self.indexer.poll()
        sweep_if_due(self.ledger, self.clock(), self.settings.sweep_seconds)
        self.notifier.keep_up()
        self.recorder.keep_up()

    def _take_over(self) -> None:
        """Puts these settings in force, indexes the states, and sweeps for what happened unwatched."""
        with self.election.transaction() as connection:
            outbox.set_receivers(connection, list(self.receivers))
            self.notifier.publish(connection)
        is_takeover = self._has_stood_by or self._indexed_in is not None
        self.indexer.start(keep_dropped_seconds=TAKEOVER_SECONDS if is_takeover else 0.0)
        start_unmanaged_sweeps(self.ledger, self.settings, self.fingerprints, self.notifier, self.clock())
        schedule_sweep(self.ledger, self.clock())
        log.info("states indexed")

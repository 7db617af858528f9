"""The one place where settings become working parts."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from azdrift.arm.budget import Budget
from azdrift.arm.client import Arm
from azdrift.ledger import due, outbox
from azdrift.ledger.buckets import LedgerBuckets
from azdrift.ledger.database import Ledger
from azdrift.readers.choice import Readers
from azdrift.receivers import Receiver
from azdrift.receivers.webhook import WebhookReceiver
from azdrift.settings.readers import readers_from
from azdrift.settings.rules import rules_from
from azdrift.settings.schema import Settings
from azdrift.settings.secrets import prepare_data_dir, secret
from azdrift.trust import tls_context
from azdrift.watch.check import Checker
from azdrift.watch.deliver import Deliverer
from azdrift.watch.digests import Digests
from azdrift.watch.indexing import Indexer
from azdrift.watch.states import StateCache, locate
from azdrift.watch.sweep import schedule_sweep, sweep_if_due

LEDGER_FILE = "ledger.sqlite"


@dataclass
class Watcher:
    """Each part is built when first used, so `serve` needs no Azure credential when workers do the checks."""

    settings: Settings
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)
    clock: Callable[[], float] = time.time
    # Tells whoever wakes the workers that there is new work.
    wake: Callable[[], None] = lambda: None
    cache: StateCache = field(default_factory=StateCache)

    @cached_property
    def ledger(self) -> Ledger:
        if self.settings.database_url:
            return Ledger.on_postgresql(self.settings.database_url.get_secret_value())
        return Ledger.in_file(prepare_data_dir(self.settings.data_dir) / LEDGER_FILE)

    @cached_property
    def digests(self) -> Digests:
        return Digests(secret(self.settings, "digest_key"))

    @cached_property
    def receivers(self) -> Mapping[str, Receiver]:
        if not self.settings.webhook:
            return {}
        url, signing_secret = (
            self.settings.webhook.get_secret_value(),
            secret(self.settings, "webhook_secret"),
        )
        return {"webhook": WebhookReceiver(url, signing_secret, tls_context(self.environment))}

    @cached_property
    def indexer(self) -> Indexer:
        settings = self.settings
        sources = locate(settings.state, settings.config_dir, to_watch=True)
        return Indexer(
            self.ledger, sources, self.cache, self.digests, settings.apply_wait_seconds, self.clock
        )

    @cached_property
    def readers(self) -> Readers:
        return readers_from(self.settings, self.environment)

    @cached_property
    def checker(self) -> Checker:
        rate = self.settings.reads_per_second
        # Long enough for the threads of several workers to queue, or a root with many reads never finishes.
        budget = Budget(LedgerBuckets(self.ledger), rate, patience=max(2.0, 64 / rate), clock=self.clock)
        return Checker(
            ledger=self.ledger,
            arm=Arm(self.environment, budget),
            readers=self.readers,
            cache=self.cache,
            rules=rules_from(self.settings),
            digests=self.digests,
            receivers=list(self.receivers),
            apply_wait=self.settings.apply_wait_seconds,
            clock=self.clock,
            wake=self.wake,
        )

    @cached_property
    def deliverer(self) -> Deliverer:
        return Deliverer(self.ledger, self.receivers, self.clock, self.wake)

    def start_serving(self) -> None:
        """Index the states, and make a sweep due for what happened while nobody watched."""
        self.indexer.start()
        with self.ledger.transaction() as connection:
            outbox.set_receivers(connection, list(self.receivers))
            if not (self.settings.redis_url or self.settings.database_url):
                due.release(connection)
        schedule_sweep(self.ledger, self.clock())
        self.keep_up()

    def keep_up(self) -> None:
        """What `serve` does every second."""
        self.indexer.poll()
        sweep_if_due(self.ledger, self.clock(), self.settings.sweep_seconds)

"""The entry to this package. Checks announce findings here, and `serve` has it do what has come due."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection

from azdrift.ledger import findings, groups, named_values, retention, silences, standings
from azdrift.ledger.database import Ledger
from azdrift.ledger.findings import Finding
from azdrift.ledger.groups import GroupKey
from azdrift.ledger.standings import NotificationLog
from azdrift.notify.acceptance import end_expired
from azdrift.notify.grouping import WINDOW_SECONDS, DigestSender
from azdrift.notify.payloads import Payloads
from azdrift.notify.policy import Policy, in_force
from azdrift.notify.router import BASIS, Router, basis_of
from azdrift.notify.silences import begin_silences
from azdrift.notify.troubles import TroubleReporter
from azdrift.receivers.setup import TicketSetup
from azdrift.settings.schema import Settings

# Due findings are routed in small batches, so that a check does not wait long for SQLite's one writer.
BATCH = 25
# After this many batches the rest wait a second, so that `serve` goes on with its other duties.
BATCHES_AT_A_TIME = 12
TROUBLE_SECONDS = 15.0
REVIEW_SECONDS = 60.0
PRUNE_SECONDS = 6 * 3600.0


@dataclass
class Notifier:
    ledger: Ledger
    settings: Settings
    payloads: Payloads
    clock: Callable[[], float]
    wake: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        self._started_at = self.clock()
        self._own = Policy.of(self.settings)
        self._done_at: dict[str, float] = {}

    def announce(self, connection: Connection, notice_type: str, finding: Finding, now: float) -> None:
        """Routes news of a finding. Call it in the transaction that saved the finding."""
        log = standings.hold(connection, finding.id)
        self.router(connection, log, finding, now).announce(notice_type, self._started_at)

    def router(self, connection: Connection, log: NotificationLog, finding: Finding, now: float) -> Router:
        return Router(connection, in_force(connection, self._own), self.payloads, log, finding, now)

    def keep_up(self) -> None:
        """Sends what has come due. `serve` calls it every second, and with nothing to do it only reads."""
        now = self.clock()
        with self.ledger.reading() as connection:
            current = in_force(connection, self._own)
            outdated = _outdated(connection, current) if self._is_time_for("review", REVIEW_SECONDS) else []
            is_due = standings.anything_due(connection, now)
            due_groups = groups.due(connection, now)
            thorough = self._is_time_for("troubles", TROUBLE_SECONDS)
            reporter = TroubleReporter(current, self.payloads, self.settings.trouble_seconds, now, thorough)
            has_troubles = bool(reporter.changes(connection))

        if has_troubles:
            with self.ledger.transaction() as connection:
                reporter.send(connection)
        if is_due or outdated:
            with self.ledger.transaction() as connection:
                silences.close_expired(connection, now)
                begin_silences(connection, now)
                end_expired(connection, now)
                standings.make_due_unless_held(connection, outdated, now)
            self._route_due(now)
        for key in due_groups:
            with self.ledger.transaction() as connection:
                DigestSender(connection, current, self.payloads, key, now).send_due()
        if has_troubles or due_groups:
            self.wake()
        if self._is_time_for("prune", PRUNE_SECONDS):
            self._prune(now)

    def publish(self, connection: Connection) -> None:
        """Puts this process's routes in force for every worker."""
        named_values.publish_policy(connection, self._own.model_dump_json())
        for name in self._own.receivers:
            groups.add(connection, GroupKey(name, self._own.observe_only))

    def _is_time_for(self, duty: str, interval: float) -> bool:
        now = self.clock()
        if duty in self._done_at and 0 <= now - self._done_at[duty] < interval:
            return False
        self._done_at[duty] = now
        return True

    def _route_due(self, now: float) -> None:
        for _ in range(BATCHES_AT_A_TIME):
            with self.ledger.transaction() as connection:
                taken = standings.take_due(connection, now, BATCH)
                for log in taken:
                    if finding := findings.latest(connection, log.finding_id):
                        self.router(connection, log, finding, now).reconsider()
                    else:
                        log.due_at = log.silence = log.observed = None
                        standings.save(connection, log)
            if not taken:
                return
            self.wake()

    def _prune(self, now: float) -> None:
        with self.ledger.transaction() as connection:
            groups.forget_critical(connection, now - WINDOW_SECONDS)
            if days := self.settings.history_days:
                retention.prune_history(connection, days, now)
                # A ticket is remembered for as long as it can be reopened.
                hours = [
                    it.reopen_hours for it in self.settings.receivers.values() if isinstance(it, TicketSetup)
                ]
                retention.prune_tickets(connection, now - 3600 * max([24 * days, *hours]))


def _outdated(connection: Connection, current: Policy) -> list[str]:
    """Lists the findings that have had no news but must be routed again, such as after the routes changed."""
    found = {row.id for row in standings.routed_by(connection, BASIS) if row.basis != basis_of(row, current)}
    return sorted(found if current.observe_only else found | standings.only_observed(connection))

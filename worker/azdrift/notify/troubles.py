"""Reports a health check that keeps failing as a trouble, and reports its recovery when it passes again."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from azdrift.ledger import history, outbox, timers, troubles
from azdrift.ledger.history import Entry
from azdrift.ledger.troubles import Trouble
from azdrift.logs import log
from azdrift.model.notices import RECOVERED, TROUBLE, Urgency
from azdrift.notify import health_checks
from azdrift.notify.health_checks import FailedCheck
from azdrift.notify.payloads import Payloads
from azdrift.notify.policy import Policy

_STATE_KINDS = (health_checks.STATE_UNREADABLE, health_checks.STATE_WARNING)


TroubleChange = tuple[Trouble | None, Trouble | None]


@dataclass(frozen=True)
class TroubleReporter:
    policy: Policy
    payloads: Payloads
    trouble_seconds: float
    now: float
    # The checks of states are cheap and run every time. The others run only when this is set.
    thorough: bool

    def changes(self, connection: Connection) -> list[TroubleChange]:
        """Runs the health checks. Returns each trouble that changed, as stored and as it should be now."""
        found = list(health_checks.of_states(connection))
        if self.thorough:
            found += health_checks.of_subscriptions(connection)
            found += health_checks.of_provider(connection)
            found += health_checks.of_events(connection)
            found += (s for s in health_checks.of_receivers(connection) if s.subject in self.policy.receivers)
        stored = {
            trouble.id: trouble
            for trouble in troubles.current_troubles(connection, unreported=True)
            if self.thorough or trouble.kind in _STATE_KINDS
        }
        changes: list[TroubleChange] = []
        for failure in {failure.id: failure for failure in found}.values():
            before = stored.pop(failure.id, None)
            if (after := self._next(before, failure)) != before:
                changes.append((before, after))
        return changes + [(before, None) for before in stored.values()]

    def send(self, connection: Connection) -> None:
        """Stores the troubles that changed, and notifies their receivers."""
        # The row is a lock, so that of two servers one reports and the other finds nothing left to do.
        timers.set_due(connection, "troubles", self.now)
        for before, after in self.changes(connection):
            if after:
                troubles.save(connection, after)
                self._report(connection, before, after)
            elif before:
                troubles.remove(connection, before)
                self._report_recovery(connection, before)

    def _next(self, before: Trouble | None, failure: FailedCheck) -> Trouble:
        """Returns the trouble as it should be now, with the receivers that should have heard of it."""
        since = before.since if before else failure.since or self.now
        trouble = Trouble(
            failure.id,
            failure.kind,
            failure.subject,
            str(failure.concerned[0].severity),
            failure.title,
            failure.detail,
            failure.remedy,
            since,
            before.reported_at if before else None,
            before.told if before else [],
            before.observed if before else [],
        )
        if trouble.reported_at is None:
            if failure.kind != health_checks.STATE_WARNING and self.now - since < self.trouble_seconds:
                return trouble
            trouble = replace(trouble, reported_at=self.now)
        broken = failure.subject if failure.kind == health_checks.RECEIVER_BROKEN else None
        receivers = set(self.policy.receivers_of_trouble(failure.concerned, but=broken))
        if self.policy.observe_only:
            return replace(trouble, observed=sorted(receivers.union(trouble.observed) - set(trouble.told)))
        return replace(trouble, told=sorted(receivers.union(trouble.told)), observed=[])

    def _report(self, connection: Connection, before: Trouble | None, after: Trouble) -> None:
        if after.reported_at is not None and not (before and before.reported_at is not None):
            log.error("trouble", kind=after.kind, subject=after.subject, detail=after.detail)
            history.add(
                connection, [Entry(self.now, after.id, "trouble", None, after.title, after.to_json())]
            )
        told = set(after.told).difference(before.told if before else ())
        observed = set(after.observed).difference(before.observed if before else ())
        self._tell(connection, TROUBLE, after, told, observed)

    def _report_recovery(self, connection: Connection, trouble: Trouble) -> None:
        if trouble.reported_at is not None:
            log.info("recovered", kind=trouble.kind, subject=trouble.subject)
            history.add(connection, [Entry(self.now, trouble.id, "recovered", details=trouble.to_json())])
            self._tell(connection, RECOVERED, trouble, trouble.told, trouble.observed)

    def _tell(
        self,
        connection: Connection,
        news: str,
        trouble: Trouble,
        told: Collection[str],
        observed: Collection[str],
    ) -> None:
        if not told and not observed:
            return
        # A trouble can come back under the same ID after its row is gone, so its history numbers it.
        sequence = history.history_of(connection, trouble.id, limit=1)[0].number
        status = {"status": "open" if news == TROUBLE else "resolved", "sequence": sequence}
        payload = self.payloads.of_trouble(news, trouble.to_json() | status, self.now)
        for name in self.policy.receivers:
            if name in told or name in observed:
                outbox.add(connection, name, payload, self.now, Urgency.FIRST, observed=name not in told)

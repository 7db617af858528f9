"""Sends the notices that are due in the outbox, and records each outcome only after the attempt."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import structlog
from sqlalchemy import Connection

from azdrift.ledger import findings, history, outbox, rate_limits, tickets
from azdrift.ledger.database import Ledger
from azdrift.ledger.deliveries import Notice, count_delivery
from azdrift.ledger.tickets import Ticket
from azdrift.logs import describe, log
from azdrift.model.documents import JsonObject
from azdrift.model.notices import DIGEST, SINCE_RESOLVED, TROUBLE
from azdrift.model.retries import backoff
from azdrift.model.times import timestamp, timestamp_or_none
from azdrift.notify.tickets import Postponed, TicketSync
from azdrift.receivers import Receiver, Sender, SendFailed, Tracker
from azdrift.receivers.setup import TicketSetup
from azdrift.settings.schema import Settings

LONGEST_RETRY = 600.0
GIVE_UP_SECONDS = 72 * 3600.0


@dataclass
class Deliverer:
    ledger: Ledger
    receivers: Mapping[str, Receiver]
    settings: Settings
    clock: Callable[[], float]
    # This is called when a notice has been made due again later.
    wake: Callable[[], None] = lambda: None

    def __post_init__(self) -> None:
        self._setups = self.settings.receiver_setups()
        self._paces = {name: setup.pace for name, setup in self._setups.items() if setup.pace.interval}
        # Receivers with no rate limit, which are webhooks, come first so that they hear at once.
        self._order = sorted(self.receivers, key=lambda name: name in self._paces)
        self._has_trackers = any(isinstance(receiver, Tracker) for receiver in self.receivers.values())
        self._taking = threading.Lock()
        self._busy: Counter[str] = Counter()
        self._warned_of: set[str] = set()

    def deliver_next(self) -> bool:
        """Makes one attempt. Returns False when nothing is due at a receiver that has a thread to spare."""
        with self._taking:
            free = [name for name in self._order if self._busy[name] < self._setups[name].threads]
            with self.ledger.transaction() as connection:
                work = self._take(connection, free)
            if work is None:
                return False
            self._busy[work.receiver] += 1
        try:
            with structlog.contextvars.bound_contextvars(receiver=work.receiver, finding=work.finding_id):
                if isinstance(work, Notice):
                    self._deliver(work)
                else:
                    self._close_duplicates(work)
        finally:
            with self._taking:
                self._busy[work.receiver] -= 1
        return True

    def _take(self, connection: Connection, free: list[str]) -> Notice | Ticket | None:
        now = self.clock()
        if notice := outbox.take(connection, free, now, self._paces):
            return replace(notice, payload=_as_of_now(connection, notice.payload))
        if self._has_trackers:
            suspected = tickets.suspected_by(connection, now) - rate_limits.held(connection, now).keys()
            for name in suspected.intersection(free):
                if ticket := tickets.take_suspected(connection, name, now, now + LONGEST_RETRY):
                    return ticket
        for name in set(outbox.owed(connection)) - self.receivers.keys() - self._warned_of:
            log.error("notices are waiting: this worker lacks the receiver's settings", receiver=name)
            self._warned_of.add(name)
        return None

    def _deliver(self, notice: Notice) -> None:
        receiver = self.receivers[notice.receiver]
        resource = notice.payload["data"].get("resource_id")
        context = {"notice": notice.id} | ({"resource": resource.lower()} if resource else {})
        with structlog.contextvars.bound_contextvars(**context):
            try:
                if isinstance(receiver, Sender):
                    receiver.send(notice.id, notice.payload)
                else:
                    with self._ticket_sync(notice.receiver, receiver, paid=1) as sync:
                        sync.file(notice)
            except Postponed as delay:
                with self.ledger.transaction() as connection:
                    outbox.failed(connection, notice, str(delay), delay.until)
                self.wake()
            except SendFailed as failure:
                self._failed(notice, failure)
            except Exception as error:
                log.exception("notice could not be sent")
                self._failed(notice, SendFailed(f"internal error: {describe(error)}"))
            else:
                with self.ledger.transaction() as connection:
                    rate_limits.succeeded(connection, notice.receiver, self.clock())
                    outbox.delivered(connection, notice, self.clock())
                    count_delivery(self.ledger.counters, connection, notice, self.clock())
                log.info("notice delivered", type=notice.payload["type"])
                if notice.receiver in self._paces:
                    self.wake()

    def _failed(self, notice: Notice, failure: SendFailed) -> None:
        now, name, reason = self.clock(), notice.receiver, str(failure)
        self.ledger.counters.count("delivery_failures", {"receiver": name})
        give_up = failure.final or now - notice.created_at > GIVE_UP_SECONDS
        with self.ledger.transaction() as connection:
            if failure.retry_after:
                rate_limits.pause(connection, name, now + failure.retry_after)
            free_at = rate_limits.failed(
                connection, name, reason, now, parks=failure.parks, strike=notice.attempts == 1
            )
            # Where the fault is the receiver's, the notice need not wait any longer than the others.
            own_wait = 0.0 if failure.parks else backoff(notice.attempts, longest=LONGEST_RETRY)
            retry_at = max(free_at, now + own_wait)
            outbox.failed(connection, notice, reason, None if give_up else retry_at)
        if give_up:
            log.error("notice given up on", reason=reason, attempts=notice.attempts)
        else:
            log.warning("notice not delivered", reason=reason, retry_in=round(retry_at - now, 1))
        self.wake()

    def _close_duplicates(self, ticket: Ticket) -> None:
        tracker = self.receivers[ticket.receiver]
        try:
            if not isinstance(tracker, Tracker):
                with self.ledger.transaction() as connection:
                    tickets.save(connection, ticket, replace(ticket, due_at=None))
                return
            with self._ticket_sync(ticket.receiver, tracker, paid=0) as sync:
                sync.close_duplicates(ticket)
        except SendFailed as failure:
            log.warning("duplicate tickets could not be looked for or closed", reason=str(failure))
            with self.ledger.transaction() as connection:
                rate_limits.pause(connection, ticket.receiver, self.clock() + failure.retry_after)
                if self.clock() - ticket.asked_at > GIVE_UP_SECONDS:
                    tickets.save(connection, ticket, replace(ticket, due_at=None))
        except Postponed:
            return

    @contextmanager
    def _ticket_sync(self, name: str, tracker: Tracker, paid: int) -> Iterator[TicketSync]:
        """Yields a TicketSync, and then charges the rate limit with its writes beyond the `paid` ones."""
        setup = self._setups[name]
        assert isinstance(setup, TicketSetup)
        sync = TicketSync(self.ledger, tracker, setup.reopen_hours * 3600, self.clock)
        try:
            yield sync
        finally:
            pause, tracker.pause_seconds = tracker.pause_seconds, 0.0
            if pause or sync.writes > paid:
                with self.ledger.transaction() as connection:
                    rate_limits.pause(connection, name, self.clock() + pause)
                    rate_limits.spend(connection, name, setup.pace, self.clock(), max(sync.writes - paid, 0))


def _as_of_now(connection: Connection, payload: JsonObject) -> JsonObject:
    """Marks a payload whose subject ended while the notice waited, so that it is not taken for a new alarm.

    Only the mark is added, since later notices tell the rest.
    """
    data = payload["data"]
    if data.get("status") != "open":
        return payload
    if payload["type"] == DIGEST:
        return payload | {"data": _marked_digest(connection, data)}
    if payload["type"] == TROUBLE:
        last = history.history_of(connection, data["id"], limit=1)
        ended = timestamp(last[0].at) if last and last[0].event == "recovered" else None
        return payload | {"data": _marked(data, ended)}
    return payload | {"data": _marked_finding(connection, data)}


def _marked_finding(connection: Connection, data: JsonObject) -> JsonObject:
    # One that has opened again is still an alarm.
    latest = findings.latest(connection, data["id"]) if data["status"] == "open" else None
    return _marked(data, timestamp_or_none(latest.resolved_at) if latest else None)


def _marked_digest(connection: Connection, data: JsonObject) -> JsonObject:
    """Marks each finding that a digest lists, and the digest itself if it lists all and all have ended."""
    listed = [_marked_finding(connection, one) for one in data.get("findings", ())]
    ends = [one.get(SINCE_RESOLVED) or one["resolved_at"] for one in listed]
    is_over = len(listed) == data["count"] and all(ends)
    return _marked(data | {"findings": listed}, max(ends, default=None) if is_over else None)


def _marked(data: JsonObject, ended: str | None) -> JsonObject:
    return data | {SINCE_RESOLVED: ended} if ended else data

"""Brings a finding's ticket in line with a notice.

- The intent to create is committed first. If no answer is recorded, the fingerprint is looked for, and only
  after the service's lag is the ticket created again. Duplicates are then looked for during a day.
- Each step can be repeated: the ticket's state is read anew at each attempt.
- What a person closed or deleted stays so until the finding has resolved and opened again.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from azdrift.ledger import outbox, tickets
from azdrift.ledger.database import Ledger
from azdrift.ledger.deliveries import Notice
from azdrift.ledger.tickets import Ticket
from azdrift.model import notices
from azdrift.model.findings import Severity
from azdrift.receivers import SendFailed, Tracker
from azdrift.receivers.wording import as_ticket, is_over, remark_on

SUSPICION_SECONDS = 24 * 3600.0


class Postponed(Exception):
    """Nothing failed, but the notice cannot go on before the time `until`."""

    def __init__(self, reason: str, until: float) -> None:
        super().__init__(reason)
        self.until = until


@dataclass
class TicketSync:
    """Makes one attempt to bring a ticket up to date, or to close its duplicates."""

    ledger: Ledger
    tracker: Tracker
    reopen_seconds: float
    clock: Callable[[], float]
    notice: Notice | None = None
    writes: int = 0

    def file(self, notice: Notice) -> None:
        """Creates, updates, reopens or closes the finding's ticket, as the notice requires."""
        self.notice = notice
        data, over = notice.payload["data"], is_over(notice.payload)
        with self.ledger.reading() as connection:
            every = tickets.of_finding(connection, notice.finding_id)
        ours = [it for it in every if (it.receiver, it.place) == (notice.receiver, self.tracker.place)]
        ticket = ours[0] if ours else None
        if ticket and ticket.status == "creating":
            ticket = self._recover(ticket)
        if ticket and ticket.key and ticket.status != "deleted":
            ticket = self._refresh(ticket, ticket.key)
        if over:
            if ticket:
                self._close(ticket, notice)
            return
        opening = str(data.get("opened_at") or data.get("since") or "")
        news = {"opening": opening, "severity": data.get("severity") or "medium", "notice_id": notice.id}
        if ticket and ticket.status == "closed" and ticket.key and self._is_recent(ticket, notice):
            ticket = self._reopen(ticket, ticket.key)
        if ticket and ticket.key and ticket.status in ("open", "closing"):
            self._update(ticket, ticket.key, notice, news)
        elif ticket and ticket.status in ("dismissed", "deleted") and ticket.opening == opening:
            self._comment_on_dismissed(ticket, notice, news)
        elif ticket and ticket.status == "creating":
            again = self.clock() + self.tracker.lag_seconds
            self._create(self._save(ticket, **news, asked_at=self.clock(), due_at=again), notice)
        else:
            self._create(self._record_intent(notice, news, len(ours)), notice)

    def close_duplicates(self, ticket: Ticket) -> None:
        """Closes the other open tickets with the same fingerprint, and schedules the next look for them."""
        if ticket.status != "creating" and ticket.place == self.tracker.place:
            found = self.tracker.find(ticket.fingerprint, ticket.created_at)
            others = [it for it in found if it.key != ticket.key and self.tracker.state(it.key) == "open"]
            is_wanted = ticket.closed_at is None
            if others and is_wanted and self.tracker.state(ticket.key or "") != "open":
                # A person closed our ticket as the duplicate, so the other one takes its place.
                kept = others.pop(0)
                ticket = self._save(ticket, key=kept.key, url=kept.url, status="open")
            for other in others:
                same = f"A duplicate of {ticket.url or ticket.key}." if ticket.key else "It has resolved."
                self._write(self.tracker.close, other.key, duplicate=True)
                self._write(self.tracker.comment, other.key, [same])
        age = self.clock() - ticket.asked_at
        self._save(ticket, due_at=self.clock() + max(age, 60.0) if age < SUSPICION_SECONDS else None)

    def _record_intent(self, notice: Notice, news: dict[str, Any], earlier: int) -> Ticket:
        name = "\n".join((notice.receiver, notice.finding_id, news["opening"], str(earlier)))
        ticket = Ticket(
            receiver=notice.receiver,
            finding_id=notice.finding_id,
            place=self.tracker.place,
            fingerprint="azdrift-" + hashlib.sha256(name.encode()).hexdigest()[:16],
            status="creating",
            created_at=self.clock(),
            asked_at=self.clock(),
            **news,
        )
        with self.ledger.transaction() as connection:
            if outbox.renew(connection, notice, self.clock()):
                return tickets.add(connection, ticket)
        raise self._overtaken()

    def _create(self, ticket: Ticket, notice: Notice) -> None:
        try:
            filed = self._write(self.tracker.create, ticket.fingerprint, as_ticket(notice.payload))
        except SendFailed as failure:
            # The ticket surely does not exist, unless an earlier attempt made it.
            if not failure.may_have_arrived and ticket.due_at is None:
                with self.ledger.transaction() as connection:
                    tickets.forget(connection, ticket)
            raise
        self._save(ticket, status="open", key=filed.key, url=filed.url)

    def _recover(self, ticket: Ticket) -> Ticket:
        """Looks for a ticket whose creation went unanswered. Raises Postponed while it may still show up."""
        if found := self.tracker.find(ticket.fingerprint, ticket.created_at):
            due_at = self.clock() if len(found) > 1 else ticket.due_at
            return self._save(ticket, status="open", key=found[0].key, url=found[0].url, due_at=due_at)
        now, shows_at = self.clock(), ticket.asked_at + self.tracker.lag_seconds
        if now < shows_at:
            soon = now + max(now - ticket.asked_at, 2.0)
            raise Postponed("waiting to learn whether the ticket was created", min(soon, shows_at))
        return ticket

    def _refresh(self, ticket: Ticket, key: str) -> Ticket:
        """Reads the state of the ticket at the service, where a person may have changed it."""
        state = self.tracker.state(key)
        if state == "deleted":
            return self._save(ticket, status="deleted")
        if state == "open":
            return ticket if ticket.status == "closing" else self._save(ticket, status="open")
        if ticket.status == "closing":
            return self._save(ticket, status="closed")
        return self._save(ticket, status="dismissed") if ticket.status == "open" else ticket

    def _is_recent(self, ticket: Ticket, notice: Notice) -> bool:
        return max(notice.created_at - (ticket.closed_at or 0.0), 0.0) < self.reopen_seconds

    def _reopen(self, ticket: Ticket, key: str) -> Ticket:
        try:
            self._write(self.tracker.reopen, key)
        except SendFailed as failure:
            if not failure.final:
                raise
            # Some workflows have no way back. The drift gets a new ticket.
            return ticket
        return self._save(ticket, status="open")

    def _update(self, ticket: Ticket, key: str, notice: Notice, news: dict[str, Any]) -> None:
        if ticket.notice_id != notice.id:
            if notice.payload["type"] != notices.REMINDER:
                self._write(self.tracker.rewrite, key, ticket.fingerprint, as_ticket(notice.payload))
            # A summary changes often, and each comment sends mail.
            if notice.payload["type"] != notices.DIGEST:
                self._comment(key, remark_on(notice.payload))
        self._save(ticket, **news, status="open", closed_at=None)

    def _comment_on_dismissed(self, ticket: Ticket, notice: Notice, news: dict[str, Any]) -> None:
        has_risen = Severity(news["severity"]).rank > Severity(ticket.severity).rank
        if ticket.key and ticket.status == "dismissed" and has_risen:
            aside = "Its severity has risen since this was closed. Reopen it to have it kept up to date."
            self._comment(ticket.key, [*remark_on(notice.payload), aside])
            self._save(ticket, **news)

    def _close(self, ticket: Ticket, notice: Notice) -> None:
        now = notice.created_at
        if ticket.status == "creating":
            self._save(ticket, status="closed", closed_at=now, due_at=self.clock() + self.tracker.lag_seconds)
        elif ticket.key and ticket.status in ("open", "closing"):
            if ticket.notice_id != notice.id:
                self._comment(ticket.key, remark_on(notice.payload))
            ticket = self._save(ticket, status="closing", notice_id=notice.id, closed_at=now)
            self._write(self.tracker.close, ticket.key)
            self._save(ticket, status="closed", due_at=ticket.due_at and self.clock())
        elif ticket.closed_at is None:
            # A digest or a trouble can return under the same ID and time.
            self._save(ticket, closed_at=now, opening="over")

    def _comment(self, key: str, lines: list[str]) -> None:
        try:
            self._write(self.tracker.comment, key, lines)
        except SendFailed as failure:
            # A comment that is refused must not keep a ticket open, or out of date.
            if not failure.final:
                raise

    def _write(self, call: Callable[..., Any], *arguments: object, **options: object) -> Any:
        """Makes one write to the service, after renewing the claim on the notice."""
        if self.notice:
            with self.ledger.transaction() as connection:
                if not outbox.renew(connection, self.notice, self.clock()):
                    raise self._overtaken()
        self.writes += 1
        return call(*arguments, **options)

    def _save(self, ticket: Ticket, **changes: Any) -> Ticket:
        after = replace(ticket, **changes)
        if after != ticket:
            with self.ledger.transaction() as connection:
                if not tickets.save(connection, ticket, after):
                    raise self._overtaken()
        return after

    def _overtaken(self) -> Postponed:
        return Postponed("another worker was writing to the ticket", self.clock() + 1.0)

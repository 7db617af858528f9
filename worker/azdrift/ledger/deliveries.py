"""Tells what became of notices, how long they took and how each receiver is doing."""

from dataclasses import dataclass, fields
from typing import Literal

from sqlalchemy import ColumnElement, Connection, TextClause, bindparam, func, select, update

from azdrift.ledger.counters import Counters
from azdrift.ledger.records import shown
from azdrift.ledger.statements import during
from azdrift.ledger.tables.findings import findings
from azdrift.ledger.tables.outbox import UNDELIVERED, notices, receiver_health, receivers
from azdrift.model.documents import JsonObject

# An `undelivered` notice was given up on. It becomes `retried` once a retry has dealt with it.
NoticeStatus = Literal["waiting", "delivered", "undelivered", "withheld", "retried"]

_HAS: dict[NoticeStatus, ColumnElement[bool] | TextClause] = {
    "waiting": notices.c.due_at.is_not(None),
    "delivered": notices.c.delivered_at.is_not(None),
    "undelivered": UNDELIVERED,
    "withheld": notices.c.withheld.is_not(None),
    "retried": notices.c.retried_at.is_not(None),
}

# These are the upper bounds of the histogram of the seconds from an event to its notice.
LATENCY_BOUNDS = (0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 15.0, 60.0, 300.0, 3600.0, float("inf"))

_RECEIVED = select(findings.c.received_at).where(
    findings.c.id == bindparam("about"), findings.c.updated_at == bindparam("made")
)


@dataclass(frozen=True)
class Notice:
    number: int
    id: str
    receiver: str
    finding_id: str
    payload: JsonObject
    priority: int
    attempts: int
    error: str | None
    withheld: str | None
    created_at: float
    due_at: float | None
    delivered_at: float | None
    retried_at: float | None

    @property
    def status(self) -> NoticeStatus:
        if self.due_at is not None:
            return "waiting"
        if self.delivered_at is not None:
            return "delivered"
        return "withheld" if self.withheld else "undelivered" if self.retried_at is None else "retried"

    def to_json(self) -> JsonObject:
        return {
            "id": self.id,
            "receiver": self.receiver,
            "type": self.payload["type"],
            "finding": self.finding_id,
            "opening": self.payload["data"].get("opening"),
            "address": self.payload["data"].get("address"),
            **shown(self, "status", "attempts", "error", "withheld", "created_at", "due_at", "delivered_at"),
        }


@dataclass(frozen=True)
class Health:
    receiver: str
    # This is false of a receiver that the settings no longer have.
    configured: bool
    # Nothing that was tried has arrived since this time.
    failing_since: float | None
    error: str | None
    waiting: int
    undelivered: int
    # The oldest notice that waits was made at this time.
    oldest_at: float | None
    # This time may lie in the past.
    paused_until: float | None
    delivered_at: float | None

    def to_json(self) -> JsonObject:
        return shown(self)


COLUMNS = [notices.c[field.name] for field in fields(Notice)]
_ALL = select(*COLUMNS)


def page(
    connection: Connection,
    *,
    status: NoticeStatus | None = None,
    receiver: str | None = None,
    finding_id: str | None = None,
    before: int | None = None,
    since: float | None = None,
    until: float | None = None,
    limit: int = 100,
) -> list[Notice]:
    """Returns notices, newest first. The next page is `before` the last one's `number`."""
    query = _ALL.where(*during(notices.c.created_at, since, until))
    if status:
        query = query.where(_HAS[status])
    if receiver is not None:
        query = query.where(notices.c.receiver == receiver)
    if finding_id is not None:
        query = query.where(notices.c.finding_id == finding_id)
    if before is not None:
        query = query.where(notices.c.number < before)
    return [Notice(*row) for row in connection.execute(query.order_by(notices.c.number.desc()).limit(limit))]


def find(connection: Connection, notice_id: str) -> Notice | None:
    row = connection.execute(_ALL.where(notices.c.id == notice_id)).first()
    return Notice(*row) if row else None


def undelivered_subjects(connection: Connection) -> list[tuple[str, str]]:
    """Lists each receiver with the ID of each finding, digest or trouble that it has lost a notice about."""
    subject = (notices.c.receiver, notices.c.finding_id)
    query = select(*subject).where(UNDELIVERED).group_by(*subject).order_by(func.min(notices.c.number))
    return [tuple(row) for row in connection.execute(query)]


def mark_retried(connection: Connection, receiver: str, finding_id: str, now: float) -> bool:
    """Returns False when there is no undelivered notice to mark, as after somebody else's retry."""
    about = (notices.c.receiver == receiver, notices.c.finding_id == finding_id)
    return connection.execute(update(notices).where(UNDELIVERED, *about).values(retried_at=now)).rowcount > 0


def hasten(connection: Connection, receiver: str, finding_id: str | None, now: float) -> None:
    """Ends the backoff of the notices that wait, of one finding or of all."""
    query = update(notices).where(notices.c.receiver == receiver, notices.c.due_at > now, ~notices.c.sending)
    if finding_id is not None:
        query = query.where(notices.c.finding_id == finding_id)
    connection.execute(query.values(due_at=now))


def broken(connection: Connection) -> dict[str, tuple[float, str]]:
    """Returns since when and why each failing receiver fails. It is cheap enough to ask every second."""
    table = receiver_health
    query = select(table.c.name, table.c.failing_since, table.c.error).where(
        table.c.failing_since.is_not(None)
    )
    return {name: (since, error) for name, since, error in connection.execute(query)}


def configured_receivers(connection: Connection) -> set[str]:
    return set(connection.scalars(select(receivers.c.name)))


def health(connection: Connection) -> list[Health]:
    """Reports on the receivers that `serve` has, and on any other that notices are still owed to."""
    counted = select(notices.c.receiver, func.count().label("total")).group_by(notices.c.receiver)
    oldest = func.min(notices.c.created_at).label("oldest")
    waiting = {
        row.receiver: row for row in connection.execute(counted.add_columns(oldest).where(_HAS["waiting"]))
    }
    undelivered = {row.receiver: row.total for row in connection.execute(counted.where(UNDELIVERED))}
    known = {row.name: row for row in connection.execute(select(receiver_health))}
    configured, result = configured_receivers(connection), []
    for name in sorted({*configured, *waiting, *undelivered}):
        row, backlog = known.get(name), waiting.get(name)
        result.append(
            Health(
                receiver=name,
                configured=name in configured,
                failing_since=row.failing_since if row else None,
                error=row.error if row else None,
                waiting=backlog.total if backlog else 0,
                undelivered=undelivered.get(name, 0),
                oldest_at=backlog.oldest if backlog else None,
                paused_until=(max(row.paused_until, row.parked_until) or None) if row else None,
                delivered_at=row.delivered_at if row else None,
            )
        )
    return result


def count_delivery(counters: Counters, connection: Connection, notice: Notice, now: float) -> None:
    """Counts a delivery. A notice that was held back waited on purpose, so its latency is left out."""
    counters.count("deliveries", {"receiver": notice.receiver})
    received_at = connection.scalar(_RECEIVED, {"about": notice.finding_id, "made": notice.created_at})
    if received_at is not None:
        seconds = max(0.0, now - received_at)
        counters.count("latency", {"bound": str(next(bound for bound in LATENCY_BOUNDS if seconds <= bound))})
        counters.count("latency_milliseconds", amount=round(seconds * 1000))

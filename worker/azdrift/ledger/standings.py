"""The notification log: what each receiver has heard of a finding, and when to route the finding again.

Whoever decides on a finding's notices locks its row, so two processes never send the same news.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, select, update

from azdrift.ledger.acceptances import Acceptance
from azdrift.ledger.database import batches
from azdrift.ledger.findings import IS_OPEN
from azdrift.ledger.statements import lock, unless_locked
from azdrift.ledger.tables.findings import findings
from azdrift.ledger.tables.notify import acceptances, silences, standings
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Severity


@dataclass
class NotificationLog:
    """One finding's row of the `standings` table, whose definition explains the fields."""

    finding_id: str
    sequence: int
    told: JsonObject
    observed: JsonObject | None
    recent: list[tuple[float, bool]]
    damped_until: float | None
    quiet: str | None
    silence: str | None
    unrouted: bool
    basis: str | None
    subscription: str | None
    unannounced_at: float | None
    due_at: float | None


def hold(connection: Connection, finding_id: str) -> NotificationLog:
    """Locks the finding's row until the transaction ends, and creates it if there is none."""
    return NotificationLog(**lock(connection, standings, finding_id=finding_id, told={})._mapping)


def save(connection: Connection, log: NotificationLog) -> None:
    values = {name: value for name, value in vars(log).items() if name != "finding_id"}
    connection.execute(update(standings).where(standings.c.finding_id == log.finding_id), values)


def anything_due(connection: Connection, now: float) -> bool:
    """Returns whether a silence starts or ends, an acceptance expires or a finding is due, in one query."""
    starts = (silences.c.starts_at <= now) & ~silences.c.begun
    ends = (silences.c.ends_at <= now) & ~silences.c.closed
    conditions = (starts, ends, acceptances.c.expires_at <= now, *_due_conditions(now))
    return any(connection.execute(select(*(exists().where(one) for one in conditions))).one())


def _due_conditions(now: float) -> list[ColumnElement[bool]]:
    """A finding is due at its own time, or when its silence is ended early. Each has its own index."""
    ended = select(silences.c.id).where(silences.c.ends_at <= now, silences.c.ended_by.is_not(None))
    return [standings.c.due_at <= now, standings.c.silence.in_(ended)]


def take_due(connection: Connection, now: float, limit: int) -> list[NotificationLog]:
    """Locks due rows. Critical findings come first, since the end of a silence can make thousands due."""
    is_critical = exists().where(
        findings.c.id == standings.c.finding_id,
        IS_OPEN,
        findings.c.severity == Severity.CRITICAL.value,
    )
    for condition in _due_conditions(now):
        query = select(standings).where(condition).order_by(~is_critical, standings.c.due_at).limit(limit)
        if rows := connection.execute(query.with_for_update(skip_locked=True)).all():
            return [NotificationLog(**row._mapping) for row in rows]
    return []


def take_unless_held(connection: Connection, finding_ids: Sequence[str]) -> list[NotificationLog]:
    """Locks the rows of these findings, and leaves out those that a check holds."""
    query = select(standings).with_for_update(skip_locked=True)
    return [
        NotificationLog(**row._mapping)
        for batch in batches(finding_ids)
        for row in connection.execute(query.where(standings.c.finding_id.in_(batch)))
    ]


def make_due(connection: Connection, finding_id: str, at: float) -> None:
    connection.execute(update(standings).where(standings.c.finding_id == finding_id).values(due_at=at))


def make_due_unless_held(connection: Connection, finding_ids: Sequence[str], at: float) -> None:
    """Makes findings due. It skips those that a check holds, and so routes: waiting could deadlock."""
    for batch in batches(finding_ids):
        free = unless_locked(standings, standings.c.finding_id.in_(batch))
        connection.execute(update(standings).where(free).values(due_at=at))


def routed_by(connection: Connection, columns: Sequence[str]) -> Sequence[Row[Any]]:
    """Returns each open finding's `id` and given columns, with the `basis` that it was last routed on."""
    query = select(findings.c.id, standings.c.basis, *(findings.c[name] for name in columns))
    query = query.join(standings, standings.c.finding_id == findings.c.id)
    return connection.execute(query.where(IS_OPEN)).all()


def only_observed(connection: Connection) -> set[str]:
    """Returns the IDs of the findings whose notices observe-only mode kept back."""
    return set(connection.scalars(select(standings.c.finding_id).where(standings.c.observed.is_not(None))))


def stored_standings(
    connection: Connection, finding_ids: Sequence[str]
) -> dict[str, tuple[float | None, bool, Acceptance | None]]:
    """Returns until when each finding is damped, whether it reaches nobody, and its stored acceptance."""
    query = select(findings.c.id, standings.c.damped_until, standings.c.unrouted, acceptances).select_from(
        findings
    )
    for table in (standings, acceptances):
        query = query.outerjoin(table, table.c.finding_id == findings.c.id)
    return {
        row.id: (row.damped_until, bool(row.unrouted), Acceptance(*row[3:]) if row.finding_id else None)
        for batch in batches(finding_ids)
        for row in connection.execute(query.where(findings.c.id.in_(batch)))
    }

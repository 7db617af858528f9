"""Reports how far the checks have got, for the API, the metrics and the page."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, case, func, select

from azdrift.ledger.due import Priority
from azdrift.ledger.tables.index import claims
from azdrift.ledger.tables.work import counters, roots

# The counter of this name counts the times that a worker had work, and no budget for it.
BUDGET_WAITS = "budget_waits"


@dataclass(frozen=True)
class Backlog:
    # So many roots are due by now, whether or not a worker has begun on them.
    roots: int
    # An event marked so many of those.
    events: int
    oldest_seconds: float
    # So many roots are due later, for a retry or after the pause within a burst.
    postponed: int


def backlog(connection: Connection, now: float) -> Backlog:
    ready = roots.c.due_at <= now
    total, waiting, events, oldest = connection.execute(
        select(
            func.count(),
            func.count(case((ready, 1))),
            func.count(case((ready & (roots.c.priority < int(Priority.SWEEP)), 1))),
            func.min(roots.c.due_at),
        ).where(roots.c.due_at.is_not(None))
    ).one()
    return Backlog(waiting, events, now - oldest if waiting else 0.0, total - waiting)


def last_progress(connection: Connection, names: Collection[str] = ("checks",)) -> float | None:
    """Returns when any of these counters last grew. By default that is when a check last ended."""
    return connection.scalars(
        select(func.max(counters.c.updated_at)).where(counters.c.name.in_(names))
    ).first()


@dataclass(frozen=True)
class StateProgress:
    oldest: float | None
    latest: float | None


def checks_by_state(connection: Connection) -> dict[str, StateProgress]:
    """Returns when each state's roots were checked. Only a check that left nothing to retry counts."""
    pairs = select(claims.c.state, claims.c.root).where(~claims.c.removed).distinct().subquery()
    at = roots.c.checked_at
    query = (
        select(pairs.c.state, func.min(at), func.max(at))
        .join_from(pairs, roots, pairs.c.root == roots.c.root)
        .group_by(pairs.c.state)
    )
    return {state: StateProgress(oldest, latest) for state, oldest, latest in connection.execute(query)}

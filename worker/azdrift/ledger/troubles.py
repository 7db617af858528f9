"""Troubles, which are the watcher's alerts about itself, and the queries behind its health checks."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, func, select

from azdrift.ledger.index import LOADING, IndexedState, states_where
from azdrift.ledger.records import shown
from azdrift.ledger.statements import put
from azdrift.ledger.tables.findings import gaps
from azdrift.ledger.tables.index import states
from azdrift.ledger.tables.notify import standings, troubles
from azdrift.ledger.tables.work import roots
from azdrift.model.documents import JsonObject
from azdrift.model.findings import NO_PROVIDER

_LACKS_PROVIDER = gaps.c.reason.startswith(NO_PROVIDER)


@dataclass(frozen=True)
class Trouble:
    id: str
    kind: str
    subject: str
    severity: str
    title: str
    detail: str
    remedy: str
    since: float
    reported_at: float | None
    told: list[str]
    observed: list[str]

    def to_json(self) -> JsonObject:
        return shown(self, "id", "kind", "subject", "severity", "title", "detail", "remedy", "since")


def current_troubles(connection: Connection, *, unreported: bool = False) -> list[Trouble]:
    """Lists troubles, oldest first. `unreported` adds those that have not yet lasted `trouble_seconds`."""
    rows = connection.execute(select(troubles).order_by(troubles.c.since, troubles.c.id))
    return [Trouble(**row._mapping) for row in rows if unreported or row.reported_at is not None]


def save(connection: Connection, trouble: Trouble) -> None:
    put(connection, troubles, **vars(trouble))


def remove(connection: Connection, trouble: Trouble) -> None:
    connection.execute(delete(troubles).where(troubles.c.id == trouble.id))


def troubled_states(connection: Connection) -> list[IndexedState]:
    """Lists the states that have an error or a warning."""
    return states_where(connection, (states.c.error != LOADING) | (states.c.warnings != []))


def failing_roots(connection: Connection) -> list[tuple[str, str, int, int]]:
    """Lists the roots that Azure would not let us read, with the reason, tries and unchecked resources."""
    query = select(gaps.c.root, func.min(gaps.c.reason), func.max(roots.c.retries), func.count())
    query = query.join(roots, roots.c.root == gaps.c.root)
    query = query.where(gaps.c.kind == "unchecked", roots.c.retries > 0, ~roots.c.waits_for_state)
    rows = connection.execute(query.where(~_LACKS_PROVIDER).group_by(gaps.c.root))
    return [(root, reason, tries, resources) for root, reason, tries, resources in rows]


def without_provider(connection: Connection) -> tuple[dict[str, int], list[IndexedState]]:
    """Counts the resources that are unchecked for want of the provider by reason, and lists their states."""
    lacking = (gaps.c.kind == "unchecked") & _LACKS_PROVIDER
    counts = select(gaps.c.reason, func.count()).where(lacking).group_by(gaps.c.reason)
    found = states_where(connection, states.c.name.in_(select(gaps.c.state_name).where(lacking)))
    return dict(connection.execute(counts).all()), found


def root_count(connection: Connection, subscription: str) -> int:
    within = roots.c.root.startswith(f"/subscriptions/{subscription}", autoescape=True)
    return connection.scalar(select(func.count()).select_from(roots).where(within)) or 0


def last_drift_without_event(connection: Connection) -> dict[str, float]:
    """Returns, for each subscription, when a sweep last found drift that no event had announced."""
    query = select(standings.c.subscription, func.max(standings.c.unannounced_at))
    query = query.where(standings.c.unannounced_at.is_not(None)).group_by(standings.c.subscription)
    return dict(connection.execute(query).all())

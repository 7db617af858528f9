"""The state of grouping: how many single notices each receiver has had lately, and what waits for a digest.

Nobody waits for the lock on a group. Checks hold other locks when they come to it, so they could deadlock.
"""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, insert, select, union, update

from azdrift.ledger.database import batches
from azdrift.ledger.statements import add_new
from azdrift.ledger.tables.notify import critical_news, digest_entries, receiver_groups
from azdrift.model.findings import Severity
from azdrift.model.notices import RESOLVED


@dataclass(frozen=True)
class GroupKey:
    """Names a receiver's group. Observe-only mode has its own, so that it uses up no real allowance."""

    receiver: str
    observed: bool

    def within(self, table: Table) -> ColumnElement[bool]:
        return (table.c.receiver == self.receiver) & (table.c.observed == self.observed)


@dataclass
class Group:
    """A row of the `gates` table, whose definition explains the fields."""

    passed: list[float]
    storm: str | None
    digests: int
    due_at: float | None


@dataclass(frozen=True)
class DigestEntry:
    storm: str
    finding_id: str
    news: str
    severity: str
    title: str
    due_at: float | None
    number: int = 0


_GROUP = select(
    receiver_groups.c.passed, receiver_groups.c.storm, receiver_groups.c.digests, receiver_groups.c.due_at
)


def add(connection: Connection, key: GroupKey) -> None:
    add_new(connection, receiver_groups, [vars(key)])


def find(connection: Connection, key: GroupKey) -> Group | None:
    row = connection.execute(_GROUP.where(key.within(receiver_groups))).first()
    return Group(*row) if row else None


def try_hold(connection: Connection, key: GroupKey, *, unless_storm: bool = False) -> Group | None:
    """Locks and returns a group. Returns None if it is locked, is absent, or has a storm that is unwanted."""
    query = _GROUP.where(
        key.within(receiver_groups), *([receiver_groups.c.storm.is_(None)] if unless_storm else [])
    )
    row = connection.execute(query.with_for_update(skip_locked=True)).first()
    return Group(*row) if row else None


def save(connection: Connection, key: GroupKey, group: Group) -> None:
    connection.execute(update(receiver_groups).where(key.within(receiver_groups)), vars(group))


def add_critical(
    connection: Connection, key: GroupKey, actor: str, why: str, now: float, since: float, at_most: int
) -> list[str]:
    """Records critical news, and returns the reasons of that actor's other recent critical news."""
    table = critical_news
    query = select(table.c.why).where(key.within(table), table.c.at > since, table.c.actor == actor)
    before = list(connection.scalars(query.order_by(table.c.at.desc()).limit(at_most)))
    connection.execute(insert(table), vars(key) | {"at": now, "actor": actor, "why": why})
    return before


def forget_critical(connection: Connection, before: float) -> None:
    connection.execute(delete(critical_news).where(critical_news.c.at < before))


def due(connection: Connection, now: float) -> list[GroupKey]:
    """Returns the groups that have a digest to send or a storm to review."""
    parts = [
        select(table.c.receiver, table.c.observed).where(table.c.due_at <= now)
        for table in (receiver_groups, digest_entries)
    ]
    return [GroupKey(*row) for row in connection.execute(union(*parts))]


def add_entry(connection: Connection, key: GroupKey, entry: DigestEntry) -> None:
    values = {name: value for name, value in vars(entry).items() if name != "number"}
    connection.execute(insert(digest_entries), values | vars(key))


def waiting(connection: Connection, key: GroupKey) -> list[DigestEntry]:
    return _entries(connection, key.within(digest_entries) & digest_entries.c.due_at.is_not(None))


def postpone(connection: Connection, key: GroupKey, now: float, due_at: float) -> bool:
    """Puts off the entries that are due. Returns False, and does nothing, if one of them is critical."""
    is_due = key.within(digest_entries) & (digest_entries.c.due_at <= now)
    is_critical = (digest_entries.c.severity == Severity.CRITICAL.value) & (digest_entries.c.news != RESOLVED)
    if connection.scalar(select(exists().where(is_due, is_critical))):
        return False
    connection.execute(update(digest_entries).where(is_due).values(due_at=due_at))
    return True


def of_storm(connection: Connection, storm: str) -> list[DigestEntry]:
    return _entries(connection, digest_entries.c.storm == storm)


def settle(connection: Connection, *, keep: list[DigestEntry], drop: list[DigestEntry]) -> None:
    """Marks the kept entries as sent and deletes the dropped. Any that came in meanwhile stay due."""
    for batch in batches([entry.number for entry in keep if entry.due_at is not None]):
        connection.execute(update(digest_entries).where(digest_entries.c.number.in_(batch)), {"due_at": None})
    for batch in batches([entry.number for entry in drop]):
        connection.execute(delete(digest_entries).where(digest_entries.c.number.in_(batch)))


def _entries(connection: Connection, condition: ColumnElement[bool]) -> list[DigestEntry]:
    columns = [digest_entries.c[name] for name in DigestEntry.__dataclass_fields__]
    query = select(*columns).where(condition).order_by(digest_entries.c.number)
    return [DigestEntry(*row) for row in connection.execute(query)]

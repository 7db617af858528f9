"""Records what happened to each finding, silence and trouble. Entries are only added, and pruned by age."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, Executable, select

from azdrift.ledger.records import shown
from azdrift.ledger.statements import add_rows, during
from azdrift.ledger.tables.notify import history
from azdrift.model.documents import JsonObject


@dataclass(frozen=True)
class Entry:
    at: float
    subject: str
    event: str
    author: str | None = None
    reason: str | None = None
    details: JsonObject = field(default_factory=dict)
    number: int | None = None

    def to_json(self) -> JsonObject:
        return shown(self)


def add(connection: Connection, entries: Sequence[Entry]) -> None:
    rows = [{name: value for name, value in vars(entry).items() if name != "number"} for entry in entries]
    add_rows(connection, history, rows)


def history_of(
    connection: Connection, subject: str, limit: int = 500, *, since: float = 0.0, until: float | None = None
) -> list[Entry]:
    """Returns the latest entries of one finding, silence or trouble, oldest first."""
    query = select(history).where(history.c.subject == subject, *during(history.c.at, since, until))
    return _entries(connection, query.order_by(history.c.number.desc()).limit(limit))[::-1]


def histories_of(connection: Connection, subjects: Collection[str]) -> dict[str, list[Entry]]:
    """Returns all the entries of each subject, oldest first."""
    found: dict[str, list[Entry]] = {subject: [] for subject in subjects}
    query = select(history).where(history.c.subject.in_(subjects)).order_by(history.c.number)
    for entry in _entries(connection, query):
        found[entry.subject].append(entry)
    return found


def recoveries(connection: Connection, since: float) -> list[Entry]:
    """Returns an entry for each trouble that has ended since then, with the trouble as its details."""
    query = select(history).where(history.c.event == "recovered", history.c.at >= since)
    return _entries(connection, query)


def history_page(
    connection: Connection,
    *,
    after: int = 0,
    limit: int = 500,
    since: float | None = None,
    until: float | None = None,
) -> list[Entry]:
    """Returns entries, oldest first. The next page comes `after` the last entry's number."""
    query = select(history).where(history.c.number > after, *during(history.c.at, since, until))
    return _entries(connection, query.order_by(history.c.number).limit(limit))


def drifts(connection: Connection, since: float, limit: int) -> list[tuple[str, JsonObject]]:
    """Returns the finding's ID and the details of each opening and update since then, newest first."""
    query = select(history.c.subject, history.c.details).order_by(history.c.number.desc()).limit(limit)
    query = query.where(history.c.event.in_(("opened", "updated")), history.c.at >= since)
    return [tuple(row) for row in connection.execute(query)]


def _entries(connection: Connection, query: Executable) -> list[Entry]:
    return [Entry(**row._mapping) for row in connection.execute(query)]

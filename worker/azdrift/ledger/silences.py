"""Stored silences. `notify.silences` checks them and matches them against findings."""

from dataclasses import dataclass, fields

from sqlalchemy import Connection, insert, select, update

from azdrift.ledger import history, named_values
from azdrift.ledger.history import Entry
from azdrift.ledger.records import shown
from azdrift.ledger.tables.notify import silences
from azdrift.model.documents import JsonObject


@dataclass(frozen=True)
class Silence:
    id: str
    matcher: JsonObject
    author: str
    reason: str
    created_at: float
    starts_at: float
    ends_at: float
    ended_by: str | None = None

    def to_json(self) -> JsonObject:
        return shown(self)

    def status(self, now: float) -> str:
        return "ended" if self.ends_at <= now else "scheduled" if self.is_scheduled(now) else "active"

    def is_scheduled(self, now: float) -> bool:
        # One that starts at once must hold on a worker whose clock is a little behind, too.
        return self.starts_at > max(now, self.created_at)


_ALL = select(*(silences.c[field.name] for field in fields(Silence)))
_ALL = _ALL.order_by(silences.c.ends_at.desc(), silences.c.id)


def lock(connection: Connection) -> None:
    """Keeps others from creating a silence until this transaction ends."""
    named_values.write(connection, named_values.SILENCING, "")


def add(connection: Connection, silence: Silence) -> None:
    connection.execute(insert(silences), vars(silence) | {"begun": False})


def take_begun(connection: Connection, now: float) -> list[Silence]:
    """Returns each silence whose start has come, once."""
    beginning = update(silences).where(silences.c.starts_at <= now, ~silences.c.begun).values(begun=True)
    return [Silence(*row) for row in connection.execute(beginning.returning(*_ALL.selected_columns))]


def list_silences(connection: Connection, now: float, *, ended: bool = False) -> list[Silence]:
    """Lists active and scheduled silences, the one that ends last first. `ended` adds the rest."""
    query = _ALL if ended else _ALL.where(silences.c.ends_at > now)
    return [Silence(*row) for row in connection.execute(query)]


def find(connection: Connection, silence_id: str) -> Silence | None:
    row = connection.execute(_ALL.where(silences.c.id == silence_id)).first()
    return Silence(*row) if row else None


def end(connection: Connection, silence_id: str, author: str, now: float) -> None:
    """Ends a silence early. One that is over already is left as it is."""
    in_force = update(silences).where(silences.c.id == silence_id, silences.c.ends_at > now)
    if connection.execute(in_force.values(ends_at=now, ended_by=author, begun=True, closed=True)).rowcount:
        history.add(connection, [Entry(now, silence_id, "ended", author, "Ended early.")])


def close_expired(connection: Connection, now: float) -> None:
    """Writes the end of each silence whose time has run out to the history, once."""
    closing = update(silences).where(silences.c.ends_at <= now, ~silences.c.closed).values(closed=True)
    rows = connection.execute(closing.returning(silences.c.id, silences.c.ends_at)).all()
    history.add(connection, [Entry(row.ends_at, row.id, "ended", reason="Its time ran out.") for row in rows])

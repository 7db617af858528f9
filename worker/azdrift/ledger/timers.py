"""Named timers that all processes share, such as the one for the next sweep."""

from sqlalchemy import Connection, delete, select, update

from azdrift.ledger.statements import put
from azdrift.ledger.tables.work import timers


def set_due(connection: Connection, name: str, due_at: float) -> None:
    put(connection, timers, name=name, due_at=due_at)


def due_at(connection: Connection, name: str) -> float | None:
    return connection.scalars(select(timers.c.due_at).where(timers.c.name == name)).first()


def is_due(connection: Connection, name: str, now: float) -> bool:
    time = due_at(connection, name)
    return time is not None and time <= now


def take(connection: Connection, name: str, now: float, interval: float) -> bool:
    """Sets a due timer forward. Of the processes that find it due, exactly one gets True."""
    due = update(timers).where(timers.c.name == name, timers.c.due_at <= now)
    return connection.execute(due.values(due_at=now + interval)).rowcount == 1


def cancel(connection: Connection, name: str) -> bool:
    """Deletes a timer, and returns whether there was one."""
    return connection.execute(delete(timers).where(timers.c.name == name)).rowcount > 0

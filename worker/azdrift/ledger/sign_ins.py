"""Stores who is signed in to the page."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, insert, select

from azdrift.ledger.tables.access import sign_ins
from azdrift.model.documents import JsonObject


def add(connection: Connection, digest: str, person: JsonObject | None, now: float, ends_at: float) -> None:
    connection.execute(delete(sign_ins).where(sign_ins.c.ends_at <= now))
    connection.execute(insert(sign_ins).values(digest=digest, person=person, ends_at=ends_at))


def in_force(connection: Connection, digests: Collection[str], now: float) -> dict[str, JsonObject | None]:
    """Returns those of the digests whose sign-in lasts, each with its person if it has one."""
    query = select(sign_ins).where(sign_ins.c.digest.in_(digests), sign_ins.c.ends_at > now)
    return {row.digest: row.person for row in connection.execute(query)}


def end(connection: Connection, digests: Collection[str]) -> None:
    connection.execute(delete(sign_ins).where(sign_ins.c.digest.in_(digests)))

"""The routing policy as `serve` published it, so that workers with other settings still route alike."""

from sqlalchemy import Connection, select

from azdrift.ledger.statements import put
from azdrift.ledger.tables.notify import routing


def publish(connection: Connection, document: str) -> None:
    put(connection, routing, name="policy", document=document)


def published(connection: Connection) -> str | None:
    return connection.scalars(select(routing.c.document)).first()

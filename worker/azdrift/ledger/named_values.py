"""Single values that describe the ledger as a whole, and the routing policy that all its workers follow."""

from sqlalchemy import Connection, select

from azdrift.ledger.statements import add_new, put
from azdrift.ledger.tables.index import named_values
from azdrift.ledger.tables.notify import routing

# This is the ID of the key that the stored fingerprints were made with.
DIGEST_KEY_ID = "digest_key_id"
# This is the term of the `serve` that was last elected to index the states.
INDEXER_TERM = "indexer_term"
# This random name tells the ledger from any other.
LEDGER_ID = "ledger_id"
# Whoever creates a silence writes this first, which makes them take turns. Its value is unused.
SILENCING = "silencing"
# `history_days` has removed records from before this time.
PRUNED_BEFORE = "pruned_before"


def read(connection: Connection, name: str) -> str | None:
    """Returns the value. Within a transaction, nobody can replace it until that transaction ends."""
    query = select(named_values.c.value).where(named_values.c.name == name).with_for_update(read=True)
    return connection.scalars(query).first()


def write_once(connection: Connection, name: str, value: str) -> None:
    add_new(connection, named_values, [{"name": name, "value": value}])


def write(connection: Connection, name: str, value: str) -> None:
    put(connection, named_values, name=name, value=value)


def publish_policy(connection: Connection, document: str) -> None:
    """Stores the routing policy of `serve`, so that workers with other settings still route alike."""
    put(connection, routing, name="policy", document=document)


def published_policy(connection: Connection) -> str | None:
    return connection.scalars(select(routing.c.document)).first()

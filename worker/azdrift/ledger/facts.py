"""Single values that describe the ledger as a whole."""

from sqlalchemy import Connection, select

from azdrift.ledger.statements import add_new, put
from azdrift.ledger.tables.index import facts

# The ID of the key that the stored fingerprints were made with.
DIGEST_KEY_ID = "digest_key_id"
# The term of the `serve` that was last elected to index the states.
INDEXER_TERM = "indexer_term"
# A random name that tells this ledger from any other.
LEDGER_ID = "ledger_id"
# Its value is unused. Whoever creates a silence writes it first, which makes them take turns.
SILENCING = "silencing"
# The latest time before which `history_days` has removed records.
PRUNED_BEFORE = "pruned_before"


def read(connection: Connection, name: str) -> str | None:
    """Return the value. Within a transaction, nobody can replace it until that transaction ends."""
    query = select(facts.c.value).where(facts.c.name == name).with_for_update(read=True)
    return connection.scalars(query).first()


def write_once(connection: Connection, name: str, value: str) -> None:
    add_new(connection, facts, [{"name": name, "value": value}])


def write(connection: Connection, name: str, value: str) -> None:
    put(connection, facts, name=name, value=value)

"""Events, and the writers that wait for a check."""

from sqlalchemy import Boolean, Column, Double, Index, Table, Text

from azdrift.ledger.tables.columns import AnyText, JsonText, RowNumber, metadata

events = Table(
    "events",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("event_id", AnyText),
    Column("received_at", Double, nullable=False),
    Column("target", Text),
    Column("actor", JsonText),
    # This says why the event was rejected, if it was.
    Column("problem", AnyText),
    Index("events_by_age", "received_at"),
)

# A writer is an event that waits with a root until a check has used it.
writers = Table(
    "writers",
    metadata,
    Column("number", RowNumber, primary_key=True),
    Column("root", Text, nullable=False),
    Column("event_id", AnyText, nullable=False),
    Column("target", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("tags_only", Boolean, nullable=False),
    Column("succeeded", Boolean, nullable=False),
    Column("actor", JsonText),
    Column("received_at", Double),
    Index("writers_by_root", "root"),
    sqlite_autoincrement=True,
)

heard = Table(
    "heard",
    metadata,
    Column("subscription", Text, primary_key=True),
    # The last event arrived at this time, whether or not it concerned a declared resource.
    Column("received_at", Double, nullable=False),
)

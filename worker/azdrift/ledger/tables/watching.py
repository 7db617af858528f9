"""The record of when azdrift watched, and how completely."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table

from azdrift.ledger.tables.columns import AnyText, RowNumber, metadata

# Each unbroken stretch in which the elected `serve` ran has a row. Nobody watched between two rows.
uptime = Table(
    "uptime",
    metadata,
    Column("number", RowNumber, primary_key=True),
    Column("started_at", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
    # In a stalled stretch, work was due throughout and no worker did any.
    Column("stalled", Boolean, nullable=False),
    sqlite_autoincrement=True,
)

# A row is added each time that a state's coverage changes. It holds until that state's next row.
coverage_log = Table(
    "coverage_log",
    metadata,
    Column("number", RowNumber, primary_key=True),
    Column("at", Double, nullable=False),
    Column("state", AnyText, nullable=False),
    Column("name", AnyText, nullable=False),
    Column("owner", AnyText),
    # This is null once the state has left the index.
    Column("resources", Integer),
    Column("unchecked", Integer, nullable=False),
    Column("partial", Integer, nullable=False),
    # This says why the state could not be read, or else is the commonest reason why a resource was unchecked.
    Column("cause", AnyText),
    Column("partial_cause", AnyText),
    Index("coverage_log_by_state", "state", "number"),
    sqlite_autoincrement=True,
)

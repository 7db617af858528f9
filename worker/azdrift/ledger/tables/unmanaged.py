"""The tables of the search for unmanaged resources."""

from sqlalchemy import Column, Double, Table, Text

from azdrift.ledger.tables.columns import JsonText, metadata

# Each subscription in which something is watched has a row.
sweeps = Table(
    "surveys",
    metadata,
    Column("subscription", Text, primary_key=True),
    # An event within one of these lower-cased IDs brings the sweep forward.
    Column("scopes", JsonText, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("started_at", Double, nullable=False, server_default="0"),
    Column("lease_token", Text),
    Column("lease_until", Double, nullable=False, server_default="0"),
)

# A sighting is the first event about, or the first sight of, an object that no state claims.
sightings = Table(
    "sightings",
    metadata,
    Column("target", Text, primary_key=True),
    Column("subscription", Text, nullable=False, index=True),
    Column("time", Double, nullable=False),
    Column("actor", JsonText),
)

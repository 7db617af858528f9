"""The index of the states, and the record of when and how completely azdrift watched them."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text

from azdrift.ledger.tables.columns import AnyText, JsonText, RowNumber, metadata

states = Table(
    "states",
    metadata,
    Column("key", AnyText, primary_key=True),
    Column("name", AnyText, nullable=False),
    Column("config", AnyText),
    # This is the fingerprint of the last good version, which the claims were built from.
    Column("digest", Text, nullable=False),
    Column("serial", BigInteger),
    Column("lineage", AnyText),
    Column("resources", Integer, nullable=False),
    Column("loaded_at", Double, nullable=False),
    # The next three columns hold what the last look at the file found.
    Column("modified_at", Double, nullable=False),
    Column("applying", Boolean, nullable=False),
    Column("error", AnyText),
    Column("owner", AnyText),
    Column("labels", JsonText, nullable=False, server_default="{}"),
    # These are the subscriptions in which the state claims something.
    Column("subscriptions", JsonText, nullable=False, server_default="[]"),
    # A warning is about a state that can be read, such as one whose serial went down.
    Column("warnings", JsonText, nullable=False, server_default="[]"),
    # The apply lock was taken, or else first seen, at this time. A stuck lock is not `applying`.
    Column("locked_since", Double),
    # While the state's history seems to have gone back, these hold the warning and the earlier lineage.
    Column("setback", AnyText),
    Column("former_lineage", AnyText),
    # If this is set, finding IDs are made from it in place of the key. For a moved state it is its first key.
    Column("origin", AnyText),
    # The state went missing at this time. Its claims and findings are kept, and are not checked.
    Column("missing_since", Double),
    # Until it is written, a copy of another state has the original's key here. It may be half of a move.
    Column("copy_of", AnyText),
    # This counts the state's resources for each provider that azdrift does not watch.
    Column("other_providers", JsonText, nullable=False, server_default="{}"),
)

# A state that left the index is remembered, so that it gets its findings and their IDs back if it returns.
former_states = Table(
    "former_states",
    metadata,
    Column("key", AnyText, primary_key=True),
    Column("lineage", AnyText),
    Column("origin", AnyText),
)

# The names are in `ledger.named_values`.
named_values = Table(
    "facts", metadata, Column("name", Text, primary_key=True), Column("value", Text, nullable=False)
)

claims = Table(
    "claims",
    metadata,
    Column("number", RowNumber, primary_key=True),
    Column("state", AnyText, nullable=False),
    Column("address", AnyText, nullable=False),
    Column("root", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("property", AnyText, nullable=False),
    Column("finding_id", Text, nullable=False),
    # This HMAC of the declaration tells which roots a new version of the state touches.
    Column("fingerprint", Text, nullable=False),
    Column("removed", Boolean, nullable=False),
    # This is the Terraform type if the address stands for the whole target, and so should be its only owner.
    Column("owned_as", AnyText),
    # An address's first claim has keyed fingerprints of its attributes, as `states.outlines` makes them.
    Column("outline", Text),
    # The outline from before the state last changed is kept until a check has compared Azure with it.
    Column("earlier_outline", Text),
    Index("claims_by_root", "root"),
    Index("claims_by_state", "state"),
)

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

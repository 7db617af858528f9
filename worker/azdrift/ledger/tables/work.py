"""The tables of the work to do: due roots, the events and sweeps that bring it, timers and budgets."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table, Text, text

from azdrift.ledger.tables.columns import DUE, AnyText, JsonText, RowNumber, metadata

roots = Table(
    "roots",
    metadata,
    Column("root", Text, primary_key=True),
    # This is null while there is nothing to do. It stays set during a check, so a crash leaves the root due.
    Column("due_at", Double),
    Column("priority", Integer, nullable=False, server_default="0"),
    # This counts the root's marks, less those that a finished check has answered.
    Column("marks", Integer, nullable=False, server_default="0"),
    # Each of those marks that was only about some children has a list of their IDs here.
    Column("child_marks", JsonText),
    # The last check left these finding IDs for the next one. `*` stands for all. A list adds its token.
    Column("unfinished", JsonText),
    # An unfinished check of the whole root began at this time.
    Column("begun_at", Double),
    Column("quiet_until", Double, nullable=False, server_default="0"),
    Column("pause", Double, nullable=False, server_default="0"),
    Column("lease_token", Text),
    Column("lease_until", Double, nullable=False, server_default="0"),
    Column("retries", Integer, nullable=False, server_default="0"),
    Column("waits_for_state", Boolean, nullable=False, server_default=text("false")),
    # The last check did not find the resources with these finding IDs.
    Column("missing", JsonText),
    # The last check of the whole root that left nothing to retry began at this time.
    Column("checked_at", Double),
    # The last check of the whole root that ended, with whatever outcome, began at this time.
    Column("tried_at", Double),
    # The partition is the subscription and the ARM type, joined by a space.
    Column("lane", Text, key="partition", nullable=False, server_default=""),
    # This is true if a list did not clear the root, so that its next check must read it directly.
    Column("needs_read", Boolean, nullable=False, server_default=text("false")),
    # By this time each of the root's resources must be read directly again, whatever lists show.
    Column("read_by", Double),
    # This is true once `read_by` is near. No list is then used until all of the root has been checked.
    Column("owes_reads", Boolean, nullable=False, server_default=text("false")),
    Index("roots_due", "priority", "due_at", sqlite_where=DUE, postgresql_where=DUE),
    Index(
        "roots_by_lane",
        "priority",
        "partition",
        "needs_read",
        "due_at",
        sqlite_where=DUE,
        postgresql_where=DUE,
    ),
    Index("roots_waiting", "waits_for_state"),
)
# This index finds the roots below a scope. SQLite's primary key is in this order already.
Index("roots_bytewise", roots.c.root, postgresql_ops={"root": 'COLLATE "C"'}).ddl_if(dialect="postgresql")

timers = Table(
    "timers", metadata, Column("name", Text, primary_key=True), Column("due_at", Double, nullable=False)
)

budgets = Table(
    "budgets",
    metadata,
    # The key of ARM's own bucket is the subscription. That of a service's bucket has a name after it.
    Column("subscription", Text, primary_key=True),
    Column("full_at", Double, nullable=False),
)

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("labels", Text, primary_key=True),
    Column("value", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
)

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


# These are the searches for unmanaged resources. Each subscription in which something is watched has a row.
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

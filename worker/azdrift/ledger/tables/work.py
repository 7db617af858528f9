"""Due work, timers, read budgets and counters."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table, Text, text

from azdrift.ledger.tables.columns import DUE, JsonText, metadata

roots = Table(
    "roots",
    metadata,
    Column("root", Text, primary_key=True),
    # Null while there is nothing to do. It stays set during a check, so a crash leaves the root due.
    Column("due_at", Double),
    Column("priority", Integer, nullable=False, server_default="0"),
    # How often it was marked, less the marks that a finished check has answered.
    Column("marks", Integer, nullable=False, server_default="0"),
    # For each of those marks that was only about some children, a list of their IDs.
    Column("child_marks", JsonText),
    # The finding IDs that the last check left for the next one. `*` stands for all.
    Column("unfinished", JsonText),
    # When a check of the whole root began that is still unfinished.
    Column("begun_at", Double),
    Column("quiet_until", Double, nullable=False, server_default="0"),
    Column("pause", Double, nullable=False, server_default="0"),
    Column("lease_token", Text),
    Column("lease_until", Double, nullable=False, server_default="0"),
    Column("retries", Integer, nullable=False, server_default="0"),
    Column("waits_for_state", Boolean, nullable=False, server_default=text("false")),
    # The findings whose resources the last check did not find.
    Column("missing", JsonText),
    # When the last check of the whole root that left nothing to retry began.
    Column("checked_at", Double),
    # When the last check of the whole root that ended began, whatever its outcome.
    Column("tried_at", Double),
    # Its partition: the subscription and the ARM type, joined by a space.
    Column("lane", Text, key="partition", nullable=False, server_default=""),
    # A list did not clear it, so its next check is by its own read.
    Column("needs_read", Boolean, nullable=False, server_default=text("false")),
    # The time by which all of its resources must next have their own reads, whatever lists show.
    Column("read_by", Double),
    # A sweep has found that time near, so no list is used until all of the root has been checked.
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
# For the roots below a scope. SQLite's primary key is in this order already.
Index("roots_bytewise", roots.c.root, postgresql_ops={"root": 'COLLATE "C"'}).ddl_if(dialect="postgresql")

timers = Table(
    "timers", metadata, Column("name", Text, primary_key=True), Column("due_at", Double, nullable=False)
)

budgets = Table(
    "budgets",
    metadata,
    # Alone for ARM's bucket, and followed by a name for a service's.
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

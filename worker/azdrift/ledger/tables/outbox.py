"""Notices that are owed or were sent, how each receiver fares, and tickets."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table, Text, text

from azdrift.ledger.tables.columns import DUE, AnyText, JsonText, RowNumber, metadata

UNDELIVERED = text("due_at IS NULL AND delivered_at IS NULL AND withheld IS NULL AND retried_at IS NULL")

receivers = Table("receivers", metadata, Column("name", Text, primary_key=True))

notices = Table(
    "notices",
    metadata,
    Column("number", RowNumber, primary_key=True),
    Column("id", Text, nullable=False),
    Column("receiver", Text, nullable=False),
    Column("finding_id", Text, nullable=False),
    Column("payload", JsonText, nullable=False),
    Column("created_at", Double, nullable=False),
    # This is null once the notice is delivered or given up on.
    Column("due_at", Double),
    Column("attempts", Integer, nullable=False),
    Column("delivered_at", Double),
    Column("error", AnyText),
    # A notice with a lower priority goes first.
    Column("priority", Integer, nullable=False, server_default="1"),
    # This says why the notice is only recorded, and never sent.
    Column("withheld", AnyText),
    # While this is true, `due_at` is the time at which the sender is taken for dead.
    Column("sending", Boolean, nullable=False, server_default="0"),
    # The notice was given up on, and at this time a retry made up for it.
    Column("retried_at", Double),
    Index("notices_next", "receiver", "priority", "due_at", "number", sqlite_where=DUE, postgresql_where=DUE),
    Index("notices_about", "finding_id", "number"),
    Index("notices_undelivered", "receiver", sqlite_where=UNDELIVERED, postgresql_where=UNDELIVERED),
    Index("notices_due", "due_at", sqlite_where=DUE, postgresql_where=DUE),
    Index("notices_in_order", "finding_id", "receiver", "number", sqlite_where=DUE, postgresql_where=DUE),
    sqlite_autoincrement=True,
)

receiver_health = Table(
    "receiver_health",
    metadata,
    Column("name", Text, primary_key=True),
    # The rate limit's token bucket is full again at `full_at`, and the next send may start at `next_at`.
    Column("full_at", Double, nullable=False, server_default="0"),
    Column("next_at", Double, nullable=False, server_default="0"),
    # The service asked for a pause until this time, with Retry-After.
    Column("paused_until", Double, nullable=False, server_default="0"),
    # azdrift backs off until this time, because the receiver is failing.
    Column("parked_until", Double, nullable=False, server_default="0"),
    # This counts the failures in a row that speak against the receiver, and not just against one notice.
    Column("strikes", Integer, nullable=False, server_default="0"),
    Column("failing_since", Double),
    Column("error", AnyText),
    Column("delivered_at", Double),
)

tickets = Table(
    "tickets",
    metadata,
    Column("number", RowNumber, primary_key=True),
    Column("receiver", Text, nullable=False),
    Column("finding_id", Text, nullable=False),
    # This names the project or repository, so that a receiver which is pointed elsewhere starts afresh.
    Column("place", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("status", Text, nullable=False),
    # The key and the URL are null until the service has named the ticket.
    Column("key", AnyText),
    Column("url", AnyText),
    # These say which opening of the finding the ticket is for, and how severe that was when we last wrote.
    Column("opening", Text, nullable=False),
    Column("severity", Text, nullable=False),
    # The ticket tells of this notice already, so another attempt does not comment again.
    Column("notice_id", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    # At this time we last asked the service to create the ticket.
    Column("asked_at", Double, nullable=False),
    Column("closed_at", Double),
    # Duplicates are next looked for at this time. It is null unless a creation went unanswered.
    Column("due_at", Double),
    Index("tickets_about", "finding_id", "receiver", "number"),
    Index("tickets_due", "due_at", sqlite_where=DUE, postgresql_where=DUE),
    sqlite_autoincrement=True,
)

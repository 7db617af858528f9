"""What decides whether a finding is notified, and the record of it."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text, text

from azdrift.ledger.tables.columns import DUE, AnyText, JsonText, RowNumber, metadata

_SILENCED = text("silence IS NOT NULL")

# One row, written by `serve`, so that every worker routes alike.
routing = Table(
    "routing",
    metadata,
    Column("name", Text, primary_key=True),
    Column("document", Text, nullable=False),
)

# A row for each finding ID. It outlives the finding, so that sequence numbers never start again.
standings = Table(
    "standings",
    metadata,
    Column("finding_id", Text, primary_key=True),
    Column("sequence", Integer, nullable=False, server_default="0"),
    # What each receiver that believes the finding open last heard.
    Column("told", JsonText),
    # The same for observe-only mode, which nobody really hears.
    Column("observed", JsonText),
    # Its latest news, as [time, whether it was an opening].
    Column("recent", JsonText, nullable=False, server_default="[]"),
    Column("damped_until", Double),
    # Why it is quiet, as last written to the history.
    Column("quiet", Text),
    Column("silence", Text),
    # Whether it is open, and no route leads from it to any receiver.
    Column("unrouted", Boolean, nullable=False, server_default=text("false")),
    # A hash of what it was routed by.
    Column("basis", Text),
    Column("subscription", AnyText),
    # When it last drifted with no event to announce that.
    Column("unannounced_at", Double),
    Column("due_at", Double),
    Index("standings_due", "due_at", sqlite_where=DUE, postgresql_where=DUE),
    Index("standings_by_silence", "silence", sqlite_where=_SILENCED, postgresql_where=_SILENCED),
)

silences = Table(
    "silences",
    metadata,
    Column("id", Text, primary_key=True),
    Column("matcher", JsonText, nullable=False),
    Column("author", AnyText, nullable=False),
    Column("reason", AnyText, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("starts_at", Double, nullable=False, server_default="0"),
    Column("ends_at", Double, nullable=False),
    # Whether the findings that it covers have been routed again since its start.
    Column("begun", Boolean, nullable=False, server_default=text("true")),
    # Who ended it early.
    Column("ended_by", AnyText),
    # Whether the history has its end.
    Column("closed", Boolean, nullable=False, server_default=text("false")),
    Index("silences_by_end", "ends_at"),
)

acceptances = Table(
    "acceptances",
    metadata,
    Column("finding_id", Text, primary_key=True),
    Column("finding_number", BigInteger, nullable=False),
    Column("digest", Text, nullable=False),
    Column("author", AnyText, nullable=False),
    Column("reason", AnyText, nullable=False),
    Column("accepted_at", Double, nullable=False),
    Column("expires_at", Double),
    # The ID that the findings which were accepted together share.
    Column("baseline", Text),
    Index("acceptances_by_expiry", "expires_at"),
)

# Each receiver's group: how busy the receiver has been, and its storm if it has one.
receiver_groups = Table(
    "gates",
    metadata,
    Column("receiver", Text, primary_key=True),
    Column("observed", Boolean, primary_key=True),
    # When its latest single notices were let through.
    Column("passed", JsonText, nullable=False, server_default="[]"),
    # The rest is set during a storm.
    Column("storm", Text),
    Column("digests", Integer, nullable=False, server_default="0"),
    Column("due_at", Double),
)

# Each receiver's recent critical news. Only added to, so that no critical finding waits for a lock.
critical_news = Table(
    "critical_news",
    metadata,
    Column("number", RowNumber, primary_key=True),
    Column("receiver", Text, nullable=False),
    Column("observed", Boolean, nullable=False),
    Column("at", Double, nullable=False),
    # Empty for what a sweep found.
    Column("actor", AnyText, nullable=False),
    Column("why", AnyText, nullable=False),
    Index("critical_news_by_age", "receiver", "at"),
)

# News that goes out in a digest. A summary's entries stay, no longer due, until the summary resolves.
digest_entries = Table(
    "digest_entries",
    metadata,
    Column("number", RowNumber, primary_key=True),
    Column("receiver", Text, nullable=False),
    Column("observed", Boolean, nullable=False),
    Column("storm", Text, nullable=False),
    Column("finding_id", Text, nullable=False),
    Column("news", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("title", AnyText, nullable=False),
    Column("due_at", Double),
    Index("digest_entries_due", "due_at", sqlite_where=DUE, postgresql_where=DUE),
    Index("digest_entries_by_storm", "storm"),
    sqlite_autoincrement=True,
)

troubles = Table(
    "troubles",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("subject", AnyText, nullable=False),
    Column("severity", Text, nullable=False),
    Column("title", AnyText, nullable=False),
    Column("detail", AnyText, nullable=False),
    Column("remedy", AnyText, nullable=False),
    Column("since", Double, nullable=False),
    # Null until it has lasted long enough.
    Column("reported_at", Double),
    # The receivers that heard of it, and those that would have but for observe-only mode.
    Column("told", JsonText, nullable=False),
    Column("observed", JsonText, nullable=False),
)

history = Table(
    "history",
    metadata,
    Column("number", RowNumber, primary_key=True),
    Column("at", Double, nullable=False),
    # The ID of a finding, a silence or a trouble.
    Column("subject", Text, nullable=False),
    Column("event", Text, nullable=False),
    Column("author", AnyText),
    Column("reason", AnyText),
    Column("details", JsonText, nullable=False),
    Index("history_by_subject", "subject", "number"),
    Index("history_by_age", "at"),
    sqlite_autoincrement=True,
)

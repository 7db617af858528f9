"""The tables that decide whether a finding is notified, and the history of what happened to it."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text, text

from azdrift.ledger.tables.columns import DUE, AnyText, JsonText, RowNumber, metadata

_SILENCED = text("silence IS NOT NULL")

# `serve` writes its routing policy into the one row, so that every worker routes alike.
routing = Table(
    "routing",
    metadata,
    Column("name", Text, primary_key=True),
    Column("document", Text, nullable=False),
)

# Each finding ID has a row. It outlives the finding, so that sequence numbers never start again.
standings = Table(
    "standings",
    metadata,
    Column("finding_id", Text, primary_key=True),
    Column("sequence", Integer, nullable=False, server_default="0"),
    # This holds what each receiver last heard, for as long as it believes the finding to be open.
    Column("told", JsonText),
    # This takes the place of `told` in observe-only mode, where notices are recorded and not sent.
    Column("observed", JsonText),
    # Flapping is detected from the latest news, each as its time and whether it was an opening.
    Column("recent", JsonText, nullable=False, server_default="[]"),
    Column("damped_until", Double),
    # This is "accepted", "expected" or the ID of a silence, as last written to the history.
    Column("quiet", Text),
    Column("silence", Text),
    # This is true while the finding is open and no route leads from it to any receiver.
    Column("unrouted", Boolean, nullable=False, server_default=text("false")),
    # When this fingerprint of the policy and the finding's traits changes, the finding is routed again.
    Column("basis", Text),
    Column("subscription", AnyText),
    # At this time the resource last drifted with no event to announce it.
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
    # This is true once the silence has started and the findings that it covers are due to be routed again.
    Column("begun", Boolean, nullable=False, server_default=text("true")),
    # This names the person who ended the silence early.
    Column("ended_by", AnyText),
    # This is true once the silence's end is in the history.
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
    # Findings that were accepted together share this ID.
    Column("baseline", Text),
    Index("acceptances_by_expiry", "expires_at"),
)

# A receiver's group says how busy the receiver has been, and whether it has a storm.
receiver_groups = Table(
    "gates",
    metadata,
    Column("receiver", Text, primary_key=True),
    Column("observed", Boolean, primary_key=True),
    # The latest single notices were let through at these times.
    Column("passed", JsonText, nullable=False, server_default="[]"),
    # The remaining columns are set only during a storm.
    Column("storm", Text),
    Column("digests", Integer, nullable=False, server_default="0"),
    Column("due_at", Double),
)

# Each receiver's recent critical news is only ever added to, so that no critical finding waits for a lock.
critical_news = Table(
    "critical_news",
    metadata,
    Column("number", RowNumber, primary_key=True),
    Column("receiver", Text, nullable=False),
    Column("observed", Boolean, nullable=False),
    Column("at", Double, nullable=False),
    # The actor is empty for drift that a sweep found.
    Column("actor", AnyText, nullable=False),
    Column("why", AnyText, nullable=False),
    Index("critical_news_by_age", "receiver", "at"),
)

# An entry is news that goes out in a digest. A summary's entries stay, no longer due, until it resolves.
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
    # This is null until the trouble has lasted long enough to be reported.
    Column("reported_at", Double),
    # These are the receivers that heard of the trouble, and those that would have but for observe-only mode.
    Column("told", JsonText, nullable=False),
    Column("observed", JsonText, nullable=False),
)

history = Table(
    "history",
    metadata,
    Column("number", RowNumber, primary_key=True),
    Column("at", Double, nullable=False),
    # The subject is the ID of a finding, a silence, a baseline or a trouble.
    Column("subject", Text, nullable=False),
    Column("event", Text, nullable=False),
    Column("author", AnyText),
    Column("reason", AnyText),
    Column("details", JsonText, nullable=False),
    Index("history_by_subject", "subject", "number"),
    Index("history_by_age", "at"),
    sqlite_autoincrement=True,
)

"""The tables. A change here needs a migration. Times are seconds since the epoch."""

import json

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

from azdrift.model.documents import NOT_TEXT, Json


class AnyText(TypeDecorator[str]):
    """Someone else's text can hold a NUL or half a surrogate pair, which would fail its whole transaction."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and NOT_TEXT.sub("\N{REPLACEMENT CHARACTER}", value)


class JsonText(TypeDecorator[Json]):
    """Plain text for the same reason: PostgreSQL's own JSON types refuse some valid JSON."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Json, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Json:
        return None if value is None else json.loads(value)


# SQLite numbers rows by itself only for a key of type INTEGER.
_RowNumber = BigInteger().with_variant(Integer, "sqlite")
_DUE = text("due_at IS NOT NULL")
_OPEN = text("resolved_at IS NULL")

metadata = MetaData()

states = Table(
    "states",
    metadata,
    Column("key", AnyText, primary_key=True),
    Column("name", AnyText, nullable=False),
    Column("config", AnyText),
    # Of the last good version, which the claims were built from.
    Column("digest", Text, nullable=False),
    Column("serial", BigInteger),
    Column("lineage", AnyText),
    Column("resources", Integer, nullable=False),
    Column("loaded_at", Double, nullable=False),
    # What the last look at the file found.
    Column("modified_at", Double, nullable=False),
    Column("applying", Boolean, nullable=False),
    Column("error", AnyText),
)

claims = Table(
    "claims",
    metadata,
    Column("number", _RowNumber, primary_key=True),
    Column("state", AnyText, nullable=False),
    Column("address", AnyText, nullable=False),
    Column("root", Text, nullable=False),
    Column("target", Text, nullable=False),
    Column("property", AnyText, nullable=False),
    Column("finding_id", Text, nullable=False),
    # An HMAC of the declaration, to tell which roots a new state version touches.
    Column("fingerprint", Text, nullable=False),
    Column("removed", Boolean, nullable=False),
    Index("claims_by_root", "root"),
    Index("claims_by_state", "state"),
)

roots = Table(
    "roots",
    metadata,
    Column("root", Text, primary_key=True),
    # Null while there is nothing to do. It stays set during a check, so a crash leaves the root due.
    Column("due_at", Double),
    Column("priority", Integer, nullable=False, server_default="0"),
    # How often it was marked, less the marks that a finished check has answered.
    Column("marks", Integer, nullable=False, server_default="0"),
    Column("quiet_until", Double, nullable=False, server_default="0"),
    Column("pause", Double, nullable=False, server_default="0"),
    Column("lease_token", Text),
    Column("lease_until", Double, nullable=False, server_default="0"),
    Column("retries", Integer, nullable=False, server_default="0"),
    Column("waits_for_state", Boolean, nullable=False, server_default=text("false")),
    # The findings whose resources the last check did not find.
    Column("missing", JsonText),
    # When the last check that left nothing to retry began.
    Column("checked_at", Double),
    Index("roots_due", "priority", "due_at", sqlite_where=_DUE, postgresql_where=_DUE),
)

events = Table(
    "events",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("event_id", AnyText),
    Column("received_at", Double, nullable=False),
    Column("target", Text),
    Column("actor", JsonText),
    # Why it was rejected, if it was.
    Column("problem", AnyText),
    Index("events_by_age", "received_at"),
)

writers = Table(
    "writers",
    metadata,
    Column("number", _RowNumber, primary_key=True),
    Column("root", Text, nullable=False),
    Column("event_id", AnyText, nullable=False),
    Column("target", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("tags_only", Boolean, nullable=False),
    Column("succeeded", Boolean, nullable=False),
    Column("actor", JsonText),
    Index("writers_by_root", "root"),
    sqlite_autoincrement=True,
)

findings = Table(
    "findings",
    metadata,
    Column("number", _RowNumber, primary_key=True),
    Column("id", Text, nullable=False),
    Column("root", Text, nullable=False),
    Column("state", AnyText, nullable=False),
    Column("state_name", AnyText, nullable=False),
    Column("address", AnyText, nullable=False),
    Column("type", AnyText, nullable=False),
    Column("resource_id", AnyText, nullable=False),
    Column("kind", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("why", AnyText, nullable=False),
    Column("changes", JsonText, nullable=False),
    Column("error", AnyText),
    Column("notes", JsonText, nullable=False),
    Column("impact", JsonText),
    # The ID of the key, a colon, and an HMAC of the unredacted changes.
    Column("digest", Text, nullable=False),
    Column("actor", JsonText),
    Column("writers", JsonText, nullable=False),
    Column("resolved_by", JsonText),
    Column("sequence", Integer, nullable=False),
    # The last check before the one that saw this drift: whoever caused it wrote later.
    Column("unseen_at", Double),
    Column("opened_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("resolved_at", Double),
    Index("findings_by_id", "id"),
    Index("findings_open_once", "id", unique=True, sqlite_where=_OPEN, postgresql_where=_OPEN),
    Index("findings_open_by_root", "root", sqlite_where=_OPEN, postgresql_where=_OPEN),
    sqlite_autoincrement=True,
)

gaps = Table(
    "gaps",
    metadata,
    Column("number", _RowNumber, primary_key=True),
    Column("root", Text, nullable=False),
    Column("state_name", AnyText, nullable=False),
    Column("address", AnyText, nullable=False),
    # "unchecked" or "partial".
    Column("kind", Text, nullable=False),
    Column("reason", AnyText, nullable=False),
    Index("gaps_by_root", "root"),
)

receivers = Table("receivers", metadata, Column("name", Text, primary_key=True))

notices = Table(
    "notices",
    metadata,
    Column("number", _RowNumber, primary_key=True),
    Column("id", Text, nullable=False),
    Column("receiver", Text, nullable=False),
    Column("finding_id", Text, nullable=False),
    Column("payload", JsonText, nullable=False),
    Column("created_at", Double, nullable=False),
    # Null once it is delivered or given up on.
    Column("due_at", Double),
    Column("attempts", Integer, nullable=False),
    Column("delivered_at", Double),
    Column("error", AnyText),
    Index("notices_due", "due_at", sqlite_where=_DUE, postgresql_where=_DUE),
    Index("notices_in_order", "finding_id", "receiver", "number", sqlite_where=_DUE, postgresql_where=_DUE),
    sqlite_autoincrement=True,
)

timers = Table(
    "timers", metadata, Column("name", Text, primary_key=True), Column("due_at", Double, nullable=False)
)

budgets = Table(
    "budgets",
    metadata,
    Column("subscription", Text, primary_key=True),
    Column("full_at", Double, nullable=False),
)

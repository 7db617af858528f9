"""Findings, and what could not be checked."""

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table, Text, text

from azdrift.ledger.tables.columns import OPEN, AnyText, JsonText, RowNumber, metadata

_UNNAMED = text("history_due_at IS NOT NULL")

findings = Table(
    "findings",
    metadata,
    Column("number", RowNumber, primary_key=True),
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
    # This fingerprint is the ID of the digest key, a colon, and an HMAC of the unredacted changes.
    Column("digest", Text, nullable=False),
    Column("actor", JsonText),
    Column("writers", JsonText, nullable=False),
    Column("resolved_by", JsonText),
    Column("sequence", Integer, nullable=False),
    # The last check that did not see this drift began at this time, so whoever caused it wrote later.
    Column("unseen_at", Double),
    Column("opened_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("resolved_at", Double),
    Column("owner", AnyText),
    Column("labels", JsonText, nullable=False, server_default="{}"),
    Column("tags", JsonText, nullable=False, server_default="{}"),
    Column("advice", JsonText),
    Column("resolution", Text),
    Column("absorbed", Boolean, nullable=False, server_default=text("false")),
    Column("expected_until", Double),
    Column("traces", JsonText, nullable=False, server_default="[]"),
    Column("ending", JsonText),
    Column("received_at", Double),
    Column("history_due_at", Double),
    Column("not_watched_since", Double),
    Index("findings_by_id", "id"),
    Index("findings_history_due", "history_due_at", sqlite_where=_UNNAMED, postgresql_where=_UNNAMED),
    Index("findings_open_once", "id", unique=True, sqlite_where=OPEN, postgresql_where=OPEN),
    Index("findings_open_by_root", "root", sqlite_where=OPEN, postgresql_where=OPEN),
    sqlite_autoincrement=True,
)

# A row holds the tracked changes of one address that no finding reports, or not yet.
waits = Table(
    "waits",
    metadata,
    Column("root", Text, primary_key=True),
    Column("finding_id", Text, primary_key=True),
    Column("traces", JsonText, nullable=False),
)

# A row names a program that a state's applies have shown to run Terraform.
deployers = Table(
    "deployers",
    metadata,
    Column("state", AnyText, primary_key=True),
    Column("name", AnyText, primary_key=True),
)

# A gap is an address that the last check could not compare, wholly or in part.
gaps = Table(
    "gaps",
    metadata,
    Column("number", RowNumber, primary_key=True),
    Column("root", Text, nullable=False),
    Column("state_name", AnyText, nullable=False),
    Column("address", AnyText, nullable=False),
    # This is "unchecked" or "partial".
    Column("kind", Text, nullable=False),
    Column("reason", AnyText, nullable=False),
    Index("gaps_by_root", "root"),
)

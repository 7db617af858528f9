"""The first ledger."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_ROW_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_DUE = sa.text("due_at IS NOT NULL")
_OPEN = sa.text("resolved_at IS NULL")


def upgrade() -> None:
    op.create_table(
        "budgets",
        sa.Column("subscription", sa.Text(), nullable=False),
        sa.Column("full_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("subscription"),
    )
    op.create_table(
        "claims",
        sa.Column("number", _ROW_NUMBER, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("root", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("property", sa.Text(), nullable=False),
        sa.Column("finding_id", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("removed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("claims_by_root", "claims", ["root"])
    op.create_index("claims_by_state", "claims", ["state"])
    op.create_table(
        "events",
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text()),
        sa.Column("received_at", sa.Double(), nullable=False),
        sa.Column("target", sa.Text()),
        sa.Column("actor", sa.Text()),
        sa.Column("problem", sa.Text()),
        sa.PrimaryKeyConstraint("fingerprint"),
    )
    op.create_index("events_by_age", "events", ["received_at"])
    op.create_table(
        "findings",
        sa.Column("number", _ROW_NUMBER, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("root", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("state_name", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("resource_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("changes", sa.Text(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("notes", sa.Text(), nullable=False),
        sa.Column("impact", sa.Text()),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text()),
        sa.Column("writers", sa.Text(), nullable=False),
        sa.Column("resolved_by", sa.Text()),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("unseen_at", sa.Double()),
        sa.Column("opened_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.Column("resolved_at", sa.Double()),
        sa.PrimaryKeyConstraint("number"),
        sqlite_autoincrement=True,
    )
    op.create_index("findings_by_id", "findings", ["id"])
    op.create_index("findings_open_by_root", "findings", ["root"], sqlite_where=_OPEN, postgresql_where=_OPEN)
    op.create_index(
        "findings_open_once", "findings", ["id"], unique=True, sqlite_where=_OPEN, postgresql_where=_OPEN
    )
    op.create_table(
        "gaps",
        sa.Column("number", _ROW_NUMBER, nullable=False),
        sa.Column("root", sa.Text(), nullable=False),
        sa.Column("state_name", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_index("gaps_by_root", "gaps", ["root"])
    op.create_table(
        "notices",
        sa.Column("number", _ROW_NUMBER, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("receiver", sa.Text(), nullable=False),
        sa.Column("finding_id", sa.Text(), nullable=False),
        sa.Column("payload", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("due_at", sa.Double()),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("delivered_at", sa.Double()),
        sa.Column("error", sa.Text()),
        sa.PrimaryKeyConstraint("number"),
        sqlite_autoincrement=True,
    )
    op.create_index("notices_due", "notices", ["due_at"], sqlite_where=_DUE, postgresql_where=_DUE)
    op.create_index(
        "notices_in_order",
        "notices",
        ["finding_id", "receiver", "number"],
        sqlite_where=_DUE,
        postgresql_where=_DUE,
    )
    op.create_table(
        "receivers", sa.Column("name", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("name")
    )
    op.create_table(
        "roots",
        sa.Column("root", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double()),
        sa.Column("priority", sa.Integer(), server_default="0", nullable=False),
        sa.Column("marks", sa.Integer(), server_default="0", nullable=False),
        sa.Column("quiet_until", sa.Double(), server_default="0", nullable=False),
        sa.Column("pause", sa.Double(), server_default="0", nullable=False),
        sa.Column("lease_token", sa.Text()),
        sa.Column("lease_until", sa.Double(), server_default="0", nullable=False),
        sa.Column("retries", sa.Integer(), server_default="0", nullable=False),
        sa.Column("waits_for_state", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("missing", sa.Text()),
        sa.Column("checked_at", sa.Double()),
        sa.PrimaryKeyConstraint("root"),
    )
    op.create_index("roots_due", "roots", ["priority", "due_at"], sqlite_where=_DUE, postgresql_where=_DUE)
    op.create_table(
        "states",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("config", sa.Text()),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("serial", sa.BigInteger()),
        sa.Column("lineage", sa.Text()),
        sa.Column("resources", sa.Integer(), nullable=False),
        sa.Column("loaded_at", sa.Double(), nullable=False),
        sa.Column("modified_at", sa.Double(), nullable=False),
        sa.Column("applying", sa.Boolean(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_table(
        "timers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "writers",
        sa.Column("number", _ROW_NUMBER, nullable=False),
        sa.Column("root", sa.Text(), nullable=False),
        sa.Column("event_id", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("tags_only", sa.Boolean(), nullable=False),
        sa.Column("succeeded", sa.Boolean(), nullable=False),
        sa.Column("actor", sa.Text()),
        sa.PrimaryKeyConstraint("number"),
        sqlite_autoincrement=True,
    )
    op.create_index("writers_by_root", "writers", ["root"])

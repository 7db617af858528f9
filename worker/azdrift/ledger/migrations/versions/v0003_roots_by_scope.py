"""An index that finds the roots below a scope, whatever PostgreSQL's language."""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.create_index("roots_bytewise", "roots", ["root"], postgresql_ops={"root": 'COLLATE "C"'})

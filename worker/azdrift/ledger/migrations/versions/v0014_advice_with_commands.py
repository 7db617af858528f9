"""Gives the advice of earlier releases, which had a single command, today's lists of commands."""

import json
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    _rewrite("findings", "advice", "advice IS NOT NULL", lambda advice: advice)
    # The receiver of the `webhook` setting is sent the JSON itself, so its notices stay as they were queued.
    unsent = "delivered_at IS NULL AND receiver <> 'webhook'"
    _rewrite("notices", "payload", unsent, lambda payload: payload["data"].get("advice"))


def _rewrite(table: str, column: str, condition: str, advice_in: Callable[[Any], Any]) -> None:
    connection = op.get_bind()
    read = sa.text(f"SELECT {column} FROM {table} WHERE number = :number")
    write = sa.text(f"UPDATE {table} SET {column} = :text WHERE number = :number")
    # The rows are read one at a time, since a long history need not fit in memory.
    for number in connection.scalars(sa.text(f"SELECT number FROM {table} WHERE {condition}")).all():
        document = json.loads(connection.scalar(read, {"number": number}))
        if advice := advice_in(document):
            command = advice["revert"]["command"]
            single: Any = {"command": command, "purpose": "Revert it", "severity": None, "undoes": []}
            advice["revert"] = {"commands": [single] if command else []} | advice["revert"]
            advice["adopt"] = {"command": None, "commands": []} | advice["adopt"]
            connection.execute(write, {"number": number, "text": json.dumps(document)})

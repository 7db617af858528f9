"""Opens the ledger for `doctor`, without creating it, migrating it or writing to it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, NullPool, create_engine, inspect, text
from sqlalchemy.exc import DBAPIError

from azdrift.ledger import events
from azdrift.ledger.database import Ledger, migrations
from azdrift.ledger.tables.work import heard
from azdrift.model.errors import InputError

_MAY_CREATE = text(
    "SELECT coalesce(has_schema_privilege(current_schema(), 'CREATE'), false) AND NOT pg_is_in_recovery()"
)


class _Unmigrated(Ledger):
    def _migrated(self) -> Ledger:
        return self


@contextmanager
def in_file(path: Path) -> Iterator[Connection]:
    # Even a reader leaves a log and its index behind, unless it is told that nobody writes.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    uri = f"{path.absolute().as_uri()}?{mode}"
    engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), poolclass=NullPool)
    try:
        with engine.connect() as connection:
            yield connection
    except DBAPIError as error:
        raise InputError(str(error.orig)) from None


@contextmanager
def on_postgresql(url: str) -> Iterator[Connection]:
    with closing(_Unmigrated.on_postgresql(url)) as ledger, ledger.reading() as connection:
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        yield connection


def may_create_tables(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite" or bool(connection.scalar(_MAY_CREATE))


def schema(connection: Connection) -> Literal["absent", "earlier", "current", "unknown"]:
    """Tells how the ledger's tables relate to those of this release."""
    scripts = ScriptDirectory.from_config(migrations(connection))
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision is None:
        return "absent"
    if revision == scripts.get_current_head():
        return "current"
    return "earlier" if revision in {script.revision for script in scripts.walk_revisions()} else "unknown"


def last_heard(connection: Connection) -> dict[str, float] | None:
    """Returns the time of each subscription's last event, or None if the ledger is too old to hold it."""
    return events.last_heard(connection) if inspect(connection).has_table(heard.name) else None

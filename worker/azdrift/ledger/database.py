"""Opens the ledger, brings it up to date, and hands out transactions."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.schema import CreateTable

from azdrift.ledger.counters import Counters
from azdrift.ledger.tables import metadata
from azdrift.model.errors import InputError

T = TypeVar("T")

# Any number will do, as long as every azdrift process uses the same one.
_MIGRATION_LOCK = 0x617A_6472
# This is well inside the 30 seconds that Event Grid waits for an answer.
_PATIENCE_SECONDS = 15
# This is enough for the default number of threads. Any further connection is opened anew for each use.
_KEPT_CONNECTIONS = 10
# This many pages are 16 MB.
_CHECKPOINT_PAGES = 4000


class Ledger:
    def __init__(self, engine: Engine, name: str) -> None:
        self.engine = engine
        self.name = name
        # An INSERT of many rows is then one statement. Otherwise each row would cost a round trip to
        # PostgreSQL, and on SQLite would hand the interpreter to another thread.
        engine.dialect.use_insertmanyvalues_wo_returning = True
        self._is_sqlite = engine.dialect.name == "sqlite"
        # SQLite has one writer, and lets the others poll for their turn; threads can queue instead.
        self._turn: AbstractContextManager[Any] = threading.Lock() if self._is_sqlite else nullcontext()
        # On PostgreSQL, queries use no transaction. It would cost two more round trips, and its rollback
        # would drop psycopg's prepared statements.
        self._reader = engine if self._is_sqlite else engine.execution_options(isolation_level="AUTOCOMMIT")
        self.counters = Counters(lambda: self.transaction(durable=False))

    @classmethod
    def in_file(cls, path: Path) -> "Ledger":
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": _PATIENCE_SECONDS, "isolation_level": None},
            pool_size=_KEPT_CONNECTIONS,
            max_overflow=-1,
            # The connection that wrote last still has its pages.
            pool_use_lifo=True,
            hide_parameters=True,
        )

        @event.listens_for(engine, "connect")
        def durable(connection: Any, _record: object) -> None:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = FULL")
            # Without this, a statement that changes many rows keeps its undo log in a file.
            connection.execute("PRAGMA temp_store = MEMORY")
            # Batches of events rewrite the same pages, and a checkpoint copies each only once.
            connection.execute(f"PRAGMA wal_autocheckpoint = {_CHECKPOINT_PAGES}")

        return cls(engine, str(path))._migrated()

    @classmethod
    def on_postgresql(cls, location: str) -> "Ledger":
        try:
            url = make_url(location).set(drivername="postgresql+psycopg")
        except (ArgumentError, ValueError):
            raise InputError("database_url: is not a valid PostgreSQL URL") from None
        if "@" in (url.host or ""):
            # The rest of the password would be taken for the host, and quoted in the error.
            raise InputError("database_url: write an @ within the password as %40")
        engine = create_engine(
            url,
            connect_args={"connect_timeout": 5, "tcp_user_timeout": _PATIENCE_SECONDS * 1000},
            pool_size=_KEPT_CONNECTIONS,
            max_overflow=5,
            pool_use_lifo=True,
            pool_pre_ping=True,
            pool_timeout=_PATIENCE_SECONDS,
            hide_parameters=True,
        )

        @event.listens_for(engine, "connect")
        def impatient(connection: Any, _record: object) -> None:
            # A frozen worker must not keep its row locks from the one that takes its root over.
            connection.execute("SET idle_in_transaction_session_timeout = '60s'")
            connection.commit()

        @event.listens_for(engine, "do_executemany")
        def one_by_one(cursor: Any, statement: str, rows: Sequence[Any], _context: object) -> bool:
            # psycopg would use a pipeline, within which a session is never idle, however long it is frozen.
            for row in rows:
                cursor.execute(statement, row)
            return True

        return cls(engine, f"PostgreSQL database {url.database or ''}".strip())._migrated()

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[Connection]:
        """Opens a transaction. With `durable=False` it is quicker, but a power cut may undo all of it."""
        with self._turn, self.engine.begin() as connection:
            if self._is_sqlite:
                if connection.info.get("durable", True) != durable:
                    connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                    connection.info["durable"] = durable
                # A transaction that begins as a reader fails, instead of waiting, when it comes to write.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            elif not durable:
                connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
            yield connection

    def single_writes(self) -> AbstractContextManager[Connection]:
        """Gives a connection for writes that need not commit together, which saves round trips."""
        return self.transaction(durable=False) if self._is_sqlite else self.reading()

    def reading(self) -> AbstractContextManager[Connection]:
        """Gives a connection for queries. Each one sees whatever is committed when it runs."""
        return self._reader.connect()

    def close(self) -> None:
        self.engine.dispose()

    def _migrated(self) -> "Ledger":
        try:
            with self.transaction() as connection:
                if not self._is_sqlite:
                    connection.execute(text("SELECT pg_advisory_xact_lock(:lock)"), {"lock": _MIGRATION_LOCK})
                if MigrationContext.configure(connection).get_current_heads():
                    command.upgrade(migrations(connection), "head")
                else:
                    _create_tables(connection)
                    command.stamp(migrations(connection), "head")
        except CommandError:
            self.close()
            raise InputError(f"{self.name}: was written by a later azdrift, or by another program") from None
        except DBAPIError as error:
            self.close()
            raise InputError(f"{self.name}: {str(error.orig).splitlines()[0]}") from None
        return self


def _create_tables(connection: Connection) -> None:
    """Does what `metadata.create_all` does, but makes the indexes in a fixed order.

    Of two indexes that look equally good, SQLite takes the newer. A random order would give random plans.
    """
    for table in metadata.sorted_tables:
        connection.execute(CreateTable(table))
        for index in sorted(table.indexes, key=lambda index: str(index.name)):
            index.create(connection)


def migrations(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def batches(items: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """Splits items into batches, since both databases limit the parameters of one statement."""
    return (items[start : start + size] for start in range(0, len(items), size))

"""Elects the one `serve` that indexes the states of a ledger.

- On PostgreSQL the winner holds an advisory lock, which ends with its connection. A SQLite ledger has only
  one `serve`, and that one always wins.
- Each winner stores a new term. A former winner that has not noticed its loss cannot write to the index,
  because its transactions check the term first.
"""

import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

from azdrift.ledger import named_values
from azdrift.ledger.database import Ledger
from azdrift.model.errors import InputError

# Any number will do, as long as every azdrift process uses the same one.
_LOCK = 0x617A_6469
# PostgreSQL takes the lock from a process that has been silent for this long, such as a frozen one.
SILENT_SECONDS = 30


class NotElected(Exception):
    """Another `serve` has been elected since this one was."""


class Election:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._mutex = threading.RLock()
        self._connection: Connection | None = None
        self._last_term: str | None = None
        # The term is None while this process is not the winner.
        self.term: str | None = None

    def stand(self) -> None:
        """Tries to win, or confirms an earlier win. The winner must call this every few seconds."""
        with self._mutex:
            if self._ledger.engine.dialect.name != "sqlite" and not self._hold_lock():
                return
            if self.term is None:
                with self._ledger.transaction() as connection:
                    # After a mere loss of the connection, the same term goes on.
                    if (
                        not self._last_term
                        or named_values.read(connection, named_values.INDEXER_TERM) != self._last_term
                    ):
                        self._last_term = secrets.token_hex(8)
                        named_values.write(connection, named_values.INDEXER_TERM, self._last_term)
                self.term = self._last_term

    def resign(self) -> None:
        with self._mutex:
            self.term = None
            if self._connection is not None:
                # Closing alone would return the connection to the pool, with the lock still held.
                self._connection.invalidate()
                self._connection.close()
                self._connection = None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Begins a transaction for the latest winner, and raises NotElected for anyone else."""
        with self._ledger.transaction() as connection:
            if named_values.read(connection, named_values.INDEXER_TERM) != self._last_term:
                raise NotElected
            yield connection

    def _hold_lock(self) -> bool:
        if self._connection is not None:
            try:
                self._connection.execute(select(1))
                return True
            except DBAPIError:
                self.resign()
        connection = self._ledger.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        try:
            if connection.scalar(select(func.pg_try_advisory_lock(_LOCK))):
                self._connection = connection
                if (connection.dialect.server_version_info or ()) >= (14,):
                    connection.exec_driver_sql(f"SET idle_session_timeout = '{SILENT_SECONDS}s'")
        finally:
            if self._connection is None:
                connection.close()
        return self._connection is not None


@contextmanager
def only_server(data_dir: Path) -> Iterator[None]:
    """Refuses a second `serve` on a SQLite ledger, where there is no election."""
    # SQLite's lock works on every platform, and ends with its process.
    path = data_dir / "serve.lock"
    with ExitStack() as stack:
        try:
            stack.enter_context(closing(sqlite3.connect(path, timeout=1))).execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            cause = (
                "another `azdrift serve` uses it; give each its own --data-dir"
                if "locked" in str(error)
                else error
            )
            raise InputError(f"{data_dir}: {cause}") from None
        yield

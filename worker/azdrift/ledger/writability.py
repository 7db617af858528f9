"""Tells whether the ledger can be written, for `/readyz`.

After any statement has failed, the ledger counts as broken until a test write succeeds.
"""

import secrets
import threading

from sqlalchemy import delete, event, insert
from sqlalchemy.exc import SQLAlchemyError

from azdrift.ledger.database import Ledger
from azdrift.ledger.tables.work import events
from azdrift.logs import describe

# A small write can still fit into a full disk's files, while a batch of events does not.
_TEST_BYTES = 256 * 1024


class Writability:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._suspect = False
        self._problem: str | None = None
        self._testing = threading.Lock()
        event.listen(ledger.engine, "handle_error", lambda _context: setattr(self, "_suspect", True))

    def problem(self) -> str | None:
        """Returns why the ledger cannot be written, or None if it can."""
        # A test can hang for many seconds, so other callers get the last answer meanwhile.
        if self._suspect and self._testing.acquire(blocking=False):
            try:
                self._suspect = False
                self._write_and_delete()
                self._problem = None
            except SQLAlchemyError as error:
                self._suspect, self._problem = True, describe(error)
            finally:
                self._testing.release()
        return self._problem

    def _write_and_delete(self) -> None:
        # If the row is left behind, its age gets it pruned.
        row = {"fingerprint": secrets.token_hex(16), "received_at": 0.0}
        with self._ledger.transaction() as connection:
            connection.execute(insert(events), row | {"problem": secrets.token_hex(_TEST_BYTES // 2)})
        with self._ledger.transaction() as connection:
            connection.execute(delete(events).where(events.c.fingerprint == row["fingerprint"]))

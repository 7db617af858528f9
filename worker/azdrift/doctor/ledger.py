"""Checks that the ledger can be opened, is up to date, and shows that work is being done."""

import os
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from azdrift.doctor.results import Check, Result, attempt
from azdrift.ledger import inspection
from azdrift.server.health import is_stalled
from azdrift.server.watcher import LEDGER_FILE
from azdrift.settings.schema import Settings


@dataclass(frozen=True)
class LedgerCheck:
    result: Result
    # This is the time of each subscription's last event, if the ledger could tell.
    heard: dict[str, float] | None = None


def check_ledger(settings: Settings, now: float, timeout: float) -> LedgerCheck:
    if not settings.database_url:
        path = settings.data_dir / LEDGER_FILE
        check, fix = Check("ledger", str(path)), "Restore it from a backup, or move it away to start anew."
        seen = attempt(lambda: _in_file(check, path, now), timeout)
        return LedgerCheck(check.failed(seen, fix)) if isinstance(seen, Exception) else seen
    url, check = settings.database_url.get_secret_value(), Check("ledger", "PostgreSQL")
    seen = attempt(lambda: _on_postgresql(check, url, now), timeout)
    if not isinstance(seen, Exception):
        return seen
    if "@" in url.partition("://")[2].rpartition("@")[0].partition(":")[2]:
        # The driver's message would quote the rest of the password as a host.
        return LedgerCheck(check.failed("it could not be reached", "Write an @ within the password as %40."))
    return LedgerCheck(check.failed(seen, "Correct `database_url`, and see that the database is up."))


def unwritable(path: Path) -> str | None:
    """Returns why this user could not create the folder or write in it, or None if they can."""
    nearest = next(place for place in (path.absolute(), *path.absolute().parents) if os.path.lexists(place))
    if not os.path.isdir(nearest):
        return f"{nearest} is not a folder"
    return None if os.access(nearest, os.W_OK | os.X_OK) else f"this user may not write in {nearest}"


def _in_file(check: Check, path: Path, now: float) -> LedgerCheck:
    exists = os.path.exists(path)
    cause = unwritable(path.parent)
    if not cause and exists and not os.access(path, os.R_OK | os.W_OK):
        cause = "this user may not write to it"
    if cause:
        return LedgerCheck(check.failed(cause, "Set `data_dir` to a folder that belongs to this user."))
    if not exists:
        return LedgerCheck(check.skipped("there is none yet; `serve` creates it, and `scan` needs none"))
    with inspection.in_file(path) as connection:
        return _look(check, connection, now)


def _on_postgresql(check: Check, url: str, now: float) -> LedgerCheck:
    with inspection.on_postgresql(url) as connection:
        return _look(check, connection, now)


def _look(check: Check, connection: Connection, now: float) -> LedgerCheck:
    if not inspection.may_create_tables(connection):
        fix = "Name the primary server, and grant the user CREATE on the database's schema."
        return LedgerCheck(check.failed("this user may not create tables in it", fix))
    schema = inspection.schema(connection)
    if schema == "absent":
        return LedgerCheck(check.ok("answers; `serve` will create its tables"))
    if schema == "unknown":
        fix = "Upgrade azdrift, or give it a ledger of its own."
        return LedgerCheck(check.failed("was written by a later azdrift, or by another program", fix))
    heard = inspection.last_heard(connection)
    if schema == "earlier":
        fix = "Back it up: the next `serve` upgrades it."
        return LedgerCheck(check.warning("is an earlier azdrift's", fix), heard)
    if is_stalled(connection, now):
        fix = "Start `azdrift serve`, and with Redis `azdrift worker`. If they run, read their logs."
        return LedgerCheck(check.warning("checks are due, and none has ended in the last minute", fix), heard)
    return LedgerCheck(check.ok("answers, and is up to date"), heard)

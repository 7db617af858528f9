"""The time that the ledger's rows are written in.

- All processes on one PostgreSQL use its time, so a host with a wrong clock harms nobody.
- When that time steps back, even while azdrift is stopped, every deadline moves back with it.
- Work may then come early, which is safe. History, and dates that people chose, are never changed.
"""

import time
from collections.abc import Callable

from sqlalchemy import Connection, Double, cast, extract, func, select, update

from azdrift.ledger import progress, timers
from azdrift.ledger.database import Ledger
from azdrift.ledger.tables.access import rescans
from azdrift.ledger.tables.columns import metadata
from azdrift.ledger.tables.findings import findings
from azdrift.ledger.tables.notify import critical_news, troubles
from azdrift.ledger.tables.outbox import receiver_health, tickets
from azdrift.ledger.tables.work import counters, heard, roots, sweeps
from azdrift.logs import log

# A host's own clock is used while it is this close to the database's.
_SKEW_SECONDS = 1.0
# A smaller step only delays work by as much.
_STEP_SECONDS = 5.0
# Work that was in hand during a step may still write a deadline by the old time, so we look again later.
_LOOK_AGAIN_SECONDS = (30.0, 600.0)
# The timer that holds the time at which any process last looked at the clock.
_TIMER = "clock"

# Deadlines are known by their names, so that a new one is covered. Users have been told `expected_until`.
_DEADLINES = [
    column
    for table in metadata.tables.values()
    for column in table.columns
    if column.name.endswith(("due_at", "_until", "full_at", "next_at"))
    and column is not findings.c.expected_until
]
# A past moment that lay in the future would hide a stall or a trouble, or hold back what waits on its age.
_MOMENTS = [
    roots.c.checked_at,
    roots.c.tried_at,
    roots.c.begun_at,
    counters.c.updated_at,
    rescans.c.requested_at,
    heard.c.received_at,
    troubles.c.since,
    receiver_health.c.failing_since,
    sweeps.c.started_at,
    tickets.c.asked_at,
    critical_news.c.at,
]


class Clock:
    """Call it for the time, and call `keep` at start and then every second."""

    def __init__(self, wall: Callable[[], float] = time.time) -> None:
        self._wall = wall
        self._offset = 0.0
        # The latest time that this process has been told since the last `keep`.
        self._latest = 0.0
        # When to look again, and the size of the step.
        self._pending: list[tuple[float, float]] = []

    def __call__(self) -> float:
        now = self._wall() + self._offset
        self._latest = max(self._latest, now)
        return now

    def keep(self, ledger: Ledger) -> None:
        """Follows the database's time, and moves the deadlines if the time has stepped back."""
        with ledger.single_writes() as connection:
            if connection.dialect.name != "sqlite":
                self._follow_database(connection)
            written = (timers.due_at(connection, _TIMER), progress.last_progress(connection))
            latest = max(self._latest, *(moment or 0.0 for moment in written))
            now = self._wall() + self._offset
            if (step := latest - now) > _STEP_SECONDS:
                log.warning("the clock stepped back; deadlines move with it", seconds=round(step))
                _move_back(connection, step, later_than=now)
                self._pending = [(now + wait, step) for wait in _LOOK_AGAIN_SECONDS]
            elif self._pending and self._pending[0][0] <= now:
                _, step = self._pending.pop(0)
                _move_back(connection, step, later_than=now + step / 2)
            timers.set_due(connection, _TIMER, now)
        self._latest = now

    def _follow_database(self, connection: Connection) -> None:
        before = self._wall()
        theirs = connection.execute(
            select(cast(extract("epoch", func.clock_timestamp()), Double))
        ).scalar_one()
        after = self._wall()
        if before - _SKEW_SECONDS <= theirs <= after + _SKEW_SECONDS:
            self._offset = 0.0
        elif not before - _SKEW_SECONDS <= theirs - self._offset <= after + _SKEW_SECONDS:
            log.warning("this host's clock differs from the database's", seconds=round(after - theirs))
            self._offset = theirs - after


def _move_back(connection: Connection, step: float, later_than: float) -> None:
    for column in (*_DEADLINES, *_MOMENTS):
        connection.execute(update(column.table).where(column > later_than).values({column: column - step}))

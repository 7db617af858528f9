"""Sweeps catch what no event announced."""

import structlog

from azdrift.ledger import due, upkeep
from azdrift.ledger.database import Ledger

log = structlog.get_logger()

_TIMER = "sweep"


def schedule_sweep(ledger: Ledger, at: float) -> None:
    with ledger.transaction() as connection:
        upkeep.set_timer(connection, _TIMER, at)


def sweep_if_due(ledger: Ledger, now: float, interval: float) -> None:
    with ledger.reading() as connection:
        if not upkeep.timer_is_due(connection, _TIMER, now):
            return
    # The marks commit with the timer, so a crash cannot skip a sweep.
    with ledger.transaction() as connection:
        if not upkeep.take_timer(connection, _TIMER, now, interval):
            return
        roots = due.within(connection, "")
        due.mark(connection, roots, now, due.Priority.SWEEP)
    log.info("sweep started", roots=len(roots))
    with ledger.transaction() as connection:
        upkeep.prune(connection, now)

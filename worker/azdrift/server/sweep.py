"""A sweep marks every resource as due at an interval, to catch changes that no event announced."""

from azdrift.ledger import due, retention, timers
from azdrift.ledger.database import Ledger
from azdrift.logs import log

_TIMER = "sweep"
_AFTER_A_CRASH = 60.0
# Events wait for the ledger while these are marked.
_ROOTS_AT_ONCE = 5000


def schedule_sweep(ledger: Ledger, at: float) -> None:
    with ledger.transaction() as connection:
        timers.set_due(connection, _TIMER, at)


def sweep_if_due(ledger: Ledger, now: float, interval: float) -> None:
    with ledger.reading() as connection:
        if not timers.is_due(connection, _TIMER, now):
            return
    # The timer gets its full interval only once all is marked, so a crash cannot skip a sweep.
    with ledger.transaction() as connection:
        if not timers.take(connection, _TIMER, now, min(interval, _AFTER_A_CRASH)):
            return
    last, marked = "", 0
    while True:
        with ledger.reading() as connection:
            roots = due.after(connection, last, _ROOTS_AT_ONCE)
        if not roots:
            break
        with ledger.transaction(durable=False) as connection:
            due.mark(connection, roots, now, due.Priority.SWEEP)
            due.demand_own_reads(connection, roots, now, now + interval)
        last, marked = roots[-1], marked + len(roots)
    schedule_sweep(ledger, now + interval)
    log.info("sweep started", roots=marked)
    with ledger.transaction() as connection:
        retention.prune_routine_records(connection, now)

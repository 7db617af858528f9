"""`python -m tests.faults.launcher TIMING BREAKS COMMAND...` is `azdrift COMMAND...`, with a few changes.

These are constants in the product, and no setting should exist for the sake of a test.
"""

import os
import pkgutil
import sys

from tests.faults.timing import SHORT, TIMINGS

WITNESS = "witness"


def swap(name, replacement):
    """Returns what was there, so a name that the product no longer has is an error."""
    owner, _, attribute = f"azdrift.{name}".rpartition(".")
    owner = pkgutil.resolve_name(owner)
    original = getattr(owner, attribute)
    setattr(owner, attribute, replacement)
    return original


def shorten():
    from sqlalchemy import event

    # First, since other modules build statements from it as they are imported.
    swap("ledger.leases.LEASE_SECONDS", SHORT.lease)
    for name, seconds in {
        "ledger.leases.LONGEST_PAUSE": 1.0,
        "ledger.outbox.SEND_SECONDS": SHORT.timeouts["webhook"] + 2,
        "ledger.rate_limits.LONGEST_PARKING": 1.0,
        "arm.transport.READ_SECONDS": SHORT.timeouts["arm"],
        "arm.storage.PATIENCE_SECONDS": SHORT.timeouts["states"],
        "receivers.Tracker.lag_seconds": 2.0,
        "server.leased_check.LONGEST_RETRY": 2.0,
        "server.leased_check.LONGEST_REFUSED_RETRY": 2.0,
        "server.leased_check.LONGEST_STATE_WAIT": 2.0,
        "notify.delivery.LONGEST_RETRY": 2.0,
        "server.sweep._AFTER_A_CRASH": 2.0,
    }.items():
        swap(name, seconds)
    if "AZDRIFT_EVENT_QUEUE" in os.environ:
        swap("arm.queues.HIDDEN_SECONDS", 3)
    swap("receivers.client.Client.__init__.__defaults__", (SHORT.timeouts["webhook"],))

    def impatient(connection, _record):
        connection.execute(f"SET idle_in_transaction_session_timeout = '{SHORT.lease * 2:g}s'")
        connection.commit()

    def migrated(ledger):
        original(ledger)
        if ledger.engine.dialect.name == "postgresql":
            event.listen(ledger.engine, "connect", impatient)
            ledger.engine.dispose()
        return ledger

    original = swap("ledger.database.Ledger._migrated", migrated)


def spare_witnesses():
    """No sweep, not even that of a start, looks at a witness: only its event can get it checked."""

    def after(*arguments):
        return [root for root in original(*arguments) if WITNESS not in root]

    original = swap("ledger.due.after", after)


def retain_for(seconds):
    """A month's pruning, within one run."""

    def prune(connection, _days, now):
        original(connection, 1, now - seconds + 24 * 3600)

    swap("ledger.retention.KEEP_SECONDS", seconds)
    swap("notify.notifier.PRUNE_SECONDS", seconds / 6)
    original = swap("ledger.retention.prune_history", prune)


def main(timing_name, breaks, *command):
    from azdrift import cli
    from tests.faults.breaks import BREAKS

    timing = TIMINGS[timing_name]
    if timing is SHORT:
        shorten()
    if timing.retention:
        retain_for(timing.retention)
    spare_witnesses()
    for name in filter(None, breaks.split(",")):
        BREAKS[name]()
    return cli.main(list(command))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

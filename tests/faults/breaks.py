"""Promises broken on purpose, in the children, to show that the harness notices."""

import threading
from contextlib import suppress
from dataclasses import replace

from tests.faults.launcher import WITNESS, swap


def acknowledge_early():
    """An event is answered at once, and committed ten seconds later."""

    def take_events(watcher, delivery):
        threading.Timer(10, original, (watcher, delivery)).start()
        return delivery.writes

    original = swap("web.events.take_events", take_events)


def write_without_lease():
    """A worker whose lease ran out records its verdict all the same."""
    from azdrift.ledger.leases import LeaseLost

    def finish(*arguments, **options):
        with suppress(LeaseLost):
            return original(*arguments, **options)
        return False

    original = swap("ledger.leases.finish", finish)


def trust_events_alone():
    """A check that no event asked for finds nothing."""

    def run(check):
        if check.early_writers or check.memory.open or WITNESS in check.lease.root:
            original(check)

    original = swap("server.leased_check.LeasedCheck.run", run)


def ignore_locks():
    """What an apply writes is reported at once."""
    swap("lifecycle.advance.waits", lambda *_: [])


def blame_the_portal():
    """An apply's severe value is held against whoever else wrote the resource."""
    swap("lifecycle.advance.terraform_wrote", lambda *_: False)


def forget_refused_notices():
    """A webhook notice is tried once."""

    def failed(connection, notice, error, retry_at):
        original(connection, notice, error, None if notice.receiver == "webhook" else retry_at)

    original = swap("ledger.outbox.failed", failed)


def create_tickets_blindly():
    """Nobody looks whether a creation that went unanswered took place."""
    swap("receivers.github.GitHub.find", lambda *_: [])
    swap("notify.tickets.SUSPICION_SECONDS", 0.0)


def spill_secrets():
    """The event secret goes to the log, to the workers through Redis, and into each finding."""
    import os

    import structlog

    secret = os.environ["AZDRIFT_EVENT_SECRET"]

    def save(connection, finding):
        structlog.get_logger().info("saving", secret=secret)
        return original_save(connection, replace(finding, notes=[secret]))

    def send_task(app, name, **options):
        return original_send(app, name, headers={"secret": secret}, **options)

    original_save = swap("ledger.findings.save", save)
    original_send = swap("tasks.Celery.send_task", send_task)


def leak_memory():
    """Each check keeps 100 kB."""
    kept = []

    def check(checker, lease):
        kept.append(b"x" * 100_000)
        original(checker, lease)

    original = swap("server.checker.Checker.check", check)


def never_prune():
    """Events and notices are kept for good."""
    swap("ledger.retention.prune_routine_records", lambda *_: None)


BREAKS = {
    function.__name__.replace("_", "-"): function
    for function in (
        acknowledge_early,
        write_without_lease,
        trust_events_alone,
        ignore_locks,
        blame_the_portal,
        forget_refused_notices,
        create_tickets_blindly,
        spill_secrets,
        leak_memory,
        never_prune,
    )
}

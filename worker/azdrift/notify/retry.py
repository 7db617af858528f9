"""Tries undelivered notices again, on a person's order.

A lost notice about a finding is not replayed. The ledger forgets that the receiver heard it, and the router
then sends what that receiver is owed now. So a retry obeys routes, silences and acceptances, and repeats
nothing.
"""

from itertools import takewhile

from sqlalchemy import Connection

from azdrift.ledger import deliveries, findings, groups, outbox, rate_limits, standings
from azdrift.ledger.deliveries import Notice
from azdrift.model.documents import JsonObject
from azdrift.model.notices import DIGEST, OPENED, REMINDER, RESOLVED, Urgency
from azdrift.model.times import timestamp
from azdrift.notify.notifier import Notifier
from azdrift.notify.standing import standing_of


def retry_notice(notifier: Notifier, notice: Notice) -> int:
    """Retries a notice that waits or is undelivered. Returns 1, or 0 if the receiver is owed nothing."""
    with notifier.ledger.transaction() as connection:
        _end_backoff(connection, notice.receiver, notice.finding_id, notifier.clock())
    return int(notice.status == "waiting" or _catch_up(notifier, notice.receiver, notice.finding_id))


def retry_undelivered(notifier: Notifier, receiver: str | None = None) -> int:
    """Retries the notices of one receiver, or of all. Returns how many undelivered ones are made up for."""
    with notifier.ledger.transaction() as connection:
        for name in outbox.owed(connection):
            if receiver in (None, name):
                _end_backoff(connection, name, None, notifier.clock())
        lost = deliveries.undelivered_subjects(connection)
    return sum(_catch_up(notifier, name, subject) for name, subject in lost if receiver in (None, name))


def obstacles(notifier: Notifier) -> dict[str, str]:
    """Says, for each receiver that a retry cannot reach now, why not and what becomes of its notices."""
    with notifier.ledger.reading() as connection:
        paused, known = rate_limits.paused(connection, notifier.clock()), deliveries.health(connection)
    reasons = {}
    for one in known:
        if not one.configured:
            reasons[one.receiver] = (
                f"{one.receiver} is no longer in the settings. Its notices are kept until it is put back."
            )
        elif one.receiver in paused:
            reasons[one.receiver] = (
                f"{one.receiver} asked for a pause until {timestamp(paused[one.receiver])}."
                " Its notices are sent when that ends."
            )
    return reasons


def _end_backoff(connection: Connection, receiver: str, subject: str | None, now: float) -> None:
    rate_limits.unpark(connection, receiver)
    deliveries.hasten(connection, receiver, subject, now)


def _catch_up(notifier: Notifier, receiver: str, subject: str) -> bool:
    """Brings a receiver up to date on one finding, digest or trouble. Returns whether anything is sent."""
    now = notifier.clock()
    with notifier.ledger.transaction() as connection:
        # Nothing can take the place of its lost notices, so they stay undelivered.
        if receiver not in notifier.settings.receiver_names():
            return False
        # The lock on the standing comes first, so that no check adds a notice while we read them.
        log = standings.hold(connection, subject) if findings.latest(connection, subject) else None
        sent = deliveries.page(connection, receiver=receiver, finding_id=subject)
        # A notice that was followed by another has been made up for. The newest comes first.
        lost = list(takewhile(lambda one: one.status == "undelivered", (n for n in sent if not n.withheld)))
        if lost and _is_quiet_digest(connection, lost[0], now):
            return False
        if not deliveries.mark_retried(connection, receiver, subject, now):
            lost = []
        finding = findings.latest(connection, subject)
        if log is None or finding is None:
            if lost:
                outbox.add(connection, receiver, lost[0].payload, now, Urgency(lost[0].priority))
            return bool(lost)
        if lost:
            _forget(log.told, receiver, lost)
        before = log.told.get(receiver)
        notifier.router(connection, log, finding, now).reconsider()
        return log.told.get(receiver) != before


def _forget(told: JsonObject, receiver: str, lost: list[Notice]) -> None:
    """Sets `told` back to what the receiver knew before the lost notices, unless a digest told it more."""
    last, first = lost[0].payload, lost[-1].payload
    heard = told.get(receiver)
    if heard["sequence"] > last["data"]["sequence"] if heard else last["type"] != RESOLVED:
        return
    if first["type"] == OPENED and last["type"] != RESOLVED:
        del told[receiver]
    else:
        sequence = first["data"]["sequence"] - (first["type"] != REMINDER)
        told[receiver] = {
            "sequence": sequence,
            "severity": first["data"]["severity"],
            "at": lost[-1].created_at,
        }


def _is_quiet_digest(connection: Connection, notice: Notice, now: float) -> bool:
    """Returns whether a digest would raise an alarm only about findings that are silenced or accepted now."""
    data = notice.payload["data"]
    if notice.payload["type"] != DIGEST or data["status"] != "open":
        return False
    members = {entry.finding_id for entry in groups.of_storm(connection, data["id"])}
    if not members and data["count"] > len(data["findings"]):
        return False
    found = (findings.latest(connection, one) for one in members or (one["id"] for one in data["findings"]))
    still_open = [finding for finding in found if finding and finding.resolved_at is None]
    quiet = [one.silenced or one.accepted for one in standing_of(connection, still_open, now)]
    return bool(quiet) and all(quiet)

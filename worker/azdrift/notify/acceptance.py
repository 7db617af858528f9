"""An acceptance is a person's decision that a finding, with the changes it has now, needs no notices."""

import secrets
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from azdrift.ledger import acceptances, due, findings, history, standings
from azdrift.ledger.acceptances import Acceptance
from azdrift.ledger.findings import Finding
from azdrift.ledger.history import Entry
from azdrift.ledger.standings import NotificationLog
from azdrift.model.errors import InputError
from azdrift.model.times import timestamp_or_none
from azdrift.notify.inputs import matcher_from, signed, with_exact_states
from azdrift.notify.standing import standing_of
from azdrift.notify.traits import open_findings

# The rest of a large baseline expires a second later, so that a check does not wait long for the ledger.
EXPIRED_AT_A_TIME = 500


def accept(
    connection: Connection,
    finding_id: str,
    *,
    author: str,
    reason: str,
    now: float,
    sequence: int | None = None,
    expires_at: float | None = None,
) -> None:
    """Accepts one finding. Given the `sequence` that the person saw, it refuses one that has changed."""
    author, reason = signed(author, reason)
    finding = _open(connection, finding_id)
    if sequence is not None and sequence != finding.sequence:
        raise InputError(f"{finding_id} has changed since you saw it; look at it again")
    _accept(connection, [finding], author, reason, now, expires_at, None)


def accept_matching(
    connection: Connection,
    matcher: Mapping[str, object],
    *,
    author: str,
    reason: str,
    now: float,
    dry_run: bool = False,
    shown: Mapping[str, int] | None = None,
    expires_at: float | None = None,
    baseline: str | None = None,
) -> tuple[list[Finding], list[str]]:
    """Accepts the open findings that the matcher covers. The empty matcher covers all of them.

    `shown` limits this to the findings that a person saw, and gives the sequence that each one had then.
    Returns the newly accepted findings, and the IDs in `shown` that have changed or resolved since.
    """
    conditions = with_exact_states(connection, matcher_from(matcher))
    author, reason = signed(author, reason)
    fitting = [
        finding
        for finding in open_findings(connection, conditions)
        if shown is None or shown.get(finding.id) == finding.sequence
    ]
    known = zip(fitting, standing_of(connection, fitting, now), strict=True)
    chosen = [finding for finding, standing in known if not standing.accepted]
    if not dry_run:
        _accept(connection, chosen, author, reason, now, expires_at, baseline)
    return chosen, sorted(set(shown or ()) - {finding.id for finding in fitting})


def new_baseline_id() -> str:
    return f"b_{secrets.token_hex(6)}"


def withdraw(connection: Connection, finding_id: str, *, author: str, now: float) -> None:
    """Takes an acceptance back. Receivers then hear what they missed."""
    finding = _open(connection, finding_id)
    # A check locks the standing before the acceptance, so we do too.
    standings.make_due(connection, finding_id, now)
    if not acceptances.is_accepted(connection, finding):
        raise InputError(f"{finding_id} is not accepted")
    acceptances.remove(connection, [finding_id])
    history.add(connection, [Entry(now, finding_id, "unaccepted", author, "Withdrawn.")])


def undo_baseline(connection: Connection, baseline: str, *, author: str, now: float) -> int:
    """Withdraws what is left of a baseline, and returns how many acceptances that was."""
    finding_ids = acceptances.expire_baseline(connection, baseline, now)
    # Waiting for a finding that a check holds could deadlock, so `end_expired` ends that one in a moment.
    _end(
        connection,
        standings.take_unless_held(connection, finding_ids),
        now,
        author,
        "Its baseline was undone.",
    )
    history.add(connection, [Entry(now, baseline, "undone", author, details={"findings": len(finding_ids)})])
    return len(finding_ids)


def end_expired(connection: Connection, now: float) -> None:
    """Ends the acceptances that have run out. Nobody is there to see it, so receivers are reminded."""
    held = standings.take_unless_held(connection, acceptances.expired(connection, now, EXPIRED_AT_A_TIME))
    # Someone may have accepted a finding anew before we held it.
    still_expired = set(acceptances.expired(connection, now, EXPIRED_AT_A_TIME))
    logs = [log for log in held if log.finding_id in still_expired]
    for log in logs:
        for heard in (log.told if log.observed is None else log.observed).values():
            heard["remind"] = True
    _end(connection, logs, now, None, "Its time ran out.")


def _end(
    connection: Connection, logs: Sequence[NotificationLog], now: float, author: str | None, reason: str
) -> None:
    for log in logs:
        log.due_at = now
        standings.save(connection, log)
    acceptances.remove(connection, [log.finding_id for log in logs])
    history.add(connection, [Entry(now, log.finding_id, "unaccepted", author, reason) for log in logs])


def _open(connection: Connection, finding_id: str) -> Finding:
    finding = findings.latest(connection, finding_id) if finding_id.isprintable() else None
    if finding is None:
        raise InputError(f"{finding_id[:80]!r} is not a finding")
    if finding.resolved_at is not None:
        raise InputError(f"{finding_id} is resolved")
    return finding


def _accept(
    connection: Connection,
    chosen: Sequence[Finding],
    author: str,
    reason: str,
    now: float,
    expires_at: float | None,
    baseline: str | None,
) -> None:
    # A check resolves a finding whose state has absorbed it. Like a check, we lock the roots first.
    priority = due.Priority.SWEEP if baseline else due.Priority.EVENT
    due.mark(connection, {finding.root for finding in chosen}, now, priority)
    terms = (author, reason, now, expires_at, baseline)
    acceptances.save(connection, [Acceptance(one.id, one.number, one.digest, *terms) for one in chosen])
    details = {"until": timestamp_or_none(expires_at), "baseline": baseline}
    entries = [
        Entry(now, finding.id, "accepted", author, reason, {"sequence": finding.sequence, **details})
        for finding in chosen
    ]
    history.add(connection, entries)

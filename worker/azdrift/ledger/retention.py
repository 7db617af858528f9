"""Deletes old rows, which keeps the ledger bounded.

Events and notices go after a month. Findings, history, silences and tickets go only if `history_days` is set.
"""

from sqlalchemy import Connection, delete, exists, func

from azdrift.ledger import named_values, outbox, watching
from azdrift.ledger.findings import HAS_OPENED_AGAIN, IS_OPEN
from azdrift.ledger.statements import unless_locked
from azdrift.ledger.tables.findings import findings
from azdrift.ledger.tables.index import claims
from azdrift.ledger.tables.notify import acceptances, history, silences, standings, troubles
from azdrift.ledger.tables.outbox import tickets
from azdrift.ledger.tables.work import budgets, events, roots, writers

KEEP_SECONDS = 30 * 24 * 3600.0
# An event can arrive before its state is indexed, so a writer with no root is kept for this long.
_UNINDEXED_SECONDS = 3600.0


def prune_routine_records(connection: Connection, now: float) -> None:
    """Deletes old events and notices, and unused rows. Findings and undelivered notices are kept."""
    connection.execute(delete(events).where(events.c.received_at < now - KEEP_SECONDS))
    outbox.prune(connection, now - KEEP_SECONDS)
    # There is a bucket for each machine, and a full one is the same as none. Locked ones are in use.
    connection.execute(delete(budgets).where(unless_locked(budgets, budgets.c.full_at < now)))
    claimed = exists().where(claims.c.root == roots.c.root, ~claims.c.removed)
    connection.execute(delete(roots).where(roots.c.due_at.is_(None), ~claimed))
    connection.execute(delete(claims).where(~exists().where(roots.c.root == claims.c.root)))
    is_old = func.coalesce(writers.c.received_at, 0.0) < now - _UNINDEXED_SECONDS
    connection.execute(delete(writers).where(is_old, ~exists().where(roots.c.root == writers.c.root)))


def prune_history(connection: Connection, history_days: int, now: float) -> None:
    """An open finding keeps its whole timeline, however old."""
    cutoff = now - history_days * 24 * 3600
    named_values.write(connection, named_values.PRUNED_BEFORE, str(max(cutoff, pruned_before(connection))))
    watching.prune(connection, cutoff)
    old = findings.c.resolved_at < cutoff
    # A resolution can still be owed, such as through a long time in observe-only mode.
    owed = exists().where(standings.c.finding_id == findings.c.id, standings.c.observed.is_not(None))
    waits = exists().where(standings.c.finding_id == findings.c.id, standings.c.due_at.is_not(None))
    connection.execute(delete(findings).where(old, HAS_OPENED_AGAIN | ~(owed | waits)))

    current = exists().where(
        IS_OPEN, findings.c.id == history.c.subject, findings.c.opened_at <= history.c.at
    )
    in_force = exists().where(silences.c.id == history.c.subject, silences.c.ends_at >= cutoff)
    lasts = exists().where(troubles.c.id == history.c.subject)
    connection.execute(delete(history).where(history.c.at < cutoff, ~current, ~in_force, ~lasts))
    connection.execute(delete(silences).where(silences.c.ends_at < cutoff))
    stands = exists().where(IS_OPEN, findings.c.id == acceptances.c.finding_id)
    connection.execute(delete(acceptances).where(acceptances.c.accepted_at < cutoff, ~stands))


def pruned_before(connection: Connection) -> float:
    """Returns the time before which records may be missing, or 0 if the ledger has never been pruned."""
    return float(named_values.read(connection, named_values.PRUNED_BEFORE) or 0)


def prune_tickets(connection: Connection, before: float) -> None:
    """Deletes the tickets that were closed before then, unless duplicates are still being looked for."""
    is_over = tickets.c.status.in_(("closed", "dismissed", "deleted")) & tickets.c.due_at.is_(None)
    connection.execute(delete(tickets).where(tickets.c.closed_at < before, is_over))

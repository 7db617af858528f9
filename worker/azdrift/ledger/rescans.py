"""The rescans that people asked for.

How far one has got is read from the roots. Its outcome is then stored, since later checks change the roots.
"""

from dataclasses import asdict, dataclass

from sqlalchemy import ColumnElement, Connection, case, delete, func, insert, or_, select, update

from azdrift.ledger import coverage, index
from azdrift.ledger.database import Ledger
from azdrift.ledger.statements import is_below
from azdrift.ledger.tables.access import rescans
from azdrift.ledger.tables.index import claims
from azdrift.ledger.tables.work import roots
from azdrift.model.documents import JsonObject
from azdrift.model.times import timestamp

KEEP_SECONDS = 7 * 24 * 3600.0

_IS_RUNNING = rescans.c.outcome.is_(None)


@dataclass(frozen=True)
class Rescan:
    id: str
    author: str
    requested_at: float
    request: JsonObject
    reach: JsonObject
    roots: int
    outcome: JsonObject | None = None


def add(connection: Connection, rescan: Rescan) -> None:
    connection.execute(delete(rescans).where(rescans.c.requested_at < rescan.requested_at - KEEP_SECONDS))
    connection.execute(insert(rescans), asdict(rescan))


def find(connection: Connection, rescan_id: str) -> Rescan | None:
    row = connection.execute(select(rescans).where(rescans.c.id == rescan_id)).first()
    return Rescan(**row._mapping) if row else None


def latest(connection: Connection, limit: int) -> list[Rescan]:
    query = select(rescans).order_by(rescans.c.requested_at.desc()).limit(limit)
    return [Rescan(**row._mapping) for row in connection.execute(query)]


def described(ledger: Ledger, rescan: Rescan) -> JsonObject:
    """Describes a rescan, and stores its outcome if it has just ended."""
    return {
        "id": rescan.id,
        "request": rescan.request,
        "author": rescan.author,
        "requested_at": timestamp(rescan.requested_at),
        "roots": rescan.roots,
        **(rescan.outcome or _follow(ledger, rescan)),
    }


def store_outcomes(ledger: Ledger) -> None:
    """Stores the outcome of each rescan that has ended, whether or not anyone is following it."""
    with ledger.reading() as connection:
        running = [Rescan(**row._mapping) for row in connection.execute(select(rescans).where(_IS_RUNNING))]
        ended = [rescan for rescan in running if _roots(connection, rescan)["status"] == "done"]
    for rescan in ended:
        _follow(ledger, rescan)


def _follow(ledger: Ledger, rescan: Rescan) -> JsonObject:
    with ledger.reading() as connection:
        so_far = _roots(connection, rescan) | _resources(connection, rescan)
    if so_far["status"] == "done":
        with ledger.transaction() as connection:
            connection.execute(
                update(rescans).where(rescans.c.id == rescan.id, _IS_RUNNING).values(outcome=so_far)
            )
    return so_far


def _roots(connection: Connection, rescan: Rescan) -> JsonObject:
    """Counts the roots that have been checked since the request, and those that wait for another try."""
    is_checked = roots.c.checked_at >= rescan.requested_at
    # A first 404 is a second away from its verdict.
    is_confirming = roots.c.missing.is_not(None) & (roots.c.retries == 1) & ~roots.c.waits_for_state
    is_tried = (roots.c.tried_at >= rescan.requested_at) & or_(is_checked, ~is_confirming)
    # A root that was never marked, as when it is about to be pruned, is not waited for.
    query = select(func.count(), func.count(case((is_checked, 1))), func.count(case((is_tried, 1))))
    query = query.where(or_(is_tried, roots.c.due_at.is_not(None)), *_within(rescan))
    if (states := rescan.reach.get("states")) is not None:
        claimed = select(claims.c.root).where(claims.c.state.in_(states), ~claims.c.removed)
        query = query.where(roots.c.root.in_(claimed))
    total, checked, tried = connection.execute(query).one()
    # States change meanwhile, so its reach may now hold more roots or fewer.
    waiting = min(rescan.roots, total - tried)
    unsettled = min(rescan.roots - waiting, tried - checked)
    return {
        "status": "running" if waiting else "done",
        "checked": rescan.roots - waiting - unsettled,
        "retrying": unsettled,
    }


def _resources(connection: Connection, rescan: Rescan) -> JsonObject:
    within = _within(rescan)
    states = index.all_states(connection, rescan.reach.get("states")).values()
    tallies = coverage.tallies(connection, states, rescan.requested_at, within)
    return {
        "resources": coverage.summed(tallies.values()).to_json(),
        # Such a state may have no roots at all, and would then pass for checked.
        "unreadable_states": [state.name for state in states if state.error and not within],
    }


def _within(rescan: Rescan) -> list[ColumnElement[bool]]:
    """Returns the condition on the roots of a rescan that names a resource or a scope, and else none."""
    if not (root := rescan.reach.get("root")):
        return []
    if scope := rescan.reach.get("scope"):
        return [roots.c.root.in_([scope, root]) | is_below(roots.c.root, scope)]
    return [roots.c.root == root]

"""Counts how many resources have been checked, and lists why the others have not.

The unit is a resource as Terraform counts it, which is one address of one state.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, case, func, select

from azdrift.ledger import findings
from azdrift.ledger.findings import Gap
from azdrift.ledger.index import IndexedState
from azdrift.ledger.tables.findings import gaps
from azdrift.ledger.tables.index import claims, states
from azdrift.ledger.tables.work import roots

_IS_WATCHED = ~claims.c.removed & (claims.c.finding_id != "")


@dataclass(frozen=True)
class Tally:
    """Each resource is in exactly one of the first four counts."""

    checked: int = 0
    # The last check could not compare these.
    unchecked: int = 0
    # No check has come to these yet.
    waiting: int = 0
    # These have no ID in Azure Resource Manager, so no check will come to them.
    unwatched: int = 0
    # Of those checked, these were compared only in part.
    partial: int = 0

    def to_json(self) -> dict[str, int]:
        return {"total": self.checked + self.unchecked + self.waiting + self.unwatched, **vars(self)}


def summed(tallies: Collection[Tally]) -> Tally:
    return Tally(*(sum(getattr(one, field.name) for one in tallies) for field in fields(Tally)))


def tallies(
    connection: Connection,
    among: Iterable[IndexedState],
    since: float = 0.0,
    within: Sequence[ColumnElement[bool]] = (),
) -> dict[str, Tally]:
    """Returns each state's tally by its key. Only checks from `since` on count, and only roots `within`."""
    is_tried = func.coalesce(roots.c.tried_at, roots.c.checked_at, -1.0) >= since
    addresses = (claims.c.address, case((is_tried, claims.c.address)))
    claimed = (
        select(claims.c.state, *(func.count(address.distinct()) for address in addresses))
        .join_from(claims, roots, claims.c.root == roots.c.root)
        .where(_IS_WATCHED, *within)
        .group_by(claims.c.state)
    )
    counts = {key: (watched, tried) for key, watched, tried in connection.execute(claimed)}
    left_out = gap_counts(connection, is_tried, *within)

    def tally(state: IndexedState) -> Tally:
        watched, tried = counts.get(state.key, (0, 0))
        unwatched = 0 if within else max(0, state.resources - watched)
        if state.missing_since:
            return Tally(unchecked=watched, unwatched=unwatched)
        # An address that the state has dropped can still have a gap.
        checked = max(0, tried - left_out[state.name, "unchecked"])
        partial = min(checked, left_out[state.name, "partial"])
        return Tally(checked, tried - checked, watched - tried, unwatched, partial)

    return {state.key: tally(state) for state in among}


def gap_counts(connection: Connection, *on_roots: ColumnElement[bool]) -> Counter[tuple[str, str]]:
    """Counts the unchecked and partial addresses, by the state's name and the kind of gap."""
    query = select(gaps.c.state_name, gaps.c.kind, func.count()).group_by(gaps.c.state_name, gaps.c.kind)
    query = query.outerjoin_from(gaps, roots, gaps.c.root == roots.c.root).where(*on_roots)
    return Counter({(state, kind): total for state, kind, total in connection.execute(query)})


def last_read_at(connection: Connection) -> float | None:
    """Returns when the last check began that left nothing to try again."""
    return connection.scalars(select(func.max(roots.c.checked_at))).first()


class UnreadResources(NamedTuple):
    """The addresses of one root and state that are unchecked for one reason."""

    reason: str
    root: str
    state_name: str
    addresses: int
    # The root is checked again as soon as its state settles. This is None where a search failed.
    waits_for_state: bool | None


def unread(connection: Connection) -> list[UnreadResources]:
    keys = (gaps.c.reason, gaps.c.root, gaps.c.state_name)
    query = (
        select(*keys, func.count(), roots.c.waits_for_state)
        .outerjoin_from(gaps, roots, gaps.c.root == roots.c.root)
        .where(gaps.c.kind == "unchecked")
        .group_by(*keys, roots.c.waits_for_state)
    )
    return [UnreadResources(*row) for row in connection.execute(query)]


def unchecked_count(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(gaps).where(gaps.c.kind == "unchecked")) or 0


def mark_unchecked(connection: Connection, root: str, reason: str) -> None:
    """Records that none of a root's addresses has a verdict."""
    query = select(states.c.name, claims.c.address).join_from(claims, states, claims.c.state == states.c.key)
    found = connection.execute(query.where(claims.c.root == root, _IS_WATCHED).distinct())
    findings.replace_gaps(connection, root, [Gap(*row, "unchecked", reason) for row in found])

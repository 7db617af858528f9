"""The rows that change when a state moves, goes missing, ends or comes back.

Only a check may normally write a finding. So each function here that writes findings comes after
`interrupt_checks`, which takes the leases on the state's roots away.
"""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, delete, exists, select, union, update

from azdrift.ledger import due, index
from azdrift.ledger.database import batches
from azdrift.ledger.findings import HAS_OPENED_AGAIN, IS_OPEN, Finding, where
from azdrift.ledger.index import IndexedState
from azdrift.ledger.statements import put
from azdrift.ledger.tables.findings import deployers, findings, gaps
from azdrift.ledger.tables.index import claims, former_states, states
from azdrift.ledger.tables.notify import silences
from azdrift.ledger.tables.work import roots
from azdrift.model.documents import JsonObject

# The finding ended because its state went, and it has not opened again since.
_ENDED_UNWATCHED = ~IS_OPEN & findings.c.not_watched_since.is_not(None) & ~HAS_OPENED_AGAIN


@dataclass(frozen=True)
class FormerState:
    key: str
    lineage: str | None
    origin: str | None


def roots_of(connection: Connection, key: str) -> set[str]:
    """Returns the roots that the state claims, and those on which it has an open finding."""
    claimed = select(claims.c.root).where(claims.c.state == key, ~claims.c.removed)
    drifted = select(findings.c.root).where(findings.c.state == key, IS_OPEN)
    return set(connection.scalars(union(claimed, drifted)))


def interrupt_checks(connection: Connection, names: Collection[str], now: float) -> None:
    """Makes these roots due, and voids the checks that are running on them."""
    due.add(connection, names)
    due.mark(connection, names, now, due.Priority.SWEEP)
    for batch in batches(sorted(names)):
        held = roots.c.root.in_(batch) & roots.c.lease_token.is_not(None)
        connection.execute(update(roots).where(held).values(lease_token=None, lease_until=0.0))


def missing_before(connection: Connection, time: float) -> list[str]:
    """Returns the keys of the states that have been missing since that time or longer."""
    return list(connection.scalars(select(states.c.key).where(states.c.missing_since <= time)))


def relatives(connection: Connection, lineage: str | None, names: Collection[str]) -> list[IndexedState]:
    """Returns the indexed states of that lineage which claim any of these roots."""
    keys: set[str] = set()
    for batch in batches(list(names)):
        query = select(claims.c.state).join(states, states.c.key == claims.c.state).distinct()
        query = query.where(claims.c.root.in_(batch), ~claims.c.removed, states.c.lineage == lineage)
        keys.update(connection.scalars(query))
    return list(index.all_states(connection, keys).values()) if keys else []


def targets_of(connection: Connection, key: str) -> set[str]:
    return set(connection.scalars(select(claims.c.target).where(claims.c.state == key, ~claims.c.removed)))


def former_of_lineage(connection: Connection, lineage: str | None) -> list[FormerState]:
    rows = connection.execute(select(former_states).where(former_states.c.lineage == lineage))
    return [FormerState(**row._mapping) for row in rows]


def remember(connection: Connection, state: IndexedState) -> None:
    """Keeps what identifies a state that is leaving the index, in case it comes back."""
    put(connection, former_states, key=state.key, lineage=state.lineage, origin=state.origin)


def forget_former(connection: Connection, key: str) -> None:
    connection.execute(delete(former_states).where(former_states.c.key == key))


def is_an_origin(connection: Connection, key: str) -> bool:
    """Tells whether a state that has moved away from this location still makes its finding IDs from it."""
    taken = [exists().where(table.c.origin == key) for table in (states, former_states)]
    return bool(connection.scalar(select(taken[0] | taken[1])))


def relocate(connection: Connection, old_key: str, key: str, name: str) -> None:
    """Gives the claims and the unfinished findings of one location to another, which has no row."""
    old_name = select(states.c.name).where(states.c.key == old_key).scalar_subquery()
    connection.execute(update(gaps).where(gaps.c.state_name == old_name).values(state_name=name))
    connection.execute(update(states).where(states.c.key == old_key).values(key=key, name=name))
    connection.execute(update(claims).where(claims.c.state == old_key).values(state=key))
    connection.execute(delete(deployers).where(deployers.c.state == key))
    connection.execute(update(deployers).where(deployers.c.state == old_key).values(state=key))
    unfinished = (findings.c.state == old_key) & (IS_OPEN | _ENDED_UNWATCHED)
    connection.execute(update(findings).where(unfinished).values(state=key, state_name=name))


def silenced_states(connection: Connection, now: float) -> dict[str, JsonObject]:
    """Returns the matchers of the silences in force that name states, by the silence's ID."""
    rows = connection.execute(select(silences.c.id, silences.c.matcher).where(silences.c.ends_at > now))
    return {row.id: row.matcher for row in rows if row.matcher.get("state")}


def set_matcher(connection: Connection, silence_id: str, matcher: JsonObject) -> None:
    connection.execute(update(silences).where(silences.c.id == silence_id).values(matcher=matcher))


def set_not_watched(connection: Connection, key: str, since: float | None) -> None:
    still_open = update(findings).where(findings.c.state == key, IS_OPEN)
    connection.execute(still_open.values(not_watched_since=since))


def open_findings(connection: Connection, key: str) -> list[Finding]:
    return where(connection, findings.c.state == key, IS_OPEN)


def ended_findings(connection: Connection, key: str) -> list[Finding]:
    """Returns the findings that ended only because this state went."""
    return where(connection, findings.c.state == key, _ENDED_UNWATCHED)

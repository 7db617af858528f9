"""Due work, keyed by root. `leases` hands it to the workers.

- A root that is marked is checked at least once afterwards, whatever crashes in between.
- A mark can name some children. Any other mark asks for the whole root, and only a check of all answers it.
- More events at once than a person makes are a storm, which waits behind single events.
"""

import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from enum import IntEnum
from functools import cache
from itertools import groupby

from sqlalchemy import (
    ColumnElement,
    Connection,
    Double,
    Integer,
    Update,
    bindparam,
    case,
    func,
    literal_column,
    or_,
    select,
    update,
)

from azdrift.ledger.database import batches
from azdrift.ledger.statements import Bytewise, add_new, is_below
from azdrift.ledger.tables.work import roots
from azdrift.model.ids import ResourceId

# When more roots than this wait at once in one subscription, they are a storm.
STORM_ROOTS = 20
# The token of a list's lease begins with this. A single event breaks such a lease.
LIST_TOKEN = "list:"
# No list can hide drift for longer than this.
OWN_READ_SECONDS = 24 * 3600.0
# When events name more children than this, their root is checked in full.
MOST_CHILDREN = 100


class Priority(IntEnum):
    # A person caused the event, as in the portal.
    PERSON = -1
    EVENT = 0
    STORM = 1
    SWEEP = 2


def has_priority(priorities: Iterable[Priority]) -> ColumnElement[bool]:
    return roots.c.priority.in_([literal_column(str(int(priority))) for priority in priorities])


# These are built once, since building a statement costs more than running it.
NOW = bindparam("now", type_=Double)
IS_NAMED = roots.c.root == bindparam("name")
IS_READY = (roots.c.due_at <= NOW) & (roots.c.lease_until <= NOW)
# This is always true. It lets the database seek in an index that begins with the priority.
ANY_PRIORITY = has_priority(Priority)
# The names come as one row, since SQLite's driver hands the interpreter to other threads at each row.
_KNOWN = select(func.aggregate_strings(roots.c.root, "\n")).where(
    roots.c.root.in_(bindparam("names", expanding=True))
)
_UPDATE = update(roots).where(IS_NAMED)
_WAITING = select(roots.c.root).where(roots.c.priority == bindparam("rank"), IS_READY).limit(2000)
_SOME_READY = select(roots.c.priority).where(ANY_PRIORITY, IS_READY).limit(bindparam("most"))
_NEXT_DUE = select(func.min(roots.c.due_at)).where(ANY_PRIORITY, roots.c.due_at > NOW)


def partition_of(root: str) -> str:
    resource = ResourceId.try_parse(root)
    return f"{resource.subscription} {resource.arm_type}" if resource else " "


def add(connection: Connection, names: Collection[str]) -> None:
    add_new(connection, roots, [{"root": name, "partition": partition_of(name)} for name in sorted(names)])


def known(connection: Connection, names: Collection[str]) -> set[str]:
    """Returns those of the names that are roots in the ledger."""
    found: set[str] = set()
    for batch in batches(list(names)):
        found.update((connection.scalar(_KNOWN, {"names": batch}) or "").split("\n"))
    return found - {""}


def within(connection: Connection, scope: str) -> list[str]:
    """Returns the roots at or below a lower-cased ID. The empty ID stands for all."""
    wanted = or_(roots.c.root == scope, is_below(roots.c.root, scope))
    return list(connection.scalars(select(roots.c.root).where(wanted)))


def after(connection: Connection, name: str, at_most: int) -> list[str]:
    """Returns the next page of roots, in order, after the one with this name."""
    return list(
        connection.scalars(
            select(roots.c.root).where(roots.c.root > name).order_by(roots.c.root).limit(at_most)
        )
    )


def waiting_for_state(connection: Connection) -> list[str]:
    waiting = connection.execute(select(roots.c.root, roots.c.due_at).where(roots.c.waits_for_state))
    return [row.root for row in waiting if row.due_at is not None]


def mark(
    connection: Connection,
    names: Collection[str],
    now: float,
    priority: Priority,
    *,
    by_person: Collection[str] = (),
) -> bool:
    """Marks roots as due, and returns whether any is urgent. Those in `by_person` go before all others."""
    ranks = dict.fromkeys(names, priority) | dict.fromkeys(by_person, Priority.PERSON)
    for urgent in {rank for rank in ranks.values() if rank < Priority.STORM}:
        ours = {name for name, rank in ranks.items() if rank is urgent}
        ranks |= dict.fromkeys(ours & _in_storm(connection, ours, now, urgent), Priority.STORM)
    # Roots are marked in sorted runs of one priority. Everyone locks rows in that order, so that two batches
    # cannot deadlock.
    for rank, run in groupby(sorted(ranks), ranks.__getitem__):
        for batch in batches(list(run)):
            connection.execute(_marking(), {"names": batch, "now": now, "rank": int(rank)})
    return any(rank < Priority.STORM for rank in ranks.values())


def demand_own_reads(connection: Connection, names: Collection[str], now: float, next_sweep: float) -> None:
    """Keeps lists from answering for the roots whose daily own reads cannot wait until the next sweep."""
    # A time that is too far ahead means that the clock was set back.
    is_near = (roots.c.read_by <= next_sweep) | (roots.c.read_by > now + OWN_READ_SECONDS)
    for batch in batches(sorted(names)):
        named = update(roots).where(roots.c.root.in_(batch))
        connection.execute(named.where(is_near).values(owes_reads=True, read_by=now + OWN_READ_SECONDS))
        # The first times differ, so that no one sweep has to read a large estate in full.
        first = now + OWN_READ_SECONDS * random.uniform(0.5, 1)
        connection.execute(named.where(roots.c.read_by.is_(None)).values(read_by=first))


def narrow(connection: Connection, children: Mapping[str, Collection[str]]) -> None:
    """Limits the last mark of each root to these children. Call it in that mark's transaction."""
    for batch in batches(sorted(children)):
        rows = connection.execute(select(roots.c.root, roots.c.child_marks).where(roots.c.root.in_(batch)))
        named = {name: [*(earlier or ()), sorted(children[name])] for name, earlier in rows}
        few = [
            {"name": name, "child_marks": marks}
            for name, marks in named.items()
            if sum(map(len, marks)) <= MOST_CHILDREN
        ]
        if few:
            connection.execute(_UPDATE, few)


def _in_storm(connection: Connection, names: Collection[str], now: float, priority: Priority) -> set[str]:
    """Returns the roots, named or waiting, of each subscription in which too many would wait at once."""
    waiting = connection.scalars(_WAITING, {"rank": int(priority), "now": now})
    by_subscription = defaultdict(set)
    for name in (*names, *waiting):
        by_subscription[tuple(name.split("/", 3)[:3])].add(name)
    return {name for crowd in by_subscription.values() if len(crowd) > STORM_ROOTS for name in crowd}


@cache
def _marking() -> Update:
    rank = bindparam("rank", type_=Integer)
    earliest = case((roots.c.quiet_until > NOW, roots.c.quiet_until), else_=NOW)
    idle = roots.c.due_at.is_(None)
    breaks_list = roots.c.lease_token.startswith(LIST_TOKEN) & (rank < int(Priority.STORM))
    named = roots.c.root.in_(bindparam("names", expanding=True))
    locked = select(roots.c.root).where(named).order_by(Bytewise(roots.c.root)).with_for_update()
    return (
        update(roots)
        .where(roots.c.root.in_(locked))
        .values(
            marks=roots.c.marks + 1,
            due_at=case((or_(idle, roots.c.due_at > earliest), earliest), else_=roots.c.due_at),
            priority=case((or_(idle, roots.c.priority > rank), rank), else_=roots.c.priority),
            lease_token=case((breaks_list, None), else_=roots.c.lease_token),
            lease_until=case((breaks_list, 0.0), else_=roots.c.lease_until),
        )
    )


def ready(connection: Connection, now: float, at_most: int) -> int:
    """Counts the roots that a worker could take now, up to `at_most`."""
    return len(connection.execute(_SOME_READY, {"now": now, "most": at_most}).all())


def next_due(connection: Connection, now: float) -> float | None:
    return connection.scalars(_NEXT_DUE, {"now": now}).first()

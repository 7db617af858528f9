"""Hands out due work by partition: the roots of one subscription and ARM type.

- A list leases all the roots that it may clear before it calls Azure, so no page is older than a mark that it
  answers.
- A single event takes its root out of that lease, and the list then writes nothing about that root.
"""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import (
    BindParameter,
    Connection,
    Executable,
    Integer,
    Select,
    bindparam,
    case,
    delete,
    exists,
    literal_column,
    or_,
    select,
    union_all,
    update,
)

from azdrift.ledger import due, findings, leases
from azdrift.ledger.database import batches
from azdrift.ledger.due import IS_READY, LIST_TOKEN, NOW, Priority
from azdrift.ledger.findings import Gap
from azdrift.ledger.leases import LEASE_SECONDS, Lease
from azdrift.ledger.statements import Bytewise, add_rows, unless_locked
from azdrift.ledger.tables.findings import findings as finding_rows
from azdrift.ledger.tables.findings import gaps, waits
from azdrift.ledger.tables.work import roots, writers

MOST_LISTED = 20_000
URGENT, BULK = (Priority.PERSON, Priority.EVENT), (Priority.STORM, Priority.SWEEP)

_IS_DUE = roots.c.due_at <= NOW


def _stepping_through(priority: Priority) -> Select[int, str]:
    """Finds partitions with due work by seeking in the index, where GROUP BY would visit every root."""
    ranked = due.has_priority([priority])
    first = (
        select(roots.c.partition)
        .where(ranked, roots.c.due_at.is_not(None))
        .order_by(roots.c.partition)
        .limit(1)
    )
    steps = select(first.scalar_subquery().label("partition")).cte(priority.name.lower(), recursive=True)
    following = first.where(roots.c.partition > steps.c.partition).correlate(steps).scalar_subquery()
    steps = steps.union_all(select(following).where(steps.c.partition.is_not(None)))
    # With every column of the index named, the earliest of a partition is one seek.
    earliest = (
        select(_IS_DUE)
        .where(
            ranked,
            roots.c.partition == steps.c.partition,
            roots.c.needs_read == kind,
            roots.c.due_at.is_not(None),
        )
        .order_by(roots.c.due_at)
        .limit(1)
        .scalar_subquery()
        for kind in (False, True)
    )
    return select(literal_column(str(int(priority)), Integer), steps.c.partition).where(or_(*earliest))


_WITH_WORK: dict[tuple[Priority, Priority], Executable] = {
    URGENT: select(roots.c.priority, roots.c.partition)
    .where(due.has_priority(URGENT), _IS_DUE)
    .group_by(roots.c.priority, roots.c.partition),
    BULK: union_all(*map(_stepping_through, BULK)),
}
_LONGEST_DUE = (
    select(roots.c.root)
    .where(roots.c.priority == bindparam("rank"), roots.c.partition == bindparam("in_partition"))
    .where(roots.c.needs_read == bindparam("unlisted"), IS_READY)
    .order_by(roots.c.due_at)
    .limit(1)
    .with_for_update(skip_locked=True)
    .correlate(None)
)
_TAKE = (
    update(roots)
    .where(roots.c.root == _LONGEST_DUE.scalar_subquery())
    .values(lease_token=bindparam("token"), lease_until=NOW + LEASE_SECONDS)
    .returning(roots)
)
_HAS_OPEN_FINDING = exists().where(finding_rows.c.root == roots.c.root, findings.IS_OPEN)
_UNDECIDED = (
    select(roots.c.root)
    .where(due.has_priority(BULK), roots.c.partition == bindparam("in_partition"), IS_READY)
    # A sweep's list leaves the roots of a storm alone.
    .where(roots.c.priority >= bindparam("rank"), roots.c.needs_read == bindparam("unlisted", False))
    .with_for_update(skip_locked=True, of=roots)
    .correlate(None)
)
_CLEARABLE = (
    _UNDECIDED.add_columns(roots.c.checked_at)
    .where(
        roots.c.retries == 0,
        # A check that was cut short goes on where it stopped, and a list would make it begin again.
        roots.c.begun_at.is_(None),
        ~roots.c.owes_reads,
        ~_HAS_OPEN_FINDING,
        ~exists().where(waits.c.root == roots.c.root),
    )
    .limit(MOST_LISTED)
)
_NAMES: BindParameter[Sequence[str]] = bindparam("names", expanding=True)
_LEASE_FOR_LIST = (
    update(roots)
    .where(roots.c.root.in_(_NAMES))
    .values(lease_token=bindparam("token"), lease_until=NOW + LEASE_SECONDS)
    .values(marks=0, child_marks=None, unfinished=bindparam("left"))
)
_LEAVE_UNLISTED = update(roots).where(roots.c.root.in_(_UNDECIDED)).values(needs_read=True)
_STILL_LEASED = select(roots.c.root).where(
    roots.c.root.in_(_NAMES), roots.c.lease_token == bindparam("token")
)
_UPDATE_LEASED = update(roots).where(
    roots.c.root.in_(_STILL_LEASED.order_by(Bytewise(roots.c.root)).with_for_update())
)
_RENEW = _UPDATE_LEASED.values(lease_until=NOW + LEASE_SECONDS)
_FREE = _UPDATE_LEASED.values(lease_token=None, lease_until=0.0)
_RELEASE = _FREE.values(needs_read=bindparam("unlisted"))
_CLEAR = (
    _FREE.values(checked_at=NOW, tried_at=NOW, missing=None, pause=0.0, unfinished=None, begun_at=None)
    .values(due_at=case((roots.c.marks > 0, roots.c.due_at), else_=None))
    .returning(roots.c.root, roots.c.marks)
)
_FORGET_WRITERS = delete(writers).where(writers.c.root.in_(_NAMES))
_FORGET_GAPS = delete(gaps).where(gaps.c.root.in_(_NAMES))


class Partition(NamedTuple):
    """The work of one priority that is due in one subscription and ARM type."""

    priority: Priority
    name: str

    @property
    def subscription(self) -> str:
        return self.name.partition(" ")[0]

    @property
    def arm_type(self) -> str:
        return self.name.partition(" ")[2]


@dataclass(frozen=True)
class ListLease:
    roots: Sequence[str]
    token: str
    taken_at: float


def with_work(connection: Connection, now: float, priorities: tuple[Priority, Priority]) -> list[Partition]:
    """Returns the partitions that have a due root, even if a worker has leased that root already."""
    rows = connection.execute(_WITH_WORK[priorities], {"now": now})
    return [Partition(Priority(priority), name) for priority, name in rows]


def take(connection: Connection, partition: Partition, now: float, *, needs_read: bool) -> Lease | None:
    """Leases the partition's root that has been due for longest."""
    wanted = {"rank": int(partition.priority), "in_partition": partition.name, "unlisted": needs_read}
    row = connection.execute(_TAKE, {"now": now, "token": secrets.token_hex(8), **wanted}).first()
    return leases.from_row(row, now) if row else None


def gather(connection: Connection, partition: Partition, now: float, until: float) -> int:
    """Makes a partition's waiting events part of a storm, due together so that a list can answer them."""
    ours = (roots.c.priority == int(partition.priority), roots.c.partition == partition.name)
    waiting = update(roots).where(unless_locked(roots, *ours, IS_READY))
    gathered = waiting.values(priority=int(Priority.STORM), due_at=until)
    return connection.execute(gathered, {"now": now}).rowcount


def lease_for_list(
    connection: Connection, partition: Partition, now: float, at_least: int, at_least_checked: int
) -> ListLease | None:
    """Leases the due roots that a list could clear, or returns None if they are too few.

    There must be `at_least` so many, or `at_least_checked` if each of them has been checked before.
    A root with an open finding, something to retry or its daily read due is marked for its own read instead.
    """
    parameters = {"now": now, "in_partition": partition.name, "rank": int(partition.priority)}
    rows = connection.execute(_CLEARABLE, parameters).all()
    names = sorted(row.root for row in rows)
    if len(names) < (at_least_checked if all(row.checked_at for row in rows) else at_least):
        return None
    token = LIST_TOKEN + secrets.token_hex(8)
    # The token stays among what is unfinished until a check or a later list takes the root on.
    values = {"token": token, "now": now, "left": [leases.EVERYTHING, token]}
    for batch in batches(names):
        connection.execute(_LEASE_FOR_LIST, {"names": batch, **values})
    if len(names) < MOST_LISTED:
        connection.execute(_LEAVE_UNLISTED, parameters)
    return ListLease(names, token, now)


def renew(connection: Connection, lease: ListLease, names: Collection[str], now: float) -> None:
    for batch in batches(sorted(names)):
        connection.execute(_RENEW, {"names": batch, "token": lease.token, "now": now})


def release(connection: Connection, lease: ListLease, names: Collection[str], *, needs_read: bool) -> None:
    """Frees roots that a list did not clear. They stay due."""
    for batch in batches(sorted(names)):
        connection.execute(_RELEASE, {"names": batch, "token": lease.token, "unlisted": needs_read})


def clear(connection: Connection, lease: ListLease, found: Mapping[str, Sequence[Gap]]) -> int:
    """Records a clean check of each root, with its gaps. Returns how many the lease still covered."""
    count = 0
    for batch in batches(sorted(found)):
        rows = connection.execute(_CLEAR, {"names": batch, "token": lease.token, "now": lease.taken_at}).all()
        # The writers of a root that was marked meanwhile wait for its next check.
        answered = [row.root for row in rows if not row.marks]
        connection.execute(_FORGET_WRITERS, {"names": answered})
        connection.execute(_FORGET_GAPS, {"names": [row.root for row in rows]})
        add_rows(
            connection, gaps, [vars(gap) | {"root": row.root} for row in rows for gap in found[row.root]]
        )
        count += len(rows)
    return count

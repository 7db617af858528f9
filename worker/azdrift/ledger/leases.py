"""A worker's lease on a due root, from taking it to recording what the check left to do.

- One worker holds a root at a time. A mark during a check earns another check.
- A worker whose lease ran out cannot finish, so it writes nothing.
- What a check leaves unread stays due.
- The first mark is due at once. While marks keep coming, checks move apart and each answers many.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    Connection,
    Row,
    bindparam,
    select,
    update,
)

from azdrift.ledger.due import IS_NAMED, NOW, Priority, has_priority
from azdrift.ledger.tables.work import roots

LEASE_SECONDS = 30.0
SHORTEST_PAUSE = 0.25
LONGEST_PAUSE = 5.0
EVERYTHING = "*"

# These are built once, since building a statement costs more than running it.
_UPDATE = update(roots).where(IS_NAMED)
_IS_HELD = IS_NAMED & (roots.c.lease_token == bindparam("token")) & (roots.c.lease_until > NOW)
_MARKS = select(roots.c.marks, roots.c.child_marks).where(_IS_HELD).with_for_update()
_AWAITS_PERSON = select(roots.c.root).where(IS_NAMED, has_priority([Priority.PERSON]))


class LeaseLost(Exception):
    pass


@dataclass(frozen=True)
class Lease:
    root: str
    token: str
    taken_at: float
    marks: int
    pause: float
    retries: int
    missing: frozenset[str]
    checked_at: float | None
    priority: Priority
    # So many of the marks named children, and these are the children's IDs.
    child_marks: int
    children: frozenset[str]
    # The previous check left these finding IDs unread, or to be tried again.
    unfinished: tuple[str, ...]
    # This is true if every resource of the root has to be read.
    is_whole: bool
    # If this check is, or continues, a check of the whole root, that began at this time.
    begun_at: float | None
    # This is true if each resource is due for its daily direct read.
    owes_reads: bool


@dataclass(frozen=True)
class Progress:
    """What a check leaves for the next one, in finding IDs."""

    # If the check is to be retried, these are read again.
    unsettled: Sequence[str]
    # These were due, and the check stopped before them.
    left: Sequence[str]


@dataclass(frozen=True)
class Retry:
    after: float
    # With this, a new version of the state or an unlock ends the wait.
    waits_for_state: bool = False
    # With this, not even an event ends the wait.
    firm: bool = False


def from_row(row: Row[Any], now: float) -> Lease:
    """Builds the lease of a root whose row has just been given a token."""
    child_marks, unfinished = row.child_marks or [], tuple(row.unfinished or ())
    is_whole = row.marks > len(child_marks) or EVERYTHING in unfinished or not (child_marks or unfinished)
    return Lease(
        root=row.root,
        token=row.lease_token,
        taken_at=now,
        marks=row.marks,
        pause=row.pause,
        retries=row.retries,
        missing=frozenset(row.missing or ()),
        checked_at=row.checked_at,
        priority=Priority(row.priority),
        child_marks=len(child_marks),
        children=frozenset(child for mark in child_marks for child in mark),
        unfinished=unfinished,
        is_whole=is_whole,
        begun_at=now if is_whole else row.begun_at,
        owes_reads=row.owes_reads,
    )


def awaits_person(connection: Connection, lease: Lease) -> bool:
    """Tells whether a person has changed a root since it was leased as bulk work."""
    return connection.scalar(_AWAITS_PERSON, {"name": lease.root}) is not None


def renew(connection: Connection, leases: Sequence[Lease], now: float) -> None:
    extend = update(roots).where(_IS_HELD).values(lease_until=now + LEASE_SECONDS)
    for lease in sorted(leases, key=lambda lease: lease.root):
        connection.execute(extend, {"name": lease.root, "token": lease.token, "now": now})


def finish(
    connection: Connection,
    lease: Lease,
    now: float,
    *,
    retry: Retry | None = None,
    missing: Collection[str] = (),
    progress: Progress | None = None,
) -> bool:
    """Ends a lease, and returns whether the root is due again. Call it first in the check's transaction.

    Without `progress`, the check was of the whole root, and so is its retry.
    """
    row = connection.execute(_MARKS, {"name": lease.root, "token": lease.token, "now": now}).first()
    if row is None:
        raise LeaseLost(lease.root)
    is_marked, is_cut_short = row.marks > lease.marks, bool(progress and progress.left)
    # A check that gave way to a person must not then keep them waiting.
    in_burst = (lease.marks > 1 or is_marked) and not is_cut_short
    pause = min(LONGEST_PAUSE, max(SHORTEST_PAUSE, lease.pause * 2)) if in_burst else SHORTEST_PAUSE
    quiet_until = max(min(lease.taken_at, now) + pause, now + retry.after if retry and retry.firm else 0.0)
    due_at = quiet_until if is_marked or is_cut_short else now + retry.after if retry else None
    # Neither what keeps failing nor the rest of a long check may stand in the way of new events.
    lowest = Priority.SWEEP if lease.retries >= 2 else Priority.STORM if is_cut_short else lease.priority
    connection.execute(
        _UPDATE,
        {
            "name": lease.root,
            "due_at": due_at,
            "marks": row.marks - lease.marks,
            "child_marks": (row.child_marks or [])[lease.child_marks :] or None,
            "pause": pause,
            "quiet_until": quiet_until,
            "lease_token": None,
            "lease_until": 0.0,
            "retries": lease.retries + 1 if retry else 0,
            "waits_for_state": bool(retry and retry.waits_for_state),
            "missing": sorted(missing) or None,
            "needs_read": False,
            **({} if is_marked else {"priority": int(max(lease.priority, lowest))}),
            **_coverage(lease, progress, will_retry=retry is not None),
        },
    )
    return due_at is not None


def _coverage(lease: Lease, progress: Progress | None, *, will_retry: bool) -> dict[str, object]:
    """Returns the columns that say what remains to be read, and since when all of the root has been."""
    unsettled, left = (progress.unsettled, progress.left) if progress else ([EVERYTHING], ())
    begun_at = lease.begun_at if progress else lease.taken_at
    unfinished = [*left, *(unsettled if will_retry else ())]
    columns: dict[str, object] = {
        "unfinished": unfinished or None,
        "begun_at": begun_at if unfinished else None,
    }
    if begun_at is not None and not left:
        columns["tried_at"] = begun_at
        # A check that has to be made again in full, as after an error, may have read nothing.
        if lease.owes_reads and EVERYTHING not in unfinished:
            columns["owes_reads"] = False
        if not will_retry:
            columns["checked_at"] = begun_at
    return columns


def release(connection: Connection, tokens: Collection[str] | None = None) -> None:
    """Ends these leases, or all of them after a lone process restarts. A live holder then cannot write."""
    held = roots.c.lease_token.is_not(None) if tokens is None else roots.c.lease_token.in_(tokens)
    connection.execute(update(roots).where(held).values(lease_token=None, lease_until=0.0))

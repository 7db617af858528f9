"""Schedules the sweeps for unmanaged resources, and remembers who first wrote each such resource.

- One process sweeps a subscription at a time, and one whose lease ran out cannot write.
- A sweep that is asked for during another follows it.
"""

import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, case, delete, select, update

from azdrift.ledger import timers
from azdrift.ledger.database import batches
from azdrift.ledger.findings import IS_OPEN, Finding, where
from azdrift.ledger.statements import add_new, put, upsert
from azdrift.ledger.tables.findings import findings
from azdrift.ledger.tables.index import claims
from azdrift.ledger.tables.work import sightings, sweeps
from azdrift.model.documents import JsonObject
from azdrift.model.events import Write
from azdrift.model.findings import Kind
from azdrift.model.ids import ResourceId, is_within

# ARM's lists trail a write a little, and one deployment sends many events.
SETTLE_SECONDS = 2.0
# However busy a subscription is, its lists are not read more often.
PAUSE_SECONDS = 10.0
LEASE_SECONDS = 120.0
_WANTED = "surveys wanted"


@dataclass(frozen=True)
class Sighting:
    target: str
    subscription: str
    time: float
    actor: JsonObject | None = None


@dataclass(frozen=True)
class Addition:
    """A person's write that may have made something below or on another resource."""

    write: Write
    holders: Sequence[ResourceId]


@dataclass(frozen=True)
class SweepLease:
    subscription: str
    token: str


def note_writes(
    connection: Connection, writes: Iterable[Write], additions: Sequence[Addition], now: float
) -> None:
    """Keeps the likely creator of each unclaimed resource, and brings its subscription's sweep forward.

    Outside the watched scopes, only `additions` to declared resources count. It runs in the transaction that
    stores the events.
    """
    _note_additions(connection, additions, now)
    done = [write for write in writes if write.succeeded]
    if not (done and (scopes := scheduled(connection))):
        return
    inside = [
        write
        for write in done
        if (write.reaches_members and write.subscription in scopes)
        or any(is_within(write.target, scope) for scope in scopes.get(write.subscription, ()))
    ]
    claimed = _claimed(connection, {write.root for write in inside})
    unclaimed = [write for write in inside if write.target not in claimed or write.reaches_members]
    news = [write for write in unclaimed if write.reaches_members or not write.is_action]
    # The subscriptions are sorted, so that two servers lock the rows in one order.
    bring_forward(connection, sorted({write.subscription for write in news}), now + SETTLE_SECONDS)
    for write in sorted(news, key=lambda write: (write.target, write.time)):
        if write.reaches_members:
            gone = sightings.c.target == write.target, sightings.c.time <= write.time
            connection.execute(delete(sightings).where(*gone))
        elif write.actor and not write.tags_only and write.target not in claimed:
            _sight(connection, write)


def _note_additions(connection: Connection, additions: Sequence[Addition], now: float) -> None:
    """Schedules a sweep, and keeps the writer, for each undeclared addition to a declared resource."""
    roots = {root for it in additions for root in (it.write.root, *(holder.root for holder in it.holders))}
    claimed = _claimed(connection, roots)
    made = [
        it.write
        for it in additions
        if it.write.target not in claimed and any(holder.key in claimed for holder in it.holders)
    ]
    at = now + SETTLE_SECONDS
    sooner = case((sweeps.c.due_at > at, at), else_=sweeps.c.due_at)
    for subscription in sorted({write.subscription for write in made}):
        # An upsert waits for a sweep that is retiring the row, and then adds the row again.
        row = {"subscription": subscription, "scopes": [], "due_at": at}
        connection.execute(upsert(connection, sweeps, lambda _: {"due_at": sooner}), row)
    for write in sorted(made, key=lambda write: (write.target, write.time)):
        _sight(connection, write)


def _claimed(connection: Connection, roots: Collection[str]) -> set[str]:
    claimed: set[str] = set()
    for batch in batches(sorted(roots)):
        query = select(claims.c.target).where(claims.c.root.in_(batch), ~claims.c.removed)
        claimed.update(connection.scalars(query))
    return claimed


def _sight(connection: Connection, write: Write) -> None:
    """Stores a write as the first sighting of its target, unless an earlier one is stored."""
    first = Sighting(write.target, write.subscription, write.time, write.actor and write.actor.to_json())
    save_sightings(connection, [first])
    later = sightings.c.target == write.target, sightings.c.time > write.time
    connection.execute(update(sightings).where(*later).values(time=first.time, actor=first.actor))


def set_wanted(connection: Connection, wanted: bool) -> bool:
    """Stores for the workers whether `serve` wants sweeps. Returns True if that switches them off."""
    was_wanted = timers.cancel(connection, _WANTED)
    if wanted:
        timers.set_due(connection, _WANTED, 0.0)
    return was_wanted and not wanted


def are_wanted(connection: Connection) -> bool:
    return timers.is_due(connection, _WANTED, 0.0)


def watched(connection: Connection) -> dict[str, list[str]]:
    return {subscription: scopes for subscription, scopes in scheduled(connection).items() if scopes}


def scheduled(connection: Connection) -> dict[str, list[str]]:
    """Returns the scopes by subscription. One with no scopes is swept only for what people added."""
    return {row[0]: row[1] for row in connection.execute(select(sweeps.c.subscription, sweeps.c.scopes))}


def watch(connection: Connection, scopes: Mapping[str, list[str]], now: float) -> None:
    """Replaces the watched subscriptions and their scopes. One whose scopes changed becomes due."""
    before = watched(connection)
    for subscription in sorted({*before, *scopes}):
        wanted = scopes.get(subscription, [])
        if before.get(subscription) != wanted:
            put(connection, sweeps, subscription=subscription, scopes=wanted, due_at=now)


def bring_forward(connection: Connection, subscriptions: Sequence[str] | None, at: float) -> None:
    """Makes the subscriptions due no later than `at`. None stands for all that are watched."""
    for subscription in sorted(scheduled(connection)) if subscriptions is None else subscriptions:
        later = sweeps.c.subscription == subscription, sweeps.c.due_at > at
        connection.execute(update(sweeps).where(*later).values(due_at=at))


def due(connection: Connection, now: float) -> list[str]:
    """Returns the subscriptions that are ready for a sweep, the longest waiting first."""
    query = select(sweeps.c.subscription).where(
        sweeps.c.due_at <= now, sweeps.c.lease_until <= now, sweeps.c.started_at <= now - PAUSE_SECONDS
    )
    return list(connection.scalars(query.order_by(sweeps.c.due_at)))


def take(connection: Connection, subscription: str, now: float) -> SweepLease | None:
    """Leases a due subscription. It falls due again when the lease ends, so a crash costs only that wait."""
    token, until = secrets.token_hex(16), now + LEASE_SECONDS
    free = sweeps.c.subscription == subscription, sweeps.c.due_at <= now, sweeps.c.lease_until <= now
    values = {"lease_token": token, "lease_until": until, "due_at": until, "started_at": now}
    taken = connection.execute(update(sweeps).where(*free).values(values)).rowcount
    return SweepLease(subscription, token) if taken else None


def finish(connection: Connection, lease: SweepLease, next_at: float) -> bool:
    """Ends a lease and schedules the next sweep, unless an earlier one was asked for meanwhile.

    Returns False if another process has taken the subscription over.
    """
    ours = sweeps.c.subscription == lease.subscription, sweeps.c.lease_token == lease.token
    unasked = sweeps.c.due_at >= sweeps.c.lease_until
    connection.execute(
        update(sweeps).where(*ours, unasked | (sweeps.c.due_at > next_at)).values(due_at=next_at)
    )
    return (
        connection.execute(update(sweeps).where(*ours).values(lease_token=None, lease_until=0)).rowcount == 1
    )


def retire(connection: Connection, subscription: str, next_at: float) -> None:
    """Stops sweeping a subscription with no scopes and no sightings, unless it was made due meanwhile."""
    if scheduled(connection).get(subscription) == [] and not sightings_in(connection, subscription):
        connection.execute(
            delete(sweeps).where(sweeps.c.subscription == subscription, sweeps.c.due_at == next_at)
        )


def sightings_in(connection: Connection, subscription: str) -> dict[str, Sighting]:
    query = select(sightings).where(sightings.c.subscription == subscription)
    return {row.target: Sighting(**row._mapping) for row in connection.execute(query)}


def save_sightings(connection: Connection, new: Collection[Sighting]) -> None:
    """Adds sightings. One that is already stored keeps its time, and its actor if it has one."""
    rows = [asdict(sighting) for sighting in sorted(new, key=lambda sighting: sighting.target)]
    add_new(connection, sightings, rows)
    for sighting in new:
        if sighting.actor:
            nameless = sightings.c.target == sighting.target, sightings.c.actor.is_(None)
            connection.execute(update(sightings).where(*nameless).values(actor=sighting.actor))


def forget_sightings(connection: Connection, targets: Collection[str]) -> None:
    for batch in batches(sorted(targets)):
        connection.execute(delete(sightings).where(sightings.c.target.in_(batch)))


def open_findings(connection: Connection, subscription: str | None = None) -> list[Finding]:
    # A planned resource that already exists is unmanaged too, but it has a state, and a check covers it.
    conditions = [IS_OPEN, findings.c.kind == Kind.UNMANAGED.value, findings.c.state == ""]
    if subscription:
        conditions.append(findings.c.root.startswith(f"/subscriptions/{subscription}/", autoescape=True))
    return where(connection, *conditions)

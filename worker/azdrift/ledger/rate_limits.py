"""Each receiver's rate limit and backoff. They are in the ledger so that all workers share them.

To avoid deadlocks, a transaction locks the receiver's row, as most functions here do, before any notice.
"""

from sqlalchemy import Connection, bindparam, or_, select, update

from azdrift.ledger.statements import lock, put
from azdrift.ledger.tables.outbox import receiver_health as health
from azdrift.model.retries import Pace, backoff

# A broken receiver is probed this often, which bounds the delay once it is mended.
LONGEST_PARKING = 60.0
# This many new notices must fail in a row before a failure of unknown cause is blamed on the receiver.
STRIKES = 5

_HOLDS = (health.c.next_at, health.c.paused_until, health.c.parked_until)
_HELD = select(health.c.name, *_HOLDS).where(or_(*(hold > bindparam("now") for hold in _HOLDS)))
_SET = update(health).where(health.c.name == bindparam("receiver"))


def held(connection: Connection, now: float) -> dict[str, float]:
    """Returns the receivers that must not be sent to now, and until when."""
    return {name: max(holds) for name, *holds in connection.execute(_HELD, {"now": now})}


def paused(connection: Connection, now: float) -> dict[str, float]:
    """Returns the receivers whose services asked for a pause that still lasts, and when it ends."""
    query = select(health.c.name, health.c.paused_until).where(health.c.paused_until > now)
    return dict(connection.execute(query).all())


def is_free(connection: Connection, receiver: str, now: float) -> bool:
    row = lock(connection, health, name=receiver)
    return all(row._mapping[hold] <= now for hold in _HOLDS)


def spend(connection: Connection, receiver: str, pace: Pace, now: float, writes: int = 1) -> None:
    """Charges writes to a receiver's rate limit."""
    full_at, next_at = pace.spend(lock(connection, health, name=receiver).full_at, now, writes)
    connection.execute(_SET, {"receiver": receiver, "full_at": full_at, "next_at": next_at})


def pause(connection: Connection, receiver: str, until: float) -> None:
    """Records the pause that a service asked for, unless a longer one is in force."""
    until = max(until, lock(connection, health, name=receiver).paused_until)
    connection.execute(_SET, {"receiver": receiver, "paused_until": until})


def succeeded(connection: Connection, receiver: str, now: float) -> None:
    well = {"strikes": 0, "parked_until": 0.0, "failing_since": None, "error": None, "delivered_at": now}
    if connection.execute(_SET, {"receiver": receiver, **well}).rowcount == 0:
        put(connection, health, name=receiver, **well)


def failed(
    connection: Connection, receiver: str, error: str, now: float, *, parks: bool, strike: bool
) -> float:
    """Records a failure, and returns when the receiver may be tried again.

    One notice that fails again and again is no `strike`, or it would hold up all the others.
    """
    row = lock(connection, health, name=receiver)
    strikes, parked_until = row.strikes, row.parked_until
    # Sends that were in flight together count once.
    if parked_until <= now and (parks or strike):
        strikes += 1
        if parks or strikes >= STRIKES:
            parked_until = now + backoff(strikes if parks else strikes - STRIKES + 1, longest=LONGEST_PARKING)
    # A notice that fails while later ones arrive is undelivered, but its receiver is not failing.
    since = row.failing_since or (now if parks or strike else None)
    failure = {"strikes": strikes, "parked_until": parked_until, "failing_since": since, "error": error}
    connection.execute(_SET, {"receiver": receiver, **failure})
    return float(max(parked_until, row.paused_until))


def unpark(connection: Connection, receiver: str) -> None:
    """Ends our own backoff, on a person's retry. A pause that the service asked for still stands."""
    put(connection, health, name=receiver, parked_until=0.0, strikes=0)

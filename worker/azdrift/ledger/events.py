"""Stores events, to know who wrote and when. A writer waits with its root until a check has used it."""

import json
import secrets
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, bindparam, delete, select, update

from azdrift.ledger.database import batches
from azdrift.ledger.statements import add_rows, put
from azdrift.ledger.tables.columns import EncodedJson
from azdrift.ledger.tables.index import claims
from azdrift.ledger.tables.work import events, heard, writers
from azdrift.lifecycle.writers import Writer
from azdrift.model.documents import JsonObject
from azdrift.model.events import Rejected, Write

# A subscription's last event is noted only this often, so that deliveries do not queue for its row.
HEARD_PRECISION = 5.0

_RECORDED = select(events.c.fingerprint).where(
    events.c.fingerprint.in_(bindparam("fingerprints", expanding=True))
)
_WRITERS = (
    select(writers).where(writers.c.root == bindparam("root")).order_by(writers.c.time, writers.c.number)
)


def record(connection: Connection, affected: Sequence[tuple[Write, Collection[str]]], now: float) -> None:
    """Stores events, and who wrote each root. A second delivery of an event adds no writer.

    Call it with the roots locked, so that two deliveries of one event come one after the other.
    """
    new = {write.fingerprint: (write, roots) for write, roots in affected}
    for batch in batches(list(new)):
        for fingerprint in connection.scalars(_RECORDED, {"fingerprints": batch}).all():
            del new[fingerprint]
    rows, waiting = [], []
    for write, roots in new.values():
        shared = {
            "event_id": write.event_id,
            "received_at": now,
            "target": write.target,
            "actor": write.actor and EncodedJson(json.dumps(write.actor.to_json())),
        }
        rows.append({"fingerprint": write.fingerprint, **shared})
        shared |= {"time": write.time, "tags_only": write.tags_only, "succeeded": write.succeeded}
        waiting += [{"root": root, **shared} for root in roots]
    add_rows(connection, events, rows)
    add_rows(connection, writers, waiting)


def record_rejected(connection: Connection, rejected: Sequence[Rejected], now: float) -> None:
    rows = [
        {
            "fingerprint": secrets.token_hex(16),
            "event_id": item.event_id,
            "received_at": now,
            "problem": item.reason,
        }
        for item in rejected
    ]
    add_rows(connection, events, rows)


def note_heard(connection: Connection, subscriptions: Collection[str], now: float) -> None:
    for name in sorted(subscriptions):
        before = connection.scalar(select(heard.c.received_at).where(heard.c.subscription == name))
        if before is None or before < now - HEARD_PRECISION:
            put(connection, heard, subscription=name, received_at=now)


def last_heard(connection: Connection) -> dict[str, float]:
    """Returns when each subscription last sent an event, to within `HEARD_PRECISION`."""
    return {row.subscription: row.received_at for row in connection.execute(select(heard))}


def writers_of(connection: Connection, root: str) -> list[Writer]:
    """Returns the writes to a root that no check has used yet, oldest first."""
    return [Writer(**row._mapping) for row in connection.execute(_WRITERS, {"root": root})]


def writers_containing(connection: Connection, text: str) -> list[Writer]:
    rows = connection.execute(select(writers).where(writers.c.target.contains(text, autoescape=True)))
    return [Writer(**row._mapping) for row in rows]


def retarget(connection: Connection, writer: Writer, target: str) -> None:
    connection.execute(update(writers).where(writers.c.number == writer.number).values(target=target))


def roots_with_writers(connection: Connection) -> set[str]:
    return set(connection.scalars(select(writers.c.root).distinct()))


def writes_in_state(
    connection: Connection, state: str, since: float, limit: int
) -> list[tuple[str, JsonObject]]:
    """Returns the target and the actor of the first events since then on objects that a state declares."""
    declared = select(claims.c.target).where(claims.c.state == state)
    query = select(events.c.target, events.c.actor).where(
        events.c.received_at >= since, events.c.target.in_(declared)
    )
    rows = connection.execute(query.order_by(events.c.received_at).limit(limit))
    return [(row.target, row.actor) for row in rows if row.actor]


def forget_writers(connection: Connection, used: Sequence[Writer]) -> None:
    for batch in batches([writer.number for writer in used]):
        connection.execute(delete(writers).where(writers.c.number.in_(batch)))

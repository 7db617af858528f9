"""The outbox holds the notices that receivers are owed.

- A notice commits with its finding, and is marked delivered only after the receiver took it: at least once.
- One finding's notices reach a receiver in order; a stuck one holds back no other finding's.
- Lower priorities go first, and take the earlier notices of their finding along.
- Finding the next notice costs about the same however many wait.
"""

import secrets
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Executable, bindparam, delete, func, insert, or_, select, update

from azdrift.ledger import rate_limits, tickets
from azdrift.ledger.deliveries import COLUMNS, Notice
from azdrift.ledger.statements import add_new, unless_locked
from azdrift.ledger.tables.outbox import notices, receivers
from azdrift.model.documents import JsonObject
from azdrift.model.notices import OBSERVE_ONLY, Urgency
from azdrift.model.retries import Pace

# A sender that dies leaves its notice due again after this long.
SEND_SECONDS = 45.0

_WAITS = notices.c.due_at.is_not(None)
_earlier = notices.alias("earlier")
_NEXT = (
    select(notices.c.number)
    .where(
        notices.c.receiver == bindparam("to"),
        notices.c.due_at <= bindparam("now"),
        # As this is a scalar subquery, PostgreSQL cannot make it a join over every row that waits.
        select(func.min(_earlier.c.number))
        .where(
            _earlier.c.finding_id == notices.c.finding_id,
            _earlier.c.receiver == notices.c.receiver,
            _earlier.c.due_at.is_not(None),
        )
        .scalar_subquery()
        == notices.c.number,
    )
    .order_by(notices.c.priority, notices.c.due_at, notices.c.number)
)
_READY = _NEXT.limit(bindparam("at_most"))
_TAKE = _NEXT.with_only_columns(*COLUMNS).limit(1).with_for_update(skip_locked=True, of=notices)
_OF_FINDING = select(notices.c.number, notices.c.priority, notices.c.due_at, notices.c.sending).where(
    notices.c.finding_id == bindparam("about"), notices.c.receiver == bindparam("to"), _WAITS
)
_OWED_AFTER = select(func.min(notices.c.receiver)).where(notices.c.receiver > bindparam("after"), _WAITS)
_SET = update(notices).where(notices.c.number == bindparam("row"))
# If we took too long, a later attempt owns the row now.
_SET_OURS = _SET.where(notices.c.attempts == bindparam("attempt"), _WAITS)


def set_receivers(connection: Connection, names: Collection[str]) -> None:
    """Records which receivers `serve` has, so that reports list even those that have had no notice."""
    connection.execute(delete(receivers).where(receivers.c.name.not_in(names)))
    add_new(connection, receivers, [{"name": name} for name in names])


def add(
    connection: Connection,
    receiver: str,
    payload: JsonObject,
    now: float,
    urgency: Urgency = Urgency.USUAL,
    *,
    observed: bool = False,
) -> None:
    """Adds a notice about a finding, a digest or a trouble. An `observed` one is recorded and never sent."""
    finding_id, priority, due_at = payload["data"]["id"], int(urgency), None
    if not observed:
        earlier = connection.execute(_OF_FINDING, {"about": finding_id, "to": receiver}).all()
        if slower := [
            {"row": row.number, "priority": priority} for row in earlier if row.priority > priority
        ]:
            connection.execute(_SET, slower)
        # The notice cannot go before the earlier ones anyway, and `take` need not step over what is not due.
        due_at = max([now, *(row.due_at for row in earlier if not row.sending)])
    connection.execute(
        insert(notices),
        {
            "id": f"msg_{secrets.token_hex(12)}",
            "receiver": receiver,
            "finding_id": finding_id,
            "payload": payload,
            "created_at": now,
            "due_at": due_at,
            "priority": priority,
            "withheld": OBSERVE_ONLY if observed else None,
            "attempts": 0,
        },
    )


def owed(connection: Connection) -> list[str]:
    """Lists the receivers that notices wait for. It steps through an index, as DISTINCT would read all."""
    names = [""]
    while name := connection.scalar(_OWED_AFTER, {"after": names[-1]}):
        names.append(name)
    return names[1:]


def take(
    connection: Connection, names: Collection[str], now: float, paces: Mapping[str, Pace] | None = None
) -> Notice | None:
    """Claims the next due notice of the first named receiver that has one and may be sent to."""
    held = rate_limits.held(connection, now)
    for name in names:
        pace, asked = (paces or {}).get(name), {"to": name, "now": now}
        if name in held:
            continue
        if pace and not (
            _first(connection, _READY, asked | {"at_most": 1}) and rate_limits.is_free(connection, name, now)
        ):
            continue
        if not (rows := _first(connection, _TAKE, asked)):
            continue
        [row] = rows
        if pace:
            rate_limits.spend(connection, name, pace, now)
        attempts = row.attempts + 1
        taken = {"attempts": attempts, "due_at": now + SEND_SECONDS, "sending": True}
        connection.execute(_SET, {"row": row.number, **taken})
        return replace(Notice(*row), attempts=attempts)
    return None


def renew(connection: Connection, notice: Notice, now: float) -> bool:
    """Extends the claim on a notice. Returns False when another sender has taken it over."""
    return _set_ours(connection, notice, due_at=now + SEND_SECONDS)


def delivered(connection: Connection, notice: Notice, now: float) -> None:
    done = {"due_at": None, "delivered_at": now, "error": None, "sending": False}
    connection.execute(_SET, {"row": notice.number, **done})


def failed(connection: Connection, notice: Notice, error: str, retry_at: float | None) -> None:
    """Records a failed attempt. Without `retry_at`, the notice is kept and not tried again."""
    if _set_ours(connection, notice, due_at=retry_at, error=error, sending=False) and retry_at:
        same = (notices.c.finding_id == notice.finding_id, notices.c.receiver == notice.receiver)
        behind = unless_locked(notices, *same, notices.c.due_at < retry_at)
        connection.execute(update(notices).where(behind).values(due_at=retry_at))


def ready(connection: Connection, now: float, at_most: int, among: Set[str] | None = None) -> int:
    """Returns how many delivery threads would find work now, at any receiver or only `among` some."""
    held = rate_limits.held(connection, now)

    def is_free(name: str) -> bool:
        return name not in held and (among is None or name in among)

    count = sum(map(is_free, tickets.suspected_by(connection, now)))
    for name in filter(is_free, owed(connection)):
        if count < at_most:
            count += len(_first(connection, _READY, {"to": name, "now": now, "at_most": at_most}))
    return min(count, at_most)


def next_due(connection: Connection, now: float) -> float | None:
    soonest = connection.scalar(select(func.min(notices.c.due_at)).where(notices.c.due_at > now))
    return min(filter(None, [soonest, *rate_limits.held(connection, now).values()]), default=None)


def prune(connection: Connection, before: float) -> None:
    """Deletes old notices. Undelivered ones are kept until they are retried."""
    withheld = notices.c.withheld.is_not(None) & (notices.c.created_at < before)
    connection.execute(
        delete(notices).where(or_(notices.c.delivered_at < before, notices.c.retried_at < before, withheld))
    )


def _first(connection: Connection, query: Executable, asked: Mapping[str, object]) -> Sequence[Any]:
    """Runs a query in index order. PostgreSQL would sort all of a storm's rows before it analyses them."""
    if connection.dialect.name == "sqlite":
        return connection.execute(query, asked).all()
    connection.exec_driver_sql("SET LOCAL enable_sort = off")
    rows = connection.execute(query, asked).all()
    connection.exec_driver_sql("SET LOCAL enable_sort = DEFAULT")
    return rows


def _set_ours(connection: Connection, notice: Notice, **values: object) -> bool:
    """Updates a notice and returns True, unless a later attempt has taken it over."""
    ours = {"row": notice.number, "attempt": notice.attempts}
    return connection.execute(_SET_OURS, ours | values).rowcount == 1

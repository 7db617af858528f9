"""Each ticket that we ask a service to create has a row here, which is written before we ask."""

from dataclasses import asdict, dataclass, replace
from typing import Literal

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from azdrift.ledger.records import shown
from azdrift.ledger.tables.outbox import tickets
from azdrift.model.documents import JsonObject

# A `dismissed` ticket was closed by a person, and a `closed` one by us.
TicketStatus = Literal["creating", "open", "closing", "closed", "dismissed", "deleted"]

_SUSPECTED = select(tickets.c.receiver).where(tickets.c.due_at <= bindparam("now")).distinct()


@dataclass(frozen=True, kw_only=True)
class Ticket:
    number: int = 0
    receiver: str
    finding_id: str
    place: str
    fingerprint: str
    status: TicketStatus
    key: str | None = None
    url: str | None = None
    opening: str
    severity: str
    notice_id: str
    created_at: float
    asked_at: float
    closed_at: float | None = None
    due_at: float | None = None

    def to_json(self) -> JsonObject:
        return shown(self, "receiver", "key", "url", "status", "created_at", "closed_at")


def of_finding(connection: Connection, finding_id: str) -> list[Ticket]:
    """Lists a finding's tickets at every receiver, newest first."""
    query = select(tickets).where(tickets.c.finding_id == finding_id).order_by(tickets.c.number.desc())
    return [Ticket(**row._mapping) for row in connection.execute(query)]


def add(connection: Connection, ticket: Ticket) -> Ticket:
    values = {name: value for name, value in asdict(ticket).items() if name != "number"}
    number = connection.execute(insert(tickets).values(values).returning(tickets.c.number)).scalar_one()
    return replace(ticket, number=number)


def save(connection: Connection, before: Ticket, after: Ticket) -> bool:
    """Writes the fields that differ. Returns False when another worker has moved the ticket on."""
    changed = {name: value for name, value in asdict(after).items() if value != getattr(before, name)}
    same = (tickets.c.status == before.status, tickets.c.key.is_not_distinct_from(before.key))
    query = update(tickets).where(tickets.c.number == before.number, *same)
    return not changed or connection.execute(query.values(changed)).rowcount == 1


def forget(connection: Connection, ticket: Ticket) -> None:
    connection.execute(delete(tickets).where(tickets.c.number == ticket.number))


def suspected_by(connection: Connection, now: float) -> set[str]:
    """Returns the receivers at which it is time to look for duplicates."""
    return set(connection.scalars(_SUSPECTED, {"now": now}))


def take_suspected(connection: Connection, receiver: str, now: float, again_at: float) -> Ticket | None:
    query = select(tickets.c.number).where(tickets.c.receiver == receiver, tickets.c.due_at <= now)
    first = query.order_by(tickets.c.due_at).limit(1).with_for_update(skip_locked=True).correlate(None)
    taking = update(tickets).where(tickets.c.number == first.scalar_subquery()).values(due_at=again_at)
    row = connection.execute(taking.returning(tickets)).first()
    return Ticket(**row._mapping) if row else None

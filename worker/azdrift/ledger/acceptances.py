"""Stored acceptances. One covers a finding until its changes differ, it resolves, or its time is up."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, delete, func, select, update

from azdrift.ledger.database import batches
from azdrift.ledger.findings import Finding
from azdrift.ledger.records import shown
from azdrift.ledger.statements import add_new
from azdrift.ledger.tables.findings import findings
from azdrift.ledger.tables.notify import acceptances
from azdrift.model.documents import JsonObject


@dataclass(frozen=True)
class Acceptance:
    finding_id: str
    finding_number: int | None
    digest: str
    author: str
    reason: str
    accepted_at: float
    expires_at: float | None
    baseline: str | None

    @property
    def is_final(self) -> bool:
        """A final acceptance closes an absorbed finding. One that can expire or be undone leaves it open."""
        return self.expires_at is None and self.baseline is None

    def covers(self, finding: Finding) -> bool:
        return (self.finding_number, self.digest) == (finding.number, finding.digest)

    def to_json(self) -> JsonObject:
        return shown(self, "author", "reason", "accepted_at", "expires_at", "baseline")


@dataclass(frozen=True)
class AcceptedBaseline:
    """The findings that were accepted together, and still are."""

    id: str
    author: str
    reason: str
    accepted_at: float
    expires_at: float | None
    findings: int

    def to_json(self) -> JsonObject:
        return shown(self)


def stored(connection: Connection, finding_id: str) -> Acceptance | None:
    row = connection.execute(select(acceptances).where(acceptances.c.finding_id == finding_id)).first()
    return Acceptance(**row._mapping) if row else None


def is_accepted(connection: Connection, finding: Finding) -> bool:
    acceptance = stored(connection, finding.id)
    return acceptance is not None and acceptance.covers(finding)


def save(connection: Connection, given: Sequence[Acceptance]) -> None:
    ordered = sorted(given, key=lambda acceptance: acceptance.finding_id)
    remove(connection, [acceptance.finding_id for acceptance in ordered])
    add_new(connection, acceptances, [vars(acceptance) for acceptance in ordered])


def remove(connection: Connection, finding_ids: Sequence[str]) -> None:
    for batch in batches(finding_ids):
        connection.execute(delete(acceptances).where(acceptances.c.finding_id.in_(batch)))


def carry_over(connection: Connection, finding: Finding) -> None:
    """Keeps the acceptance of a finding whose changes are the same, but whose digest has a new key."""
    ours = acceptances.c.finding_id == finding.id
    connection.execute(update(acceptances).where(ours).values(digest=finding.digest))


def expired(connection: Connection, now: float, limit: int) -> list[str]:
    """Returns the IDs of findings whose acceptance has run out."""
    query = select(acceptances.c.finding_id).where(acceptances.c.expires_at <= now)
    return list(connection.scalars(query.limit(limit)))


def baselines(connection: Connection) -> list[AcceptedBaseline]:
    """Lists the baselines that still hold an acceptance, newest first."""
    column = acceptances.c
    firsts = map(func.min, (column.author, column.reason, column.accepted_at, column.expires_at))
    query = select(*[column.baseline, *firsts, func.count()]).where(column.baseline.is_not(None))
    query = query.group_by(column.baseline).order_by(func.min(column.accepted_at).desc())
    return [AcceptedBaseline(*row) for row in connection.execute(query)]


def owners_in(connection: Connection, baseline: str) -> set[str | None]:
    query = select(findings.c.owner).join(acceptances, acceptances.c.finding_number == findings.c.number)
    return set(connection.scalars(query.where(acceptances.c.baseline == baseline)))


def expire_baseline(connection: Connection, baseline: str, now: float) -> list[str]:
    """Lets a baseline's acceptances run out now, and returns the IDs of their findings."""
    expiring = update(acceptances).where(acceptances.c.baseline == baseline).values(expires_at=now)
    return list(connection.scalars(expiring.returning(acceptances.c.finding_id)))

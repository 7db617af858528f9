"""Stores findings, with a row for each time that one opens, and the gaps that checks left.

Only the holder of a root's lease writes its findings. The exception is a finding's author, which the change
history may fill in under a lock on the row.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, insert, select, update

from azdrift.ledger.statements import add_rows
from azdrift.ledger.tables.findings import findings, gaps
from azdrift.ledger.tables.notify import standings
from azdrift.lifecycle.change import TrackedChange
from azdrift.lifecycle.summary import author_of, changes_json
from azdrift.lifecycle.writers import latest_of_each
from azdrift.model.advice import advice_json, dependencies_of
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Drift, Kind, Severity, Subject
from azdrift.model.times import timestamp, timestamp_or_none

NOT_WATCHED = "It is not watched, because its state is missing. This is how it was last seen."

IS_OPEN = findings.c.resolved_at.is_(None)
_later = findings.alias("later")
HAS_OPENED_AGAIN = exists().where(_later.c.id == findings.c.id, _later.c.number > findings.c.number)


@dataclass(frozen=True, kw_only=True)
class Finding:
    number: int | None = None
    id: str
    root: str
    state: str
    state_name: str
    address: str
    type: str
    resource_id: str
    kind: str
    severity: str
    why: str
    changes: list[JsonObject]
    error: str | None
    notes: list[str]
    impact: JsonObject | None = None
    digest: str
    actor: JsonObject | None
    writers: list[JsonObject]
    resolved_by: JsonObject | None = None
    # This is the number of the latest notice. The count goes on when the finding opens again.
    sequence: int
    unseen_at: float | None = None
    opened_at: float
    updated_at: float
    resolved_at: float | None = None
    # The owner and the labels are those of the state.
    owner: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    # These are the resource's own tags, redacted.
    tags: dict[str, str] = field(default_factory=dict)
    advice: JsonObject | None = None
    resolution: str | None = None
    # The state took Azure's value, and nothing confirms that anyone meant it to.
    absorbed: bool = False
    # Until this time an expected-change rule covers the finding, and nobody is notified.
    expected_until: float | None = None
    # This is the stored form of `tracked`.
    traces: list[JsonObject] = field(default_factory=list)
    # While the finding is open, this is the `Ending` of its most severe change that is over already.
    ending: JsonObject | None = None
    # The event behind the latest notice, if there was one, was received at this time.
    received_at: float | None = None
    # At this time Azure's change history is to be asked who made the changes.
    history_due_at: float | None = None
    # The state went missing at this time. A finding that ended with this set reopens if the state returns.
    not_watched_since: float | None = None

    @property
    def tracked(self) -> list[TrackedChange]:
        """Returns the changes that the finding reports. A resolved finding has none."""
        return list(map(TrackedChange.from_json, self.traces))

    @property
    def changes_by_severity(self) -> list[JsonObject]:
        """Returns the changes with the most severe first. A resolved finding has stored them so."""
        # Where a path has two changes, the more severe one comes last and so counts.
        ranks = dict(sorted((trace["path"], Severity(trace["severity"]).rank) for trace in self.traces))
        return sorted(self.changes, key=lambda change: -ranks.get(change["path"], 0))

    @property
    def subject(self) -> Subject:
        names = (self.id, self.state, self.state_name, self.address, self.type, self.resource_id)
        return Subject(*names, self.owner, self.labels, self.tags)

    def reporting(self, changes: Sequence[TrackedChange]) -> "Finding":
        """Returns the finding with these changes and their authors."""
        writers = [actor for change in changes for actor in change.origin.writers]
        return replace(
            self,
            changes=changes_json(changes),
            traces=[change.to_json() for change in changes],
            actor=author_of(changes),
            writers=latest_of_each([*self.writers, *writers]),
            history_due_at=None if all(change.origin.writers for change in changes) else self.history_due_at,
        )

    def to_json(self, neighbours: Sequence[JsonObject] = ()) -> JsonObject:
        not_watched_since = self.not_watched_since if self.resolved_at is None else None
        return {
            "id": self.id,
            "opening": self.number,
            "state": self.state_name,
            "address": self.address,
            "type": self.type,
            "resource_id": self.resource_id,
            "kind": self.kind,
            "severity": self.severity,
            "why": self.why,
            "changes": self.changes,
            "error": self.error,
            "notes": [NOT_WATCHED, *self.notes] if not_watched_since else self.notes,
            "impact": self.impact,
            "actor": self.actor,
            "writers": self.writers,
            "status": "open" if self.resolved_at is None else "resolved",
            "sequence": self.sequence,
            "opened_at": timestamp(self.opened_at),
            "updated_at": timestamp(self.updated_at),
            "resolved_at": timestamp_or_none(self.resolved_at),
            "resolved_by": self.resolved_by,
            "owner": self.owner,
            "labels": self.labels,
            "tags": self.tags,
            "advice": advice_json(self.advice, self.impact, neighbours),
            "resolution": self.resolution,
            "absorbed": self.absorbed,
            "expected_until": timestamp_or_none(self.expected_until),
            "not_watched_since": timestamp_or_none(not_watched_since),
        }


@dataclass(frozen=True)
class Gap:
    """An address that the last check could not compare, wholly or in part."""

    state_name: str
    address: str
    kind: str
    reason: str


def is_open_on(root: ColumnElement[str]) -> ColumnElement[bool]:
    """Selects the open findings on a root, apart from those of resources that no state declares."""
    is_declared = (findings.c.kind != Kind.UNMANAGED.value) | (findings.c.state != "")
    return (findings.c.root == root) & IS_OPEN & is_declared


# These are built once, since building a statement costs more than running it.
_OPEN_ON = select(findings).where(is_open_on(bindparam("root"))).order_by(findings.c.number)
_OPEN_TO_WRITE = _OPEN_ON.with_for_update()
_INSERT = insert(findings).returning(findings.c.number)
_UPDATE = update(findings).where(findings.c.number == bindparam("row"))
# A finding's standing outlives its rows.
_SEQUENCES = select(
    select(func.max(findings.c.sequence)).where(findings.c.id == bindparam("id")).scalar_subquery(),
    select(standings.c.sequence).where(standings.c.finding_id == bindparam("id")).scalar_subquery(),
)


def where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Finding]:
    """Returns the findings that meet the conditions, oldest first."""
    query = select(findings).where(*conditions).order_by(findings.c.number)
    return [Finding(**row._mapping) for row in connection.execute(query)]


def open_on(connection: Connection, root: str, *, to_write: bool = False) -> dict[str, Finding]:
    """Returns the open findings on a root by ID. With `to_write`, it locks them."""
    rows = connection.execute(_OPEN_TO_WRITE if to_write else _OPEN_ON, {"root": root})
    return {row.id: Finding(**row._mapping) for row in rows}


def neighbours_of(connection: Connection, finding: Finding) -> list[JsonObject]:
    """Returns the open findings of its state that its revert may include, most severe first."""
    types = {address.split(".")[-2] for address in dependencies_of(finding.advice) or () if "." in address}
    if not types or finding.resolved_at is not None:
        return []
    query = select(findings.c.id, findings.c.address, findings.c.severity, findings.c.advice).where(
        findings.c.state == finding.state, IS_OPEN, findings.c.type.in_(types)
    )
    rows = [row for row in connection.execute(query) if dependencies_of(row.advice) is not None]
    rows.sort(key=lambda row: (-Severity(row.severity).rank, row.address))
    return [{"id": row.id, "address": row.address, "severity": row.severity} for row in rows]


def latest(connection: Connection, finding_id: str) -> Finding | None:
    """Returns the row of the last time that a finding opened."""
    return next(iter(openings(connection, finding_id, 1)), None)


def opening(connection: Connection, finding_id: str, number: int) -> Finding | None:
    return next(iter(where(connection, findings.c.id == finding_id, findings.c.number == number)), None)


def openings(connection: Connection, finding_id: str, limit: int) -> list[Finding]:
    """Returns the latest times that a finding opened, newest first."""
    query = select(findings).where(findings.c.id == finding_id).order_by(findings.c.number.desc())
    return [Finding(**row._mapping) for row in connection.execute(query.limit(limit))]


def reopened_at(connection: Connection, finding: Finding) -> float | None:
    """Returns when the finding next opened after this opening, if it has."""
    later = (findings.c.id == finding.id, findings.c.number > finding.number)
    return connection.scalars(select(func.min(findings.c.opened_at)).where(*later)).first()


def last_sequence(connection: Connection, finding_id: str) -> int:
    """Returns the sequence number of a finding's latest notice, or 0 if it has never opened."""
    return max(int(sequence or 0) for sequence in connection.execute(_SEQUENCES, {"id": finding_id}).one())


def describe(
    connection: Connection, subject: Subject, root: str, drift: Drift, before: Finding | None, now: float
) -> Finding:
    """Builds the finding of a drift. If it is open already, all that a drift does not say stays as it was."""
    described: JsonObject = drift.to_json() | {
        "id": subject.finding_id,
        "root": root,
        "state": subject.state,
        "state_name": subject.state_name,
        "address": subject.address,
        "type": subject.type,
        "resource_id": subject.resource_id,
        "owner": subject.owner,
        "labels": subject.labels,
        "tags": subject.tags,
        "advice": drift.advice,
        "not_watched_since": None,
    }
    if before:
        return replace(before, **described)
    sequence = last_sequence(connection, subject.finding_id)
    return Finding(
        **described, digest="", actor=None, writers=[], sequence=sequence, opened_at=now, updated_at=now
    )


def save_as_news(connection: Connection, finding: Finding, now: float) -> Finding:
    """Saves a finding with the sequence number of its next notice."""
    return save(connection, replace(finding, sequence=finding.sequence + 1, updated_at=now))


def save(connection: Connection, finding: Finding) -> Finding:
    values = dict(vars(finding))
    if values.pop("number") is None:
        return replace(finding, number=connection.scalar(_INSERT, values))
    connection.execute(_UPDATE, values | {"row": finding.number})
    return finding


def take_unnamed(connection: Connection, now: float, limit: int, again_at: float) -> list[Finding]:
    """Claims the findings whose authors are to be looked up. No other process gets them until `again_at`."""
    query = select(findings).where(findings.c.history_due_at <= now).order_by(findings.c.history_due_at)
    rows = connection.execute(query.limit(limit).with_for_update(skip_locked=True))
    taken = [Finding(**row._mapping) for row in rows]
    numbers = [finding.number for finding in taken]
    connection.execute(update(findings).where(findings.c.number.in_(numbers)).values(history_due_at=again_at))
    return taken


def any_unnamed(connection: Connection, now: float) -> bool:
    return bool(connection.scalar(select(exists().where(findings.c.history_due_at <= now))))


def all_open(connection: Connection) -> Iterator[Finding]:
    """Yields the open findings, newest first. It reads them a page at a time, to bound the memory."""
    query = select(findings).where(IS_OPEN).order_by(findings.c.number.desc()).limit(500)
    rows = connection.execute(query).all()
    while rows:
        yield from (Finding(**row._mapping) for row in rows)
        rows = connection.execute(query.where(findings.c.number < rows[-1].number)).all()


def replace_gaps(connection: Connection, root: str, current: Sequence[Gap]) -> None:
    connection.execute(delete(gaps).where(gaps.c.root == root))
    add_rows(connection, gaps, [asdict(gap) | {"root": root} for gap in current])


def all_gaps(connection: Connection, state_name: str | None = None, *, root: str | None = None) -> list[Gap]:
    query = select(gaps.c.state_name, gaps.c.address, gaps.c.kind, gaps.c.reason)
    if root is not None:
        query = query.where(gaps.c.root == root)
    if state_name is not None:
        query = query.where(gaps.c.state_name == state_name)
    return [Gap(*row) for row in connection.execute(query.order_by(gaps.c.state_name, gaps.c.address))]

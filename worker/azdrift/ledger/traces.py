"""What a check remembers of each change, so that a later one can tell what became of it.

A finding holds the traces that it reports. The others, which wait, are rows of their own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from sqlalchemy import Connection, bindparam, delete, exists, insert, select

from azdrift.ledger import findings
from azdrift.ledger.findings import Finding
from azdrift.ledger.tables.events import writers
from azdrift.ledger.tables.findings import gaps, waits
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Kind, Severity

# Built once, since building a statement costs more than running it.
_HAS_ANY = select(
    exists().where(findings.is_open_on(bindparam("root"))),
    exists().where(waits.c.root == bindparam("root")),
    exists().where(gaps.c.root == bindparam("root")),
    exists().where(writers.c.root == bindparam("root")),
)


@dataclass(frozen=True, kw_only=True)
class Trace:
    """One change, or with an empty path a deletion or failure. Values are redacted, or keyed digests."""

    path: str
    # Of the path and both values.
    digest: str = ""
    # Where its values are looked up: the path, or the nearest one above it that can be.
    place: str = ""
    declared: str = ""
    live: str = ""
    kind: str = Kind.CHANGED.value
    change: JsonObject | None = None
    error: str | None = None
    severity: str
    why: str
    notes: list[str] = field(default_factory=list)
    unowned: bool = False
    # It lies in a property that a resource of its own can set, such as an account's network rules.
    claimable: bool = False
    # Whether the configuration set this place when the change was first seen.
    configured: bool = False
    # It was made between these two checks.
    unseen_at: float | None = None
    seen_at: float
    # An earlier write is another change's.
    written_after: float = 0.0
    actor: JsonObject | None = None
    writers: list[JsonObject] = field(default_factory=list)
    received_at: float | None = None
    # It waited for an apply; and that apply's lock was seen.
    waited: bool = False
    locked: bool = False
    # When its own state's lock was taken and let go, and whether the events show that a program held it.
    lock_began: float | None = None
    lock_ended: float | None = None
    program_applied: bool = False
    # The wait ran out, so it may be Terraform's own work after all.
    overdue: bool = False
    expected_until: float | None = None
    # The state's value since it took the change. One that was never reported is then kept for late events.
    taken: str | None = None
    # Azure is back at what was declared, and only the state still holds what it absorbed.
    restored: bool = False
    # What tells an apply's value from another writer's; see `watch.settling.authorship`.
    # The digest of its address's other attributes, while it is all that an apply can have changed.
    rest: str = ""
    # It was first seen together with another change.
    accompanied: bool = False
    # The times of the writes that are known to have made another change instead.
    elsewhere: list[str] = field(default_factory=list)
    # It still differed after the apply under whose lock it was first seen.
    outlasted: bool = False

    @property
    def is_grave(self) -> bool:
        return Severity(self.severity).rank >= Severity.HIGH.rank


@dataclass(frozen=True)
class Memory:
    """What earlier checks of a root left, by finding ID."""

    open: Mapping[str, Finding] = field(default_factory=dict)
    waiting: Mapping[str, list[Trace]] = field(default_factory=dict)
    has_gaps: bool = False
    has_writers: bool = False


def recall(connection: Connection, root: str) -> Memory:
    """One round trip for the usual root, which has nothing."""
    has_open, has_waits, has_gaps, has_writers = connection.execute(_HAS_ANY, {"root": root}).one()
    rows = connection.execute(select(waits).where(waits.c.root == root)).all() if has_waits else []
    waiting = {row.finding_id: [Trace(**trace) for trace in row.traces] for row in rows}
    still_open = findings.open_on(connection, root) if has_open else {}
    return Memory(still_open, waiting, bool(has_gaps), bool(has_writers))


def replace_waiting(connection: Connection, root: str, waiting: Mapping[str, Sequence[Trace]]) -> None:
    connection.execute(delete(waits).where(waits.c.root == root))
    rows = [
        {"root": root, "finding_id": key, "traces": list(map(asdict, traces))}
        for key, traces in waiting.items()
    ]
    if rows:
        connection.execute(insert(waits), rows)

"""What checks remember of each change, so that a later one can tell what became of it.

A finding holds the changes that it reports. The others are rows of `waits`.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, bindparam, delete, exists, select

from azdrift.ledger import findings
from azdrift.ledger.findings import Finding
from azdrift.ledger.statements import add_new, add_rows
from azdrift.ledger.tables.findings import deployers, gaps, waits
from azdrift.ledger.tables.work import writers
from azdrift.lifecycle.change import TrackedChange

# This is built once, since building a statement costs more than running it.
_HAS_ANY = select(
    exists().where(findings.is_open_on(bindparam("root"))),
    exists().where(waits.c.root == bindparam("root")),
    exists().where(gaps.c.root == bindparam("root")),
    exists().where(writers.c.root == bindparam("root")),
)


@dataclass(frozen=True)
class Memory:
    """What earlier checks of a root left, by finding ID."""

    open: Mapping[str, Finding] = field(default_factory=dict)
    unreported: Mapping[str, list[TrackedChange]] = field(default_factory=dict)
    has_gaps: bool = False
    has_writers: bool = False

    def changes_of(self, finding_id: str) -> list[TrackedChange]:
        reported = self.open[finding_id].tracked if finding_id in self.open else []
        return [*reported, *self.unreported.get(finding_id, ())]


def recall(connection: Connection, root: str) -> Memory:
    """Reads what the ledger remembers about a root. The usual root has nothing, and takes one query."""
    has_open, has_waits, has_gaps, has_writers = connection.execute(_HAS_ANY, {"root": root}).one()
    rows = connection.execute(select(waits).where(waits.c.root == root)).all() if has_waits else []
    unreported = {row.finding_id: list(map(TrackedChange.from_json, row.traces)) for row in rows}
    still_open = findings.open_on(connection, root) if has_open else {}
    return Memory(still_open, unreported, bool(has_gaps), bool(has_writers))


def replace_unreported(
    connection: Connection, root: str, changes: Mapping[str, Sequence[TrackedChange]]
) -> None:
    connection.execute(delete(waits).where(waits.c.root == root))
    rows = [
        {"root": root, "finding_id": key, "traces": [change.to_json() for change in listed]}
        for key, listed in changes.items()
    ]
    add_rows(connection, waits, rows)


def deployers_of(connection: Connection, state: str) -> set[str]:
    """Returns the programs that the state's earlier applies have shown to run Terraform."""
    return set(connection.scalars(select(deployers.c.name).where(deployers.c.state == state)))


def add_deployers(connection: Connection, state: str, names: Collection[str]) -> None:
    add_new(connection, deployers, [{"state": state, "name": name} for name in sorted(names)])

"""Records when azdrift watched, and how completely. The audit report takes coverage and gaps from here."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, fields

from sqlalchemy import Connection, Select, delete, func, insert, select, update

from azdrift.ledger import coverage, index
from azdrift.ledger.statements import add_rows
from azdrift.ledger.tables.findings import gaps
from azdrift.ledger.tables.index import coverage_log, uptime

NOT_CHECKED_YET = "The first check had not run yet."
NO_ARM_ID = "These have no ID in Azure Resource Manager, so they are never checked."
STATE_MISSING = "The state was missing."


@dataclass(frozen=True)
class Uptime:
    started_at: float
    seen_at: float
    stalled: bool


@dataclass(frozen=True)
class Coverage:
    """A row of the `coverage_log` table, which explains the fields. Equality ignores the time."""

    at: float = field(compare=False)
    state: str
    name: str
    owner: str | None
    resources: int | None
    unchecked: int = 0
    partial: int = 0
    cause: str | None = None
    partial_cause: str | None = None


_LOG = select(*(coverage_log.c[column.name] for column in fields(Coverage))).order_by(coverage_log.c.number)


def start_uptime(connection: Connection, stretch: Uptime) -> int:
    """Adds a stretch, and returns its number."""
    return int(connection.execute(insert(uptime).returning(uptime.c.number), vars(stretch)).scalar_one())


def set_uptime_end(connection: Connection, number: int, seen_at: float) -> None:
    connection.execute(update(uptime).where(uptime.c.number == number).values(seen_at=seen_at))


def all_uptime(connection: Connection) -> list[Uptime]:
    query = select(uptime.c.started_at, uptime.c.seen_at, uptime.c.stalled).order_by(uptime.c.started_at)
    return [Uptime(*row) for row in connection.execute(query)]


def unlogged_coverage(connection: Connection, now: float) -> list[Coverage]:
    """Returns the present coverage of each state that the log does not have yet."""
    logged = {row.state: row for row in _logged_at(connection, None)}
    present = _present(connection, now)
    changed = [row for key, row in present.items() if row != logged.get(key)]
    left = [row for key, row in logged.items() if key not in present and row.resources is not None]
    return changed + [Coverage(now, row.state, row.name, row.owner, None) for row in left]


def log_coverage(connection: Connection, rows: Sequence[Coverage]) -> None:
    add_rows(connection, coverage_log, [vars(row) for row in rows])


def coverage_during(connection: Connection, since: float, until: float) -> list[Coverage]:
    """Returns the row that held for each state at `since`, and then the later ones in order."""
    later = _LOG.where(coverage_log.c.at > since, coverage_log.c.at < until)
    return [*_logged_at(connection, since), *(Coverage(*row) for row in connection.execute(later))]


def prune(connection: Connection, cutoff: float) -> None:
    """Deletes the coverage that had been superseded by the cutoff."""
    superseded = coverage_log.c.number.not_in(_latest_numbers(cutoff))
    connection.execute(delete(coverage_log).where(coverage_log.c.at <= cutoff, superseded))


def _latest_numbers(at: float | None) -> Select[int]:
    log = coverage_log.alias("earlier")
    query = select(func.max(log.c.number)).group_by(log.c.state)
    return query if at is None else query.where(log.c.at <= at)


def _logged_at(connection: Connection, at: float | None) -> list[Coverage]:
    query = _LOG.where(coverage_log.c.number.in_(_latest_numbers(at)))
    return [Coverage(*row) for row in connection.execute(query)]


def _present(connection: Connection, now: float) -> dict[str, Coverage]:
    reasons: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    columns = (gaps.c.state_name, gaps.c.kind, gaps.c.reason)
    for name, kind, reason, count in connection.execute(select(*columns, func.count()).group_by(*columns)):
        reasons[name, kind][reason] = count
    states = index.all_states(connection)
    tallies = coverage.tallies(connection, states.values())

    present = {}
    for key, state in states.items():
        tally = tallies[key]
        unchecked = state.resources - tally.checked
        causes = reasons[state.name, "unchecked"] + Counter({NOT_CHECKED_YET: tally.waiting})
        # What an unreadable state declares by now is unknown, so none of it counts as checked.
        unreadable = STATE_MISSING if state.missing_since else state.error
        present[key] = Coverage(
            now,
            key,
            state.name,
            state.owner,
            state.resources,
            state.resources if unreadable else max(0, unchecked),
            0 if unreadable else tally.partial,
            unreadable or _commonest(causes) or (NO_ARM_ID if tally.unwatched else None),
            _commonest(reasons[state.name, "partial"]),
        )
    return present


def _commonest(reasons: Counter[str]) -> str | None:
    return min(reasons, key=lambda reason: (-reasons[reason], reason), default=None)

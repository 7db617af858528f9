"""Filters and counts findings, for the API and the page."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, exists, func, literal, or_, select, type_coerce

from azdrift.ledger.findings import IS_OPEN
from azdrift.ledger.tables.columns import AnyText
from azdrift.ledger.tables.findings import findings
from azdrift.ledger.tables.notify import acceptances, silences, standings
from azdrift.model.events import Actor

StatusFilter = Literal["open", "resolved", "all"]
StandingFilter = Literal["active", "silenced", "accepted", "unrouted"]

DAY = 24 * 3600
MOST_WORDS = 10

_column = findings.c
# These columns are searched as JSON text, less these keys. Otherwise "live" would fit every finding.
_OWN_KEYS = {
    "changes": ("path", "declared", "live", "source", "file", "line", "actor", *Actor._fields),
    "actor": Actor._fields,
    "writers": Actor._fields,
    "resolved_by": Actor._fields,
}
_IS_ACCEPTED = exists().where(
    acceptances.c.finding_id == _column.id,
    acceptances.c.finding_number == _column.number,
    acceptances.c.digest == _column.digest,
)
_IS_UNROUTED = exists().where(standings.c.finding_id == _column.id, standings.c.unrouted)


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Every condition must hold. One that lists several values holds when any of them fits."""

    status: StatusFilter = "open"
    severity: Sequence[str] = ()
    kind: Sequence[str] = ()
    state: Sequence[str] = ()
    owner: Sequence[str] = ()
    type: Sequence[str] = ()
    subscription: Sequence[str] = ()
    standing: StandingFilter | None = None
    search: str = ""
    # A finding fits these if it was open at any time from `since` up to `until`.
    since: float | None = None
    until: float | None = None

    def conditions(self, now: float) -> list[ColumnElement[bool]]:
        exact = (
            (_column.severity, self.severity),
            (_column.kind, self.kind),
            (_column.state_name, self.state),
            (_column.owner, self.owner),
            (_column.type, self.type),
        )
        found: list[ColumnElement[bool]] = [column.in_(values) for column, values in exact if values]
        if self.status != "all":
            found.append(IS_OPEN if self.status == "open" else ~IS_OPEN)
        if self.subscription:
            scopes = [f"/subscriptions/{name.lower()}/" for name in self.subscription]
            found.append(or_(*((_column.root + "/").startswith(scope, autoescape=True) for scope in scopes)))
        if self.since is not None:
            found.append(IS_OPEN | (_column.resolved_at >= self.since))
        if self.until is not None:
            found.append(_column.opened_at < self.until)
        if self.standing:
            silenced = _is_silenced(now)
            named = {"silenced": silenced, "accepted": _IS_ACCEPTED, "unrouted": _IS_UNROUTED}
            found.append(IS_OPEN & named.get(self.standing, ~silenced & ~_IS_ACCEPTED))
        return [*found, *map(_mentions, self.search.split()[:MOST_WORDS])]


def count(connection: Connection, wanted: Filter, now: float) -> int:
    return connection.scalar(select(func.count()).select_from(findings).where(*wanted.conditions(now))) or 0


def count_by(connection: Connection, name: str, *conditions: ColumnElement[bool]) -> dict[str, int]:
    """Counts the findings that meet the conditions, for each value of a column."""
    column = _column[name]
    query = select(column, func.count()).where(column.is_not(None), *conditions)
    return dict(connection.execute(query.group_by(column).order_by(column)).all())


def open_by(connection: Connection, name: str) -> dict[str, int]:
    return count_by(connection, name, IS_OPEN)


def facets(connection: Connection, wanted: Filter, now: float) -> dict[str, dict[str, int]]:
    """Counts findings for each value of a filter, as if that value were chosen in place of the present ones.

    `accepted` has the part of each `severity` count that is accepted.
    """

    def among(name: str, *more: ColumnElement[bool]) -> dict[str, int]:
        unset: dict[str, Any] = {name: ()}
        conditions = replace(wanted, **unset).conditions(now)
        return count_by(connection, "state_name" if name == "state" else name, *conditions, *more)

    counts = {name: among(name) for name in ("severity", "kind", "state", "owner", "type")}
    return counts | {"accepted": among("severity", IS_OPEN, _IS_ACCEPTED)}


class Day(NamedTuple):
    start: float
    opened: int
    resolved: int
    # These were open at its end.
    open: int
    # Of the findings that are accepted now, these had been accepted by its end.
    accepted: int


def by_day(connection: Connection, wanted: Filter, now: float, days: int) -> list[Day]:
    """Counts the findings for each UTC day up to today, whatever status the filter asks for."""
    first = (now // DAY - days + 1) * DAY
    fits = replace(wanted, status="all").conditions(now)

    def each_day(column: ColumnElement[float], *conditions: ColumnElement[bool]) -> Counter[int]:
        times = connection.scalars(select(column).select_from(findings).where(*fits, *conditions))
        return Counter(min(days - 1, max(0, int((time - first) // DAY))) for time in times)

    opened, resolved = (each_day(time, time >= first) for time in (_column.opened_at, _column.resolved_at))
    accepted_at = select(acceptances.c.accepted_at).where(acceptances.c.finding_id == _column.id)
    accepted = each_day(accepted_at.scalar_subquery(), IS_OPEN, _IS_ACCEPTED)
    still_open = count(connection, replace(wanted, status="open"), now) - opened.total() + resolved.total()
    rows, accepted_so_far = [], 0
    for day in range(days):
        still_open += opened[day] - resolved[day]
        accepted_so_far += accepted[day]
        rows.append(Day(first + day * DAY, opened[day], resolved[day], still_open, accepted_so_far))
    return rows


def _is_silenced(now: float) -> ColumnElement[bool]:
    return exists().where(
        standings.c.finding_id == _column.id, silences.c.id == standings.c.silence, silences.c.ends_at > now
    )


def _mentions(word: str) -> ColumnElement[bool]:
    def holds(name: str, text: str) -> ColumnElement[bool]:
        escaped = text.replace("!", "!!").replace("%", "!%").replace("_", "!_")
        # The database folds both sides, since SQLite folds fewer letters than Python does.
        pattern = func.lower(literal(f"%{escaped}%", AnyText))
        content: ColumnElement[Any] = type_coerce(_column[name], AnyText)
        for key in _OWN_KEYS.get(name, ()):
            if word.lower() in key:
                content = func.replace(content, f'"{key}": ', "")
        return func.lower(content).like(pattern, escape="!")

    plain = ("id", "address", "resource_id", "state_name", "owner", "why")
    return or_(
        *(holds(name, word) for name in plain),
        *(holds(name, json.dumps(word)[1:-1]) for name in _OWN_KEYS),
    )

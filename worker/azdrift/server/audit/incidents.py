"""Reads the incidents of a period. An incident is one opening of a finding, up to its resolution."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from azdrift.ledger import history, paging
from azdrift.ledger.findings import Finding
from azdrift.ledger.history import Entry
from azdrift.ledger.search import Filter
from azdrift.model.documents import JsonObject, stable_text
from azdrift.model.findings import Severity

_PAGE = 500
_NEWS = ("opened", "updated", "resolved")


@dataclass(frozen=True)
class Incident:
    finding: Finding
    # The highest severity that it had, and the reason for it.
    severity: str
    why: str
    # Every change that it had at some time, including those that ended before it did.
    changes: list[JsonObject]
    # The author of the write that opened it, if that is known.
    author: JsonObject | None
    # Its history other than news: acceptances, silences, and their ends.
    decisions: list[Entry]

    @property
    def seconds_to_notice(self) -> float | None:
        # Azure's clock can be a little ahead of ours.
        return max(0.0, self.finding.opened_at - _time_of(self.author)) if self.author else None

    @property
    def seconds_to_resolve(self) -> float | None:
        return None if self.finding.resolved_at is None else self.finding.resolved_at - self.finding.opened_at


def incidents_during(connection: Connection, since: float, until: float, now: float) -> Iterator[Incident]:
    """Yields the incidents that were open at any time in the period, oldest first."""
    wanted = Filter(status="all", since=since, until=until)
    cursor: str | None = ""
    while cursor is not None:
        page, cursor = paging.page(connection, wanted, "oldest", cursor, _PAGE, now)
        histories = history.histories_of(connection, {finding.id for finding in page})
        yield from (_incident(finding, histories[finding.id]) for finding in page)


def _incident(finding: Finding, whole_history: Sequence[Entry]) -> Incident:
    entries = [it for it in whole_history if finding.opened_at <= it.at <= (finding.resolved_at or math.inf)]
    versions: list[JsonObject] = [
        it.details | {"why": it.reason} for it in entries if it.event in ("opened", "updated")
    ]
    versions.append(vars(finding))
    peak = max(versions, key=lambda version: Severity(version["severity"]).rank)
    changes = {
        stable_text([change["path"], change["declared"], change["live"]]): change
        for version in versions
        for change in version["changes"]
    }
    # A late event or the change history can name the author after the opening, but not a later write's.
    named_later = (version.get("actor") for version in versions)
    earlier = (actor for actor in named_later if actor and _time_of(actor) <= finding.opened_at)
    author = (versions[0].get("actor") if versions[1:] else None) or next(earlier, None)
    decisions = [entry for entry in entries if entry.event not in _NEWS]
    return Incident(finding, peak["severity"], peak["why"], list(changes.values()), author, decisions)


def _time_of(actor: JsonObject) -> float:
    return datetime.fromisoformat(actor["time"]).timestamp()

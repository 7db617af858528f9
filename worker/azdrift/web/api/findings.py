"""These routes list, count and show findings."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from sqlalchemy import Connection

from azdrift.ledger import deliveries, findings, history, paging, search, tickets
from azdrift.model.documents import JsonObject
from azdrift.model.times import timestamp
from azdrift.notify import noisy, standing
from azdrift.server.watcher import Watcher
from azdrift.web.api import shapes
from azdrift.web.api.inputs import Limit, SortParameter, Text, Wanted, Watching
from azdrift.web.requests import answer

router = APIRouter()

MOST_OPENINGS = 50


@router.get("/findings", response_model=shapes.Findings)
def list_findings(
    watcher: Watching,
    wanted: Wanted,
    sort: SortParameter = "newest",
    limit: Limit = 100,
    cursor: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
    details: Annotated[
        bool,
        Query(description="Add the total and each one's standing, and put the most severe change first."),
    ] = False,
) -> Response:
    now = watcher.clock()
    with watcher.ledger.reading() as connection:
        found, following = paging.page(connection, wanted, sort, cursor, limit, now)
        page = {
            "findings": _shown(watcher, connection, found, details=details),
            "next": following,
        }
        return answer({**page, "total": search.count(connection, wanted, now)} if details else page)


@router.get("/summary", response_model=shapes.Summary)
def count_findings(
    watcher: Watching, wanted: Wanted, days: Annotated[int, Query(ge=1, le=366)] = 30
) -> Response:
    """Counts findings in several ways, and for each UTC day. It takes the list's filters.

    The counts under the name of a filter leave that filter out, so that they can fill its menu.
    """
    now = watcher.clock()
    with watcher.ledger.reading() as connection:
        counts = search.facets(connection, wanted, now)
        each_day = [day._asdict() for day in search.by_day(connection, wanted, now, days)]
    for day in each_day:
        day["day"] = timestamp(day.pop("start"))[:10]
    return answer({"open": each_day[-1]["open"], **counts, "days": each_day})


@router.get("/noisy-paths", response_model=shapes.NoisyPaths)
def list_noisy_paths(watcher: Watching, limit: Limit = 10) -> Response:
    """Lists what drifts most often, each with an ignore rule for the settings."""
    with watcher.ledger.reading() as connection:
        paths = noisy.noisiest_paths(connection, watcher.clock(), limit=limit)
    return answer({"paths": [path.to_json() for path in paths]})


@router.get("/findings/{finding_id}", response_model=shapes.FindingInFull)
def show_finding(
    watcher: Watching, finding_id: Text, opening: Annotated[int | None, Query(ge=0, lt=2**63)] = None
) -> Response:
    """Shows a finding's latest opening with all of its history, or the given `opening` with its own."""
    return answer(in_full(watcher, finding_id, opening))


def find(connection: Connection, finding_id: str) -> findings.Finding:
    finding = findings.latest(connection, finding_id)
    if finding is None:
        raise HTTPException(404, "no finding has that ID")
    return finding


def _shown(
    watcher: Watcher, connection: Connection, found: list[findings.Finding], *, details: bool
) -> list[JsonObject]:
    """Describes findings as a webhook gets them."""
    return [
        watcher.payloads.described(connection, finding, flapping=standing.damped_until is not None)
        | ({"standing": standing.to_json(), "changes": finding.changes_by_severity} if details else {})
        for finding, standing in zip(
            found, standing.standing_of(connection, found, watcher.clock()), strict=True
        )
    ]


def in_full(watcher: Watcher, finding_id: str, opening: int | None = None) -> JsonObject:
    with watcher.ledger.reading() as connection:
        finding, since, until = find(connection, finding_id), 0.0, None
        if opening is not None:
            if not (chosen := findings.opening(connection, finding_id, opening)):
                raise HTTPException(404, "the finding has no such opening, or it is older than the history")
            finding, since, until = chosen, chosen.opened_at, findings.reopened_at(connection, chosen)
        entries = history.history_of(connection, finding_id, since=since, until=until)
        notices = deliveries.page(connection, finding_id=finding_id, since=since, until=until)
        openings = map(findings.Finding.to_json, findings.openings(connection, finding_id, MOST_OPENINGS))
        [shown] = _shown(watcher, connection, [finding], details=True)
        return shown | {
            "history": [entry.to_json() for entry in entries],
            "notices": [notice.to_json() for notice in notices],
            "openings": [{key: one[key] for key in shapes.Opening.model_fields} for one in openings],
            "tickets": [ticket.to_json() for ticket in tickets.of_finding(connection, finding_id)],
        }

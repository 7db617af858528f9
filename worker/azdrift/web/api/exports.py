"""These routes give auditors the findings, the history and the audit report as files."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import BeforeValidator

from azdrift.server import exports
from azdrift.server.audit.report import render_report
from azdrift.web.api.inputs import ANY_CASE, SortParameter, Wanted, Watching

router = APIRouter()


_MEDIA = {"jsonl": "application/x-ndjson", "csv": "text/csv"}
_FILE: dict[int | str, dict[str, Any]] = {200: {"content": {media: {} for media in _MEDIA.values()}}}


def _time(text: str) -> datetime:
    # Pydantic alone would take 20270101 for seconds since 1970, and all history would pass for that year's.
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("must be a date or a time, such as 2027-01-01 or 2027-01-01T09:00Z") from None


_Time = Annotated[datetime | None, BeforeValidator(_time)]
_Format = Annotated[exports.Format, ANY_CASE]


async def _period(since: _Time = None, until: _Time = None) -> tuple[float | None, float | None]:
    """Returns the start and the end of the period in seconds. A time with no zone is UTC."""
    start, end = (
        time.replace(tzinfo=time.tzinfo or UTC).timestamp() if time else None for time in (since, until)
    )
    if start is not None and end is not None and end <= start:
        raise HTTPException(400, "until: must be later than since, because the period does not include it")
    return start, end


_Period = Annotated[tuple[float | None, float | None], Depends(_period)]


@router.get("/exports/findings", responses=_FILE)
def export_findings(
    watcher: Watching,
    wanted: Wanted,
    period: _Period,
    sort: SortParameter = "oldest",
    format: _Format = "jsonl",
) -> Response:
    """Exports a record for each time that a finding opened. It takes the list's filters and orders.

    With `since` or `until`, it has those that were open at any time in that period.
    """
    wanted = replace(wanted, since=period[0], until=period[1])
    pages = exports.finding_pages(watcher.ledger, wanted, sort, watcher.clock())
    return _download("findings", pages, format, exports.FINDING_COLUMNS)


@router.get("/exports/history", responses=_FILE)
def export_history(watcher: Watching, period: _Period, format: _Format = "jsonl") -> Response:
    """Exports what happened to findings and silences, and who did it."""
    return _download(
        "history", exports.history_pages(watcher.ledger, *period), format, exports.HISTORY_COLUMNS
    )


@router.get("/report", responses={200: {"content": {"text/html": {}}}})
def write_report(watcher: Watching, period: _Period) -> Response:
    """Writes the audit report of a period, by default the last 30 days, as one HTML file."""
    with watcher.ledger.reading() as connection:
        html = render_report(connection, *period, watcher.clock())
    return HTMLResponse(html, headers={"Content-Disposition": 'attachment; filename="azdrift-report.html"'})


def _download(name: str, pages: exports.Pages, form: exports.Format, columns: Sequence[str]) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="azdrift-{name}.{form}"'}
    return StreamingResponse(exports.written(pages, form, columns), headers=headers, media_type=_MEDIA[form])

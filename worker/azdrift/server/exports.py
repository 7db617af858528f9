"""Exports findings and their history for auditors, as JSON Lines or CSV, a page at a time."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from azdrift.ledger import history, paging, search
from azdrift.ledger.database import Ledger
from azdrift.logs import printable
from azdrift.model.documents import Json, JsonObject, exactly
from azdrift.notify import standing

Format = Literal["jsonl", "csv"]
Pages = Iterable[Sequence[JsonObject]]

PAGE = 500
# Excel takes no longer cell than this.
LONGEST_CELL = 32_767

FINDING_COLUMNS = (
    *("id", "status", "severity", "kind", "state", "owner", "address", "type", "resource_id", "why"),
    *("changes", "error", "actor.name", "actor.client", "actor.time", "opened_at", "updated_at"),
    *("resolved_at", "resolution", "resolved_by.name", "absorbed"),
    *("standing.accepted.author", "standing.accepted.reason", "standing.accepted.accepted_at"),
    *("standing.silenced.author", "standing.silenced.reason", "standing.silenced.ends_at"),
)
HISTORY_COLUMNS = ("at", "subject", "event", "author", "reason", "details")


def finding_pages(ledger: Ledger, wanted: search.Filter, sort: paging.Sort, now: float) -> Pages:
    cursor: str | None = ""
    while cursor is not None:
        with ledger.reading() as connection:
            found, cursor = paging.page(connection, wanted, sort, cursor, PAGE, now)
            pairs = zip(found, standing.standing_of(connection, found, now), strict=True)
        yield [finding.to_json() | {"standing": standing.to_json()} for finding, standing in pairs]


def history_pages(ledger: Ledger, since: float | None, until: float | None) -> Pages:
    after = 0
    while True:
        with ledger.reading() as connection:
            entries = history.history_page(connection, after=after, limit=PAGE, since=since, until=until)
        if not entries:
            return
        yield [entry.to_json() for entry in entries]
        after = entries[-1].number or 0


def written(pages: Pages, form: Format, columns: Sequence[str]) -> Iterator[str]:
    if form == "jsonl":
        yield from ("".join(json.dumps(record) + "\n" for record in page) for page in pages)
        return
    # Without the mark, Excel takes UTF-8 for a legacy code page.
    yield "\N{BYTE ORDER MARK}" + _csv([columns])
    for page in pages:
        yield _csv([_cell(exactly(record, *column.split("."))) for column in columns] for record in page)


def _csv(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()


def _cell(value: Json) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    # The file may be printed to a terminal too.
    text = "\n".join(map(printable, text.split("\n")))
    # A spreadsheet takes these signs for the start of a formula, even at full width or after blanks.
    start = unicodedata.normalize("NFKC", text.lstrip()[:1])
    if start.startswith(("=", "+", "-", "@")):
        text = "'" + text
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"

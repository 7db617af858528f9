"""Lists findings a page at a time.

A cursor names the place of a page's last finding in the order, and not a count of rows. So findings that come
and go between two pages make no other finding repeat or go missing.
"""

import base64
import json
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, case, select

from azdrift.ledger.findings import Finding
from azdrift.ledger.search import Filter
from azdrift.ledger.tables.findings import findings
from azdrift.model.errors import InputError
from azdrift.model.findings import Severity

Sort = Literal["newest", "oldest", "severity", "updated", "address"]

_NUMBER = findings.c.number
_RANK = case({severity.value: severity.rank for severity in Severity}, value=findings.c.severity)
# Each order has its sort key, that key's type, and whether it ascends. Among equals the newest is first.
_ORDERS: dict[Sort, tuple[ColumnElement[Any], type, bool]] = {
    "newest": (_NUMBER, int, False),
    "oldest": (_NUMBER, int, True),
    "severity": (_RANK, int, False),
    "updated": (findings.c.updated_at, float, False),
    "address": (findings.c.address, str, True),
}


def page(
    connection: Connection, wanted: Filter, sort: Sort, cursor: str | None, limit: int, now: float
) -> tuple[list[Finding], str | None]:
    """Returns the findings, and the cursor of the next page if there is one."""
    key, kind, ascends = _ORDERS[sort]
    query = select(key.label("sorted_by"), findings).where(*wanted.conditions(now))
    if cursor:
        value, number = _place(cursor, kind)
        is_later = key > value if ascends else key < value
        query = query.where(is_later if key is _NUMBER else is_later | ((key == value) & (number > _NUMBER)))
    order = key.asc() if ascends else key.desc()
    rows = connection.execute(query.order_by(order, _NUMBER.desc()).limit(limit + 1)).all()
    found = [Finding(**{column.name: row._mapping[column] for column in findings.c}) for row in rows[:limit]]
    if len(rows) <= limit:
        return found, None
    place = json.dumps([kind(rows[limit - 1].sorted_by), found[-1].number])
    return found, base64.urlsafe_b64encode(place.encode()).decode().rstrip("=")


def _place(cursor: str, kind: type) -> tuple[Any, int]:
    try:
        value, number = json.loads(base64.urlsafe_b64decode(f"{cursor}=="))
    except (ValueError, TypeError, RecursionError):
        value = number = None
    fits = type(value) is kind and type(number) is int
    if not (fits and all(0 <= it < 2**63 for it in (value, number) if not isinstance(it, str))):
        raise InputError("cursor: is not the `next` of a page in this order")
    return value, number

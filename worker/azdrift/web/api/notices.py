"""These routes list and show notices, and try them again."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Response

from azdrift.ledger import deliveries
from azdrift.notify.retry import obstacles, retry_notice, retry_undelivered
from azdrift.server.watcher import Watcher
from azdrift.web.access import AnyCaller, ApiCaller, Operator
from azdrift.web.api import owners, shapes
from azdrift.web.api.inputs import (
    ANY_CASE,
    Cursor,
    Document,
    Limit,
    RequestBody,
    Text,
    Watching,
    parsed,
    taking,
)
from azdrift.web.requests import answer

router = APIRouter()

# For an operator who is limited to some owners, a retry looks through this many notices of each status.
MOST_RETRIED = 10_000


class Retrying(RequestBody):
    receiver: Text | None = None


@router.get("/notices", response_model=shapes.Notices)
def list_notices(
    watcher: Watching,
    caller: AnyCaller,
    status: Annotated[deliveries.NoticeStatus | None, ANY_CASE] = None,
    receiver: Text | None = None,
    finding: Text | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Response:
    """Lists notices, newest first."""
    with watcher.ledger.reading() as connection:
        page = deliveries.page(
            connection, status=status, receiver=receiver, finding_id=finding, before=cursor, limit=limit + 1
        )
        subjects = {notice.finding_id for notice in page if caller.is_operator}
        theirs = {subject for subject in subjects if owners.may_act_on(connection, caller, subject)}
    listed = [notice.to_json() | {"permitted": notice.finding_id in theirs} for notice in page[:limit]]
    following = str(page[limit - 1].number) if len(page) > limit else None
    return answer({"notices": listed, "next": following})


@router.post(
    "/notices/retries", status_code=202, response_model=shapes.Retried, openapi_extra=taking(Retrying)
)
def retry_notices(watcher: Watching, operator: Operator, document: Document) -> Response:
    """Sends receivers what they still lack of the undelivered notices, and makes waiting ones due at once."""
    receiver = parsed(Retrying, document).receiver
    with watcher.ledger.reading() as connection:
        chosen = [one for one in deliveries.health(connection) if receiver in (None, one.receiver)]
    if receiver is not None and not chosen:
        raise HTTPException(404, "receiver: no receiver has that name")
    if operator.owners is not None:
        return _retry_each(watcher, _own_to_retry(watcher, operator, receiver))
    held = obstacles(watcher.notifier)
    owed = [one for one in chosen if one.waiting or one.undelivered]
    retried = {one.receiver: retry_undelivered(watcher.notifier, one.receiver) for one in owed}
    watcher.wake()
    free = [one for one in owed if one.receiver not in held]
    return answer(
        {
            "retried": sum(retried.values()),
            "sending": sum(retried[one.receiver] + one.waiting for one in free),
            "held": [held[one.receiver] for one in owed if one.receiver in held],
        },
        202,
    )


@router.get("/notices/{notice_id}", response_model=shapes.NoticeInFull)
def show_notice(watcher: Watching, notice_id: Text) -> Response:
    """Shows a notice with its `payload`, which is what was sent or would have been."""
    notice = _find(watcher, notice_id)
    return answer(notice.to_json() | {"payload": notice.payload})


@router.post("/notices/{notice_id}/retries", status_code=202, response_model=shapes.Retried)
def retry_one_notice(watcher: Watching, operator: Operator, notice_id: Text) -> Response:
    notice = _find(watcher, notice_id)
    with watcher.ledger.reading() as connection:
        if not owners.may_act_on(connection, operator, notice.finding_id):
            raise owners.refusal(operator)
    if notice.status not in ("waiting", "undelivered"):
        raise HTTPException(409, "only a notice that waits or is undelivered can be tried again")
    return _retry_each(watcher, [notice])


def _own_to_retry(watcher: Watcher, operator: ApiCaller, receiver: str | None) -> list[deliveries.Notice]:
    """Lists the undelivered and the waiting notices about the findings that the operator may act on."""
    with watcher.ledger.reading() as connection:
        lost = deliveries.page(connection, status="undelivered", receiver=receiver, limit=MOST_RETRIED)
        waiting = deliveries.page(connection, status="waiting", receiver=receiver, limit=MOST_RETRIED)
        return [one for one in (*lost, *waiting) if owners.may_act_on(connection, operator, one.finding_id)]


def _retry_each(watcher: Watcher, notices: list[deliveries.Notice]) -> Response:
    held = obstacles(watcher.notifier)
    retried = [notice for notice in notices if retry_notice(watcher.notifier, notice)]
    watcher.wake()
    return answer(
        {
            "retried": len(retried),
            "sending": sum(notice.receiver not in held for notice in retried),
            "held": [held[name] for name in sorted(held.keys() & {notice.receiver for notice in notices})],
        },
        202,
    )


def _find(watcher: Watcher, notice_id: str) -> deliveries.Notice:
    with watcher.ledger.reading() as connection:
        notice = deliveries.find(connection, notice_id)
    if notice is None:
        raise HTTPException(404, "no notice has that ID")
    return notice

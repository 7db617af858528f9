"""These routes start rescans, and show how far they have got."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import Field

from azdrift.ledger import rescans
from azdrift.server.rescan import NotPermitted, NotWatched, request_rescan
from azdrift.web.access import Operator
from azdrift.web.api import owners, shapes
from azdrift.web.api.inputs import Document, RequestBody, Text, Watching, taking
from azdrift.web.requests import answer

router = APIRouter()


class Rescanning(RequestBody):
    """Name at most one of these. An empty body rescans everything."""

    resource_id: str = ""
    scope: str = Field("", description="A subscription's or a group's ID.")
    state: str = ""


@router.post("/rescans", status_code=202, response_model=shapes.Rescan, openapi_extra=taking(Rescanning))
def start_rescan(watcher: Watching, operator: Operator, document: Document) -> Response:
    with watcher.ledger.reading() as connection:
        only_states = owners.own_states(connection, operator)
    try:
        rescan = request_rescan(watcher.ledger, document, operator.name, watcher.clock(), only_states)
    except NotPermitted:
        raise owners.refusal(operator) from None
    except NotWatched as error:
        raise HTTPException(404, str(error)) from None
    watcher.wake()
    return answer(rescans.described(watcher.ledger, rescan), 202)


@router.get("/rescans", response_model=shapes.Rescans)
def list_rescans(watcher: Watching, limit: Annotated[int, Query(ge=1, le=50)] = 10) -> Response:
    """Lists the rescans of the last week, newest first."""
    with watcher.ledger.reading() as connection:
        latest = rescans.latest(connection, limit)
    return answer({"rescans": [rescans.described(watcher.ledger, one) for one in latest]})


@router.get("/rescans/{rescan_id}", response_model=shapes.Rescan)
def show_rescan(watcher: Watching, rescan_id: Text) -> Response:
    """Shows a rescan. It is done when each resource has been tried, and its counts then stay as they are."""
    with watcher.ledger.reading() as connection:
        rescan = rescans.find(connection, rescan_id)
    if rescan is None:
        raise HTTPException(404, "no rescan has that ID")
    return answer(rescans.described(watcher.ledger, rescan))

"""`/api/v1`."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from azdrift.ledger import findings, index
from azdrift.model.documents import DocumentError, JsonObject, parse_json
from azdrift.model.findings import timestamp
from azdrift.model.ids import InvalidId, ResourceId
from azdrift.watch.assembly import Watcher
from azdrift.watch.ingest import rescan_resource, rescan_scope, rescan_state
from azdrift.web.requests import answer, bearer_tokens, read_body, require

MAX_BODY_BYTES = 64 * 1024
_RESCAN_KEYS = ("resource_id", "scope", "state")


def api_routes(watcher: Watcher, token: str) -> APIRouter:
    async def authenticate(request: Request) -> None:
        require(token, bearer_tokens(request), "present the API token as a bearer token")

    router = APIRouter(prefix="/api/v1", dependencies=[Depends(authenticate)])

    @router.get("/findings")
    def list_findings(
        status: findings.Status = "open",
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
        cursor: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
    ) -> Response:
        with watcher.ledger.reading() as connection:
            page = findings.page(connection, status, cursor, limit + 1)
        more = str(page[limit - 1].number) if len(page) > limit else None
        return answer({"findings": [finding.to_json() for finding in page[:limit]], "next": more})

    @router.get("/coverage")
    def show_coverage() -> Response:
        with watcher.ledger.reading() as connection:
            states, gaps = index.all_states(connection).values(), findings.all_gaps(connection)
        listed = {
            kind: [
                {"state": gap.state_name, "address": gap.address, "reason": gap.reason}
                for gap in gaps
                if gap.kind == kind
            ]
            for kind in ("unchecked", "partial")
        }
        return answer({"states": [_state_json(state) for state in states], **listed})

    @router.post("/rescans", status_code=202)
    async def request_rescan(request: Request) -> Response:
        key, value = _rescan_target(await read_body(request, MAX_BODY_BYTES))
        marked = await run_in_threadpool(rescan, key, value)
        watcher.wake()
        return answer({"roots": marked}, 202)

    def rescan(key: str | None, value: str) -> int:
        ledger, now = watcher.ledger, watcher.clock()
        if key is None:
            return rescan_scope(ledger, None, now)
        if key == "state":
            marked = rescan_state(ledger, value, now)
            if marked is None:
                raise HTTPException(404, "state: no watched state has that name")
            return marked
        try:
            target = ResourceId.parse(value)
        except InvalidId as error:
            raise HTTPException(400, f"{key}: {error}") from None
        marked = (rescan_scope if key == "scope" else rescan_resource)(ledger, target, now)
        if not marked:
            raise HTTPException(404, f"{key}: no watched state declares anything there")
        return marked

    return router


def _rescan_target(body: bytes) -> tuple[str | None, str]:
    try:
        request = parse_json(body) if body.strip() else {}
    except DocumentError as error:
        raise HTTPException(400, f"the body {error}") from None
    if request == {}:
        return None, ""
    if isinstance(request, dict) and len(request) == 1:
        [(key, value)] = request.items()
        if key in _RESCAN_KEYS and isinstance(value, str):
            return key, value
    raise HTTPException(
        400, "the body must be {} for everything, or hold one of resource_id, scope and state, as text"
    )


def _state_json(state: index.IndexedState) -> JsonObject:
    return {
        "state": state.name,
        "serial": state.serial,
        "resources": state.resources,
        "loaded_at": timestamp(state.loaded_at),
        "applying": state.applying,
        "error": state.error,
    }

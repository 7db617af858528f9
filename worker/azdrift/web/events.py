"""Serves `/events`, where Event Grid delivers."""

from asyncio import Lock

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool

from azdrift.events.deliveries import MAX_BYTES, Delivery, parse_delivery
from azdrift.events.tokens import BadToken, TokenVerifier
from azdrift.model.documents import DocumentError, TooLarge
from azdrift.model.errors import ReadFailed
from azdrift.server.ingest.batches import BatchParser
from azdrift.server.ingest.events import take_events
from azdrift.server.ingest.intake import Intake
from azdrift.server.ingest.senders import token_verifier
from azdrift.server.watcher import Watcher
from azdrift.web.requests import answer, bearer_tokens, is_same, query_codes, read_body
from azdrift.web.throttle import WrongSecret

_LISTED_REJECTIONS = 100
_FEW_EVENTS_BYTES = 16 * 1024


def event_routes(watcher: Watcher, secret: str) -> APIRouter:
    verifier = (
        token_verifier(watcher.settings, watcher.environment) if watcher.settings.event_audience else None
    )

    batches, batches_in_turn = BatchParser(), Lock()
    intake = Intake(lambda delivery: take_events(watcher, delivery))

    async def authenticate(request: Request) -> None:
        tokens = bearer_tokens(request)
        presented = [*query_codes(request), *tokens]
        if any(is_same(secret, text) for text in presented):
            return
        if not (verifier and tokens):
            hint = "present the event secret as ?code= or as a bearer token"
            raise WrongSecret(hint) if presented else HTTPException(401, hint, {"WWW-Authenticate": "Bearer"})
        await run_in_threadpool(_verify, verifier, tokens[0])

    async def parse(body: bytes) -> Delivery:
        try:
            if len(body) <= _FEW_EVENTS_BYTES:
                return await run_in_threadpool(parse_delivery, body, watcher.clock())
            # Large batches wait their turn here, where they hold none of the threads that other routes need.
            async with batches_in_turn:
                return await run_in_threadpool(batches.parse, body, watcher.clock())
        except DocumentError as error:
            raise HTTPException(413 if isinstance(error, TooLarge) else 400, f"the body {error}") from None

    router = APIRouter(include_in_schema=False, dependencies=[Depends(authenticate)])

    @router.options("/events")
    async def agree_to_cloud_events(request: Request) -> Response:
        origin = request.headers.get("WebHook-Request-Origin")
        consent = {"WebHook-Allowed-Origin": origin, "WebHook-Allowed-Rate": "*"} if origin else {}
        return Response(headers={"Allow": "POST", **consent})

    @router.post("/events")
    async def receive(request: Request) -> Response:
        delivery = await parse(await read_body(request, MAX_BYTES))
        accepted = await run_in_threadpool(intake.take, delivery)
        if delivery.validation_code is not None:
            return answer({"validationResponse": delivery.validation_code})
        return answer(
            {
                "accepted": accepted,
                "ignored": delivery.ignored + len(delivery.writes) - accepted,
                "rejected": len(delivery.rejected),
                "errors": [
                    {"index": item.index, "reason": item.reason}
                    for item in delivery.rejected[:_LISTED_REJECTIONS]
                ],
            }
        )

    return router


def _verify(verifier: TokenVerifier, token: str) -> None:
    try:
        verifier.verify(token)
    except BadToken as problem:
        raise WrongSecret(f"the token is refused: {problem}") from None
    except ReadFailed as failure:
        raise HTTPException(503, str(failure), {"Retry-After": "30"}) from None

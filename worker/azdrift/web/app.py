"""Builds the FastAPI application from its routes, its probes and its error handlers."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from azdrift.doctor.running import RunningCheckup
from azdrift.ledger.writability import Writability
from azdrift.logs import log
from azdrift.model.errors import InputError
from azdrift.model.wording import cause_of
from azdrift.server.health import STALL_SECONDS, is_stalled
from azdrift.server.watcher import Watcher
from azdrift.settings.secrets import secret
from azdrift.web import metrics, page, provider_sign_in
from azdrift.web.access import Access
from azdrift.web.api import api_routes
from azdrift.web.events import event_routes
from azdrift.web.requests import answer
from azdrift.web.throttle import Throttle, WrongSecret

if TYPE_CHECKING:
    from azdrift.server.ingest.pull import Puller


_GUARDS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
        " base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def create_app(
    watcher: Watcher, worker_is_alive: Callable[[], bool] = lambda: True, puller: "Puller | None" = None
) -> FastAPI:
    app = _with_probes(watcher, worker_is_alive, reports_stalls=True)
    app.state.watcher, app.state.access, app.state.puller = watcher, Access(watcher), puller
    app.state.running_checkup = RunningCheckup(watcher)
    app.include_router(event_routes(watcher, secret(watcher.settings, "event_secret")))

    @app.get("/openapi.json", include_in_schema=False)
    @app.get("/api/v1/openapi.json", include_in_schema=False)
    def describe() -> Response:
        return answer(app.openapi())

    app.router.routes += _shared_routes()
    return app


@cache
def _shared_routes() -> list[BaseRoute]:
    """Builds the routes once, since tests make many applications. A route finds its watcher in the state."""
    shared = APIRouter()
    for router in (api_routes(), metrics.router, page.router, provider_sign_in.router):
        shared.include_router(router)
    return shared.routes


def create_worker_app(watcher: Watcher, worker_is_alive: Callable[[], bool]) -> FastAPI:
    """Builds an application with only the probes. A stall concerns all workers, so `serve` reports it."""
    return _with_probes(watcher, worker_is_alive, reports_stalls=False)


def _with_probes(watcher: Watcher, worker_is_alive: Callable[[], bool], *, reports_stalls: bool) -> FastAPI:
    writability, throttle = Writability(watcher.ledger), Throttle()
    app = FastAPI(title="azdrift", version=version("azdrift"), openapi_url=None, redirect_slashes=False)
    app.add_middleware(_Guarded)

    @app.get("/healthz", include_in_schema=False)
    async def liveness() -> Response:
        if not worker_is_alive():
            raise HTTPException(503, "the worker has stopped")
        return answer({"status": "ok"})

    @app.get("/readyz", include_in_schema=False)
    def readiness() -> Response:
        # Anyone may ask, so the cause goes only to the log.
        if problem := writability.problem():
            log.warning("not ready", error=problem)
            raise HTTPException(503, "the ledger cannot be written; is its disk full, or its database down?")
        with watcher.ledger.reading() as connection:
            # On a worker, this only shows that the ledger can be read.
            if is_stalled(connection, watcher.clock()) and reports_stalls:
                raise HTTPException(503, f"work is due, and no worker has done any for {STALL_SECONDS:g} s")
        return answer({"status": "ok"})

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        if isinstance(error, WrongSecret):
            error = await throttle.refusal(request, error)
        elif request.scope["path"] == "/events":
            log.warning("delivery refused", status=error.status_code, reason=error.detail)
        return answer({"error": error.detail}, error.status_code, dict(error.headers or {}))

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> Response:
        problem = error.errors()[0]
        return answer({"error": f"{problem['loc'][1]}: {cause_of(problem)}"}, 400)

    @app.exception_handler(InputError)
    async def wrong(request: Request, error: InputError) -> Response:
        if not request.scope["path"].startswith("/api/"):
            raise error
        return answer({"error": str(error)}, 400)

    return app


class _Guarded:
    """Sets the security headers on every answer, and answers an unexpected error with 503.

    Event Grid retries a 503, but drops an event for good on 400, 401, 403 or 413.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = False

        async def with_guards(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, headers = True, MutableHeaders(scope=message)
                for name, value in _GUARDS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            await self._app(scope, receive, with_guards)
        except ClientDisconnect:
            return
        except Exception:
            log.exception("request failed", path=scope.get("path"))
            # An answer that has begun is left unfinished, so that half an export cannot pass for a whole.
            if not started:
                fault = answer({"error": "azdrift cannot do this now; try again"}, 503, {"Retry-After": "30"})
                await fault(scope, receive, with_guards)

"""This route shows the watcher's own health."""

from fastapi import APIRouter, Request, Response

from azdrift.server.health import health
from azdrift.web.api import shapes
from azdrift.web.api.inputs import Watching
from azdrift.web.requests import answer

router = APIRouter()


@router.get("/health", response_model=shapes.Health)
def show_health(request: Request, watcher: Watching) -> Response:
    with watcher.ledger.reading() as connection:
        shown = health(connection, watcher.clock())
    puller = request.app.state.puller
    return answer(
        {
            "version": request.app.version,
            "observe_only": watcher.settings.observe_only,
            "queue": puller and {"url": puller.url, "error": puller.error},
            **shown,
        }
    )

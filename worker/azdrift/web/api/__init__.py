"""Holds the routes under `/api/v1`, through which the page and the command line do all their work.

Every route but signing in needs a token. Later releases may add keys to an answer, but remove none.
"""

from fastapi import APIRouter, Depends

from azdrift.web.access import authenticated
from azdrift.web.api import (
    acceptances,
    exports,
    findings,
    health,
    notices,
    rescans,
    sign_in,
    silences,
    states,
)
from azdrift.web.api.shapes import Error


def api_routes() -> APIRouter:
    router = APIRouter(prefix="/api/v1", responses={"4XX": {"model": Error}, 503: {"model": Error}})
    router.include_router(sign_in.router, tags=["sign-in"])
    for module in (findings, acceptances, silences, notices, states, rescans, exports, health):
        subject = module.__name__.rpartition(".")[2]
        router.include_router(module.router, tags=[subject], dependencies=[Depends(authenticated)])
    return router

"""These routes trade a token for a cookie, say who is signed in, and sign out."""

from fastapi import APIRouter, HTTPException, Request, Response

from azdrift.model.documents import JsonObject
from azdrift.web.access import Access, AnyCaller, ApiCaller
from azdrift.web.api import shapes
from azdrift.web.api.inputs import Document, RequestBody, parsed, taking
from azdrift.web.requests import answer
from azdrift.web.throttle import WrongSecret

router = APIRouter()


class SigningIn(RequestBody):
    token: str


@router.post("/sign-in", response_model=shapes.SignedIn, openapi_extra=taking(SigningIn))
def sign_in(request: Request, response: Response, document: Document) -> JsonObject:
    """With the cookie, a request that changes something also needs `csrf_token` as X-CSRF-Token."""
    # Another site's form cannot send this type, so it cannot sign a visitor in as someone else.
    if request.headers.get("Content-Type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "the body must be application/json")
    access: Access = request.app.state.access
    caller = access.caller_of(parsed(SigningIn, document).token.strip())
    if caller is None:
        raise WrongSecret("that is not a token of this azdrift")
    return _described(caller, access.sign_in(caller, request, response, None))


@router.get("/sign-in", response_model=shapes.SignedIn)
def show_sign_in(request: Request, caller: AnyCaller) -> Response:
    return answer(_described(caller, request.app.state.access.cookie_of(request)))


@router.delete("/sign-in", status_code=204)
def sign_out(request: Request, caller: AnyCaller) -> Response:
    response = Response(status_code=204)
    request.app.state.access.sign_out(caller, request, response)
    return response


def _described(caller: ApiCaller, cookie: str) -> JsonObject:
    csrf_token = caller.digest("csrf", cookie) if cookie else None
    return {"name": caller.name, "role": caller.role, "owners": caller.owners, "csrf_token": csrf_token}

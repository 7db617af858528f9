"""Serves the two addresses that a browser passes through to sign in with the OpenID provider.

What must last between them is in a signed cookie, so any `serve` can finish what another began. Both end in
a redirect, and a refusal goes to the page as a word that the page has a sentence for.
"""

import re
from urllib.parse import urlencode

import jwt
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from azdrift.logs import log
from azdrift.web.access import Access, keyed_digest, set_cookie
from azdrift.web.openid import GroupsUnknown, OpenIdProvider, ProviderFailed

router = APIRouter(prefix="/sign-in", include_in_schema=False)

# A person has this long to sign in at the provider.
FLOW_SECONDS = 900


@router.get("/start")
def start(request: Request, to: str = "") -> Response:
    """Redirects to the provider. `to` is the path and query within the page to come back to."""
    access: Access = request.app.state.access
    base, to = access.base_url(request), to if re.fullmatch(r"\w[!-~]{0,2000}", to, re.ASCII) else ""
    try:
        provider, key = _provider(access)
        flow = provider.begin(f"{base}/sign-in/callback")
    except ProviderFailed as error:
        return _refused(base, "provider", str(error))
    response = RedirectResponse(flow.pop("url"), 303)
    # The state is in the cookie's name, so that sign-ins in two tabs do not disturb each other.
    cookie = f"{access.cookie_name}_{flow['state']}"
    content = jwt.encode(flow | {"to": to, "ends_at": access.clock() + FLOW_SECONDS}, key)
    set_cookie(request, response, cookie, content, FLOW_SECONDS)
    return response


@router.get("/callback")
def callback(request: Request, state: str = "", code: str = "", error: str = "") -> Response:
    access: Access = request.app.state.access
    base, cookie = access.base_url(request), f"{access.cookie_name}_{state}"
    try:
        provider, key = _provider(access)
        flow = jwt.decode(request.cookies.get(cookie, ""), key, algorithms=["HS256"])
        if flow["state"] != state or flow["ends_at"] <= access.clock():
            raise jwt.InvalidTokenError
        if error:
            return _refused(base, "denied", error[:100])
        person = provider.finish(f"{base}/sign-in/callback", code, flow["nonce"], flow["code_verifier"])
    except jwt.InvalidTokenError:
        return _refused(base, "expired", "this browser began no such sign-in, or began it too long ago")
    except ProviderFailed as failure:
        return _refused(base, "groups" if isinstance(failure, GroupsUnknown) else "provider", str(failure))
    caller = access.caller_for(person)
    if caller is None:
        return _refused(base, "no-role", f"no grant names a group or an app role of {person.name}")
    response = RedirectResponse(f"{base}/{flow['to']}", 303)
    response.delete_cookie(cookie)
    access.sign_in(caller, request, response, person)
    return response


def _provider(access: Access) -> tuple[OpenIdProvider, str]:
    """Returns the provider, and the key that signs the cookie of a sign-in that is under way."""
    if access.oidc is None:
        raise HTTPException(404, "no OpenID provider is set up; sign in with a token")
    if not (client_secret := access.client_secret()):
        raise ProviderFailed("oidc.client_secret cannot be read")
    return OpenIdProvider(access.oidc, client_secret), keyed_digest(client_secret, "flow")


def _refused(base: str, word: str, cause: str) -> Response:
    log.warning("sign-in refused", reason=word, cause=cause)
    return RedirectResponse(f"{base}/?{urlencode({'refused': word})}", 303)

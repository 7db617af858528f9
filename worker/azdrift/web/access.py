"""Identifies a caller by a bearer token, or by the cookie that they got for signing in.

Rights come from the settings at each request, so a cookie never outlasts its token or its grant.
"""

import hmac
import secrets
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request, Response
from fastapi.security import HTTPBearer

from azdrift.ledger import named_values, sign_ins
from azdrift.logs import log
from azdrift.model.storage import LOOPBACK
from azdrift.server.watcher import Watcher
from azdrift.settings.access import Role
from azdrift.web.openid import Person
from azdrift.web.requests import bearer_tokens, is_same
from azdrift.web.throttle import WrongSecret
from azdrift.web.tokens import ReloadedSecret, Tokens

CSRF_HEADER = "X-CSRF-Token"
# A 401 names in this header where people sign in with the OpenID provider, if there is one.
PROVIDER_HEADER = "X-Sign-In-Url"
SIGN_IN_SECONDS = 7 * 24 * 3600


def keyed_digest(key: str, message: str) -> str:
    return hmac.digest(
        key.encode(errors="backslashreplace"), message.encode(errors="replace"), "sha256"
    ).hex()


@dataclass(frozen=True)
class ApiCaller:
    """A caller is someone who holds a token, or a person who has signed in with the provider."""

    name: str
    role: Role
    # An operator may act only on the states of these owners. None stands for every state.
    owners: tuple[str, ...] | None
    # This is the token, or for a person a key that is made from the client secret.
    key: str = field(repr=False)

    @property
    def is_operator(self) -> bool:
        return self.role == "operator"

    def digest(self, purpose: str, cookie: str) -> str:
        return keyed_digest(self.key, f"{purpose} {cookie}")

    def may_act_for(self, owner: str | None) -> bool:
        return self.owners is None or (owner or "").lower() in map(str.lower, self.owners)


class Access:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._tokens = watcher, Tokens(watcher)
        self.oidc, self.clock = watcher.settings.oidc, watcher.clock
        self._client_secret = None
        if self.oidc:
            read = partial(self.oidc.client_secret.read, "oidc.client_secret", watcher.environment)
            self._client_secret = ReloadedSecret(read, self.oidc.client_secret.file)

    @cached_property
    def cookie_name(self) -> str:
        """Gives each ledger's cookie a name of its own, since browsers share cookies among a host's ports."""
        ledger = self._watcher.ledger
        with ledger.reading() as connection:
            ledger_id = named_values.read(connection, named_values.LEDGER_ID)
        if ledger_id is None:
            with ledger.transaction() as connection:
                named_values.write_once(connection, named_values.LEDGER_ID, secrets.token_hex(8))
                ledger_id = named_values.read(connection, named_values.LEDGER_ID)
        # A copy of a data folder has the same ID, and is another watcher.
        folder = "" if self._watcher.settings.database_url else self._watcher.settings.data_dir.resolve()
        return f"azdrift_sign_in_{keyed_digest(str(ledger_id), str(folder))[:12]}"

    def base_url(self, request: Request) -> str:
        return self._watcher.settings.public_url or str(request.base_url).rstrip("/")

    def client_secret(self) -> str | None:
        return self._client_secret.value() if self._client_secret else None

    def caller_of(self, token: str) -> ApiCaller | None:
        return next((caller for caller in self._token_callers() if is_same(caller.key, token)), None)

    def caller_for(self, person: Person) -> ApiCaller | None:
        rights, key = person.rights(self.oidc.grants if self.oidc else ()), self._people_key()
        return ApiCaller(person.name, rights.role, rights.owners, key) if rights and key else None

    def sign_in(self, caller: ApiCaller, request: Request, response: Response, person: Person | None) -> str:
        """Records a sign-in, sets its cookie on the response, and returns the cookie's value."""
        cookie, now = secrets.token_urlsafe(32), self.clock()
        seconds = self.oidc.sign_in_hours * 3600 if person and self.oidc else SIGN_IN_SECONDS
        with self._watcher.ledger.transaction() as connection:
            stored = asdict(person) if person else None
            sign_ins.add(connection, caller.digest("sign-in", cookie), stored, now, now + seconds)
        set_cookie(request, response, self.cookie_name, cookie, seconds)
        log.info("signed in", name=caller.name, role=caller.role)
        return cookie

    def sign_out(self, caller: ApiCaller, request: Request, response: Response) -> None:
        with self._watcher.ledger.transaction() as connection:
            sign_ins.end(connection, [caller.digest("sign-in", self.cookie_of(request))])
        response.delete_cookie(self.cookie_name)

    def cookie_of(self, request: Request) -> str:
        # The name comes from the ledger, which a request with no cookies need not wait for.
        return request.cookies.get(self.cookie_name, "") if request.cookies else ""

    def identify(self, request: Request) -> ApiCaller:
        """Returns who sent the request. Raises an HTTP error for a stranger or a forged request."""
        if tokens := bearer_tokens(request):
            if caller := self.caller_of(tokens[0]):
                return caller
            raise WrongSecret("that is not a token of this azdrift")
        cookie = self.cookie_of(request)
        caller = self._signed_in(cookie) if cookie else None
        if caller is None:
            headers = {"WWW-Authenticate": "Bearer"}
            if self.oidc:
                headers[PROVIDER_HEADER] = f"{self.base_url(request)}/sign-in/start"
            raise HTTPException(401, "present the API token as a bearer token", headers)
        # A browser sends the cookie with another site's request too, but that site cannot know the header.
        is_own = is_same(caller.digest("csrf", cookie), request.headers.get(CSRF_HEADER, ""))
        if request.method not in ("GET", "HEAD") and not is_own:
            raise HTTPException(403, f"the {CSRF_HEADER} header is missing or wrong; load the page again")
        return caller

    def _token_callers(self) -> list[ApiCaller]:
        return [ApiCaller(name, it.role, it.owners, token) for name, it, token in self._tokens.current()]

    def _people_key(self) -> str | None:
        secret = self.client_secret()
        return keyed_digest(secret, f"people {self.oidc.issuer}") if secret and self.oidc else None

    def _signed_in(self, cookie: str) -> ApiCaller | None:
        callers = {caller.digest("sign-in", cookie): caller for caller in self._token_callers()}
        of_person = [keyed_digest(key, f"sign-in {cookie}")] if (key := self._people_key()) else []
        with self._watcher.ledger.reading() as connection:
            found = sign_ins.in_force(connection, [*callers, *of_person], self.clock())
        for digest, person in found.items():
            return self.caller_for(Person(**person)) if person else callers.get(digest)
        return None


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: float) -> None:
    # SameSite is lax, so that a link in a notice opens signed in, and the provider can send the browser back.
    response.set_cookie(
        name, value, int(seconds), httponly=True, samesite="lax", secure=not _is_local(request)
    )


def _is_local(request: Request) -> bool:
    """Tells whether the browser uses plain HTTP on loopback, where Safari drops a secure cookie."""
    # Behind a proxy, only the origin or `public_url` says what the browser sees.
    try:
        seen = urlsplit(request.headers.get("Origin") or request.app.state.access.base_url(request))
        return seen.scheme == "http" and seen.hostname in LOOPBACK
    except ValueError:
        return False


# This only describes the scheme in the OpenAPI document.
_BEARER = Depends(HTTPBearer(auto_error=False))


def authenticated(request: Request, _scheme: object = _BEARER) -> ApiCaller:
    access: Access = request.app.state.access
    return access.identify(request)


def _operator(caller: Annotated[ApiCaller, Depends(authenticated)]) -> ApiCaller:
    if not caller.is_operator:
        raise HTTPException(403, f"{caller.name} is read-only; this needs an operator")
    return caller


AnyCaller = Annotated[ApiCaller, Depends(authenticated)]
Operator = Annotated[ApiCaller, Depends(_operator)]

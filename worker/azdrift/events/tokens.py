"""Verifies the Entra token that Event Grid presents."""

import ssl
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

import jwt

from azdrift.http_client import HttpFailed, Limits, Session
from azdrift.model.documents import DocumentError, JsonObject, member, objects, parse_json
from azdrift.model.errors import ReadFailed

MAX_TOKEN_CHARACTERS = 16 * 1024
CLOCK_SKEW_SECONDS = 120
# Entra withdraws keys as well as adding them.
KEYS_FRESH_SECONDS = 3600.0
# Anyone can name a key that we lack, so that alone must not make us call Entra at will.
REFETCH_SECONDS = 30.0

_V1_ISSUERS = {"https://login.chinacloudapi.cn": "https://sts.chinacloudapi.cn"}
_CAUSES: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "it has expired",
    jwt.ImmatureSignatureError: "it is not valid yet",
    jwt.InvalidAudienceError: "its audience is not in event_audience",
    jwt.InvalidIssuerError: "it is from another tenant or cloud",
    jwt.InvalidSignatureError: "its signature is wrong",
}


class BadToken(Exception):
    """A token was refused. The message says why, and quotes nothing of the token."""


@dataclass
class TokenVerifier:
    # The cloud's login URL. It may have to ask a custom cloud, and then raises ReadFailed.
    login: Callable[[], str]
    tenant: str
    audiences: Collection[str]
    sender: str
    tls: ssl.SSLContext
    clock: Callable[[], float] = time.monotonic
    _keys: dict[str, jwt.PyJWK] = field(default_factory=dict)
    _fetched_at: float = float("-inf")
    _tried_at: float = float("-inf")
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def verify(self, token: str) -> None:
        """Returns only if Entra issued the token to Event Grid, for this audience and tenant.

        Raises BadToken if not. If it cannot tell it raises ReadFailed, since Event Grid drops an event on a
        401.
        """
        try:
            if len(token) > MAX_TOKEN_CHARACTERS:
                raise BadToken("it is too long")
            # The claims are checked first, so that a stranger's token costs no call.
            claims = self._decode(token, None)
            if str(claims.get("azp") or claims.get("appid")).lower() != self.sender:
                raise BadToken("it was not issued to Event Grid (event_sender)")
            self._decode(token, self._key(str(jwt.get_unverified_header(token).get("kid"))))
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError) as error:
            raise BadToken(_CAUSES.get(type(error), "it is not an Entra access token")) from None

    def _decode(self, token: str, key: jwt.PyJWK | None) -> JsonObject:
        login = self.login()
        first_version = _V1_ISSUERS.get(login, "https://sts.windows.net")
        return jwt.decode(
            token,
            key.key if key else "",
            algorithms=["RS256"],
            audience=list(self.audiences),
            issuer=[f"{first_version}/{self.tenant}/", f"{login}/{self.tenant}/v2.0"],
            leeway=CLOCK_SKEW_SECONDS,
            options={
                "verify_signature": key is not None,
                "require": ["exp"],
                "verify_exp": True,
                "verify_nbf": True,
                "verify_aud": True,
                "verify_iss": True,
            },
        )

    def _key(self, key_id: str) -> jwt.PyJWK:
        if key_id in self._keys and self.clock() - self._fetched_at < KEYS_FRESH_SECONDS:
            return self._keys[key_id]
        with self._lock:
            now = self.clock()
            if now - self._tried_at >= REFETCH_SECONDS:
                self._tried_at = now
                if keys := self._fetch():
                    self._keys, self._fetched_at = keys, now
            # While Entra is away, the keys that we have still serve.
            if key_id in self._keys:
                return self._keys[key_id]
            if self._fetched_at == now:
                raise BadToken("Entra does not publish its signing key")
        raise ReadFailed("Entra's signing keys cannot be fetched now", transient=True)

    def _fetch(self) -> dict[str, jwt.PyJWK]:
        """Returns Entra's signing keys by their IDs, or none if they cannot be fetched."""
        try:
            url = f"{self.login()}/{self.tenant}/discovery/v2.0/keys"
            with (
                Session(self.tls, Limits(2**20, 10)) as session,
                session.answer("GET", url, timeout=10) as answer,
            ):
                content = answer.content if answer.status_code == 200 else b""
            listed = objects(member(parse_json(content), "keys"))
            return {str(key.key_id): key for key in jwt.PyJWKSet(listed).keys}
        except (HttpFailed, DocumentError, jwt.PyJWTError):
            return {}

"""Who makes a request, and how that is written in a token and in an event."""

import base64
import json
import time
import uuid
from dataclasses import dataclass

from azdrift.sandbox.messages import JsonBody

TENANT_ID = "11111111-1111-1111-1111-111111111111"
PORTAL = "c44b4083-3bb0-49c1-b47d-974e53cbdf3c"
TOKEN_SECONDS = 3600

# ARM lengthens these claim names before it puts them in an event.
_LONG_NAMES = {
    "oid": "http://schemas.microsoft.com/identity/claims/objectidentifier",
    "scp": "http://schemas.microsoft.com/identity/claims/scope",
    "tid": "http://schemas.microsoft.com/identity/claims/tenantid",
    "unique_name": "http://schemas.xmlsoap.org/ws/2005/05/identity/claims/name",
    "upn": "http://schemas.xmlsoap.org/ws/2005/05/identity/claims/upn",
}


@dataclass(frozen=True)
class Caller:
    """A user working through a client or, with no name, an application."""

    name: str | None = "alex@example.com"
    client_id: str = PORTAL

    @property
    def object_id(self) -> str:
        return stable_guid(self.name or self.client_id)

    def claims(self, tenant_id: str = TENANT_ID) -> JsonBody:
        now = int(time.time())
        claims = {
            "aud": "https://management.core.windows.net/",
            "iss": f"https://sts.windows.net/{tenant_id}/",
            "iat": now,
            "nbf": now,
            "exp": now + TOKEN_SECONDS,
            "appid": self.client_id,
            "oid": self.object_id,
            "tid": tenant_id,
            "ver": "1.0",
        }
        if self.name is None:
            return {**claims, "idtyp": "app", "appidacr": "1"}
        user = {"upn": self.name, "unique_name": self.name, "scp": "user_impersonation"}
        return {**claims, **user, "idtyp": "user", "appidacr": "0"}


def stable_guid(seed: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, seed.lower()))


def make_token(claims: JsonBody) -> str:
    """Makes a JWT with no real signature, since no client checks a token that it merely passes on."""
    parts = (json.dumps({"typ": "JWT", "alg": "RS256"}), json.dumps(claims), "sandbox")
    return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


def read_token(token: str) -> JsonBody:
    """Returns the claims of a token, which are empty if it is not a JWT."""
    try:
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    except (IndexError, ValueError):
        return {}
    return claims if isinstance(claims, dict) else {}


def event_claims(claims: JsonBody) -> dict[str, str]:
    return {_LONG_NAMES.get(name, name): str(value) for name, value in claims.items()}

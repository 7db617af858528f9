"""Finds who made a change, from the token claims that the event carries."""

from azdrift.model.documents import Json, embedded_json, member
from azdrift.model.events import Actor
from azdrift.model.times import timestamp

_SOAP = "http://schemas.xmlsoap.org/ws/2005/05/identity/claims/"
_MICROSOFT = "http://schemas.microsoft.com/identity/claims/"
_USER_NAMES = (
    f"{_SOAP}upn",
    f"{_SOAP}name",
    f"{_SOAP}emailaddress",
    "upn",
    "preferred_username",
    "unique_name",
    "name",
)

_CLIENTS = {
    "c44b4083-3bb0-49c1-b47d-974e53cbdf3c": "Azure Portal",
    "04b07795-8ddb-461a-bbee-02f9e1bf7b46": "Azure CLI",
    "1950a258-227b-4e31-a9cf-717495945fc2": "Azure PowerShell",
}

# Resource Graph gives these where it could not tie a change to a caller or a client.
_NOBODY = ("", "unspecified", "unknown")
_TYPES = {
    "user": "user",
    "appid": "application",
    "application": "application",
    "managedidentity": "managed_identity",
    "system": "system",
}

MAX_TEXT = 256


def short_text(*candidates: Json) -> str | None:
    """Returns the first candidate that is text, cut to a length fit for the ledger."""
    for value in candidates:
        if value and isinstance(value, str):
            return value[:MAX_TEXT]
    return None


def actor_named(name: str, kind: Json, time: float | None) -> Actor:
    """Makes an actor of a name and a kind of caller, as a resource's body or its history gives them."""
    actor_type = _TYPES.get(str(kind).lower(), "user" if "@" in name else "application")
    return Actor(name, actor_type, time=timestamp(time) if time else "")


def actor_in_history(change: Json, time: float | None) -> Actor | None:
    """Returns the caller that Resource Graph's record of a change names, if it names one."""
    name, client = (short_text(member(change, key)) or "" for key in ("changedBy", "clientType"))
    if name.lower() in _NOBODY:
        return None
    return actor_named(name, member(change, "changedByType"), time)._replace(
        client=None if client.lower() in _NOBODY else client,
        operation=short_text(member(change, "operation")),
        correlation_id=short_text(member(change, "correlationId")),
    )


def actor_of(data: Json, time: float) -> Actor | None:
    """Returns the caller that the claims name.

    `authorization.evidence` is not used, since it names the group when a role is held through one.
    """
    claims = embedded_json(member(data, "claims"))
    if not isinstance(claims, dict):
        return None
    claim = claims.get
    object_id = short_text(claim(f"{_MICROSOFT}objectidentifier"), claim("oid"))
    client_id, identity = short_text(claim("appid"), claim("azp")), claim("xms_mirid")
    user = None if claim("idtyp") == "app" else short_text(*map(claim, _USER_NAMES))
    if user or claim("idtyp") == "user" or short_text(claim(f"{_MICROSOFT}scope")):
        kind, name = "user", user or object_id
    elif isinstance(identity, str) and identity:
        kind, name = "managed_identity", short_text(identity.rpartition("/")[2], client_id)
    else:
        kind, name = "application", client_id or object_id
    if name is None:
        return None
    request = embedded_json(member(data, "httpRequest"))
    return Actor(
        name=name,
        type=kind,
        id=object_id,
        client=_CLIENTS.get((client_id or "").lower(), client_id),
        client_id=client_id,
        ip_address=short_text(member(request, "clientIpAddress"), claim("ipaddr")),
        time=timestamp(time),
        operation=short_text(member(data, "operationName")),
        correlation_id=short_text(member(data, "correlationId")),
    )

"""Takes the properties that another address sets out of a live body, so that only it reports them.

It works on the ARM body, before any field is read, so it needs no map from properties to attributes.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from azdrift.model.claims import Claim, RootClaims
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, with_each
from azdrift.model.observation import Unread
from azdrift.readers.azapi.declaration import claim_step
from azdrift.readers.bodies import text
from azdrift.readers.builtin.app_service.pieces import PIECE_NAMES

_OWNED = Unread("another resource sets it", owned_elsewhere=True)
_AZAPI_ADDRESS = re.compile(r"(?:^|\.)azapi_")
_SITE_CONFIG = "properties.siteconfig."
_SITE_LISTS = {"appsettings": "@settings", "connectionstrings": "@strings"}


def overriding(declared: Declared, claims: Sequence[Claim]) -> list[Claim]:
    """Returns other addresses' claims on single properties, where either address is an azapi resource."""
    return [
        claim
        for claim in RootClaims.of(claims).on_properties
        if not claim.removed
        and (claim.state, claim.address) != (declared.state, declared.address)
        and (declared.type.startswith("azapi_") or _AZAPI_ADDRESS.search(claim.address))
    ]


def without_claimed(body: JsonObject, target: str, claims: Sequence[Claim]) -> JsonObject:
    if not claims:
        return body
    by_child: dict[str, list[list[str]]] = {}
    for claim in claims:
        if claim.target.startswith(f"{target}/"):
            by_child.setdefault(claim.target, []).append(claim.property.split("."))
    body = _masked(body, [path.split(".") for claim in claims for path in _places(target, claim)])
    masked: JsonObject = with_each(body, dict, lambda it: _masked_child(it, by_child)) if by_child else body
    return masked


def _places(target: str, claim: Claim) -> Iterator[str]:
    """Yields the paths in a body that a claim covers. A site's configuration shows at more than one."""
    if claim.target == target:
        yield claim.property
        if claim.property.startswith(_SITE_CONFIG):
            setting = claim.property.removeprefix(_SITE_CONFIG)
            yield _SITE_LISTS.get(setting, f"@web.{setting}")
    elif piece := PIECE_NAMES.get(claim.target.removeprefix(f"{target}/")):
        setting = claim.property.removeprefix("properties.")
        yield f"@{piece}.{setting}"
        if piece == "web":
            yield _SITE_CONFIG + setting


def _masked(value: Json, paths: Sequence[Sequence[str]]) -> Json:
    if not all(paths):
        return _OWNED
    if not isinstance(value, dict):
        return value
    below: dict[str, list[Sequence[str]]] = {}
    for steps in paths:
        below.setdefault(steps[0], []).append(steps[1:])
    keys, masked = {claim_step(key): key for key in reversed(value)}, dict(value)
    for step, rest in below.items():
        if step in keys:
            masked[keys[step]] = _masked(value[keys[step]], rest)
        elif not all(rest):
            masked[step] = _OWNED
    return masked


def _masked_child(value: JsonObject, paths: Mapping[str, Sequence[Sequence[str]]]) -> Json:
    own = paths.get(text(value.get("id"))) if "properties" in value else None
    return _masked(value, own) if own else value

"""Takes the properties that another address sets out of a live body, so that only it reports them.

It works on the ARM body, before any field is read, so it needs no map from properties to attributes.
"""

import re
from collections.abc import Iterator, Sequence

from azdrift.model.claims import Claim
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject
from azdrift.model.observation import Unread
from azdrift.readers.azapi.declaration import claim_step
from azdrift.readers.bodies import text
from azdrift.readers.builtin.app_service.pieces import PIECE_NAMES

_OWNED = Unread("another resource sets it", owned_elsewhere=True)
_AZAPI_ADDRESS = re.compile(r"(?:^|\.)azapi_")
_SITE_CONFIG = "properties.siteconfig."
_SITE_LISTS = {"appsettings": "@settings", "connectionstrings": "@strings"}


def overriding(declared: Declared, claims: Sequence[Claim]) -> list[Claim]:
    """The claims on single properties, where this address or the other is azapi's."""
    return [
        claim
        for claim in claims
        if claim.property
        and not claim.removed
        and (claim.state, claim.address) != (declared.state, declared.address)
        and (declared.type.startswith("azapi_") or _AZAPI_ADDRESS.search(claim.address))
    ]


def without_claimed(body: JsonObject, target: str, claims: Sequence[Claim]) -> JsonObject:
    for claim in claims:
        for path in _places(target, claim):
            body = _masked(body, path.split("."))
        if claim.target.startswith(f"{target}/"):
            body = _masked_in_child(body, claim)
    return body


def _places(target: str, claim: Claim) -> Iterator[str]:
    """A site's configuration shows both within the site and at IDs of its own."""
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


def _masked(value: Json, steps: Sequence[str]) -> Json:
    if not steps:
        return _OWNED
    if not isinstance(value, dict):
        return value
    key = next((key for key in value if claim_step(key) == steps[0]), None)
    if key is None:
        return value if steps[1:] else value | {steps[0]: _OWNED}
    return value | {key: _masked(value[key], steps[1:])}


def _masked_in_child(value: Json, claim: Claim) -> Json:
    if isinstance(value, list):
        return [_masked_in_child(item, claim) for item in value]
    if not isinstance(value, dict):
        return value
    if "properties" in value and text(value.get("id")) == claim.target:
        return _masked(value, claim.property.split("."))
    return {key: _masked_in_child(inner, claim) for key, inner in value.items()}

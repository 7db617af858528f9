"""Role definitions and assignments. Any role that is asked for by name or by ID exists."""

import re

from azdrift.sandbox.callers import stable_guid
from azdrift.sandbox.messages import JsonBody
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.services.quirks import Quirks, computed
from azdrift.sandbox.store import BodyStore
from azdrift.sandbox.trees import dig

_TYPE = "Microsoft.Authorization/roleDefinitions"
_BUILT_IN = ArmPath.parse(f"/providers/{_TYPE}")
# These keep their real IDs, by which azdrift rates an assignment.
_WELL_KNOWN = {
    "18d7d88d-d35e-4fb5-a5c3-7773c20a72d9": "User Access Administrator",
    "8e3af657-a8ff-443c-a75c-2fe8c4bcb635": "Owner",
    "acdd72a7-3385-48ef-bd42-f606fba81ae7": "Reader",
    "b24988ac-6180-42a0-ab88-20f7382dd24c": "Contributor",
    "f58310d9-a9f6-439a-9e8d-f62e7b41a168": "Role Based Access Control Administrator",
}


def _built_in(name: str) -> JsonBody:
    return {"roleName": name, "type": "BuiltInRole"}


def _roles(store: BodyStore) -> dict[str, JsonBody]:
    """Returns the properties of each known role by its GUID, whichever scope it was written at."""
    return {guid: _built_in(name) for guid, name in _WELL_KNOWN.items()} | {
        ArmPath.parse(role["id"]).name.lower(): role.get("properties") or {}
        for collection, roles in store.below(ArmPath(()))
        if collection.type.lower() == _TYPE.lower()
        for role in roles
    }


def _by_id(store: BodyStore, path: ArmPath) -> JsonBody:
    return {"properties": _roles(store).get(path.name.lower()) or _built_in(path.name)}


def _by_name(store: BodyStore, collection: ArmPath, condition: str) -> list[JsonBody] | None:
    asked = re.fullmatch(r"roleName eq '(.+)'", condition, re.IGNORECASE)
    if asked is None:
        return None
    guids = {str(dig(role, "roleName")).lower(): guid for guid, role in _roles(store).items()}
    guid = guids.get(asked[1].lower())
    if guid is None:
        # The name is kept, since azurerm reads it back by the ID.
        guid = stable_guid(asked[1])
        made = {"id": str(_BUILT_IN / guid), "name": guid, "type": _TYPE, "properties": _built_in(asked[1])}
        store.set(_BUILT_IN / guid, made)
    # Azure gives a role's ID under the subscription, whatever scope within it was asked.
    path = ArmPath(collection.segments[:2] if collection.subscription_id else ()) / f"{_BUILT_IN}/{guid}"
    return [{"id": str(path), "name": guid, "type": _TYPE, **_by_id(store, path)}]


QUIRKS = (
    Quirks(_TYPE, built_in=_by_id, search=_by_name, untracked=True),
    Quirks(
        "Microsoft.Authorization/roleAssignments",
        on_write=computed(lambda path: {"scope": str(path.parent)}),
        untracked=True,
        missing_code="RoleAssignmentNotFound",
    ),
)

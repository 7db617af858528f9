"""What ARM answers to a GET: one body, a list, a resource provider's types, or the right kind of 404."""

from azdrift.sandbox.messages import ArmError, JsonBody
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.services import quirks_of
from azdrift.sandbox.store import BodyStore

_RECORDS = ("A", "AAAA", "CAA", "CNAME", "MX", "NS", "PTR", "SOA", "SRV", "TXT")
_SUMMARY = ("id", "name", "type", "location", "tags", "kind", "sku", "identity", "managedBy", "zones")


def find(store: BodyStore, path: ArmPath) -> JsonBody | None:
    """Returns a stored body, or one that exists in Azure without ever having been written."""
    if (body := store.get(path)) is not None:
        return body
    if not path.segments:
        return None
    identity = {"id": str(path), "name": path.name, "type": path.type}
    if path.is_id and (built_in := quirks_of(path).built_in):
        return {**identity, **built_in(store, path)}
    suffix = path.key.removeprefix(path.parent.key + "/")
    for name, singleton in quirks_of(path.parent).singletons.items():
        if name.lower() == suffix and find(store, path.parent) is not None:
            return {**identity, "properties": {}, **singleton}
    return None


def require(store: BodyStore, path: ArmPath) -> JsonBody:
    body = find(store, path)
    if body is None:
        raise not_found(store, path)
    return body


def exists(store: BodyStore, path: ArmPath) -> bool:
    """Tells whether a path exists. A group or parent that was not loaded does if anything is under it."""
    return path.is_above_groups or find(store, path) is not None or any(store.below(path))


def require_parent(store: BodyStore, path: ArmPath) -> None:
    if not exists(store, path.parent):
        raise not_found(store, path)


def not_found(store: BodyStore, path: ArmPath) -> ArmError:
    if path.group and not exists(store, path.group):
        return ArmError(404, "ResourceGroupNotFound", f"There is no resource group '{path.group.name}'.")
    if not exists(store, path.parent):
        return ArmError(404, "ParentResourceNotFound", f"There is no parent resource '{path.parent}'.")
    usual = "ResourceNotFound" if path.type.count("/") == 1 else "NotFound"
    return ArmError(404, quirks_of(path).missing_code or usual, f"There is no resource '{path}'.")


def members(store: BodyStore, collection: ArmPath) -> list[JsonBody]:
    """Lists the resources of one type under a parent, a group or a subscription."""
    scope, wanted = collection.parent, collection.type.lower()
    if collection.key == "/subscriptions":
        found = {path.subscription_id for path, _ in store.below(scope)} - {""}
        return [require(store, collection / name) for name in sorted(found)]
    require_parent(store, collection)
    if wanted.endswith("dnszones/all"):
        kinds = [bodies for path, bodies in store.below(scope) if path.name.upper() in _RECORDS]
        return [body for bodies in kinds for body in bodies]
    if not (scope.is_above_groups or scope.is_group):
        hidden = quirks_of(collection).listed_by_post
        return [body for body in store.members(collection) if _name(body) not in hidden]
    if collection.name.lower() == "resources":
        return [
            {key: body[key] for key in _SUMMARY if key in body}
            for path, bodies in store.below(scope)
            if path.parent.is_group and not quirks_of(path).untracked
            for body in bodies
        ]
    return [body for path, bodies in store.below(scope) if path.type.lower() == wanted for body in bodies]


def _name(body: JsonBody) -> str:
    return ArmPath.parse(body["id"]).name.lower()


def is_provider(path: ArmPath) -> bool:
    keys = [key.lower() for key in path.segments[::2]]
    return path.is_id and keys in (["providers"], ["subscriptions", "providers"])


def describe_provider(store: BodyStore, path: ArmPath) -> JsonBody:
    """Returns the provider's body if one was loaded, or else lists the types that the sandbox holds."""
    prefix = f"{path.name.lower()}/"
    held = {collection.type.lower() for collection, _ in store.below(ArmPath(()))}
    return store.get(path) or {
        "id": str(path),
        "namespace": path.name,
        "registrationState": "Registered",
        # Every version is served alike, so any will do.
        "resourceTypes": [
            {"resourceType": name.removeprefix(prefix), "apiVersions": ["2024-01-01"]}
            for name in sorted(held)
            if name.startswith(prefix)
        ],
    }

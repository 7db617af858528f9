"""Stores a body as ARM would, with the values that Azure adds and removes."""

from copy import deepcopy

from azdrift.sandbox.callers import TENANT_ID, stable_guid
from azdrift.sandbox.embedding import embeddings_of, name_of
from azdrift.sandbox.messages import ArmError, JsonBody
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.services import quirks_of
from azdrift.sandbox.store import BodyStore
from azdrift.sandbox.trees import branch, dig, plant, prune


def write(store: BodyStore, path: ArmPath, sent: JsonBody, keep_state: bool = False) -> JsonBody:
    """Stores a body as a PUT would. With `keep_state`, a provisioning state that it gives is believed."""
    body = deepcopy(sent)
    previous = store.get(path) or {}
    # A resource keeps the spelling that it was created with.
    path = ArmPath.parse(previous["id"]) if previous else path
    _complete(store, path, body, keep_state)
    for embedding in embeddings_of(path):
        if dig(body, embedding.at) is None:
            if embedding.kept and embedding.members(previous):
                plant(body, embedding.at, embedding.members(previous))
            continue
        for child in embedding.members(body):
            if not name_of(child):
                raise ArmError(400, "InvalidRequestFormat", f"A member of {embedding.at} has no name.")
            _complete(store, path / embedding.segment / name_of(child), child, keep_state)
    store.set(path, body)
    return body


def _complete(store: BodyStore, path: ArmPath, body: JsonBody, keep_state: bool) -> None:
    """Adds what Azure computes, and takes out what it never gives back."""
    quirks = quirks_of(path)
    body.update(id=str(path), name=path.name, type=body.get("type") or path.type)
    if isinstance(body.get("location"), str):
        body["location"] = body["location"].replace(" ", "").lower()
    if "systemassigned" in str(dig(body, "identity.type")).lower():
        body["identity"] = {"principalId": stable_guid(path.key), "tenantId": TENANT_ID} | {
            key: value for key, value in body["identity"].items() if value
        }
    properties = branch(body, "properties")
    if quirks.provisioned and not (keep_state and "provisioningState" in properties):
        properties["provisioningState"] = "Succeeded"
    if quirks.on_write:
        quirks.on_write(store, path, body)
    for secret in quirks.withheld:
        prune(body, secret)


def retag(store: BodyStore, path: ArmPath, body: JsonBody, operation: str, tags: JsonBody) -> JsonBody:
    """Changes tags as the tags API does, which leaves the rest of the body alone. Names ignore case."""
    named = {name.lower(): value for name, value in tags.items()}
    current: JsonBody = body.get("tags") or {}
    match operation.lower():
        case "replace":
            result = tags
        case "merge":
            result = {name: value for name, value in current.items() if name.lower() not in named} | tags
        case "delete":
            # A tag is deleted by its name alone, or by its name and value.
            result = {
                name: value for name, value in current.items() if named.get(name.lower()) not in ("", value)
            }
        case _:
            raise ArmError(400, "InvalidRequestContent", "The operation must be Merge, Replace or Delete.")
    store.set(path, {**body, "tags": result})
    return result

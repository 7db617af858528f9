"""ARM's routes. Each request runs alone, and a change publishes its event before the next one starts."""

import threading
from collections.abc import Callable, Iterable
from urllib.parse import quote, urlencode

from azdrift.sandbox import reads, writes
from azdrift.sandbox.events import SandboxEvent, operation_name, resource_event
from azdrift.sandbox.faults import Faults
from azdrift.sandbox.messages import ArmError, Incoming, JsonBody, Response
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.services import quirks_of
from azdrift.sandbox.store import BodyStore
from azdrift.sandbox.trees import dig, merged

_TAGS = "/providers/microsoft.resources/tags/default"
_FINISHED = "/providers/Microsoft.Resources/operationStatuses/finished"
# Questions that are asked before a resource exists. The answer is always yes.
_PREFLIGHTS: dict[str, JsonBody] = {
    "checknameavailability": {"nameAvailable": True},
    "validate": {"properties": {"provisioningState": "Succeeded"}},
}


class ResourceManager:
    def __init__(self, url: str, faults: Faults, publish: Callable[[SandboxEvent], None]) -> None:
        self._url = url
        self._faults = faults
        self._publish = publish
        self._store = BodyStore(url)
        self._lock = threading.RLock()

    def load(self, bodies: Iterable[JsonBody], replace: bool) -> None:
        entries = [(ArmPath.parse(body["id"]), body) for body in bodies]
        with self._lock:
            if replace:
                self._store.clear()
            # Parents go first, so that a child loaded beside its parent replaces the embedded copy.
            for path, body in sorted(entries, key=lambda entry: len(entry[0].segments)):
                self._store.set(path, body)

    def get(self, path: ArmPath) -> JsonBody | None:
        with self._lock:
            return reads.find(self._store, path)

    def put(
        self, path: ArmPath, sent: JsonBody, claims: JsonBody, method: str = "PUT", keep_state: bool = False
    ) -> JsonBody:
        with self._lock:
            body = writes.write(self._store, path, sent, keep_state)
            status = str(dig(body, "properties.provisioningState"))
            self._announce(method, path, operation_name(path, "write"), claims, status)
            return body

    def delete(self, path: ArmPath, claims: JsonBody) -> bool:
        with self._lock:
            if self._store.get(path) is None and not any(self._store.below(path)):
                return False
            self._store.remove(path)
            self._announce("DELETE", path, operation_name(path, "delete"), claims)
            return True

    def answer(self, request: Incoming, claims: JsonBody) -> Response:
        path = ArmPath.parse(request.path)
        if not path.is_id and path.name.lower() in quirks_of(path.parent).unnamed:
            path /= "default"
        with self._lock:
            if path.key.endswith(_TAGS):
                return self._tags(request, path, claims)
            match request.method:
                case "GET":
                    return self._get(request, path)
                case "HEAD":
                    reads.require(self._store, path)
                    return Response(204)
                case "POST" if path.segments:
                    return self._act(path, claims, request.correlation_id)
                case "PUT" | "PATCH" | "DELETE" if path.is_id and not path.is_above_groups:
                    return self._change(request, path, claims)
        raise ArmError(405, "MethodNotAllowed", f"'{path}' does not take {request.method}.")

    def _get(self, request: Incoming, path: ArmPath) -> Response:
        if request.path == _FINISHED:
            return Response(body={"status": "Succeeded"}, headers={"Retry-After": "0"})
        if path.name.lower() in quirks_of(path).listed_by_post:
            raise ArmError(405, "MethodNotAllowed", f"Read this with POST '{path}/list'.")
        if reads.is_provider(path):
            return Response(body=reads.describe_provider(self._store, path))
        if path.is_id:
            return Response(body=reads.require(self._store, path))
        search = quirks_of(path).search
        if search and (found := search(self._store, path, request.query.get("$filter", ""))) is not None:
            return Response(body={"value": found})
        body = reads.find(self._store, path)
        return Response(body=body or self._page(request, reads.members(self._store, path)))

    def _page(self, request: Incoming, members: list[JsonBody]) -> JsonBody:
        token = request.query.get("$skiptoken", "0")
        if not token.isdecimal():
            raise ArmError(400, "InvalidSkipToken", "The $skiptoken is not one that this list gave out.")
        end = int(token) + (self._faults.page_size or len(members))
        page: JsonBody = {"value": members[int(token) : end]}
        if end < len(members):
            query = urlencode({**request.query, "$skiptoken": end})
            page["nextLink"] = f"{self._url}{quote(request.path)}?{query}"
        return page

    def _change(self, request: Incoming, path: ArmPath, claims: JsonBody) -> Response:
        if request.method == "DELETE":
            if self.delete(path, claims):
                return self._finished(None)
            if path.group and not reads.exists(self._store, path.group):
                raise reads.not_found(self._store, path)
            return Response(204)
        sent = request.json()
        if request.method == "PATCH":
            sent = merged(reads.require(self._store, path), sent)
        else:
            reads.require_parent(self._store, path)
        return self._finished(self.put(path, sent, claims, request.method), quirks_of(path).written)

    def _finished(self, body: JsonBody | None, status: int = 200) -> Response:
        # The work is done, but without an operation to poll azurerm sleeps ten seconds before it looks.
        operation = f"{self._url}{_FINISHED}?api-version=2022-09-01"
        return Response(status, body, {"Azure-AsyncOperation": operation, "Retry-After": "0"})

    def _act(self, path: ArmPath, claims: JsonBody, correlation_id: str) -> Response:
        target, verb = path.parent, path.key.removeprefix(path.parent.key + "/")
        if preflight := _PREFLIGHTS.get(path.name.lower()):
            return Response(body=preflight)
        if verb == "purge" and "/locations/" in target.key:
            return self._finished(None)  # Nothing is soft-deleted here, so nothing is left to purge.
        body = reads.require(self._store, target)
        actions = {name.lower(): action for name, action in quirks_of(target).actions.items()}
        self._announce(
            "POST",
            target,
            operation_name(target, f"{path.name}/action"),
            claims,
            correlation_id=correlation_id,
        )
        return self._finished(actions[verb](self._store, target, body) if verb in actions else {})

    def _tags(self, request: Incoming, path: ArmPath, claims: JsonBody) -> Response:
        target = path.parent
        body = reads.require(self._store, target)
        tags = body.get("tags") or {}
        if request.method not in ("GET", "HEAD"):
            deleting = request.method == "DELETE"
            sent = {} if deleting else request.json()
            tags = dig(sent, "properties.tags") or {}
            if request.method == "POST" or not isinstance(tags, dict):
                raise ArmError(400, "InvalidRequestContent", "PUT or PATCH an object as properties.tags.")
            operation = str(sent.get("operation")) if request.method == "PATCH" else "Replace"
            tags = writes.retag(self._store, target, body, operation, tags)
            name = operation_name(path, "delete" if deleting else "write")
            self._announce(request.method, target, name, claims)
        return Response(body={"id": str(path), "name": "default", "properties": {"tags": tags}})

    def _announce(
        self,
        method: str,
        path: ArmPath,
        operation: str,
        claims: JsonBody,
        status: str = "Succeeded",
        correlation_id: str = "",
    ) -> None:
        # Nothing above a subscription has a topic.
        if path.subscription_id:
            self._publish(
                resource_event(method, path, operation, claims, f"{self._url}{path}", status, correlation_id)
            )

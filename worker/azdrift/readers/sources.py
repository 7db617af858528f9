"""Fetches ARM bodies for a check, and describes where each built-in type's body comes from."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Protocol, TypeVar, cast

from azdrift.arm.client import Arm
from azdrift.arm.relay import Answer, Request
from azdrift.model.documents import Json, JsonObject, objects
from azdrift.model.errors import ReadFailed, Refused
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Unread
from azdrift.readers.bodies import dig, text
from azdrift.readers.shared import Share

T = TypeVar("T")


class Reading:
    """Makes each of one check's calls only once, so that a parent and its children share one body."""

    def __init__(self, arm: Arm, *, share: Share = lambda _key, call: call()) -> None:
        """`share` fetches the evidence that many checks need, such as a subscription's policies."""
        self.arm, self.share = arm, share
        # This indexes the children in a parent's body by name, so that each of many is found at once.
        self.children: dict[Hashable, dict[str, JsonObject]] = {}
        # These are the bodies that the provider has read, in any API version, by lower-cased path.
        self.relayed: dict[str, JsonObject] = {}
        self._answers: dict[Hashable, object] = {}

    def once(self, key: Hashable, call: Callable[[], T]) -> T:
        if key not in self._answers:
            try:
                self._answers[key] = call()
            except ReadFailed as failure:
                self._answers[key] = failure
        answer = self._answers[key]
        if isinstance(answer, ReadFailed):
            raise answer
        return cast(T, answer)

    def get(self, path: str, api_version: str) -> JsonObject | None:
        """Returns the body at a path, or None if the resource is absent."""
        return self.once(("get", path.lower()), lambda: self.arm.get(path, api_version))

    def get_at(self, path: str, api_version: str) -> JsonObject | None:
        """Gets a body in exactly this API version. One that was read in another version is not reused."""
        return self.once(("get", path.lower(), api_version), lambda: self.arm.get(path, api_version))

    def relay(self, request: Request) -> Answer:
        """Answers a call of the azurerm provider."""
        answer = self.once(request._replace(path=request.key), lambda: self.arm.relay(request))
        if answer.body and request.method == "GET":
            self.relayed[request.key] = answer.body
        return answer

    def list(self, path: str, api_version: str) -> list[JsonObject]:
        return self.once(("list", path.lower()), lambda: self.arm.list(path, api_version))


class BodySource(Protocol):
    def fetch(self, reading: Reading, resource: ResourceId) -> JsonObject | None:
        """Returns the resource's body, or None if it is gone."""


@dataclass(frozen=True)
class Endpoint:
    """Gets the body with a plain GET of the resource's ID."""

    api_version: str

    def fetch(self, reading: Reading, resource: ResourceId) -> JsonObject | None:
        return reading.get(str(resource), self.api_version)


@dataclass(frozen=True)
class Embedded:
    """Finds a child's whole body in a list within its parent's body."""

    parent: BodySource
    at: str

    def fetch(self, reading: Reading, resource: ResourceId) -> JsonObject | None:
        key = (resource.parent.key, self.at)
        if key not in reading.children:
            children = objects(dig(self.parent.fetch(reading, resource.parent), self.at))
            reading.children[key] = {text(dig(child, "name")): child for child in reversed(children)}
        return reading.children[key].get(resource.name.lower())


@dataclass(frozen=True)
class SubResource:
    """Reads a further ARM object of the same Terraform resource, such as a site's `config/web`."""

    path: str
    api_version: str
    # If this is set, the object is read by POST, which needs this action beyond the Reader role.
    action: str | None = None

    def fetch(self, reading: Reading, resource: ResourceId) -> Json:
        path, action = f"{resource}/{self.path}", self.action
        if action is None:
            return reading.get(path, self.api_version)
        try:
            return reading.arm.post_to_read(path, self.api_version, right=f"{resource.key} {action}")
        except Refused as refusal:
            return Unread(f"it needs {action}, and {refusal}")

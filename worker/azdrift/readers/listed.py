"""Lets the items of a list stand in for their resources' own reads."""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple, TypeVar

from azdrift.arm.relay import Answer, Request, answer_with
from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed
from azdrift.readers.sources import Reading

_T = TypeVar("_T")


class ListedReading(Reading):
    """Answers from a list's bodies. Any other call is made through `own`, or refused with `only_listed`."""

    def __init__(
        self, own: Reading, bodies: Mapping[str, JsonObject], api_version: str, *, only_listed: bool = False
    ) -> None:
        """`bodies` are by lower-cased ID, and were listed in `api_version`."""
        super().__init__(own.arm, share=own.share)
        self.bodies, self._own, self._api_version, self._only_listed = bodies, own, api_version, only_listed
        # Whether a call was refused because of `only_listed`.
        self.was_held_back = False
        # The API version in which the provider has asked for each path.
        self.versions: dict[str, str] = {}

    def once(self, key: Hashable, call: Callable[[], _T]) -> _T:
        if self._only_listed:
            self.was_held_back = True
            raise ReadFailed("it needs a read of its own")
        return self._own.once(key, call)

    def get(self, path: str, api_version: str) -> JsonObject | None:
        return self.bodies.get(path.lower()) or super().get(path, api_version)

    def relay(self, request: Request) -> Answer:
        # Any other parameter, such as `$expand`, asks for more than a list holds.
        if request.method == "GET" and request.query == f"api-version={request.api_version}":
            self.versions[request.key] = request.api_version
            if request.api_version == self._api_version and (body := self.bodies.get(request.key)):
                self.relayed[request.key] = body
                return answer_with(body)
        return super().relay(request)


class ListedBody(NamedTuple):
    """A root's body as a list gave it, which spares the root's check one read."""

    key: str
    body: JsonObject
    api_version: str

    def reading(self, own: Reading, *, only_listed: bool = False) -> ListedReading:
        """Returns a reading in which this body stands in for the root's own."""
        return ListedReading(own, {self.key: self.body}, self.api_version, only_listed=only_listed)

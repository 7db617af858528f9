"""Holds a service's answer, and turns its status into what the outbox is to do next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from azdrift.model.documents import Json, exactly, json_or_none
from azdrift.model.retries import retry_after
from azdrift.receivers import SendFailed

T = TypeVar("T")

# We wait this long after a 429 that does not say how long to wait.
THROTTLED_SECONDS = 30.0

_REMEDIES = {
    401: "the credential is wrong or has expired",
    403: "the credential lacks the right, or the destination is switched off",
    404: "the destination does not exist, or the credential cannot see it",
    410: "the destination is gone",
}


@dataclass(frozen=True)
class Reply:
    service: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300

    @property
    def retry_after(self) -> float:
        return retry_after(self.headers.get("retry-after"))

    def checked(self, detail: str = "") -> "Reply":
        """Returns the answer if it succeeded. Otherwise raises SendFailed, which says how to go on."""
        if self.succeeded:
            return self
        moved = 300 <= self.status < 400
        detail = detail or ("the destination has moved" if moved else _REMEDIES.get(self.status, ""))
        unsure = self.status == 408 or self.status >= 500
        parks = moved or self.status in _REMEDIES
        raise SendFailed(
            f"{self.service} answered {self.status}{': ' if detail else ''}{detail}",
            retry_after=self.retry_after or (THROTTLED_SECONDS if self.status == 429 else 0.0),
            final=not (unsure or parks or self.status in (409, 429)),
            parks=parks,
            may_have_arrived=unsure,
        )

    def json(self) -> Json:
        """Returns the parsed body, or None if it is not JSON."""
        return json_or_none(self.body)

    def at(self, kind: type[T], *path: str) -> T:
        """Returns a part of the body that the service's API promises, or raises SendFailed."""
        value = exactly(self.json(), *path)
        if not isinstance(value, kind):
            reason = f"{self.service} answered {self.status}, but not as its API does; check the URL"
            raise SendFailed(reason, may_have_arrived=True)
        return value

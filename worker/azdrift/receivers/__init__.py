"""The services that notices go to: webhooks, chat, pagers and ticket trackers, one module for each.

A receiver makes one attempt to send one notice. Retries, order, rate limits and grouping belong to `notify`.
An error never holds a secret, and text from Azure or a state never acts as markup.

Loading the settings imports every receiver's module. So those import no HTTP library, and are handed a
client.
"""

from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from azdrift.model.documents import JsonObject


@dataclass(eq=False)
class SendFailed(Exception):
    """An attempt failed. The reason is safe to store: it holds no URL and no free text of the answer."""

    reason: str
    _: KW_ONLY
    # Nothing may be sent to this receiver for this many seconds.
    retry_after: float = 0.0
    # This notice would be refused again.
    final: bool = False
    # Every other notice would fail too, so the receiver is left alone for a while.
    parks: bool = False
    may_have_arrived: bool = False


class Sender(ABC):
    """A service that takes messages, and keeps nothing that we need to look at again."""

    @abstractmethod
    def send(self, notice_id: str, payload: JsonObject) -> None:
        """Sends a notice, or raises SendFailed. The ID is the same for each attempt at one notice."""


TicketState = Literal["open", "closed", "deleted"]


@dataclass(frozen=True)
class Filed:
    key: str
    url: str | None


class Tracker(ABC):
    """A service that keeps tickets. Each method raises SendFailed, and writes once at most."""

    # Keys belong to this repository or project. Issue 12 of another repository is somebody else's.
    place: str
    # A ticket whose creation got no answer may take this long to show in `find`.
    lag_seconds = 30.0
    # A successful answer can ask us to wait this long. Whoever obeys it sets it back to 0.
    pause_seconds = 0.0

    @abstractmethod
    def create(self, fingerprint: str, payload: JsonObject) -> Filed: ...

    @abstractmethod
    def find(self, fingerprint: str, since: float) -> list[Filed]:
        """Lists the tickets with this fingerprint, open or not, oldest first. None is older than `since`."""

    @abstractmethod
    def state(self, key: str) -> TicketState: ...

    @abstractmethod
    def rewrite(self, key: str, fingerprint: str, payload: JsonObject) -> None: ...

    @abstractmethod
    def comment(self, key: str, lines: list[str]) -> None: ...

    @abstractmethod
    def close(self, key: str, *, duplicate: bool = False) -> None: ...

    @abstractmethod
    def reopen(self, key: str) -> None: ...


Receiver = Sender | Tracker

"""Internal. Receivers: each makes one attempt to send a notice. Retries and order are the outbox's."""

from typing import Protocol

from azdrift.model.documents import JsonObject


class SendFailed(Exception):
    """The message is safe to store: it holds no URL and nothing of the answer's body."""

    def __init__(self, reason: str, *, retry_after: float = 0.0, final: bool = False) -> None:
        super().__init__(reason)
        self.retry_after = retry_after
        self.final = final


class Receiver(Protocol):
    def send(self, notice_id: str, payload: JsonObject) -> None:
        """Raises SendFailed. The ID is the same for each attempt at one notice."""

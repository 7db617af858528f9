"""Reads the Storage Queue that Event Grid delivers to. Every failure is a StoreFailed."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from azure.storage.queue import QueueClient

from azdrift.arm.storage import NO_CREDENTIAL, Storage
from azdrift.model.storage import StorageUrl, StoreFailed

# The service returns at most this many messages at once.
BATCH = 32
# A message that we neither delete nor set aside comes back after this long.
HIDDEN_SECONDS = 60

_PROCESSOR = "Storage Queue Data Message Processor"


@dataclass(frozen=True)
class QueueMessage:
    id: str
    receipt: str = field(repr=False)
    text: str = field(repr=False)


class Queue:
    def __init__(self, storage: Storage, url: StorageUrl) -> None:
        self.url, self._storage = url, storage
        self.poison_url = replace(url, container=f"{url.container[:56].rstrip('-')}-poison")

    def receive(self) -> list[QueueMessage]:
        with self._storage.explained(self.url, _PROCESSOR):
            received = self._client(self.url).receive_messages(
                messages_per_page=BATCH, visibility_timeout=HIDDEN_SECONDS
            )
            return [
                QueueMessage(item.id, str(item.pop_receipt), item.content or "")
                for item in next(received.by_page(), ())
            ]

    def peek(self) -> int:
        """Returns how many messages wait, up to one batch, without hiding any from other readers."""
        with self._storage.explained(self.url, _PROCESSOR):
            return len(self._client(self.url).peek_messages(BATCH))

    def delete(self, message: QueueMessage) -> None:
        with self._storage.explained(self.url, _PROCESSOR):
            self._client(self.url).delete_message(message.id, message.receipt)

    def set_aside(self, message: QueueMessage) -> None:
        """Moves a message to the poison queue. It is copied before it is deleted, so it is never lost."""
        poison = self._client(self.poison_url)
        try:
            self._send(poison, message)
        except StoreFailed as failure:
            if failure.status != 404:
                raise
            # If we may not create it, the second try says what is wrong.
            with suppress(StoreFailed), self._storage.explained(self.poison_url):
                poison.create_queue()
            self._send(poison, message)
        self.delete(message)

    def _send(self, poison: QueueClient, message: QueueMessage) -> None:
        with self._storage.explained(self.poison_url, "Storage Queue Data Message Sender"):
            poison.send_message(message.text, time_to_live=-1)

    def _client(self, url: StorageUrl) -> QueueClient:
        options = self._storage.client_options(url)
        if options["credential"] is None:
            raise StoreFailed(f"{url}: {NO_CREDENTIAL}")
        return QueueClient(url.account_url, url.container, **options)

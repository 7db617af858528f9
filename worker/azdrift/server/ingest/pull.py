"""Pulls events from a Storage Queue. A message is deleted only once its events are committed."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from sqlalchemy.exc import DataError, IntegrityError

from azdrift.arm.queues import BATCH, Queue, QueueMessage
from azdrift.arm.storage import Storage
from azdrift.events.deliveries import Delivery, parse_message
from azdrift.logs import log
from azdrift.model.documents import DocumentError
from azdrift.model.errors import InputError
from azdrift.model.events import Rejected
from azdrift.model.storage import StorageUrl, StoreFailed
from azdrift.server.ingest.events import take_events
from azdrift.server.watcher import Watcher
from azdrift.states.backends import Backends

# One call to `pull` takes no more batches than this, so that it ends in time for a shutdown.
BATCHES_AT_A_TIME = 50
DELETES_AT_ONCE = 8
# A message's content can cause these errors. Any other is the ledger's, and no fault of the message.
_POISONOUS = (DataError, IntegrityError, ValueError, TypeError, LookupError, ArithmeticError, RecursionError)


def queue_at(location: str, places: Backends) -> Queue:
    """Returns the queue at the URL that `event_queue` gives. Raises InputError."""
    try:
        url = StorageUrl.parse(location)
    except InputError as error:
        raise InputError(f"event_queue: {error}") from None
    if url.path not in ("", "messages"):
        raise InputError("event_queue: must end with the queue's name")
    return Queue(Storage(places.environment_for(url)), replace(url, path=""))


class Puller:
    def __init__(self, queue: Queue, watcher: Watcher) -> None:
        self._queue, self._watcher = queue, watcher
        self.url = str(queue.url)
        # Why the queue could not be read the last time.
        self.error: str | None = None

    def pull(self) -> None:
        for _ in range(BATCHES_AT_A_TIME):
            try:
                messages, self.error = self._queue.receive(), None
            except InputError as failure:
                self.error = str(failure)
                raise
            if messages:
                self._take(messages)
            if len(messages) < BATCH:
                return

    def _take(self, messages: list[QueueMessage]) -> None:
        """Commits a batch of messages, or else each singly, so that a bad one costs only itself."""
        now = self._watcher.clock()
        parsed = {message: _parse(message, now) for message in messages}
        try:
            take_events(self._watcher, Delivery.joined(list(parsed.values())))
        except _POISONOUS:
            for message, delivery in parsed.items():
                try:
                    take_events(self._watcher, delivery)
                except _POISONOUS:
                    log.exception("message failed", message_id=message.id)
                    parsed[message] = _rejected(message, "it could not be recorded")
        with ThreadPoolExecutor(DELETES_AT_ONCE) as pool:
            list(pool.map(self._remove, parsed, parsed.values()))

    def _remove(self, message: QueueMessage, delivery: Delivery) -> None:
        """Takes a message off the queue. One with a rejected event is set aside instead of deleted."""
        remove = self._queue.set_aside if delivery.rejected else self._queue.delete
        try:
            remove(message)
        except StoreFailed as error:
            log.warning(
                "message stays in the queue, and comes back", message_id=message.id, reason=str(error)
            )


def _parse(message: QueueMessage, now: float) -> Delivery:
    try:
        return parse_message(message.text, now)
    except DocumentError as error:
        return _rejected(message, f"the message {error}")


def _rejected(message: QueueMessage, reason: str) -> Delivery:
    return Delivery(rejected=[Rejected(0, message.id, reason)])

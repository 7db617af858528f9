"""Wakes workers when the ledger has work for them.

A message only wakes a worker. What is due, and every retry, is in the ledger, so a lost message costs
half a second and a lost Redis loses no work.
"""

from typing import Any

from celery import Celery

from azdrift.ledger import due, outbox
from azdrift.server.broker import CHECK, DELIVER, QUEUE
from azdrift.server.watcher import Watcher
from azdrift.server.worker import Worker

BEAT_SECONDS = 0.5


class Waker:
    """Sends a message for each due row that a thread could take."""

    def __init__(self, app: Celery, watcher: Watcher, worker: Worker | None) -> None:
        self._app, self._watcher, self._worker = app, watcher, worker
        self._connection: Any = None

    def beat(self) -> float:
        """Sends the messages, and returns the seconds until it should be called again."""
        now, threads = self._watcher.clock(), self._watcher.settings.concurrency
        deliveries = self._watcher.settings.delivery_threads()
        with self._watcher.ledger.reading() as connection:
            tasks = [DELIVER] * outbox.ready(connection, now, self._idle(DELIVER, deliveries))
            tasks += [CHECK] * due.ready(connection, now, self._idle(CHECK, threads))
            coming = filter(None, (due.next_due(connection, now), outbox.next_due(connection, now)))
        if tasks:
            self._publish(tasks, backlog_limit=threads + deliveries)
        return max(0.0, min([now + BEAT_SECONDS, *coming]) - self._watcher.clock())

    def _idle(self, task: str, threads: int) -> int:
        """Counts the threads to wake. It is at least one, since a busy thread may be about to leave."""
        return max(1, threads - self._worker.busy[task]) if self._worker else threads

    def _publish(self, tasks: list[str], backlog_limit: int) -> None:
        self._connection = self._connection or self._app.connection_for_write()
        try:
            self._connection.ensure_connection(max_retries=0)
            # With no worker running, unread messages would pile up for ever.
            if self._connection.default_channel.queue_declare(QUEUE).message_count < backlog_limit:
                for task in tasks:
                    self._app.send_task(task, connection=self._connection, ignore_result=True)
        except Exception:
            broken, self._connection = self._connection, None
            broken.collect()
            raise

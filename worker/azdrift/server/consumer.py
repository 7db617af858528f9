"""Keeps a worker taking messages through any outage of Redis."""

import time
from contextlib import suppress
from typing import Any

from celery.exceptions import WorkerShutdown
from celery.worker import consumer

from azdrift.logs import log

# A Redis that refuses commands still takes connections, so nothing else would slow the attempts.
_PAUSE_SECONDS = 1


class Consumer(consumer.Consumer):  # type: ignore[misc]
    """Reconnects after any error, where Celery's own consumer ends the worker unless the network failed.

    An outage takes other forms too. After a failover, for example, Redis refuses writes for a while.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.connection_errors = (Exception,)

    def connection_for_read(self, heartbeat: float | None = None) -> Any:
        # Celery keeps the connection only after its first write, and would never close one that is refused.
        self.connection = super().connection_for_read(heartbeat)
        return self.connection

    def on_ready(self) -> None:
        # This runs only once. After a reconnection, the worker would answer pings without its own threads.
        try:
            super().on_ready()
        except Exception:
            log.exception("the worker could not start")
            raise WorkerShutdown(1) from None

    def on_connection_error_after_connected(self, error: Exception) -> None:
        # Closing a broken connection can raise anything while a message is unacknowledged.
        with suppress(Exception):
            super().on_connection_error_after_connected(error)
        time.sleep(_PAUSE_SECONDS)

"""Drains the ledger's due checks and notices on the threads of a Celery worker."""

import os
import threading
import time
from typing import ClassVar

from celery import Celery
from celery.utils.nodenames import gethostname

from azdrift.model.errors import InputError
from azdrift.server.broker import CHECK, DELIVER
from azdrift.server.watcher import Watcher


class Worker:
    """Gives each kind of task its own share of the threads, so a sweep cannot keep a notice waiting."""

    _current: ClassVar["Worker | None"] = None

    def __init__(self, watcher: Watcher) -> None:
        self.watcher = watcher
        self._steps = {CHECK: watcher.scheduler.work_next, DELIVER: watcher.deliverer.deliver_next}
        self._sizes = {CHECK: watcher.settings.concurrency, DELIVER: watcher.settings.delivery_threads()}
        self._shares = {task: threading.Semaphore(size) for task, size in self._sizes.items()}
        # The spare thread takes rescans, and messages for a share that is full.
        self.threads = sum(self._sizes.values()) + 1
        # The threads that are draining rows, by task.
        self.busy: dict[str, set[int]] = {CHECK: set(), DELIVER: set()}
        self._stopping = threading.Event()
        self._celery: threading.Thread | None = None
        Worker._current = self

    @classmethod
    def current(cls) -> "Worker":
        """Returns this process's worker, which a Celery task cannot be given as an argument."""
        if cls._current is None:
            raise InputError("only an azdrift worker can run this task; send it to the queue `azdrift`")
        return cls._current

    def drain(self, task: str) -> int:
        """Repeats the task's step until nothing is due, and returns how many steps it took."""
        if not self._shares[task].acquire(blocking=False):
            return 0
        self.busy[task].add(threading.get_ident())
        try:
            steps = 0
            while not self._stopping.is_set() and self._steps[task]():
                steps += 1
            return steps
        finally:
            self.busy[task].discard(threading.get_ident())
            self._shares[task].release()

    def start_celery(self, app: Celery) -> None:
        """Runs Celery's consumer on a thread, for a process that the `celery` command did not start."""
        # Pool threads look their tasks up in the default application.
        app.set_default()
        controller = app.WorkController(
            hostname=f"azdrift-{os.getpid()}@{gethostname()}",
            concurrency=self.threads,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=not self.watcher.settings.redis_url,
        )
        self._celery = threading.Thread(target=controller.start, name="celery", daemon=True)
        self._celery.start()

    @property
    def is_alive(self) -> bool:
        return self._celery is None or self._celery.is_alive()

    def stop(self, patience: float) -> bool:
        """Lets work in hand finish, and tells whether it did in time."""
        self._stopping.set()
        deadline = time.monotonic() + patience
        return all(
            self._shares[task].acquire(timeout=max(0.0, deadline - time.monotonic()))
            for task, size in self._sizes.items()
            for _ in range(size)
        )

"""Drains the ledger's due checks and notices on the threads of a Celery worker."""

import os
import threading
from collections import Counter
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
        self._shares = {CHECK: watcher.settings.concurrency, DELIVER: watcher.settings.delivery_threads()}
        # The spare thread takes rescans, and messages for a share that is full.
        self.threads = sum(self._shares.values()) + 1
        # How many threads are draining rows, by task.
        self.busy = Counter[str]()
        self._changed = threading.Condition()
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
        with self._changed:
            if self.busy[task] >= self._shares[task]:
                return 0
            self.busy[task] += 1
        try:
            steps = 0
            while not self._stopping.is_set() and self._steps[task]():
                steps += 1
            return steps
        finally:
            with self._changed:
                self.busy[task] -= 1
                self._changed.notify_all()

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
        with self._changed:
            return self._changed.wait_for(lambda: not self.busy.total(), patience)

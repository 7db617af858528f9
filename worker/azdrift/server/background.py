"""The threads that `serve` and `worker` run beside their main one."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from celery import Celery
from sqlalchemy.exc import SQLAlchemyError

from azdrift.ledger.clock import Clock
from azdrift.ledger.counters import FLUSH_SECONDS
from azdrift.logs import describe, log
from azdrift.server.broker import broker_options, require_recent_redis
from azdrift.server.waker import Waker
from azdrift.server.watcher import Watcher
from azdrift.server.worker import Worker
from azdrift.settings.schema import Settings
from azdrift.tuning import tune_interpreter

SHUTDOWN_SECONDS = 8.0
_STOP_SECONDS = 5


class PeriodicThread(threading.Thread):
    """Repeats a step every second, or after as many seconds as it returns, whatever the step raises.

    `poke` cuts the wait short.
    """

    def __init__(self, name: str, step: Callable[[], float | None]) -> None:
        super().__init__(name=name, daemon=True)
        self._step = step
        self._poked, self._stopped = threading.Event(), threading.Event()

    def poke(self) -> None:
        self._poked.set()

    def stop(self) -> None:
        self._stopped.set()
        self._poked.set()
        self.join(_STOP_SECONDS)

    def run(self) -> None:
        last_failure = None
        while not self._stopped.is_set():
            self._poked.clear()
            try:
                wait = self._step()
            except Exception as error:
                # An outage is logged when it begins and ends, not at every beat.
                if describe(error) != last_failure:
                    log.exception(f"{self.name} failed")
                last_failure = describe(error)
                self._stopped.wait(1.0)
            else:
                if last_failure:
                    log.info(f"{self.name} recovered")
                last_failure = None
                self._poked.wait(1.0 if wait is None else wait)


class Background:
    """Holds a process's watcher and threads. It checks the settings when built, and starts in `running`."""

    def __init__(self, app: Celery, settings: Settings, *, with_worker: bool) -> None:
        app.conf.update(broker_options(settings))
        self._app = app
        clock = Clock()
        self.watcher = Watcher(settings, clock=clock, wake=lambda: self._waker.poke(), in_background=_detach)
        # A ledger that cannot be written now is reported by the thread below, and by `/readyz`.
        with suppress(SQLAlchemyError):
            clock.keep(self.watcher.ledger)
        self._worker = Worker(self.watcher) if with_worker else None
        self._waker = PeriodicThread("waking workers", Waker(app, self.watcher, self._worker).beat)
        self._threads = [self._waker, PeriodicThread("saving counters", self._save_counters)]
        self.every_second("keeping time", lambda: clock.keep(self.watcher.ledger))
        if with_worker:
            self.every_second("asking Terragrunt", self.watcher.cache.backends.ask_terragrunt_ahead)
            self.every_second("renewing leases", self.watcher.checker.renew_leases)
            self.every_second("looking for unmanaged resources", self.watcher.unmanaged_sweep.keep_up)
            self.every_second("asking who changed it", self.watcher.change_history.keep_up)
        if with_worker and settings.redis_url:
            self.every_second("following states", self.watcher.checker.follow_states)
        if settings.redis_url:
            require_recent_redis(app)

    def every_second(self, name: str, step: Callable[[], None]) -> None:
        """Adds a thread that repeats the step once `running` has begun."""
        self._threads.append(PeriodicThread(name, step))

    def _save_counters(self) -> float:
        self.watcher.ledger.counters.flush(self.watcher.clock())
        return FLUSH_SECONDS

    def worker_is_alive(self) -> bool:
        return self._worker is None or self._worker.is_alive

    @contextmanager
    def running(self, *, start_celery: bool = True) -> Iterator[None]:
        """Runs the threads for the length of the block, and then lets work in hand finish."""
        # `celery -A azdrift.tasks worker` does not come through our command line.
        tune_interpreter()
        with ExitStack() as stack:
            stack.callback(self.watcher.ledger.close)
            stack.callback(self._save_last_counts)
            for thread in self._threads:
                thread.start()
                stack.callback(thread.stop)
            if self._worker:
                stack.callback(self.watcher.readers.close)
                if start_celery:
                    self._worker.start_celery(self._app)
                stack.callback(self._stop, self._worker)
            yield

    def _save_last_counts(self) -> None:
        # A ledger that is down must not turn a stop into a failure.
        with suppress(SQLAlchemyError):
            self._save_counters()

    def _stop(self, worker: Worker) -> None:
        if not worker.stop(SHUTDOWN_SECONDS):
            try:
                log.warning("stopping with work unfinished; it stays due")
                self.watcher.checker.release_leases()
            finally:
                # Python would wait for the pool's threads, however slowly Azure answers them.
                os._exit(0)


def _detach(step: Callable[[], None]) -> None:
    """Runs a step on a thread that a stopping process does not wait for."""
    threading.Thread(target=step, daemon=True).start()

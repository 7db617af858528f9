"""A thread that repeats one step for as long as the process runs, whatever the step raises."""

import threading
from collections.abc import Callable

import structlog

from azdrift.logs import describe

log = structlog.get_logger()

_STOP_SECONDS = 5


class PeriodicThread(threading.Thread):
    """Repeats a step every second, or after as many seconds as it returns. `poke` cuts the wait short."""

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

"""Measures a process together with those that it has started, such as the provider's."""

import os
import threading
from contextlib import suppress

import psutil

_SAMPLE_SECONDS = 0.1


def cpu_seconds(service):
    """Returns the CPU time of a process and its children, including those that have ended."""
    return sum(_of_family(psutil.Process(service.process.pid), lambda process: sum(process.cpu_times()[:4])))


class PeakMemory:
    """Within its `with` block, samples the resident memory of all that the benchmark has started."""

    def __init__(self):
        self.megabytes, self._over = 0.0, threading.Event()
        self._thread = threading.Thread(target=self._sample)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        self._thread.join()

    def _sample(self):
        while not self._over.wait(_SAMPLE_SECONDS):
            sizes = _of_family(
                psutil.Process(), lambda it: 0 if it.pid == os.getpid() else it.memory_info().rss
            )
            self.megabytes = max(self.megabytes, sum(sizes) / 1e6)


def _of_family(parent, measure):
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            yield measure(process)

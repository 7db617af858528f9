"""Runs a function in a child process that has only so much memory and CPU time."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor

import psutil

MIB = 2**20

# Forking the test's own process is not safe once it has threads.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["pytest", "tests.fuzz.readers", "tests.fuzz.swelling"])


def capped(function, *arguments, memory=200 * MIB, cpu_seconds=30):
    """Returns or raises as it does. Past a cap, that is MemoryError or BrokenProcessPool."""
    with ProcessPoolExecutor(1, _CONTEXT, _cap, (memory, cpu_seconds)) as child:
        return child.submit(function, *arguments).result()


def _cap(memory, cpu_seconds):
    allowed = psutil.Process().memory_info().vms + memory
    for limit, value in (
        (resource.RLIMIT_AS, allowed),
        (resource.RLIMIT_CPU, cpu_seconds),
        (resource.RLIMIT_CORE, 0),
    ):
        resource.setrlimit(limit, (value, value))

"""The interpreter's settings that the benchmarks in docs/internals/benchmarks.md depend on."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType


def tune_interpreter() -> None:
    # Imports and parsed JSON make many objects and no garbage, and nothing needs collecting at the exit.
    # These two save `scan` about 90 ms.
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)
    # A thread that waits for the network or the ledger gives way at every call. By default it then waits
    # 5 ms for a thread that is comparing, which delays each page of a list and each event.
    sys.setswitchinterval(0.0005)
    # Looking for plugins reads every installed package's metadata, and a plugin would see the secrets.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")


def import_command(name: str) -> ModuleType:
    """Imports a command's module with the collector off, since imports are much of a scan's work."""
    if name in sys.modules:
        return sys.modules[name]
    gc.disable()
    try:
        return _with_spare_stack(lambda: import_module(name))
    finally:
        # Modules live as long as the process. Without this, the collector's next run would visit them all.
        gc.freeze()
        gc.enable()


def _with_spare_stack(call: Callable[[], ModuleType]) -> ModuleType:
    """Makes a call from a frame so large that Python sets aside room for all the frames below it.

    Python grows its stack of frames in pieces of 16 KB, and frees a piece when it returns from it. Imports
    nest deeply, and one that loops at the edge of a piece asks the system for memory at every call. That
    cost `scan` about 30 ms.
    """
    call.__code__ = call.__code__.replace(co_stacksize=2**14)
    return call()


def favour_throughput() -> None:
    """Lets threads switch less often, which saves a tenth of the work when dozens of them are busy."""
    sys.setswitchinterval(0.005)

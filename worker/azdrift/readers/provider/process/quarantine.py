"""Makes a crash or a hang cost only the resource that caused it.

A broken process takes down every call in flight. Each is then tried again with a process to itself, so that
only the one to blame fails. That one is left alone for a while, and then is tried apart from the rest.
"""

import threading
from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeVar

from azdrift.model.errors import ReadFailed
from azdrift.readers.provider.process.failures import Broken, TimedOut

QUARANTINE_SECONDS = 300.0
# This is shorter, since the fault is Azure's and may pass.
TIMED_OUT_SECONDS = 60.0

_T = TypeVar("_T")


class _Entry(NamedTuple):
    until: float
    reason: str
    kind: type[ReadFailed]


class Quarantine:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._entries: dict[Hashable, _Entry] = {}
        self._alone = threading.Lock()

    def run(self, subject: Hashable, attempt: Callable[[bool], _T]) -> _T:
        """Runs `attempt`, which is told whether to use the process that runs one call at a time."""
        entry = self._entries.get(subject)
        if entry and self._clock() < entry.until:
            # This has no `retry_after`, which would hold back the checks of its parent and siblings too.
            raise entry.kind(entry.reason, transient=True)
        self._entries.pop(subject, None)
        try:
            if not (entry and issubclass(entry.kind, Broken)):
                try:
                    return attempt(False)
                except Broken:
                    pass
            with self._alone:
                return attempt(True)
        except Broken as failure:
            reason = f"{failure} on this resource"
            self._entries[subject] = _Entry(self._clock() + QUARANTINE_SECONDS, reason, type(failure))
            raise type(failure)(reason, transient=True) from None
        except TimedOut as failure:
            self._entries[subject] = _Entry(self._clock() + TIMED_OUT_SECONDS, str(failure), TimedOut)
            raise

"""Shares a bounded number of processes among any number of keys.

Calls with one key share a process. When there is no room, the one that has been idle longest makes way; if
none falls idle soon, the oldest takes no new calls, so that a busy key cannot starve the others.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from azdrift.model.errors import ReadFailed
from azdrift.readers.provider.process.failures import Broken

if TYPE_CHECKING:
    from azdrift.readers.provider.process.plugin import Plugin

# A provider that reads directly leaves a connection idle after each call, at 35 kB apiece. Others keep
# caches that nothing else renews. So a process is replaced after this many reads.
USES_PER_PROCESS = 2_500
_COURTESY_SECONDS = 2.0


@dataclass(eq=False)
class _Slot:
    # This is None once the slot is retired. It then takes no new calls, and ends with its last one.
    key: Hashable | None
    plugin: "Plugin | None" = None
    failure: ReadFailed | None = None
    users: int = 0
    uses: int = 0
    starting: threading.Lock = field(default_factory=threading.Lock)


class Slots:
    def __init__(self, limit: int, uses_per_process: int = USES_PER_PROCESS) -> None:
        self._limit = limit
        self._uses_per_process = uses_per_process
        # The least recently taken comes first.
        self._slots: list[_Slot] = []
        self._changed = threading.Condition()
        self._closed = False

    @contextmanager
    def use(self, key: Hashable, start: Callable[[], "Plugin"]) -> Iterator["Plugin"]:
        slot, keep = self._take(key), True
        try:
            with slot.starting:
                if slot.failure:
                    raise slot.failure.with_traceback(None)
                try:
                    slot.plugin = slot.plugin or start()
                except ReadFailed as failure:
                    slot.failure = failure
                    raise
            yield slot.plugin
        except Broken:
            keep = False
            raise
        finally:
            with self._changed:
                slot.users -= 1
                worn = slot.plugin is None or slot.uses >= self._uses_per_process
                if worn or self._closed or not keep:
                    slot.key = None
                if slot.key is None and not slot.users:
                    self._end(slot)
                self._changed.notify_all()

    def detach(self, key: Hashable) -> "Plugin | None":
        """Hands over the process of a key, if it has one and it is idle. The caller then owns it."""
        with self._changed:
            self._end_dead()
            slot = next((slot for slot in self._slots if slot.key == key and not slot.users), None)
            if slot:
                self._slots.remove(slot)
                self._changed.notify_all()
            return slot.plugin if slot else None

    def _take(self, key: Hashable) -> _Slot:
        insist_at = time.monotonic() + _COURTESY_SECONDS
        with self._changed:
            self._end_dead()
            while not self._closed:
                if slot := next((slot for slot in self._slots if slot.key == key), None):
                    self._slots.remove(slot)
                elif len(self._slots) < self._limit:
                    slot = _Slot(key)
                elif idle := next((slot for slot in self._slots if not slot.users), None):
                    self._end(idle)
                    slot = _Slot(key)
                if slot:
                    self._slots.append(slot)
                    slot.users += 1
                    slot.uses += 1
                    return slot
                if time.monotonic() >= insist_at and all(slot.key is not None for slot in self._slots):
                    self._slots[0].key = None
                self._changed.wait(_COURTESY_SECONDS)
        raise ReadFailed("azdrift is stopping", transient=True)

    def _end_dead(self) -> None:
        """Looks at the idle processes only, since one that dies in use is retired by the calls that fail."""
        for slot in [slot for slot in self._slots if not slot.users]:
            if slot.plugin and not slot.plugin.child.alive:
                self._end(slot)

    def _end(self, slot: _Slot) -> None:
        self._slots.remove(slot)
        if slot.plugin:
            slot.plugin.close()

    @property
    def process_ids(self) -> list[int]:
        with self._changed:
            return [slot.plugin.child.pid for slot in self._slots if slot.plugin]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            for slot in list(self._slots):
                if not slot.users:
                    self._end(slot)
                elif slot.plugin:
                    # Its calls fail, and the last of them closes the channel.
                    slot.plugin.child.close()
            self._changed.notify_all()

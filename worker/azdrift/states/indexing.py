"""Keeps the ledger's index in step with the states. Only the elected `serve` does this.

Each remote backend is polled on a thread of its own, so a slow one holds up no other.
"""

import os
import threading
import time
from collections.abc import Collection
from contextlib import suppress

from azdrift.ledger.index import LOADING, IndexedState
from azdrift.logs import log
from azdrift.model.errors import InputError
from azdrift.model.storage import StorageUrl, is_url
from azdrift.settings.schema import Settings
from azdrift.states.backend_watch import BackendWatch, Tracked
from azdrift.states.cache import StateCache
from azdrift.states.copies import BLANK
from azdrift.states.index import StateIndex
from azdrift.terraform.backends.blob import Container
from azdrift.terraform.backends.local import NamedFiles

# The time between polls of a backend on which an apply is under way.
EAGER_SECONDS = 2.0
# More local files than this are looked at less often than at every poll.
FILES_PER_SECOND = 200
# How long the start waits for backends that make no progress.
START_SECONDS = 5.0


class NothingToWatch(InputError):
    """No backend has ever given a state, and each fails in a way that will last. That is likely a typo."""


class Indexer:
    """Decides when each backend is polled, and ends the states that stay missing."""

    def __init__(self, index: StateIndex, cache: StateCache, settings: Settings) -> None:
        self._index, self._cache, self._settings, self._clock = index, cache, settings, index.clock
        self._backends = cache.backends.all
        self._manifests = set(filter(is_url, cache.backends.config_locations))
        self._watches: list[BackendWatch] = []
        self._threads: dict[int, threading.Thread] = {}
        # The states that the settings no longer name, and the earliest time at which they end.
        self._dropped: list[str] = []
        self._keep_dropped_until = 0.0

    @property
    def has_read_all(self) -> bool:
        """Tells whether every backend has been listed, and each state that is there has been downloaded."""
        return all(watch.has_read_all for watch in self._watches)

    def refuse_bad_files(self) -> None:
        """Raise InputError for a named file that is a pipe, or that does not exist and never did."""
        read_before = {key for key, row in self._index.rows().items() if row.digest}
        for backend in self._backends:
            for file in backend.files.values() if isinstance(backend, NamedFiles) else ():
                if not file.can_be_watched:
                    raise InputError(
                        f"{file.name}: is a pipe, which cannot be read again; save the state to a file"
                    )
                if file.key not in read_before and not os.path.isfile(file.path):
                    file.read()  # It raises, with the cause.

    def start(self, *, keep_dropped_seconds: float = 0.0) -> None:
        """Resumes from the index in the ledger, and reads every state. It may raise NothingToWatch."""
        holders: dict[str, BackendWatch] = {}
        self._watches = [
            BackendWatch(backend, self._cache, self._index, self._settings, self._clock, holders)
            for backend in self._backends
        ]
        self._dropped, self._keep_dropped_until = [], self._clock() + keep_dropped_seconds
        for key, row in self._index.rows().items():
            if watch := next((watch for watch in self._watches if watch.backend.covers(key)), None):
                source = self._cache.source(self._cache.backends.store_at(key, row.name))
                unread = not row.digest or row.digest.startswith(BLANK)
                watch.tracked[key] = Tracked(
                    source, indexed=True, unread=unread, locked_since=row.locked_since
                )
                holders[key] = watch
            elif row.digest:
                # It may turn up at another location, as after a checkout was moved.
                self._index.mark_missing(key, "The settings no longer name the state")
                self._dropped.append(key)
            else:
                self._index.forget(key)
        self._index.find_conflicts()
        for watch in self._watches:
            watch.show(None if watch.tracked else LOADING)
        self._poll(self._watches)
        self._wait_while_they_progress()

        refusals = [watch.refusal for watch in self._watches]
        if all(refusals) and not any(row.digest for row in self._index.rows(list(holders.copy())).values()):
            raise NothingToWatch(refusals[0])
        if not any(row.digest or row.error for row in self._index.rows().values()):
            log.warning("no state found yet", backends=[watch.backend.name for watch in self._watches])

    def poll(self) -> None:
        """Look at the backends that are due. Local states are indexed on return, and remote ones soon."""
        self._end_missing_states()
        now, idle = self._clock(), [watch for watch in self._watches if not self._is_running(watch)]
        files = sum(len(watch.tracked) for watch in self._watches if not watch.backend.is_remote)
        if watches := [watch for watch in idle if self._is_due(watch, now, files)]:
            # A location loses its row when its state moves away or ends. Whatever is there now needs one.
            keys, originals = self._index.keys(), self._index.copies_of_unreadable()
            for watch in watches:
                for key, one in watch.tracked.items():
                    # A copy takes its original's place once that has gone.
                    is_heir = key in originals and _has_left(originals[key], watch)
                    if is_heir or (one.indexed and key not in keys):
                        one.seen = None
            self._poll(watches)

    def settle(self) -> None:
        """Wait for the polls that are under way."""
        for thread in list(self._threads.values()):
            thread.join()

    def blob_changed(self, urls: Collection[str]) -> None:
        """Poll sooner where an event says that a blob was written or deleted. Any thread may call this.

        The URLs come from outside, so they are only compared with the backends and never fetched.
        """
        for text in urls:
            with suppress(InputError):
                url = StorageUrl.parse(text)
                for watch in self._watches:
                    is_there = isinstance(watch.backend, Container) and watch.backend.concerns(url)
                    if is_there or url.canonical in self._manifests:
                        watch.poked = True

    def _end_missing_states(self) -> None:
        for key in self._index.overdue():
            self._index.forget(key)
        # A state that has not been read yet may be where a dropped one has moved to.
        if self._dropped and self._clock() >= self._keep_dropped_until and self.has_read_all:
            for key in self._dropped:
                self._index.forget(key)
            self._dropped = []

    def _is_due(self, watch: BackendWatch, now: float, files: int) -> bool:
        interval = self._settings.state_poll_seconds
        if not watch.backend.is_remote:
            interval = min(interval, files // FILES_PER_SECOND)
        waited = now - watch.polled_at
        return watch.poked or not 0 <= waited < interval or (waited >= EAGER_SECONDS and watch.is_eager)

    def _is_running(self, watch: BackendWatch) -> bool:
        thread = self._threads.get(id(watch))
        return thread is not None and thread.is_alive()

    def _poll(self, watches: list[BackendWatch]) -> None:
        for watch in sorted(watches, key=lambda watch: not watch.backend.is_remote):
            if watch.backend.is_remote or self._manifests:
                # A daemon, so that a backend that hangs cannot keep the process from ending.
                thread = threading.Thread(target=_poll_or_log, args=(watch,), name="states", daemon=True)
                self._threads[id(watch)] = thread
                thread.start()
            else:
                watch.poll()

    def _wait_while_they_progress(self) -> None:
        progress = None
        while progress != (progress := sum(watch.progress for watch in self._watches)):
            deadline = time.monotonic() + START_SECONDS
            for thread in self._threads.values():
                thread.join(max(0.0, deadline - time.monotonic()))


def _has_left(row: IndexedState, watch: BackendWatch) -> bool:
    """Tells whether a state is gone, without asking a remote backend, which could hold up the others."""
    return bool(row.missing_since) or (not is_url(row.key) and watch.has_left(row))


def _poll_or_log(watch: BackendWatch) -> None:
    try:
        watch.poll()
    except Exception:
        log.exception("watching states failed", backend=watch.backend.name)

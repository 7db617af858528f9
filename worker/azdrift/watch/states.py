"""States as the workflows use them: loaded from their source, and kept in a bounded cache."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass

from azdrift.model.declared import State
from azdrift.model.documents import DocumentError
from azdrift.model.errors import InputError
from azdrift.terraform.sources import StateFile
from azdrift.terraform.state import parse_state

# Counted in bytes of state file. The state in use is kept whatever its size.
CACHE_BYTES = 128 * 1024 * 1024


@dataclass(frozen=True)
class Source:
    file: StateFile

    @property
    def key(self) -> str:
        return self.file.key

    @property
    def name(self) -> str:
        return self.file.name

    def stamp(self) -> object:
        return self.file.stamp()

    def load(self) -> State:
        try:
            return parse_state(self.file.read(), key=self.key, name=self.name)
        except DocumentError as error:
            raise InputError(f"{self.name}: {error}") from None

    def is_being_applied(self, now: float, longest_apply: float) -> bool:
        """A crashed run leaves its lock behind, so an old one no longer counts."""
        since = self.file.applying_since()
        return since is not None and now - since < longest_apply


def locate(locations: Iterable[str]) -> list[Source]:
    """One source for each state, however many times it is named."""
    files = [StateFile.locate(location) for location in locations]
    if not files:
        raise InputError("no state to check: name one with --state FILE")
    return [Source(file) for file in {file.key: file for file in files}.values()]


@dataclass(frozen=True)
class Copy:
    # The last version that could be read, if this process has seen one.
    state: State | None
    # Why the file cannot be read now.
    error: str | None
    stamp: object


class StateCache:
    """Parsed states hold secrets, so they stay in each process's memory."""

    def __init__(self, limit: int = CACHE_BYTES) -> None:
        self._limit = limit
        self._copies: OrderedDict[str, Copy] = OrderedDict()
        self._lock = threading.Lock()

    def current(self, source: Source) -> Copy:
        """Reads the file again only if it changed."""
        with self._lock:
            copy, stamp = self._copies.get(source.key), source.stamp()
            if copy is None or copy.stamp != stamp:
                try:
                    copy = Copy(source.load(), None, stamp)
                except InputError as error:
                    copy = Copy(copy.state if copy else None, str(error), stamp)
                self._copies[source.key] = copy
                self._copies.move_to_end(source.key)
                self._evict()
            self._copies.move_to_end(source.key)
            return copy

    def _evict(self) -> None:
        held = sum(copy.state.size for copy in self._copies.values() if copy.state)
        # A last good copy cannot be read again, so it stays.
        for key, copy in list(self._copies.items())[:-1]:
            if held > self._limit and copy.state and not copy.error:
                held -= copy.state.size
                del self._copies[key]

"""Defines what all backends have in common. A store holds one state, and a backend lists many stores."""

import fnmatch
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol

from azdrift.model.documents import Json, json_or_none, member
from azdrift.model.errors import InputError
from azdrift.model.storage import StoreFailed
from azdrift.model.times import parse_time

MAX_STATE_BYTES = 256 * 1024 * 1024
# A key with this prefix stands for a backend whose states are not known.
LISTING = "listing:"
# Up to this many named states of one backend are asked for one by one, which needs no right to list.
FEW = 3
# A call waits this long for its turn at a host that hangs.
TURN_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class Lock:
    """A lock that an apply holds, or may hold."""

    # When the lock was taken, or None if it does not say.
    since: float | None = None


@dataclass(frozen=True, slots=True)
class Sight:
    """What a store says of its state without a download: its version, size and lock."""

    # It changes whenever the content may have changed.
    stamp: object = None
    modified_at: float = 0.0
    size: int | None = None
    lock: Lock | None = None
    # The backend says that there is no such state.
    missing: bool = False
    # Why it cannot be read. Unless it is missing, its lock is then unknown too.
    problem: InputError | None = field(default=None, compare=False)

    @classmethod
    def failed(cls, problem: InputError) -> "Sight":
        missing = isinstance(problem, StoreFailed) and problem.status == 404
        return cls(str(problem), missing=missing, problem=problem)


class Store(Protocol):
    @property
    def key(self) -> str:
        """The state's canonical URL, which holds no credential."""

    @property
    def name(self) -> str: ...

    @property
    def is_remote(self) -> bool: ...

    @property
    def shows_locks(self) -> bool: ...

    def look(self) -> Sight: ...

    def read(self) -> bytes:
        """Downloads the state. Raises InputError if that fails."""

    def start(self, length: int) -> bytes:
        """Downloads only the first bytes of the state."""


@dataclass(frozen=True, slots=True)
class FoundState:
    store: Store
    sight: Sight
    # A glob or a container led to it, so it may be no state at all, and may go away.
    discovered: bool
    # Pipelines leave old plans beside their states, so a glob gets plans only by ending in `.json`.
    takes_plans: bool = False


@dataclass(frozen=True)
class StateListing:
    # It always has the states that were named one by one.
    found: list[FoundState]
    # Why the states that a glob or a prefix would match are not known.
    problem: InputError | None = None


class Backend(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def is_remote(self) -> bool: ...

    def covers(self, key: str) -> bool:
        """Tells whether this backend would list a state with that key."""

    def list_states(self) -> StateListing: ...


@dataclass(frozen=True)
class Unlisted:
    """A stand-in for the states of a backend that could not be listed, so that the failure is shown."""

    name: str
    reason: str
    is_remote = False
    shows_locks = False

    @property
    def key(self) -> str:
        return LISTING + self.name

    def look(self) -> Sight:
        return Sight(self.reason, missing=True, problem=InputError(self.reason))

    def read(self) -> bytes:
        raise InputError(self.reason)

    def start(self, length: int) -> bytes:
        return self.read()


class HostGuard:
    """While a host hangs, one caller at a time waits for it. The others soon fail, and free their threads."""

    def __init__(self) -> None:
        # This counts the calls to each host that hung in a row. A single one may be the fault of one state.
        self._hangs: dict[str, int] = {}
        self._turns: dict[str, threading.Lock] = {}

    @contextmanager
    def to(self, host: str) -> Iterator[None]:
        turn = self._turns.setdefault(host, threading.Lock()) if self._is_hanging(host) else threading.Lock()
        has_turn = turn.acquire(timeout=TURN_SECONDS)
        if not has_turn and self._is_hanging(host):
            raise StoreFailed(f"{host}: it did not answer in time", hung=True)
        hung = False
        try:
            yield
        except StoreFailed as failure:
            hung = failure.hung
            raise
        finally:
            self._hangs[host] = self._hangs.get(host, 0) + 1 if hung else 0
            if has_turn:
                turn.release()

    def _is_hanging(self, host: str) -> bool:
        return self._hangs.get(host, 0) >= 2


def apply_lock(details: bytes | str, written: float | None = None) -> Lock | None:
    """Reads Terraform's lock info, and returns None if it names an operation other than an apply."""
    info = json_or_none(details)
    if member(info, "Operation") not in (None, "", "OperationTypeApply"):
        return None
    return Lock(moment(member(info, "Created")) or written)


def moment(text: Json) -> float | None:
    parsed = parse_time(text)
    # Go writes a time that was never set as the year 1.
    return parsed.timestamp() if parsed and parsed.timestamp() > 0 else None


def is_backup(name: str, pattern: str) -> bool:
    """Tells whether a file is Terraform's backup of a state, and the pattern does not ask for backups."""
    return name.endswith(".backup") and not pattern.endswith(".backup")


def split_workspace(name: str) -> tuple[str, str]:
    """Splits a blob's name such as `app.tfstateenv:prod` into the default workspace's name and `prod`."""
    folder, slash, file = name.rpartition("/")
    # The URL of a downloaded blob's file has the colon escaped.
    default, _, workspace = file.replace("env%3A", "env:").partition("env:")
    return folder + slash + default, workspace


def key_matches(pattern: str, name: str) -> bool:
    """Tells whether a glob matches a blob's name. `*` spans slashes, and a name covers its workspaces."""
    names, patterns = {name, split_workspace(name)[0]}, {pattern, pattern.replace("**/", "")}
    return any(fnmatch.fnmatchcase(text, glob) for text in names for glob in patterns)

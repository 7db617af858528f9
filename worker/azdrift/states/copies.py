"""A bounded cache of parsed states. They hold secrets, so they stay in each process's memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from azdrift.model.declared import State
from azdrift.model.documents import DocumentError, JsonObject
from azdrift.model.errors import InputError
from azdrift.model.storage import StoreFailed
from azdrift.states.configurations import joined
from azdrift.states.decryption import Decryption
from azdrift.states.earlier import EarlierVersions
from azdrift.states.invocations import with_invocation
from azdrift.states.sources import Source
from azdrift.terraform.backends.stores import MAX_STATE_BYTES, Sight
from azdrift.terraform.formats import START_BYTES, may_be_state, meant_as_state
from azdrift.terraform.state import parse_state, with_finding_ids

if TYPE_CHECKING:
    from azdrift.terraform.configuration.lookup import Configuration

# The digest of a state that has not been written yet. Locking one makes an empty blob or file.
BLANK = "blank"
# If a glob finds a file larger than this, its first bytes are read to see whether it is a state at all.
SMALL_BYTES = 1024 * 1024
# A state of an unforeseen shape can raise any of these.
DAMAGE = (TypeError, ValueError, LookupError, AttributeError)


@dataclass(frozen=True)
class Copy:
    """What a process knows of one state: its last good version, and why the latest read failed, if it did."""

    # The last version that could be read, if this process has seen one.
    state: State | None = None
    # Why the state or its configuration cannot be read now.
    error: str | None = None
    # The `stamp_of` the store and the configuration at the latest read.
    stamp: object = None
    # The store's stamp when `state` was read.
    read_at: object = None
    # The error is that the file holds something other than a state.
    foreign: bool = False
    # The error is the backend's, so the same stamp is worth another try.
    unsure: bool = False
    transient: bool = False
    # The download timed out.
    hung: bool = False
    # The same version with the finding IDs of another origin, kept so that they are worked out only once.
    _by_origin: dict[str, State] = field(default_factory=dict, repr=False, compare=False)

    def with_origin(self, origin: str | None) -> "Copy":
        """Return the copy with the finding IDs that the state had before it moved."""
        if not (origin and self.state):
            return self
        if origin not in self._by_origin:
            self._by_origin[origin] = with_finding_ids(self.state, origin)
        return replace(self, state=self._by_origin[origin])

    @property
    def size(self) -> int:
        return self.state.size if self.state else 0


class _Foreign(InputError):
    """The file was never meant to be a state."""


def stamp_of(sight: Sight, configuration: "Configuration | InputError | None") -> object:
    """Return a value that changes whenever reading the state or its configuration may give something else."""
    configured = (
        str(configuration) if isinstance(configuration, InputError | None) else configuration.fingerprint
    )
    return sight.stamp, sight.size == 0 and sight.lock is not None, configured


def emptied(name: str) -> str:
    return f"{name}: is empty (zero bytes), though it held a state before"


def damaged(name: str, error: Exception) -> str:
    """Describe a state of an unforeseen shape. The error's own message is left out: it may quote a secret."""
    return f"{name}: is a damaged state: reading it ended in a {type(error).__name__}"


class Copies:
    """Keeps the states used most recently. Each has its own lock, so a slow store holds up no other."""

    def __init__(self, limit: float, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._decryption = Decryption(environment)
        # The limit counts the bytes of the state files. The state in use is kept whatever its size.
        self.limit = limit
        self._copies: OrderedDict[str, Copy] = OrderedDict()
        self._held = 0
        self._lock = threading.Lock()
        self._turns: dict[str, threading.Lock] = {}
        self.earlier = EarlierVersions()

    def at_hand(self, key: str) -> Copy | None:
        with self._lock:
            if key in self._copies:
                self._copies.move_to_end(key)
            return self._copies.get(key)

    def fresh(self, source: Source, sight: Sight, configuration: "Configuration | InputError | None") -> Copy:
        """Returns the state at this sight. It is read again only after a change or a failed download."""
        stamp, known = stamp_of(sight, configuration), self.at_hand(source.key)
        if known and known.stamp == stamp and not known.unsure:
            return known
        with self._turns.setdefault(source.key, threading.Lock()):
            last = self.at_hand(source.key)
            if last and last is not known and last.stamp == stamp:
                return last  # Another thread has just tried.
            last = last or Copy()
            try:
                decrypt = partial(self._decryption.opened, source.name, configuration)
                state = _read(source, sight, last, self._environment, decrypt)
                if isinstance(configuration, InputError):
                    raise configuration.with_traceback(None)
                state = with_invocation(joined(state, configuration), source.invocation, configuration)
                copy = Copy(state, None, stamp, sight.stamp)
                if last.state:
                    self.earlier.note(last.state, state)
            except InputError as error:
                copy = replace(
                    last,
                    error=str(error),
                    stamp=stamp,
                    foreign=isinstance(error, _Foreign),
                    unsure=isinstance(error, StoreFailed),
                    transient=isinstance(error, StoreFailed) and error.transient,
                    hung=isinstance(error, StoreFailed) and error.hung and not sight.problem,
                )
            self._keep(source.key, copy)
            return copy

    def forget(self, key: str) -> None:
        with self._lock:
            self._drop(key)
            self._turns.pop(key, None)

    def _keep(self, key: str, copy: Copy) -> None:
        with self._lock:
            self._drop(key)
            excess, spare = self._held + copy.size - self.limit, []
            for other, held in self._copies.items():
                if excess <= 0:
                    break
                # A last good copy cannot be read again, so it stays.
                if held.size and not held.error:
                    spare.append(other)
                    excess -= held.size
            for other in spare:
                self._drop(other)
            self._copies[key] = copy
            self._held += copy.size

    def _drop(self, key: str) -> None:
        if copy := self._copies.pop(key, None):
            self._held -= copy.size


def _read(
    source: Source,
    sight: Sight,
    last: Copy,
    environment: Mapping[str, str],
    decrypt: Callable[[JsonObject], bytes],
) -> State:
    name, store = source.name, source.store
    if sight.problem:
        raise sight.problem.with_traceback(None)
    if last.state and last.size and sight.stamp == last.read_at:
        return last.state
    if sight.size == 0 and (store.is_remote or sight.lock):
        if last.size:
            raise InputError(emptied(name))
        return State(source.key, name, BLANK, {})
    too_large = (sight.size or 0) > MAX_STATE_BYTES
    if source.discovered and (sight.size or 0) > SMALL_BYTES:
        start = store.start(START_BYTES)
        if not meant_as_state(name, start) and (too_large or not may_be_state(start)):
            raise _Foreign(f"{name}: is not a Terraform state")
    if too_large:
        raise InputError(f"{name}: is larger than the limit of {MAX_STATE_BYTES // 2**20} MiB")
    content = store.read()
    try:
        return parse_state(content, key=source.key, name=name, environment=environment, decrypt=decrypt)
    except DocumentError as error:
        kind = InputError if content and meant_as_state(name, content) else _Foreign
        raise kind(f"{name}: {error}") from None
    except DAMAGE as error:
        raise InputError(damaged(name, error)) from None

"""Follows the states of one backend: a container, an organization, a glob, or the files that were named.

A state counts as missing only once its own store has said so for a while. A listing that fails or is
incomplete never makes one missing.
"""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from azdrift.ledger.continuity import FormerState
from azdrift.ledger.index import IndexedState
from azdrift.logs import log
from azdrift.model.declared import State
from azdrift.model.storage import StoreFailed, is_url
from azdrift.settings.schema import Settings
from azdrift.states.cache import StateCache, is_passed_over
from azdrift.states.configurations import Looked
from azdrift.states.continuity import supersedes
from azdrift.states.copies import Copy
from azdrift.states.index import StateIndex
from azdrift.states.sources import Source
from azdrift.terraform.backends.stores import LISTING, Backend, FoundState, Sight, StateListing, Unlisted

# A state counts as gone after this long, which is more than it takes to replace a file by deleting it first.
GONE_SECONDS = 2.0
# A state is often moved by copying it and then deleting the original, so a new copy waits this long.
COPY_SECONDS = 30.0


@dataclass
class Tracked:
    """What the indexer remembers of one location between polls."""

    source: Source
    # Whether the index has a row for it. A file that is not a state has none.
    indexed: bool = False
    # It stays true until a version with any content has been indexed.
    unread: bool = True
    # Whether this process has built its claims.
    renewed: bool = False
    # The lock and the stamp that its row was written from. While they stay the same, nothing is read.
    seen: object = None
    error: str | None = None
    locked_since: float | None = None
    applying: bool = False
    failing: bool = False
    # When its store first said that it is not there, and whether that has lasted long enough to count.
    absent_since: float | None = None
    is_gone: bool = False
    # When it was first seen to be a copy of a watched state.
    copied_at: float | None = None
    retry: threading.Thread | None = None


@dataclass
class BackendWatch:
    """Polls one backend, and indexes its states as they change. Only one thread at a time may poll."""

    backend: Backend
    cache: StateCache
    index: StateIndex
    settings: Settings
    clock: Callable[[], float]
    # Which watch follows each state. All watches share it, since two globs can find one state.
    holders: dict[str, "BackendWatch"]
    tracked: dict[str, Tracked] = field(default_factory=dict)
    polled_at: float = -math.inf
    has_been_polled: bool = False
    # An event says that something here has changed.
    poked: bool = False
    # Counts the states dealt with, which tells a long poll from a hung one.
    progress: int = 0
    # Why the last poll failed, if the cause will not pass by itself.
    refusal: str | None = None
    _looked: Looked = field(default_factory=dict)
    _looked_at: float = -math.inf
    # The problem that the backend's own row in the index shows.
    _shown: str | None = None
    # A poll collects the roots that it changed, whether to wake those that wait for a state, and whether
    # a state came or went, so that conflicts have to be found again.
    _touched: set[str] = field(default_factory=set)
    _wakes: bool = False
    _reclaimed: bool = False

    @property
    def is_eager(self) -> bool:
        """Tells whether to poll sooner, because something is about to change that sends no event."""
        return any(
            one.applying or one.copied_at or (one.absent_since and not one.is_gone)
            for one in self.tracked.values()
        )

    @property
    def has_read_all(self) -> bool:
        """Tells whether the last poll listed the backend, and could download each state that is there."""
        failing = any(one.failing and not one.absent_since for one in self.tracked.copy().values())
        return self.has_been_polled and not (self._shown or failing)

    def poll(self) -> None:
        now, poked = self.clock(), self.poked
        self.polled_at, self.poked, self.refusal = now, False, None
        if poked or not 0 <= now - self._looked_at < self.settings.state_poll_seconds:
            self._looked, self._looked_at = {}, now
        self._looked = {location: found for location, found in self._looked.items() if is_url(location)}
        try:
            self._follow(self.backend.list_states(), now)
        finally:
            # Roots are woken only now, so that no parent is checked before its children's state is indexed.
            if self._wakes:
                self.index.wake(self._touched)
            if self._touched or self._reclaimed:
                self.index.find_conflicts(self._leaving())
            self._touched, self._wakes, self._reclaimed = set(), False, False
        self.has_been_polled = True

    def show(self, problem: str | None) -> None:
        """Shows a problem in a row for the whole backend, when none of its states has a row for it."""
        if problem and problem != self._shown:
            self.index.save(Source(Unlisted(self.backend.name, problem)), Copy(error=problem))
        elif self._shown and not problem:
            self.index.forget(LISTING + self.backend.name)
            self._wakes = True
        self._shown = problem

    def _leaving(self) -> set[str]:
        """Returns the keys of the states, in any backend, that their stores now report as absent."""
        return {
            key
            for key, watch in self.holders.copy().items()
            if (one := watch.tracked.get(key)) and one.absent_since
        }

    def _follow(self, listing: StateListing, now: float) -> None:
        listed = {found.store.key: found for found in listing.found}
        ours = [(self._track(found), found.sight) for key, found in listed.items() if self._holds(key)]
        unlisted = [one for key, one in self.tracked.items() if key not in listed]
        # What failed last time may keep us waiting again, so it goes last.
        for one, sight in sorted(ours, key=lambda pair: pair[0].failing):
            self._refresh(one, sight)
        problem = listing.problem
        for one in unlisted:
            if one.indexed and problem:
                # A folder cannot be listed once it has been moved, and then its files are missing too.
                missing = not self.backend.is_remote and one.source.store.look().missing
                self._refresh(one, Sight(str(problem), missing=missing, problem=problem))
            elif one.indexed and not (sight := one.source.store.look()).missing:
                self._refresh(one, sight)
            elif not problem:
                self._lose(one, now)
        self.show(str(problem) if problem and not any(one.indexed for one in unlisted) else None)
        if problem and not (isinstance(problem, StoreFailed) and problem.transient):
            self.refusal = str(problem)

    def _holds(self, key: str) -> bool:
        return self.holders.setdefault(key, self) is self

    def _track(self, found: FoundState) -> Tracked:
        one = self.tracked.get(found.store.key)
        if one is None:
            one = self.tracked[found.store.key] = Tracked(self.cache.source(found.store, found))
        elif one.source.listed is None:
            # So far we knew it only from the ledger.
            one.source = self.cache.source(found.store, found)
        return one

    def _note_absence(self, one: Tracked, is_absent: bool, now: float) -> None:
        self._reclaimed |= one.absent_since is not None and not is_absent
        one.absent_since = (one.absent_since or now) if is_absent else None
        one.is_gone = one.absent_since is not None and abs(now - one.absent_since) >= GONE_SECONDS

    def _lose(self, one: Tracked, now: float) -> None:
        """Stop tracking a state that a glob no longer finds."""
        key = one.source.key
        self._note_absence(one, True, now)
        if one.indexed:
            if not one.is_gone:
                return
            if self.index.has_anything_to_keep(key):
                self.index.mark_missing(key, f"{self.backend.name}: the state is gone")
            else:
                self.index.forget(key)
            self._wakes = self._reclaimed = True
        self.cache.forget(key)
        del self.tracked[key], self.holders[key]

    def _refresh(self, one: Tracked, sight: Sight) -> None:
        # The lock was seen before the state is read: once the index shows none, it has what that apply wrote.
        source, now = one.source, self.clock()
        self._note_absence(one, sight.missing or self._is_wiped(one, sight), now)
        if sight.missing or not sight.problem:
            one.locked_since = (sight.lock.since or one.locked_since or now) if sight.lock else None
        since = one.locked_since
        one.applying = since is not None and now - since < self.settings.apply_wait_seconds
        status = (since, one.applying, one.is_gone)
        if one.seen == (status, self.cache.stamp(source, sight, self._looked)) and not one.failing:
            return
        if one.failing and not sight.problem and self.cache.at_hand(source.key).hung:
            self._retry_apart(one, sight)
            return
        copy = self.cache.current(source, sight, self._looked)
        seen, one.failing = (status, copy.stamp), copy.unsure
        if copy.error and not source.discovered and not copy.transient:
            self.refusal = copy.error
        if one.unread and is_passed_over(source, copy, sight):
            log.debug("passed over", name=source.name, reason=copy.error or "it is empty")
            if one.indexed:
                self.index.forget(source.key)
                one.indexed, self._wakes = False, True
        elif (seen, copy.error) != (one.seen, one.error) and not self._index(one, copy, sight):
            return
        one.seen, one.error = seen, copy.error
        self.progress += 1

    def _is_wiped(self, one: Tracked, sight: Sight) -> bool:
        """Tell whether a state has zero bytes now, with no last good copy to check against."""
        return (
            not one.unread
            and sight.size == 0
            and not sight.lock
            and not self.cache.at_hand(one.source.key).size
        )

    def _index(self, one: Tracked, copy: Copy, sight: Sight) -> bool:
        """Write the state to the index. Return False if it may be the first half of a move, and must wait."""
        key = one.source.key
        if one.is_gone and self.index.has_anything_to_keep(key):
            self.index.mark_missing(key, copy.error or f"{one.source.name}: is gone")
            self._reclaimed = True
            return True
        moved_from, twins = self._identify(copy.state) if copy.state and not copy.error else (None, [])
        if twins and one.unread and self.has_been_polled:
            one.copied_at = one.copied_at or self.clock()
            if 0 <= self.clock() - one.copied_at < COPY_SECONDS:
                return False
        original, copies = self._among_twins(one.source, copy, twins if one.unread else [])
        self._touched |= self.index.save(
            one.source,
            copy,
            moved_from=moved_from,
            copy_of=original,
            copies=copies,
            # Claims are built in full at first, since an upgrade or a new digest key can change them.
            in_full=not one.renewed,
            modified_at=sight.modified_at,
            applying=one.applying,
            locked_since=one.locked_since,
        )
        if moved_from and moved_from.key != key:
            self._vacate(moved_from.key)
        one.indexed, one.renewed, one.copied_at = True, one.renewed or not copy.error, None
        one.unread = one.unread and not copy.size
        self._wakes |= bool(self._touched) or not (one.applying or copy.error)
        return True

    def _identify(self, state: State) -> tuple[IndexedState | FormerState | None, list[IndexedState]]:
        """Returns the known state that this one continues, or else its twins, which it may be a copy of."""
        lookalikes, former = self.index.relatives(state)
        if former and former.key == state.key:
            return former, []
        if known := next(filter(self.has_left, lookalikes), former):
            return known, []
        return None, [row for row in lookalikes if state.lineage and row.resources == len(state.resources)]

    def _among_twins(
        self, source: Source, copy: Copy, twins: list[IndexedState]
    ) -> tuple[str | None, list[str]]:
        """Returns the key of a new state's original, and the keys of the twins that are copies of it."""
        if first := next(
            (it for it in twins if self.has_been_polled or self.index.has_findings(it.key)), None
        ):
            return first.key, []
        # They were all there from the start, so the order in which they are read says nothing.
        serial = copy.state.serial if copy.state else None
        new = IndexedState(source.key, source.name, source.config, serial=serial, owner=source.owner)
        rivals = [it for it in twins if not it.copy_of]
        original = next((it.key for it in rivals if supersedes(it, new, self.settings)), None)
        return original, [it.key for it in rivals if supersedes(new, it, self.settings)]

    def _vacate(self, key: str) -> None:
        """Treat a location that a state has moved away from as one that never held a state."""
        self.cache.forget(key)
        if (watch := self.holders.get(key)) and (left := watch.tracked.get(key)):
            left.unread, left.seen = True, None

    def has_left(self, row: IndexedState) -> bool:
        """Tells whether an indexed state is no longer at its location."""
        if row.missing_since:
            return True
        # `terraform init -migrate-state` leaves an empty file behind.
        sight = self.cache.source_of(row).store.look()
        return sight.missing or (sight.size == 0 and not sight.lock)

    def _retry_apart(self, one: Tracked, sight: Sight) -> None:
        """Download a hanging state on its own thread, so that the others do not wait for it at every poll."""
        if not (one.retry and one.retry.is_alive()):
            one.retry = threading.Thread(
                target=self.cache.current, args=(one.source, sight), name="states", daemon=True
            )
            one.retry.start()

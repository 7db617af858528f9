"""Describes one state: where it is, who owns it, and which configuration goes with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from azdrift.compare.patterns import matches_state
from azdrift.model.invocation import UNTOLD, Invocation
from azdrift.settings.states import StatesEntry
from azdrift.terraform.backends.stores import Sight, Store, split_workspace


@dataclass(frozen=True)
class Source:
    store: Store
    # The configuration's `CodeLocation`, as text.
    config: str | None = None
    owner: str | None = None
    labels: dict[str, str] = field(default_factory=dict, compare=False)
    # A glob or a container led to it, so it may be no state at all.
    discovered: bool = False
    # The glob that found it asks for plans too.
    takes_plans: bool = False
    # What a listing has just shown of it, so that the store need not be asked again.
    listed: Sight | None = None
    # The index tells when its lock was first seen, and whether it is the output of `terraform show`.
    locked_since: float | None = None
    is_rendering: bool = False
    invocation: Invocation = UNTOLD

    @property
    def key(self) -> str:
        return self.store.key

    @property
    def name(self) -> str:
        return self.store.name

    @property
    def shows_locks(self) -> bool:
        """Tells whether an apply would show as a lock. It would not for a copy of a state, or a plan."""
        return not self.is_rendering and self.store.shows_locks

    def lock_start(self, sight: Sight, now: float) -> float | None:
        """Return when the lock was taken. One that does not say is as old as our first sight of it."""
        return (sight.lock.since or self.locked_since or now) if sight.lock else None


def entries_for(store: Store, entries: Sequence[StatesEntry]) -> list[StatesEntry]:
    """Returns the entries that match the state. An entry for a blob's key also matches its workspaces."""
    names = {(store.name, store.key), (split_workspace(store.name)[0], split_workspace(store.key)[0])}
    return [entry for entry in entries if any(matches_state(entry.key, *name) for name in names)]

"""Keeps the managed IDs of all indexed states between sweeps, so that only a changed state is read again."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from azdrift.ledger.index import IndexedState
from azdrift.lifecycle.evidence import StateLook
from azdrift.lifecycle.waiting import for_apply
from azdrift.model.ids import ResourceId
from azdrift.states.cache import StateCache
from azdrift.unmanaged.managed_ids import ManagedIds


def reaches(state: IndexedState, subscription: str) -> bool:
    """Tells whether a state's apply may write to a subscription. An empty state's may write anywhere."""
    return not state.subscriptions or subscription in state.subscriptions


@dataclass
class Estate:
    cache: StateCache
    indexed: Mapping[str, IndexedState] = field(default_factory=dict)
    managed: ManagedIds = field(default_factory=ManagedIds)
    # For each state, its fingerprint and what that version manages.
    _parts: dict[str, tuple[str, ManagedIds]] = field(default_factory=dict)

    def follow(self, indexed: Mapping[str, IndexedState]) -> set[str]:
        """Catches up with the index, and returns the IDs that have entered or left a state."""
        self.indexed = indexed
        parts = {key: part for key, part in self._parts.items() if key in indexed}
        for key, state in indexed.items():
            if self._digest(key) != state.digest and not state.error:
                copy = self.cache.indexed(state).state
                if copy and copy.digest != self._digest(key):
                    parts[key] = (copy.digest, ManagedIds.of(copy))
        if parts.keys() == self._parts.keys() and all(parts[key] is self._parts[key] for key in parts):
            return set()
        before, self._parts = self.managed, parts
        self.managed = ManagedIds.joined(part for _, part in parts.values())
        redeployed = set(before.deployments) ^ set(self.managed.deployments)
        return (before.ids ^ self.managed.ids) | {deployment.id.key for deployment in redeployed}

    def unsettled(self, subscription: str | None = None, *, with_applies: bool = True) -> list[str]:
        """Names the states that the index shows as unreadable or being applied. It asks no backend.

        A missing state is not among them: it can be gone for days, and what it last held is known.
        """
        return [
            state.name
            for key, state in self._reaching(subscription).items()
            if not state.missing_since
            and (state.error or (with_applies and state.applying) or self._digest(key) != state.digest)
        ]

    def never_read(self) -> list[IndexedState]:
        """Returns the missing states that went before this process could read what they hold."""
        return [it for key, it in self.indexed.items() if it.missing_since and self._digest(key) != it.digest]

    def unsettled_now(self, subscription: str, now: float, longest_apply: float) -> list[str]:
        """Asks the backends which states are unreadable, being applied or newer than the index."""
        present = [state for state in self._reaching(subscription).values() if not state.missing_since]
        found = self.cache.unsettled(present, now, known=self.indexed.keys()).values()
        return [
            one.name
            for one in found
            if for_apply(StateLook(one.since, moved=one.since is None), now, longest_apply)
        ]

    def shows_every_lock(self) -> bool:
        return all(self.cache.source_of(state).shows_locks for state in self.indexed.values())

    def state_of(self, resources: Iterable[ResourceId]) -> IndexedState | None:
        """Returns the state that declares the first of the resources that any does."""
        keys = (key for it in resources for key, (_, part) in self._parts.items() if it.key in part.ids)
        return next((self.indexed[key] for key in keys), None)

    def _reaching(self, subscription: str | None) -> dict[str, IndexedState]:
        """Returns the states whose apply may write to a subscription. None stands for any."""
        return {key: it for key, it in self.indexed.items() if not subscription or reaches(it, subscription)}

    def _digest(self, key: str) -> str | None:
        return self._parts[key][0] if key in self._parts else None

"""Finds what the states declare for a root, in the versions of those states that the index names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from azdrift.check.root import Root
from azdrift.ledger.index import IndexedClaim, IndexedState
from azdrift.model.findings import Subject
from azdrift.states.cache import StateCache
from azdrift.states.continuity import owners_to_check
from azdrift.states.copies import Copy

_LOADING = "its state is still being loaded"
_OTHER_VERSION = "its state or configuration differs from the version that `serve` last loaded"


class Unavailable(NamedTuple):
    """A resource whose indexed declaration this process does not have."""

    subject: Subject
    target: str
    reason: str


@dataclass
class RootLoader:
    """Turns the ledger's claims into declared resources, from this process's copies of the states."""

    cache: StateCache
    states: Mapping[str, IndexedState]
    # Each state is fetched once, since asking the cache looks at every file of its configuration.
    _copies: dict[str, Copy] = field(default_factory=dict)

    def root(self, key: str, claims: Sequence[IndexedClaim]) -> tuple[Root, list[Unavailable]]:
        """Returns the root with the resources that could be loaded, and the resources that could not."""
        resources, unavailable = [], []
        for finding_id, claim in owners_to_check(claims, self.states).items():
            name, reason = claim.state, _LOADING
            if indexed := self.states.get(claim.state):
                if indexed.key not in self._copies:
                    self._copies[indexed.key] = self.cache.indexed(indexed)
                copy = self._copies[indexed.key]
                if copy.state and copy.state.digest == indexed.digest:
                    declared = copy.state.resources.get(claim.address)
                    if declared and declared.finding_id == finding_id:
                        resources.append(declared)
                        continue
                name, reason = indexed.name, copy.error or _OTHER_VERSION
            subject = Subject(finding_id, claim.state, name, claim.address, "", "")
            unavailable.append(Unavailable(subject, claim.target, reason))
        return Root(key, resources, [item.claim for item in claims]), unavailable

"""Remembers what recent versions of a state declared, where a later version changed or dropped it.

A refresh can save a change before any check has seen it differ. Comparing Azure with the version before then
shows what the state took. The values hold secrets, so they stay in each process's memory, and a process
that lacks them goes by `outlines`.
"""

import threading
from dataclasses import dataclass

from azdrift.model.declared import Declared, State

# The limit is for each state. An apply saves its state many times, but changes each resource in few of them.
MOST_VERSIONS = 200


@dataclass
class _Version:
    # The key is the address that the resource has in the next version, or else its last one.
    resources: dict[str, Declared]
    replaced_at: float | None = None


class EarlierVersions:
    """Remembers what the recent versions of each state declared. Threads may share it."""

    def __init__(self) -> None:
        self._versions: dict[str, list[_Version]] = {}
        self._lock = threading.Lock()

    def note(self, old: State, new: State) -> None:
        """Remembers what `new` changed. A plan, or a state of another lineage, is no later version."""
        if old is new or old.is_plan or new.is_plan or old.lineage != new.lineage:
            return
        successors = {declared.finding_id: declared for declared in new.resources.values()}
        replaced = {}
        for declared in old.resources.values():
            successor = successors.get(declared.finding_id)
            if successor is None or successor.attributes != declared.attributes:
                replaced[(successor or declared).address] = declared
        if replaced:
            with self._lock:
                kept = self._versions.get(new.key, [])[: MOST_VERSIONS - 1]
                self._versions[new.key] = [_Version(replaced), *kept]

    def of(self, state: str, address: str) -> list[Declared]:
        """Returns the earlier declarations of an address, newest first."""
        versions = self._versions.get(state, [])
        return [version.resources[address] for version in versions if address in version.resources]

    def expire(self, now: float, seconds: float) -> None:
        """Forgets each version so many seconds after the first call that found it."""
        with self._lock:
            for state, versions in list(self._versions.items()):
                for version in versions:
                    version.replaced_at = version.replaced_at or now
                self._versions[state] = [it for it in versions if now < (it.replaced_at or now) + seconds]
                if not self._versions[state]:
                    del self._versions[state]

"""Finds the states that the settings name, joins each with its configuration, and caches them."""

import math
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from azdrift.model.errors import InputError
from azdrift.model.invocation import Invocation
from azdrift.model.storage import is_url
from azdrift.settings.schema import Settings
from azdrift.settings.states import StatesEntry
from azdrift.states.backends import Backends
from azdrift.states.configurations import CodeLocation, Configurations, Looked, var_file_in
from azdrift.states.copies import Copies, Copy, stamp_of
from azdrift.states.invocations import invocation_of
from azdrift.states.sources import Source, entries_for
from azdrift.terraform.backends.stores import FEW, Backend, FoundState, Sight, StateListing, Store, Unlisted
from azdrift.terraform.state_names import workspace_of

if TYPE_CHECKING:
    from azdrift.ledger.index import IndexedState
    from azdrift.terraform.configuration.lookup import Configuration
    from azdrift.terraform.evaluation.evaluation import Evaluation

CACHE_BYTES = 128 * 1024 * 1024
# A state file that is newer than its index, by no more than this, is about to be indexed.
INDEXING_SECONDS = 30.0
DOWNLOADS = 8


@dataclass(frozen=True)
class Unsettled:
    """A state that may own more than the index says: it is locked, unreadable, or has a newer version."""

    name: str
    # When its apply lock was taken, however long ago.
    since: float | None = None
    error: str | None = None


class StateCache:
    """Gives any process the states, parsed and joined with their configurations. Threads may share it."""

    def __init__(
        self,
        settings: Settings,
        environment: Mapping[str, str],
        limit: int = CACHE_BYTES,
        checkout: str | None = None,
    ) -> None:
        """With a `checkout`, the commands that revert or adopt drift are written to run from that folder."""
        self._settings, self._checkout = settings, checkout
        self.backends = Backends(settings, environment)
        self._configurations = Configurations(self.backends, environment)
        self._environment = environment
        self._copies = Copies(limit, environment)
        self.earlier = self._copies.earlier

    def sources(self) -> list[Source]:
        """Read every state and keep it in memory. A backend with none gives one unreadable source."""
        self._copies.limit = math.inf
        backends, looked = self.backends.all, Looked()
        chosen: dict[str, Source] = {}
        for backend, listing in zip(backends, _listings(backends), strict=True):
            sources = [self.source(found.store, found) for found in listing.found]
            for config in {source.config for source in sources}:
                self._configurations.at(config, looked)
            with ThreadPoolExecutor(DOWNLOADS) as pool:
                read = (pool.map if backend.is_remote else map)(
                    lambda one: self.as_listed(one, looked), sources
                )
                states = [
                    one for one, copy in zip(sources, read, strict=True) if not is_passed_over(one, copy)
                ]
            if listing.problem or not states:
                states.append(
                    Source(
                        Unlisted(backend.name, str(listing.problem or f"{backend.name}: matches no state"))
                    )
                )
            for source in states:
                chosen.setdefault(source.key, source)
        return list(chosen.values())

    def source(self, store: Store, found: FoundState | None = None) -> Source:
        """Describes the state in a store as the settings have it."""
        entries = entries_for(store, self._settings.states)
        config = self._config_of(store, entries)
        return Source(
            store,
            config=config,
            invocation=self._invocation(store, config),
            owner=next((entry.owner for entry in entries if entry.owner), None),
            labels={name: value for entry in reversed(entries) for name, value in entry.labels.items()},
            discovered=bool(found and found.discovered),
            takes_plans=bool(found and found.takes_plans),
            listed=found.sight if found else None,
        )

    def _config_of(self, store: Store, entries: list[StatesEntry]) -> str | None:
        shared = self.backends.config_location(self._settings.config_dir)
        own = next((entry.config_dir for entry in entries if entry.config_dir), None)
        if (place := self.backends.config_location(own) or shared) is None:
            return None
        # The top-level var files go with the top-level folder, if there is one.
        inherited = self._settings.var_files if shared in (None, place) else ()
        files = next((entry.var_files for entry in entries if entry.var_files is not None), inherited)
        if (place := self.backends.terragrunt.folder_of(store, place)) is None:
            return None
        workspace = workspace_of(store.key, place) or self._environment.get("TF_WORKSPACE", "")
        return CodeLocation(place, workspace, tuple(var_file_in(place, file) for file in files)).text

    def _invocation(self, store: Store, config: str | None) -> Invocation:
        location = CodeLocation.parse(config) if config else None
        entries = entries_for(store, self._settings.states)
        invocation = invocation_of(store, location, entries, is_named=bool(self._settings.state))
        return replace(invocation, checkout=self._checkout)

    def source_of(self, indexed: "IndexedState") -> Source:
        """Describes a state as the index has it, so that a worker need not have the server's settings."""
        store = self.backends.store_at(indexed.key, indexed.name)
        return Source(
            store,
            indexed.config,
            indexed.owner,
            indexed.labels,
            invocation=self._invocation(store, indexed.config),
            locked_since=indexed.locked_since,
            is_rendering=indexed.resources > 0 and indexed.serial is None and indexed.lineage is None,
        )

    def indexed(self, state: "IndexedState") -> Copy:
        """Return the copy that checks use, with the finding IDs of the index. A missing state has none.

        A remote backend is not asked while the indexed version is in the cache.
        """
        if state.missing_since:
            return Copy(error=state.error)
        is_remote = is_url(state.key) or is_url(state.config or "")
        copy = self.at_hand(state.key)
        if not (is_remote and copy.state and copy.state.digest == state.digest):
            copy = self.current(self.source_of(state))
        return copy.with_origin(state.origin)

    def configuration_of(self, state: "IndexedState | Source") -> "Configuration | None":
        """Returns the state's configuration, or None if it has none or that cannot be read."""
        found = self._configurations.at(state.config)
        return None if isinstance(found, InputError) else found

    def evaluation_of(self, source: Source) -> "Evaluation | None":
        """Returns the evaluation of the state's folder. A manifest has none."""
        configuration = self.configuration_of(source)
        return configuration.evaluation if configuration else None

    def current(self, source: Source, sight: Sight | None = None, looked: Looked | None = None) -> Copy:
        """Return the state as it is now, or at the given sight. It is read again only if it has changed."""
        sight = sight or source.store.look()
        return self._copies.fresh(source, sight, self._configurations.at(source.config, looked))

    def as_listed(self, source: Source, looked: Looked | None = None) -> Copy:
        """Return the version that `sources` found, without asking the backend again."""
        return (source.listed and self._copies.at_hand(source.key)) or self.current(
            source, source.listed, looked
        )

    def stamp(self, source: Source, sight: Sight, looked: Looked) -> object:
        """Return a value that is cheap to get, and changes whenever `current` may give something else."""
        return stamp_of(sight, self._configurations.at(source.config, looked))

    def at_hand(self, key: str) -> Copy:
        """Returns what this process last read of a state, or an empty copy. It asks no backend."""
        return self._copies.at_hand(key) or Copy()

    def forget(self, key: str) -> None:
        self._copies.forget(key)

    def look_at(
        self, sources: Iterable[Source], besides: Collection[str] | None = None
    ) -> list[tuple[Source, Sight]]:
        """Look at these states with one call for each container.

        Given `besides`, the keys that are known already, it also returns the other states that it finds.
        """
        wanted = {source.key: source for source in sources}
        many = sum(source.store.is_remote for source in wanted.values()) > FEW
        backends = self.backends.own if many or besides is not None else []
        listed: dict[str, FoundState] = {}
        failed: list[tuple[Backend, Sight]] = []
        for backend, listing in zip(backends, _listings(backends), strict=True):
            listed |= {found.store.key: found for found in listing.found}
            if listing.problem:
                failed.append((backend, Sight(str(listing.problem), problem=listing.problem)))
        seen = []
        for key, source in wanted.items():
            sight = (
                listed[key].sight if key in listed else next((s for p, s in failed if p.covers(key)), None)
            )
            seen.append((source, sight or source.store.look()))
        looked = Looked()
        for key in listed.keys() - wanted.keys() - set(besides) if besides is not None else ():
            source, sight = self.source(listed[key].store, listed[key]), listed[key].sight
            if not is_passed_over(source, self.current(source, sight, looked)):
                seen.append((source, sight))
        return seen

    def unsettled(
        self, states: Iterable["IndexedState"], now: float, known: Collection[str] | None = None
    ) -> dict[str, Unsettled]:
        """Asks the backends which states are unsettled. A state whose key is not `known` always is."""
        asked = {state.key: state for state in states}
        found = {}
        for source, sight in self.look_at(map(self.source_of, asked.values()), known):
            state = asked.get(source.key)
            if sight.problem and not sight.missing:
                found[source.key] = Unsettled(source.name, error=str(sight.problem))
            elif sight.lock:
                found[source.key] = Unsettled(source.name, source.lock_start(sight, now))
            elif newer := self._newer(source, sight, state, now):
                found[source.key] = newer
        return found

    def _newer(
        self, source: Source, sight: Sight, state: "IndexedState | None", now: float
    ) -> Unsettled | None:
        """Return the state as unsettled if its backend may hold a version that is not indexed yet."""
        if state and not source.store.is_remote:
            is_newer = sight.modified_at > max(state.modified_at, now - INDEXING_SECONDS)
            return Unsettled(source.name) if is_newer else None
        # A lock rewrites a blob's ETag and time too, so only the content tells.
        copy = self.current(source, sight)
        if copy.unsure and not sight.missing:
            return Unsettled(source.name, error=copy.error)
        is_known = state and (copy.error or (copy.state and copy.state.digest == state.digest))
        return Unsettled(source.name) if copy.size and not is_known else None


def is_passed_over(source: Source, copy: Copy, sight: Sight | None = None) -> bool:
    """Tell whether a glob found something that is not a state. An empty file counts as one while locked."""
    sight = sight or source.listed or Sight()
    stray_plan = copy.state is not None and copy.state.is_plan and not source.takes_plans
    return source.discovered and (copy.foreign or stray_plan or (sight.size == 0 and not sight.lock))


def _listings(backends: list[Backend]) -> list[StateListing]:
    if sum(backend.is_remote for backend in backends) < 2:
        return [backend.list_states() for backend in backends]
    with ThreadPoolExecutor(DOWNLOADS) as pool:
        return list(pool.map(lambda backend: backend.list_states(), backends))

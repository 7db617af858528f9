"""Reads each state, and notes what the other checks need to know of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from azdrift.doctor.identity import NETWORK_FIX
from azdrift.doctor.results import Check, Result, attempt, attempt_each, safe_message
from azdrift.doctor.storage import StorageFixes
from azdrift.model.declared import Declared
from azdrift.model.errors import InputError
from azdrift.model.ids import ResourceId
from azdrift.model.storage import StorageUrl, is_url
from azdrift.model.wording import counted
from azdrift.readers.registry import target_of
from azdrift.settings.schema import Settings
from azdrift.states.backends import NO_STATE
from azdrift.states.cache import StateCache, is_passed_over
from azdrift.states.configurations import Looked
from azdrift.states.sources import Source
from azdrift.terraform.backends.hcp import is_workspace_url
from azdrift.terraform.backends.stores import Sight, StateListing

DOWNLOADS = 16

_UNREADABLE = "Name a whole, unencrypted state that this user may read, as `terraform state pull` prints one."
_ABSENT = "Correct `state` in the settings. If it has never been applied, run `terraform apply` first."


@dataclass
class StateChecks:
    settings: Settings
    environment: Mapping[str, str]
    fixes: StorageFixes
    timeout: float
    # `run` collects these for the other checks: the ID of everything that the states declare, and one
    # resource for each type and schema version.
    targets: set[ResourceId] = field(default_factory=set)
    samples: dict[tuple[str, int | None], Declared] = field(default_factory=dict)

    def run(self) -> list[Result]:
        cache = StateCache(self.settings, self.environment)
        backends = attempt(lambda: cache.backends.all, self.timeout)
        if isinstance(backends, Exception):
            check = Check("state")
            if safe_message(backends) == NO_STATE:
                return [check.failed(backends, "Write settings for your Terraform folder.", "azdrift init")]
            return [check.failed(backends, "Correct `state` or `config_dir` in the settings.")]
        listings = attempt_each(lambda backend: backend.list_states(), backends, self.timeout)
        by_backend = [
            [cache.source(found.store, found) for found in listing.found]
            if isinstance(listing, StateListing)
            else []
            for listing in listings
        ]
        # The backends take turns, so that a slow one does not get every thread.
        sources = {source.key: source for source in chain(*zip_longest(*by_backend)) if source}
        looked = Looked()
        # Each configuration is loaded first, or else every thread that needs it would load it.
        sharing = {source.config: source for source in sources.values() if source.config}
        attempt_each(
            lambda source: cache.stamp(source, Sight(), looked), sharing.values(), self.timeout, DOWNLOADS
        )
        read = attempt_each(
            lambda source: self._read(cache, source, looked), sources.values(), self.timeout, DOWNLOADS
        )
        results = {
            key: answer
            if answer is None or isinstance(answer, Result)
            else state_failure(source.name, answer, self.fixes)
            for (key, source), answer in zip(sources.items(), read, strict=True)
        }
        unlisted = []
        for backend, listing, own in zip(backends, listings, by_backend, strict=True):
            if problem := listing.problem if isinstance(listing, StateListing) else listing:
                unlisted.append(state_failure(backend.name, problem, self.fixes))
            elif not any(results[source.key] for source in own):
                unlisted.append(Check("state", backend.name).failed("matches no state", _ABSENT))
        return sorted([*unlisted, *filter(None, results.values())], key=lambda result: result.subject)

    def _read(self, cache: StateCache, source: Source, looked: Looked) -> Result | None:
        """Checks one state. Returns None for a file that a glob found but that is not a state."""
        check, copy = Check("state", source.name), cache.current(source, source.listed, looked)
        cache.forget(source.key)
        if is_passed_over(source, copy):
            return None
        if copy.error or not copy.state:
            problem = looked.get(source.config or "")
            if (
                isinstance(problem, InputError)
                and str(problem) == copy.error
                and not is_url(source.config or "")
            ):
                return check.failed(problem, "Set `config_dir` to this state's Terraform folder or manifest.")
            if source.listed and source.listed.missing and not source.store.is_remote:
                return check.failed(str(copy.error), _ABSENT)
            raise InputError(copy.error)
        resources = copy.state.resources.values()
        self.targets.update(filter(None, map(target_of, resources)))
        self.samples.update({(one.type, one.schema_version): one for one in resources})
        if not resources:
            return check.warning(
                "holds no resources", "Apply it, or see that this is the workspace you mean."
            )
        lock = ", and is locked by an apply" if source.listed and source.listed.lock else ""
        return check.ok(f"holds {counted(len(resources), 'resource')}{lock}")


def state_failure(name: str, error: Exception, fixes: StorageFixes) -> Result:
    check, cause = Check("state", name), safe_message(error)
    if is_workspace_url(name):
        token = "Check the workspace's name, and give a token that may read its state versions."
        unreachable = any(sign in cause for sign in ("in time", "connection", "certificate"))
        return check.failed(error, NETWORK_FIX if unreachable else token)
    # The blob that was refused can be the state's manifest, in another container.
    for url in chain(_storage_url(cause.partition(": ")[0]), _storage_url(name)):
        return fixes.failure(check, error, url, _UNREADABLE)
    return check.failed(error, "Raise --timeout." if "in time" in cause else _UNREADABLE)


def _storage_url(name: str) -> Iterator[StorageUrl]:
    try:
        # In a state's name, ? and # are plain characters that start no query or fragment.
        yield StorageUrl.parse(name.replace("?", "%3F").replace("#", "%23"))
    except InputError:
        return

"""Lists what exists in one subscription's watched scopes, and notes the parts that could not be listed."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from azdrift.arm.client import Arm
from azdrift.model.documents import JsonObject, member
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId, is_within
from azdrift.readers.bodies import dig, text
from azdrift.readers.generic.catalogue import RESOURCES_API
from azdrift.unmanaged.lists import OF_A_SCOPE, ROLES, ExtraList, NotSupported

T = TypeVar("T")

_LISTED_APART = ("", *ROLES.arm_types, *(kind for listing in OF_A_SCOPE for kind in listing.arm_types))
_ATTEMPTS = 3
_LONGEST_WAIT = 60.0
# What a list of details lacks is read singly, up to this many of a type.
_SINGLE_READS = 20


@dataclass
class LiveResource:
    id: ResourceId
    key: str
    # Details can hold secrets.
    body: JsonObject = field(repr=False)

    @property
    def provisioning(self) -> str:
        """The provisioning state, in lower case."""
        return text(dig(self.body, "properties.provisioningState") or self.body.get("provisioningState"))


@dataclass(frozen=True)
class Blind:
    """A part of a scope that could not be listed, so nothing in it counts as present or as absent."""

    scope: str
    reason: str
    # The ARM types that it concerns.
    concerns: Callable[[str], bool] = lambda _arm_type: True
    transient: bool = False

    def covers(self, resource: ResourceId) -> bool:
        return is_within(resource.key, self.scope) and self.concerns(resource.arm_type)


@dataclass
class Inventory:
    """What Azure has in one subscription's watched scopes, by lower-cased ID."""

    arm: Arm
    subscription: str
    scopes: Sequence[str]
    # The IDs that are watched one by one, in the scopes or outside them.
    named: Collection[str] = ()
    items: dict[str, LiveResource] = field(default_factory=dict)
    blind: list[Blind] = field(default_factory=list)
    # Watched groups that do not exist.
    absent: list[str] = field(default_factory=list)

    def read(self) -> "Inventory":
        for scope in self.scopes:
            # Without its group, a resource cannot be told from one that a service made.
            groups = self.attempt(scope, "resource groups", partial(self._groups, scope))
            if groups is None or scope in self.absent:
                continue
            self._keep(groups)
            resources = partial(self._resources, scope)
            self._keep(self.attempt(scope, "resources", resources, lambda kind: kind not in _LISTED_APART))
            roles = partial(self._whole_list, f"{scope}/{ROLES.path}", ROLES.api_version)
            self._keep(self.attempt(scope, ROLES.what, roles, ROLES.arm_types.__contains__))
            for listing in OF_A_SCOPE:
                with suppress(NotSupported):
                    self.add_list(scope, listing)
        return self

    def add_list(self, above: str, listing: ExtraList) -> list[LiveResource] | None:
        """Adds and returns the members of one more list, or None if it failed. Raises NotSupported."""
        read = partial(listing.read, self.arm, above)
        bodies = self.attempt(above, listing.what, read, listing.arm_types.__contains__)
        return None if bodies is None else self._keep(bodies)

    def add_one(self, key: str, read: Callable[[], JsonObject | None]) -> None:
        """Adds a resource that is read by itself, if it exists."""
        if body := self.attempt(key, "properties", read):
            self._keep([body | {"id": body["id"] if text(body.get("id")) == key else key}])

    def add_details(
        self, arm_type: str, version: str, wanted: Iterable[LiveResource], *, needed_by: Sequence[str]
    ) -> None:
        """Fetches `properties` for the wanted items, since the list of resources has none.

        If that fails, the ARM types in `needed_by` count as not listed.
        """
        missing = {item.key: item for item in wanted}
        for scope in self.scopes:
            if any(is_within(key, scope) for key in missing):
                read = partial(self._details, f"{scope}/providers/{arm_type}", version, scope, missing)
                if needed_by:
                    self.attempt(scope, arm_type, read, lambda kind: kind in needed_by)
                else:
                    with suppress(ReadFailed):
                        self.patiently(read)

    def attempt(
        self, scope: str, what: str, read: Callable[[], T], concerns: Callable[[str], bool] = lambda _: True
    ) -> T | None:
        """Returns what `read` gives. If it fails, the scope is noted as blind and None is returned."""
        try:
            return self.patiently(read)
        except ReadFailed as failure:
            reason = f"its {what} could not be read: {failure}"
            self.blind.append(Blind(scope, reason, concerns, failure.transient))
            return None

    def patiently(self, read: Callable[[], T]) -> T:
        """Calls `read`, and tries again a few times after a failure that may pass."""
        for attempt in range(1, _ATTEMPTS):
            try:
                return read()
            except ReadFailed as failure:
                if not failure.transient or failure.retry_after > _LONGEST_WAIT:
                    raise
                self.arm.budget.sleep(max(failure.retry_after, attempt / 4))
        return read()

    def gaps(self) -> list[tuple[str, str]]:
        """Returns each scope that was not searched in full, with the reason."""
        absent = [(scope, "this watched resource group does not exist") for scope in self.absent]
        return list(dict.fromkeys([*absent, *((blind.scope, blind.reason) for blind in self.blind)]))

    def is_blind_to(self, resource: ResourceId) -> bool:
        return any(blind.covers(resource) for blind in self.blind)

    def watches(self, key: str) -> bool:
        return key in self.named or self.searches(key)

    def searches(self, key: str) -> bool:
        return any(is_within(key, scope) for scope in self.scopes)

    def _groups(self, scope: str) -> list[JsonObject]:
        if scope == f"/subscriptions/{self.subscription}":
            return self._whole_list(f"{scope}/resourcegroups", RESOURCES_API)
        # One 404 does not prove that the group is gone, so it is read again.
        group = self.arm.get(scope, RESOURCES_API) or self.arm.get(scope, RESOURCES_API)
        if group is None:
            self.absent.append(scope)
        return [group] if group else []

    def _resources(self, scope: str) -> list[JsonObject]:
        path = f"{scope}/resources"
        try:
            return self._whole_list(path, RESOURCES_API, {"$expand": "createdTime,provisioningState"})
        except ReadFailed as failure:
            if failure.status in (401, 403, 429) or failure.retry_after:
                raise
            # The expanded fields are optional, so the list is tried again without them.
            return self._whole_list(path, RESOURCES_API)

    def _whole_list(
        self, path: str, version: str, query: Mapping[str, str] | None = None
    ) -> list[JsonObject]:
        found = self.arm.list(path, version, query)
        # A 404 reads as an empty list, and must not pass for an empty scope.
        if not found and member(self.arm.get(path, version), "value") != []:
            raise ReadFailed("Azure did not answer with a list")
        return found

    def _details(self, path: str, version: str, scope: str, wanted: Mapping[str, LiveResource]) -> None:
        failed = None
        try:
            listed = {str(body.get("id")).lower(): body for body in self.arm.list(path, version)}
        except ReadFailed as failure:
            if failure.transient:
                raise
            failed, listed = failure, {}
        lacking = [key for key in wanted if key not in listed and is_within(key, scope)]
        if len(lacking) > _SINGLE_READS:
            raise failed or ReadFailed("the list lacks many that exist", transient=True)
        listed |= {key: self.arm.get(key, version) or {} for key in lacking}
        for key, body in listed.items():
            if key in self.items:
                self.items[key].body |= {name: value for name, value in body.items() if value is not None}

    def _keep(self, bodies: Iterable[JsonObject] | None) -> list[LiveResource]:
        """Adds and returns the bodies that lie in what is watched."""
        kept = []
        for body in bodies or ():
            if not (resource := ResourceId.try_parse(body.get("id"))):
                # What has no usable ID, such as an assignment at the tenant's root, cannot be imported.
                continue
            # Role assignments come with those that the scope inherits.
            if self.watches(key := resource.key):
                kept.append(LiveResource(resource, key, body))
        self.items.update({item.key: item for item in kept})
        return kept

"""Narrows a subscription's inventory to the resources that no state manages and that Azure did not make."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from azdrift.arm.client import Arm
from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId, is_within
from azdrift.readers.bodies import dig, text
from azdrift.readers.generic.catalogue import RESOURCES_API, Catalogue
from azdrift.settings.schema import Settings
from azdrift.unmanaged.by_azure import ADDRESSES, DISKS, INTERFACES, MACHINES, why_azures
from azdrift.unmanaged.deployments import Deployment, recorded
from azdrift.unmanaged.import_types import ROLE_ASSIGNMENTS, import_type
from azdrift.unmanaged.inventory import Blind, Inventory, LiveResource
from azdrift.unmanaged.lists import DIAGNOSTICS, LISTINGS, ExtraList, NotSupported, lists_of
from azdrift.unmanaged.managed_ids import ManagedIds, grant

BY_AZURE = "made-by-azure"
_LISTS_AT_ONCE = 8
_SCALE_SETS = "microsoft.compute/virtualmachinescalesets"
# The types whose bodies are needed: the API version, and the types that cannot be classified without them.
_DETAILS = {
    MACHINES: ("2024-03-01", (MACHINES, DISKS)),
    DISKS: ("2023-04-02", (DISKS,)),
    INTERFACES: ("2023-11-01", (INTERFACES,)),
    ADDRESSES: ("2023-11-01", (ADDRESSES,)),
    _SCALE_SETS: ("2024-03-01", (_SCALE_SETS,)),
    "microsoft.alertsmanagement/actionrules": ("2021-08-08", ()),
    "microsoft.network/virtualhubs": ("2023-11-01", ()),
    "microsoft.web/certificates": ("2023-12-01", ()),
    "microsoft.web/sites": ("2023-12-01", ()),
}


def scopes_by_subscription(settings: Settings, managed: ManagedIds) -> dict[str, list[str]]:
    """Returns the scopes to search: the configured ones, or else the subscriptions that the states live in.

    A lone role assignment or DNS record in someone else's subscription does not make all of it ours.
    """
    scopes = set(settings.unmanaged_scopes) or {
        f"/subscriptions/{subscription}" for subscription in managed.homes or managed.subscriptions
    }
    found: dict[str, list[str]] = {}
    for scope in sorted(scopes):
        above = found.setdefault(ResourceId.parse(scope).subscription, [])
        if not any(is_within(scope, other) for other in above):
            above.append(scope)
    return found


@dataclass
class Found:
    """The result of searching one subscription."""

    inventory: Inventory
    unmanaged: list[LiveResource] = field(default_factory=list)
    # What declared deployments made.
    deployed: set[str] = field(default_factory=set)
    deleting: set[str] = field(default_factory=set)
    # What is not reported, each with the name of the rule and its reason.
    left_out: list[tuple[LiveResource, str, str]] = field(default_factory=list)
    # Why activations could not be told from other role assignments.
    without_pim: str | None = None
    # Why Resource Graph named no creators.
    without_history: str | None = None
    unmanaged_keys: set[str] = field(default_factory=set)


@dataclass
class Search:
    """Searches subscriptions, and remembers between searches what need not be read again."""

    arm: Arm
    # For this long a declared resource's list is not read again, if it held nothing to report.
    quiet_seconds: float = 0.0
    clock: Callable[[], float] = time.time
    _quiet_until: dict[tuple[str, str], float] = field(default_factory=dict)
    # The ARM types that have no diagnostic settings.
    _without_diagnostics: set[str] = field(default_factory=set)
    _deployed: dict[Deployment, set[str]] = field(default_factory=dict)
    # The lock makes subscriptions that are searched together read each deployment only once.
    _lock: threading.Lock = field(default_factory=threading.Lock)
    _catalogue: Catalogue = field(default_factory=Catalogue)

    def inventory(
        self, subscription: str, scopes: Sequence[str], managed: ManagedIds, named: Collection[str] = ()
    ) -> Inventory:
        """Lists the scopes, and reads each of the `named` IDs that no list showed."""
        inventory, now = Inventory(self.arm, subscription, scopes, named).read(), self.clock()
        declared = [item.id for item in inventory.items.values() if item.key in managed.ids]
        lists = [(resource, listing) for resource in declared for listing in lists_of(resource)]
        lists += [(ResourceId.parse(scope), DIAGNOSTICS) for scope in scopes if scope.count("/") == 2]
        due = [(above, it) for above, it in lists if self._quiet_until.get((above.key, it.path), 0) <= now]
        with ThreadPoolExecutor(_LISTS_AT_ONCE, thread_name_prefix="unmanaged") as threads:
            list(threads.map(lambda pair: self._add_list(inventory, managed, *pair), due))
        for key in sorted(set(named) - inventory.items.keys()):
            if not inventory.is_blind_to(resource := ResourceId.parse(key)):
                inventory.add_one(key, partial(self._read, resource))
        return inventory

    def run(
        self, subscription: str, scopes: Sequence[str], managed: ManagedIds, named: Collection[str] = ()
    ) -> Found:
        """Lists the scopes and the `named` IDs, and sorts out what is managed or is Azure's own."""
        inventory = self.inventory(subscription, scopes, managed, named)
        found = Found(inventory, [item for item in inventory.items.values() if not is_managed(item, managed)])
        self._leave_out_azures(found, managed)
        if found.unmanaged:
            with self._lock:
                found.deployed = self._made_by_deployments(inventory, managed.deployments)
            found.unmanaged = [item for item in found.unmanaged if item.key not in found.deployed]
        self._add_details(found)
        self._leave_out_azures(found, managed)
        self._leave_out_activations(found)
        found.deleting = {item.key for item in found.unmanaged if item.provisioning == "deleting"}
        found.unmanaged = [
            item
            for item in sorted(found.unmanaged, key=lambda item: item.key)
            if not (item.key in found.deleting or inventory.is_blind_to(item.id) or is_managed(item, managed))
        ]
        found.unmanaged_keys = {item.key for item in found.unmanaged}
        return found

    def drop_destroyed(self, found: Found, left_states: Collection[str]) -> None:
        """Reads each resource that has just left a state, since lists can still show what was destroyed."""
        for item in [item for item in found.unmanaged if item.key in left_states]:
            try:
                if found.inventory.patiently(partial(self._read, item.id)) is None:
                    found.unmanaged.remove(item)
            except ReadFailed as failure:
                if failure.transient:
                    found.unmanaged.remove(item)
                    reason = f"it has left its state, and whether it was destroyed cannot be told: {failure}"
                    found.inventory.blind.append(Blind(item.key, reason, transient=True))

    def _add_list(
        self, inventory: Inventory, managed: ManagedIds, above: ResourceId, listing: ExtraList
    ) -> None:
        if listing is DIAGNOSTICS and above.arm_type in self._without_diagnostics:
            return
        try:
            members = inventory.add_list(above.key, listing)
        except NotSupported:
            members = []
            if listing is DIAGNOSTICS:
                self._without_diagnostics.add(above.arm_type)
        if members is not None and all(
            it.key in managed.ids or why_azures(it, {}, managed) for it in members
        ):
            self._quiet_until[above.key, listing.path] = self.clock() + self.quiet_seconds

    def _read(self, resource: ResourceId) -> JsonObject | None:
        """Reads one resource of any type, and returns None if it does not exist."""
        if listing := LISTINGS.get(resource.arm_type):
            return self.arm.get(str(resource), listing.api_version)
        facts = self._catalogue.facts(self.arm, resource) if resource.arm_type else None
        *newer, last = facts.versions if facts else (RESOURCES_API,)
        for version in newer:
            try:
                return self.arm.get(str(resource), version)
            except ReadFailed as failure:
                # A child that its provider does not list may lack its parent's newest versions.
                if failure.status != 400:
                    raise
        return self.arm.get(str(resource), last)

    def _leave_out_azures(self, found: Found, managed: ManagedIds) -> None:
        reasons = [(item, why_azures(item, found.inventory.items, managed)) for item in found.unmanaged]
        found.unmanaged = [item for item, reason in reasons if not reason]
        found.left_out += [(item, BY_AZURE, reason) for item, reason in reasons if reason]

    def _made_by_deployments(self, inventory: Inventory, deployments: Iterable[Deployment]) -> set[str]:
        known, made = {}, set[str]()
        for deployment in deployments:
            outputs = self._deployed.get(deployment)
            # A template can reach into other subscriptions, but its failure costs only its own.
            read = partial(self.arm.get, str(deployment.id), RESOURCES_API)
            if outputs is None:
                try:
                    outputs = recorded(inventory.patiently(read))
                except ReadFailed as failure:
                    scope = deployment.scope or f"/subscriptions/{inventory.subscription}"
                    if any(is_within(scope, ours) or is_within(ours, scope) for ours in inventory.scopes):
                        reason = f"what the deployment {deployment.id.name} made could not be read: {failure}"
                        inventory.blind.append(Blind(scope, reason, transient=failure.transient))
                    continue
            known[deployment] = outputs
            made |= outputs | deployment.named
        self._deployed = known
        return made

    def _add_details(self, found: Found) -> None:
        inventory = found.inventory
        wanted: dict[str, list[LiveResource]] = {}
        for item in found.unmanaged:
            wanted.setdefault(item.id.arm_type, []).append(item)
        owners = (inventory.items.get(text(disk.body.get("managedBy"))) for disk in wanted.get(DISKS, ()))
        wanted.setdefault(MACHINES, []).extend(
            owner for owner in owners if owner and owner.id.arm_type == MACHINES
        )
        if not (wanted[MACHINES] and INTERFACES in wanted):
            # An address matters only as that of a scale set's instance.
            wanted.pop(ADDRESSES, None)
        for arm_type, (version, needed_by) in _DETAILS.items():
            inventory.add_details(arm_type, version, wanted.get(arm_type, ()), needed_by=needed_by)

    def _leave_out_activations(self, found: Found) -> None:
        """Leaves out the role assignments that are only someone's PIM activation."""
        inventory = found.inventory
        people = [
            item
            for item in found.unmanaged
            if item.id.arm_type == ROLE_ASSIGNMENTS
            and text(dig(item.body, "properties.principalType")) != "serviceprincipal"
        ]
        activated: set[object] = set()
        for scope in inventory.scopes:
            if not any(is_within(item.key, scope) for item in people):
                continue
            path = f"{scope}/providers/Microsoft.Authorization/roleAssignmentScheduleInstances"
            try:
                instances = inventory.patiently(partial(self.arm.list, path, "2020-10-01"))
            except ReadFailed as failure:
                reason = f"its PIM activations could not be read: {failure}"
                if failure.transient and failure.status != 501:
                    inventory.blind.append(Blind(scope, reason, ROLE_ASSIGNMENTS.__eq__, transient=True))
                elif failure.status in (401, 403):
                    # Any other refusal is that of a tenant with no licence for PIM.
                    found.without_pim = reason
                continue
            for instance in instances:
                if text(dig(instance, "properties.assignmentType")) == "activated":
                    origin = text(dig(instance, "properties.originRoleAssignmentId"))
                    activated.add(origin.rpartition("/")[2] or _grant(instance.get("properties")))
        for item in people:
            if item.id.name.lower() in activated or _grant_of(item) in activated:
                found.unmanaged.remove(item)
                found.left_out.append(
                    (item, "pim-activation", "It is a PIM activation, which ends by itself.")
                )


def is_managed(item: LiveResource, managed: ManagedIds) -> bool:
    if item.key in managed.ids:
        return True
    if item.id.arm_type == ROLE_ASSIGNMENTS and _grant_of(item) in managed.grants:
        return True
    return bool(managed.names) and (
        (import_type(item.id, item.body), item.id.resource_group.lower(), item.id.name.lower())
        in managed.names
    )


def _grant_of(item: LiveResource) -> tuple[str, str, str]:
    return (ResourceId(item.id.pairs[:-2]).key, *_grant(item.body.get("properties"))[1:])


def _grant(properties: object) -> tuple[str, str, str]:
    return grant(*(dig(properties, name) for name in ("scope", "roleDefinitionId", "principalId")))

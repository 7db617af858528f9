"""Fetches list pages, for the types whose lists carry each resource's whole body.

These types are not listed: machines and scale sets (no user data, and extensions by ID alone), key vaults
(the list comes from a cache that can be stale), App Service and Automation (summaries), and deployments (each
needs its template exported anyway).
"""

import math
from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from azdrift.arm.budget import Spent
from azdrift.arm.client import Arm
from azdrift.check.listed_types import RECORD_SETS, WHOLE, WITH_PARTS
from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject, member
from azdrift.model.errors import ReadFailed, Refused
from azdrift.model.ids import ResourceId
from azdrift.readers.builtin.compute.sources import DISK_API
from azdrift.readers.choice import Readers
from azdrift.readers.listed import ListedReading
from azdrift.readers.reader import NotCompared
from azdrift.readers.registry import TYPES
from azdrift.readers.sources import Endpoint, Reading
from azdrift.rules.children import CHILDREN

# With fewer roots, their own reads are quicker than a list that may hold thousands of others.
FEWEST_ROOTS = 5
# Sweeps come again and again, so they list even this few, once each root has been checked before.
FEWEST_SWEPT_ROOTS = 2


@dataclass(frozen=True)
class Listing:
    """How the resources of one ARM type are listed."""

    # The list's path below a subscription or a resource group.
    path: str
    # This is the version of the type's own read, so both bodies have one shape. It is blank for a type that
    # the provider reads, until `for_provider` fills it in.
    api_version: str = ""
    # Every whole body has this property. Without that test, children that were left out would pass for none.
    holds: str = ""
    # Whether the listed body can be enough. It cannot where the resource has parts that need their own reads.
    suffices: bool = True
    # Whether even a short list is audited, since only a recording or two show that its items are whole.
    needs_audit: bool = False
    query: Mapping[str, str] | None = None


def _built_in(terraform_type: str, arm_type: str, holds: str, *, suffices: bool = True) -> Listing:
    """Returns the listing of a built-in type, in the API version that its reader uses."""
    source = TYPES[terraform_type].source
    assert isinstance(source, Endpoint)
    return Listing(f"providers/{arm_type}", source.api_version, holds, suffices)


_GROUPS = replace(_built_in("azurerm_resource_group", "", "provisioningState"), path="resourcegroups")
_RESOURCES = (
    _built_in("azurerm_network_security_group", "Microsoft.Network/networkSecurityGroups", "securityRules"),
    _built_in("azurerm_network_interface", "Microsoft.Network/networkInterfaces", "ipConfigurations"),
    _built_in("azurerm_public_ip", "Microsoft.Network/publicIPAddresses", "publicIPAllocationMethod"),
    _built_in("azurerm_route_table", "Microsoft.Network/routeTables", "routes"),
    _built_in("azurerm_virtual_network", "Microsoft.Network/virtualNetworks", "subnets"),
    _built_in("azurerm_role_assignment", "Microsoft.Authorization/roleAssignments", "principalId"),
    _built_in("azurerm_management_lock", "Microsoft.Authorization/locks", "level"),
    _built_in("azurerm_storage_account", "Microsoft.Storage/storageAccounts", "networkAcls", suffices=False),
    Listing("providers/Microsoft.Compute/disks", DISK_API, "creationData"),
)
# The listed body is never enough for these, since their children need a list of their own.
_PARENTS = {f"microsoft.{child.parent.arm}" for child in CHILDREN if not child.embedded}
# The keys are values of `ResourceId.arm_type`, which is empty for a resource group.
LISTINGS = {"": _GROUPS} | {item.path.removeprefix("providers/").lower(): item for item in _RESOURCES}
LISTINGS |= {
    name: Listing(f"providers/{name}", suffices=name in WHOLE and name not in _PARENTS, needs_audit=True)
    for name in WHOLE + WITH_PARTS
}


def child_listing(child: ResourceId) -> Listing:
    if child.arm_type in RECORD_SETS:
        # A page holds 100 unless more are asked for.
        return Listing(child.pairs[-1][0], query={"$top": "1000"})
    return Listing(child.pairs[-1][0], needs_audit=True)


def for_provider(listing: Listing, arm: Arm, readers: Readers, sample: Declared, key: str) -> Listing | None:
    """Fills in the API version in which the provider asks for `key` when it reads `sample`.

    Azure is not called. Returns None if the provider does not begin by asking for that body.
    """
    reading = ListedReading(Reading(arm), {}, "", only_listed=True)
    assert readers.provider
    with suppress(ReadFailed, NotCompared):
        readers.provider.read(reading, sample, ())
    version = reading.versions.get(key)
    return replace(listing, api_version=version) if version else None


def list_attempts(failure: ReadFailed, roots_left: int) -> float:
    """Returns how often a list that fails in this way is tried, before its roots are read singly."""
    if isinstance(failure, Spent):
        return math.inf
    if not failure.transient:
        return 1
    # Being told to slow down is no reason to make a call for each root.
    return min(5, 1 + (failure.status == 429 or failure.retry_after > 0) + roots_left // 50)


def listed_bodies(arm: Arm, listing: Listing, roots: Collection[str]) -> Iterator[dict[str, JsonObject]]:
    """Yields the bodies of roots of one subscription and type, a page at a time. Raises ReadFailed."""
    sample = ResourceId.parse(next(iter(roots)))
    subscription = f"/subscriptions/{sample.subscription}"
    by_scope: dict[str, set[str]] = {}
    for root in roots:
        segments = root.split("/", 5)
        in_group = listing is not _GROUPS and segments[3:4] == ["resourcegroups"]
        by_scope.setdefault("/".join(segments[:5]) if in_group else subscription, set()).add(root)
    wanted = set(roots)
    if len(by_scope) > 1:
        # The identity may have its role on groups alone.
        with suppress(Refused):
            if (yield from pages_in(arm, listing, subscription, wanted)):
                return
        by_scope.pop(subscription, None)
    for scope, members in by_scope.items():
        if len(members & wanted) >= min(FEWEST_ROOTS, len(roots)):
            with suppress(Refused):
                yield from pages_in(arm, listing, scope, members & wanted)


def pages_in(
    arm: Arm, listing: Listing, scope: str, wanted: set[str]
) -> Generator[dict[str, JsonObject], None, bool]:
    """Lists one scope, and removes the roots that it sees from `wanted`. Returns False if it gave up."""
    # A list that is mostly other people's resources is given up while that costs little.
    allowance = max(2.0, len(wanted) / 4)
    for page in arm.pages(f"{scope}/{listing.path}", listing.api_version, listing.query):
        bodies = {str(member(body, "id")).lower(): body for body in page}
        found = {root: body for root, body in bodies.items() if root in wanted and _is_whole(listing, body)}
        wanted.difference_update(bodies)
        yield found
        allowance += len(found) / 2 - 1
        if not wanted or allowance < 1:
            return not wanted
    return True


def _is_whole(listing: Listing, body: JsonObject) -> bool:
    properties = member(body, "properties")
    return (member(properties, listing.holds) if listing.holds else properties) is not None

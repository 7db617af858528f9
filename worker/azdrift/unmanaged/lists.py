"""Names the lists that a search needs beside ARM's list of resources, which leaves these types out."""

from collections.abc import Iterator
from dataclasses import dataclass

from azdrift.arm.client import Arm
from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.rules.children.access import PUBLIC_CONTAINERS

MODULES = "microsoft.automation/automationaccounts/modules"
CONTAINERS = "microsoft.storage/storageaccounts/blobservices/containers"
LOCKS = "microsoft.authorization/locks"
POLICY_ASSIGNMENTS = "microsoft.authorization/policyassignments"
_PRIVATE_RECORDS = ("A", "AAAA", "CNAME", "MX", "PTR", "SRV", "TXT")


class NotSupported(Exception):
    """Azure says that the resource has no such list."""


@dataclass(frozen=True)
class ExtraList:
    # The words that fill the gap in the message "its ... could not be read".
    what: str
    # The path from the scope or the parent.
    path: str
    api_version: str
    arm_types: tuple[str, ...]
    # The names of the collections that the list joins, if it joins several.
    collections: tuple[str, ...] = ()

    def read(self, arm: Arm, above: str) -> list[JsonObject]:
        try:
            found = arm.list(f"{above}/{self.path}", self.api_version)
        except ReadFailed as failure:
            if failure.status == 400 and "notsupported" in str(failure).lower():
                raise NotSupported from None
            raise
        # A zone always has an SOA record, so an empty list of all records says nothing about the zone.
        return found or [
            body for name in self.collections for body in arm.list(f"{above}/{name}", self.api_version)
        ]


def _extension(what: str, name: str, version: str) -> ExtraList:
    return ExtraList(what, f"providers/Microsoft.{name}", version, (f"microsoft.{name.lower()}",))


def _records(zone: str, path: str, version: str, kinds: tuple[str, ...]) -> ExtraList:
    return ExtraList("DNS records", path, version, tuple(f"{zone}/{kind.lower()}" for kind in kinds), kinds)


ROLES = _extension("role assignments", "Authorization/roleAssignments", "2022-04-01")
DIAGNOSTICS = _extension("diagnostic settings", "Insights/diagnosticSettings", "2021-05-01-preview")
# One of these covers a scope and all that is in it.
OF_A_SCOPE = (
    _extension("locks", "Authorization/locks", "2020-05-01"),
    _extension("policy assignments", "Authorization/policyAssignments", "2022-06-01"),
    _extension("policy exemptions", "Authorization/policyExemptions", "2022-07-01-preview"),
)
_PUBLIC_ZONES, _PRIVATE_ZONES = "microsoft.network/dnszones", "microsoft.network/privatednszones"
_BY_PARENT = {
    "microsoft.automation/automationaccounts": ExtraList("modules", "modules", "2023-11-01", (MODULES,)),
    "microsoft.storage/storageaccounts": ExtraList(
        "containers", PUBLIC_CONTAINERS.collection, PUBLIC_CONTAINERS.api_version, (CONTAINERS,)
    ),
    _PUBLIC_ZONES: _records(_PUBLIC_ZONES, "all", "2018-05-01", (*_PRIVATE_RECORDS, "CAA", "NS")),
    _PRIVATE_ZONES: _records(_PRIVATE_ZONES, "ALL", "2024-06-01", _PRIVATE_RECORDS),
}
LISTED_BY_PARENT = {kind for listing in (DIAGNOSTICS, *_BY_PARENT.values()) for kind in listing.arm_types}
# Each list is found here by the ARM type of its members.
LISTINGS = {
    arm_type: listing
    for listing in (ROLES, DIAGNOSTICS, *OF_A_SCOPE, *_BY_PARENT.values())
    for arm_type in listing.arm_types
}


def lists_of(resource: ResourceId) -> Iterator[ExtraList]:
    """Yields the lists that are read for one declared resource."""
    if resource.arm_type and resource.arm_type not in LISTINGS:
        yield DIAGNOSTICS
    if resource.arm_type in _BY_PARENT:
        yield _BY_PARENT[resource.arm_type]

"""Recognises what can be added below or on another resource, such as a DNS record or a lock.

`serve` reports one that a person's event made on a declared resource, whether or not it searches for
unmanaged resources. That takes one read of the event's target, and no list.
"""

from collections.abc import Iterable, Sequence

from azdrift.ledger.findings import Finding
from azdrift.ledger.unmanaged import Addition, Sighting
from azdrift.model.documents import JsonObject
from azdrift.model.events import Write
from azdrift.model.ids import ResourceId, is_within
from azdrift.unmanaged.import_types import azurerm_manages, is_extension
from azdrift.unmanaged.lists import LISTED_BY_PARENT
from azdrift.unmanaged.managed_ids import ManagedIds

# A child of such a name comes with its parent, so a write to it makes nothing.
_GIVEN = ("default", "$default", "current")


def is_addition(resource: ResourceId) -> bool:
    """Tells whether a resource is of a kind that people add below or on another one."""
    if resource.key == resource.root:
        return is_extension(resource)
    return azurerm_manages(resource) and resource.name.lower() not in _GIVEN


def holders(resource: ResourceId) -> list[ResourceId]:
    """Returns the resources that an addition lies below or on, nearest first.

    A resource group holds only what is attached to the group itself, such as a lock.
    """
    pairs = resource.pairs
    lengths = range(len(pairs) - 1, 1 if len(pairs) == 4 else 3, -1)
    return [ResourceId(pairs[:length]) for length in lengths if pairs[length - 1][0].lower() != "providers"]


def is_by_hand(resource: ResourceId, actor: JsonObject | None) -> bool:
    return actor is not None and actor["type"] == "user" and is_addition(resource)


def additions_among(writes: Iterable[Write]) -> list[Addition]:
    """Returns the writes by which a person may have added something."""
    found = []
    for write in writes:
        actor = write.actor
        if not (actor and actor.type == "user" and write.succeeded and write.subscription):
            continue
        if write.reaches_members or write.tags_only or write.is_action:
            continue
        if is_addition(resource := ResourceId.parse(write.target)):
            found.append(Addition(write, holders(resource)))
    return found


def named_additions(
    sightings: Iterable[Sighting], findings: Iterable[Finding], scopes: Sequence[str], managed: ManagedIds
) -> set[str]:
    """Returns the IDs that a sweep must account for singly, since it may have no fresh list of them."""
    known = [(ResourceId.parse(finding.resource_id), finding.actor) for finding in findings]
    seen = ((ResourceId.parse(sighting.target), sighting.actor) for sighting in sightings)
    known += [(it, actor) for it, actor in seen if any(holder.key in managed.ids for holder in holders(it))]
    return {
        resource.key
        for resource, actor in known
        if is_by_hand(resource, actor)
        or (resource.arm_type in LISTED_BY_PARENT and any(is_within(resource.key, it) for it in scopes))
    } - managed.ids

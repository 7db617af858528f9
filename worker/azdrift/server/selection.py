"""Chooses which of a root's resources a check reads, and in what order.

An event for one child concerns that child, what lies below it, and whatever is read from the same body. The
child's other siblings keep their findings until an event names them or a sweep comes.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from azdrift.check.root import Root
from azdrift.ledger.leases import Lease
from azdrift.model.declared import Declared
from azdrift.model.ids import is_within
from azdrift.readers.generic.ids import why_not_plain
from azdrift.readers.registry import TYPES
from azdrift.readers.targets import WHOLE_OBJECTS


@dataclass(frozen=True)
class Selection:
    # What the events can have changed. It is read first.
    named: list[Declared]
    # What a sweep, or an earlier check that did not finish, still needs read.
    others: list[Declared]


def select(root: Root, targets: Mapping[str, str], lease: Lease) -> Selection:
    """Chooses the resources to read. `targets` has the ID of each one's ARM object, by finding ID."""
    named = _affected(root, targets, lease.children) if lease.children else set()
    unfinished = {targets.get(key) for key in lease.unfinished}
    others = [
        declared
        for declared in root.resources
        if declared.finding_id not in named and (lease.is_whole or targets[declared.finding_id] in unfinished)
    ]
    # A check that keeps being cut short still gets round to everything. One object's addresses stay together.
    others.sort(key=lambda it: (targets[it.finding_id] not in unfinished, targets[it.finding_id]))
    first = [declared for declared in root.resources if declared.finding_id in named]
    first.sort(key=lambda it: (targets[it.finding_id] not in lease.children, targets[it.finding_id]))
    return Selection(first, others)


def _affected(root: Root, targets: Mapping[str, str], children: Collection[str]) -> set[str]:
    """Returns the finding IDs of the resources that events for these children can have changed."""
    owned = {claim.target for claim in root.claims if not (claim.property or claim.removed)}
    found: set[str] = set()
    for child in children:
        # A child with no address of its own is checked as a part of something above it.
        found.update(
            key
            for key, target in targets.items()
            if is_within(target, child) or (child not in owned and is_within(child, target))
        )
    in_root_body = {declared.finding_id for declared in root.resources if root.holds(declared)}
    if not found or found & in_root_body:
        found |= in_root_body
    return found | {declared.finding_id for declared in root.resources if _has_made_up_id(declared)}


def _has_made_up_id(declared: Declared) -> bool:
    """Tells whether Terraform invented the resource's ID.

    No event names such a resource, so an event for any of its siblings may be about it.
    """
    is_own_object = declared.type in (*TYPES, *WHOLE_OBJECTS) or declared.id.startswith("https://")
    return not is_own_object and why_not_plain(declared) is not None

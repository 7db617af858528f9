"""Begins a scan's longest list before the readers and the rules are imported.

A list's pages come one after another, so a long list decides when a scan ends. Its first pages can be on
their way while the rest of the program loads. This module must therefore import neither.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from azdrift.arm.client import Arm
from azdrift.check.listed_types import BUILT_IN
from azdrift.model.declared import State
from azdrift.model.ids import subscription_of

# A list of fewer resources usually has a single page.
FEWEST_RESOURCES = 200
# Loading, and then auditing the first page, takes about as long as this many pages.
_PAGES = 3


def begin_longest_list(connect: Callable[[], Arm], states: Iterable[State]) -> None:
    partitions = defaultdict(list)
    for state in states:
        for declared in state.resources.values():
            if declared.type in BUILT_IN and (subscription := subscription_of(key := declared.id.lower())):
                partitions[subscription, declared.type].append(key)
    if not partitions:
        return
    (subscription, type_name), roots = max(partitions.items(), key=lambda item: len(item[1]))
    if len(roots) >= FEWEST_RESOURCES:
        listing = BUILT_IN[type_name]
        scope, *others = listing.by_scope(roots)
        scope = f"/subscriptions/{subscription}" if others else scope
        connect().read_ahead(f"{scope}/{listing.path}", listing.api_version, _PAGES)

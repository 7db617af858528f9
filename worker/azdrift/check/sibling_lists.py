"""Answers the provider from one list for many children of a parent, such as the records of a DNS zone.

As with the lists of `bulk`, the list has to pass an audit, and can only show that a child is clean.
"""

from collections import defaultdict
from collections.abc import Iterable

from azdrift.check.audit import Misleading, audit
from azdrift.check.listed_types import CHILDREN
from azdrift.check.listing import FEWEST_ROOTS, child_listing, for_provider, pages_in
from azdrift.logs import log
from azdrift.model.declared import Declared
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.readers.choice import Readers
from azdrift.readers.listed import ListedReading
from azdrift.readers.registry import target_of
from azdrift.readers.sources import Reading


class SiblingLists:
    """Serves one check. Each list is fetched when the first of its children is due."""

    def __init__(self, reading: Reading, readers: Readers, resources: Iterable[Declared]) -> None:
        self._reading, self._readers = reading, readers
        # The children of each parent and type, by ID. `_targets` is by finding ID.
        self._families = defaultdict[tuple[str, str], dict[str, Declared]](dict)
        self._targets: dict[str, ResourceId] = {}
        self._listed: dict[tuple[str, str], ListedReading | None] = {}
        for declared in resources:
            target = target_of(declared)
            if target and target.arm_type in CHILDREN and readers.choose(declared) is readers.provider:
                self._families[_family(target)][target.key] = declared
                self._targets[declared.finding_id] = target

    def reading_for(self, declared: Declared) -> Reading | None:
        """Returns a reading that has the listed body of this resource, if there is one."""
        target = self._targets.get(declared.finding_id)
        if target is None or len(self._families[family := _family(target)]) < FEWEST_ROOTS:
            return None
        if family not in self._listed:
            try:
                self._listed[family] = self._list(declared, target)
            except (Misleading, ReadFailed) as reason:
                self._listed[family] = None
                log.warning("list not used", parent=family[0], type=family[1], reason=str(reason))
        listed = self._listed[family]
        return listed if listed and target.key in listed.bodies else None

    def _list(self, sample: Declared, target: ResourceId) -> ListedReading | None:
        arm, children = self._reading.arm, self._families[_family(target)]
        listing = for_provider(child_listing(target), arm, self._readers, sample, target.key)
        if listing is None:
            return None
        pages = [page for page in pages_in(arm, listing, str(target.parent), set(children)) if page]
        if not pages:
            return None
        tagged = [key for key in pages[0] if children[key].attributes.get("tags")]
        doubted = audit(arm, listing, pages[0], tagged, len(children))
        bodies = {key: body for page in pages for key, body in page.items() if key not in doubted}
        return ListedReading(self._reading, bodies, listing.api_version)


def _family(target: ResourceId) -> tuple[str, str]:
    return target.parent.key, target.arm_type

"""Answers the provider from one list for many children of a parent, such as the records of a DNS zone.

As with the lists of `bulk`, the list has to pass an audit, and can only show that a child is clean.
"""

from collections import defaultdict
from collections.abc import Iterable

from azdrift.check.audit import Misleading, audit
from azdrift.check.listed_types import CHILDREN, RECORD_SETS, Listing
from azdrift.check.listing import FEWEST_ROOTS, for_provider, pages_in
from azdrift.logs import log
from azdrift.model.declared import Declared
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.readers.choice import Readers
from azdrift.readers.listed import ListedReading
from azdrift.readers.registry import target_of
from azdrift.readers.sources import Reading

# A zone lists its record sets of every kind under this name, which private DNS writes in capitals.
_ALL = "all"


class SiblingLists:
    """Serves one check. Each list is fetched when the first of its children is due."""

    def __init__(self, reading: Reading, readers: Readers, resources: Iterable[Declared]) -> None:
        self._reading, self._readers = reading, readers
        # The children in each list, by its parent and name, and then by ID. `_targets` is by finding ID.
        self._families = defaultdict[tuple[str, str], dict[str, Declared]](dict)
        self._targets: dict[str, ResourceId] = {}
        self._listed: dict[tuple[str, str], ListedReading | None] = {}
        # All kinds of a zone's record sets have one schema, so one audit serves for all of their lists.
        self._records_passed = False
        for declared in resources:
            target = target_of(declared)
            if target and target.arm_type in CHILDREN and readers.choose(declared) is readers.provider:
                self._targets[declared.finding_id] = target
                self._families[_family(target)][target.key] = declared
                if target.arm_type in RECORD_SETS:
                    self._families[target.parent.key, _ALL][target.key] = declared

    def reading_for(self, declared: Declared) -> Reading | None:
        """Returns a reading that has the listed body of this resource, if there is one."""
        if (target := self._targets.get(declared.finding_id)) is None:
            return None
        own, whole_zone = _family(target), (target.parent.key, _ALL)
        has_other_kinds = target.arm_type in RECORD_SETS and (
            len(self._families[whole_zone]) > len(self._families[own])
        )
        for family in (whole_zone, own) if has_other_kinds else (own,):
            if family not in self._listed and len(self._families[family]) >= FEWEST_ROOTS:
                try:
                    self._listed[family] = self._list(family, declared, target)
                except (Misleading, ReadFailed) as reason:
                    self._listed[family] = None
                    log.warning("list not used", parent=family[0], type=target.arm_type, reason=str(reason))
            if listed := self._listed.get(family):
                return listed if target.key in listed.bodies else None
        return None

    def _list(self, family: tuple[str, str], sample: Declared, target: ResourceId) -> ListedReading | None:
        arm, children, is_all = self._reading.arm, self._families[family], family[1] == _ALL
        are_records = target.arm_type in RECORD_SETS
        spelled = _ALL.upper() if "privatednszones" in target.arm_type else _ALL
        # A page of record sets holds 100 unless more are asked for.
        query = {"$top": "1000"} if are_records else None
        listing = Listing(spelled if is_all else target.pairs[-1][0], query=query)
        if (versioned := for_provider(listing, arm, self._readers, sample, target.key)) is None:
            return None
        unseen = set(children)
        pages = [page for page in pages_in(arm, versioned, str(target.parent), unseen) if page]
        # Where a zone is mostly other people's records, the shorter list of one kind may still serve.
        if not pages or (is_all and len(unseen) > len(children) / 2):
            return None
        tagged = [key for key in pages[0] if children[key].attributes.get("tags")]
        doubted = audit(arm, versioned, pages[0], tagged, like_passed=are_records and self._records_passed)
        self._records_passed |= are_records and not doubted
        bodies = {key: body for page in pages for key, body in page.items() if key not in doubted}
        return ListedReading(self._reading, bodies, versioned.api_version)


def _family(target: ResourceId) -> tuple[str, str]:
    return target.parent.key, target.arm_type

"""Turns a plan into declared resources: what each will be, and what stays Terraform's until the apply."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from azdrift.model.documents import Json, JsonObject, objects
from azdrift.model.paths import StatePath
from azdrift.terraform.formats import Instance, flagged_paths
from azdrift.terraform.plans.document import Plan, PlanEntry
from azdrift.terraform.plans.ids import NoId, planned_id
from azdrift.terraform.plans.subscriptions import Subscriptions

# An object that the plan destroys counts as deposed under this key, so it owns its ID and is not checked.
_LEAVING = "by the plan"
# A subnet shares its ID with a few associations. More heirs than this would only multiply its values.
_MOST_HEIRS = 8


class _Leaving:
    """Finds the objects that the plan destroys, by their IDs."""

    def __init__(self, entries: list[PlanEntry]) -> None:
        self._by_id = {
            _key(entry.before): entry for entry in entries if entry.action in ("delete", "replace")
        }
        self._heirs: Counter[str] = Counter()

    def at(self, resource_id: str) -> PlanEntry | None:
        return self._by_id.get(resource_id.lower())

    def left_by(self, entry: PlanEntry, resource_id: str) -> Instance:
        """Returns the old values of a destroyed object, for another entry that makes it anew."""
        self._heirs[resource_id.lower()] += 1
        if self._heirs[resource_id.lower()] > _MOST_HEIRS:
            entry = replace(entry, before={"id": resource_id}, before_marks=None)
        return entry.side(after=False)


def planned_instances(plan: Plan, environment: Mapping[str, str]) -> Iterator[Instance]:
    entries = [entry for entry in plan.entries if entry.managed]
    subscriptions = Subscriptions(plan, environment)
    versions = {instance.type: instance.schema_version for instance in plan.recorded if instance.managed}
    leaving = _Leaving(entries)
    for entry in entries:
        for instance in _instances(entry, subscriptions, leaving):
            yield replace(instance, schema_version=versions.get(entry.type))

    # A targeted, failed or refresh-only plan leaves the rest as the state recorded them.
    covered = {(name, entry.deposed) for entry in entries for name in (entry.address, entry.previous_address)}
    yield from (item for item in plan.recorded if (item.address, item.deposed) not in covered)


def _instances(entry: PlanEntry, subscriptions: Subscriptions, leaving: _Leaving) -> Iterator[Instance]:
    if entry.action == "forget" or not (entry.before or entry.after):
        return
    old = replace(entry.side(after=False), deposed=entry.deposed or _LEAVING)
    if entry.action == "delete" or entry.deposed or not entry.after:
        yield old
        return
    new = replace(entry.side(after=True), planned=True, unknown=flagged_paths(entry.unknown))
    if entry.action in ("no-op", "update"):
        yield _over(new, old)
        return

    try:
        new_id = planned_id(entry.type, entry.after, subscriptions.of(entry))
        # The old ID may be of an older form, so like is compared with like.
        is_kept = entry.action == "replace" and _had_id(entry, new_id, subscriptions)
    except NoId as reason:
        if entry.action == "replace":
            yield replace(_over(new, old), pending="replace")
        else:
            why = f"it is yet to be created, and whether it exists already cannot be told: {reason}"
            yield replace(new, pending="create", opaque=why)
        return
    same_object = entry if is_kept else leaving.at(new_id)
    if entry.action == "replace" and same_object is not entry:
        yield old
    if same_object:
        # The plan clears the way for it, though perhaps at another address.
        left = old if same_object is entry else leaving.left_by(same_object, new_id)
        yield replace(_over(new, left), pending="replace")
    else:
        yield replace(new, attributes=new.attributes | {"id": new_id}, pending="create")


def _had_id(entry: PlanEntry, new_id: str, subscriptions: Subscriptions) -> bool:
    try:
        return planned_id(entry.type, entry.before, subscriptions.of(entry)).lower() == new_id.lower()
    except NoId:
        return False


def _over(new: Instance, old: Instance) -> Instance:
    """Fills a plan's unknown values with the old ones, since a reader needs the ID and the like."""
    names = {path[0] for path in new.unknown if len(path) == 1}
    stand_ins = {name: value for name, value in old.attributes.items() if name in names}
    # Azure still holds the old values, and one that was a secret is one still.
    marks = tuple(dict.fromkeys((*new.marks, *old.marks)))
    return replace(new, attributes=new.attributes | stand_ins, marks=marks)


def _key(attributes: JsonObject) -> str:
    return str(attributes.get("id")).partition("?")[0].lower()


def written_by_address(plan: Plan) -> dict[str, frozenset[StatePath]]:
    """Returns the paths of the arguments that each address sets. For others, a plan may copy its refresh.

    A plan leaves dynamic blocks out.
    """
    # The instances of a block share one set.
    blocks = {id(entry.block): entry.block for entry in plan.entries if entry.block}
    written = {key: frozenset(_names(block.get("expressions"), ())) for key, block in blocks.items()}
    return {entry.address: written[id(entry.block)] for entry in plan.entries if entry.block}


def _names(expressions: Json, above: StatePath) -> Iterator[StatePath]:
    for name, value in expressions.items() if isinstance(expressions, dict) else ():
        if isinstance(value, list):
            for block in objects(value):
                yield from _names(block, (*above, name))
        elif value != {"constant_value": None}:
            yield (*above, name)

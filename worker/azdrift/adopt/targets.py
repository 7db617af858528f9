"""Finds the place in an evaluated resource that a change concerns, and the value that it should get."""

import json
from dataclasses import dataclass, replace

from azdrift.advice.case import Case
from azdrift.advice.changes import is_argument
from azdrift.advice.edits import as_recorded, live_value
from azdrift.compare.schema import Attribute, Block, Difference, Shape
from azdrift.compare.secrets import is_whole
from azdrift.compare.values import canonical, members, same
from azdrift.model.documents import Json, JsonObject, exactly, is_empty, stable_text, with_each
from azdrift.model.paths import Key, Path, StatePath, names_in
from azdrift.terraform.evaluation.values import Value


class NotAdoptable(Exception):
    """A change cannot be adopted safely. The message is a sentence that says why."""


@dataclass(frozen=True)
class Target:
    # The positions are those of the code. For a nested block that must be added, the path ends at its type.
    path: StatePath
    # This is what the code has at the path, or None if it has nothing.
    current: Value | None
    # This is what the code should have at the path, or None if it should have nothing.
    wanted: Json
    is_met: bool
    # If the target is a whole nested block, this is its schema.
    block: Block | None = None


_SECRET = "Its value is secret or too long to show, and azdrift writes no such value."
_UNKNOWN = "azdrift cannot tell what value the code gives it."
_LOST = "azdrift cannot tell which part of the code sets it."
_THIRD = (
    "The code has neither the state's value nor Azure's. Apply the code first, or give the --var-file that"
    " this state is applied with."
)


def target_of(case: Case, found: Difference, resource: Value) -> Target:
    """Returns where a change belongs in the code and what it should say there, or raises NotAdoptable."""
    if not is_argument(case, found):
        raise NotAdoptable("The provider works it out from other arguments, so the code cannot set it.")
    if not _is_whole(case.redactor.path(found.path)):
        raise NotAdoptable(_SECRET)
    if case.declared.type.startswith("azapi_"):
        start = ("body",) if found.path[0] != "body" and resource.at(("body", *found.path[:1])) else ()  # type: ignore[arg-type]
        return _attribute(case, found, resource, _within(resource, start, found.path))
    path: StatePath = ()
    block, recorded, steps = case.schema, case.declared.attributes, found.state_path
    while isinstance(node := block.attributes[str(steps[0])], Block):
        path, siblings = (*path, steps[0]), members(recorded.get(str(steps[0])))
        listed = _members(resource, path)
        if node is found.node and found.live is not None:
            return _added(case, found, node, as_recorded(node, found.live, siblings), path, listed)
        recorded = found.declared if node is found.node else exactly(siblings, steps[1]) or {}
        position = _position(node, recorded, listed, is_alone=len(siblings) <= 1)
        is_parent = not isinstance(node.attributes.get(str(steps[2:3] and steps[2])), Block)
        if node is found.node or (is_parent and not found.live_block):
            if position is None:
                return Target(path, None, None, True, node)
            return Target((*path, position), listed[position], None, False, node)
        if position is None:
            if listed or not is_parent:
                raise NotAdoptable(_LOST)
            # A new block needs its required arguments too.
            at = replace(found, state_path=found.state_path[: len(path) + 1])
            return _added(case, at, node, as_recorded(node, found.live_block, siblings), path, listed)
        path, block, steps = (*path, position), node, steps[2:]
    older = (name for name, other in block.attributes.items() if other.superseded_by == steps[0])
    path = (*path, next((name for name in older if resource.at((*path, name))), steps[0]))
    inner: Path = steps[1:]
    if node.shape is Shape.JSON:
        names = [at for at, step in enumerate(found.path) if isinstance(step, str)]
        inner = found.path[names[len(names_in(path)) - 1] + 1 :]
    return _attribute(case, found, resource, _within(resource, path, inner))


def as_text(value: Json) -> Json:
    """Returns a value with its numbers and booleans as text, since Terraform converts between them."""
    return with_each(value, (int, float), stable_text)


def _attribute(case: Case, found: Difference, resource: Value, path: StatePath) -> Target:
    node, current, wanted = found.node, resource.at(path), live_value(case, found)
    if not _is_whole(wanted) or (current and current.is_sensitive):
        raise NotAdoptable(_SECRET)
    if current is None or current.data is None:
        return Target(path, current, _encoded(node, path, wanted), wanted is None)
    is_encoded, current = current.document is not None, current.document or current
    if not current.is_wholly_known:
        raise NotAdoptable(_UNKNOWN)
    has = current.plain()
    if _agree(node, has, wanted) and (wanted is not None or not isinstance(found.path[-1], Key)):
        return Target(path, current, wanted, True)
    if not _agree(node, has, found.declared):
        raise NotAdoptable(_THIRD)
    if isinstance(has, str) and not is_encoded:
        wanted = _encoded(node, path, wanted)
    return Target(path, current, [] if wanted is None and isinstance(has, list) else wanted, False)


def _encoded(node: Attribute | Block, path: StatePath, wanted: Json) -> Json:
    """Returns a document as text where it is the whole of an argument that takes text."""
    is_text = isinstance(node, Attribute) and node.shape is Shape.JSON and not node.walk
    return stable_text(wanted) if is_text and len(path) == 1 and isinstance(wanted, dict | list) else wanted


def _agree(node: Attribute | Block, one: Json, other: Json) -> bool:
    if isinstance(node, Attribute) and node.shape is Shape.JSON:
        return same(canonical(node, one), canonical(node, other))
    if isinstance(node, Block):
        return same(as_text(canonical(node, one)), as_text(canonical(node, other)))
    return same(canonical(node, as_text(one)), canonical(node, as_text(other)))


def _added(
    case: Case, found: Difference, block: Block, live: JsonObject, path: StatePath, listed: list[Value]
) -> Target:
    wanted = case.member(found, block, live)
    if not _is_whole(wanted):
        raise NotAdoptable(_SECRET)
    for position, member in enumerate(listed):
        if member.is_wholly_known and _agree(block, member.plain(), wanted):
            return Target((*path, position), member, wanted, True, block)
    if "name" in wanted and wanted["name"] in map(_name, listed):
        raise NotAdoptable(_THIRD)
    return Target(path, None, wanted, False, block)


def _members(resource: Value, path: StatePath) -> list[Value]:
    listed = resource.at(path)
    if listed and not listed.is_known:
        raise NotAdoptable(_UNKNOWN)
    if listed and isinstance(listed.data, dict):
        raise NotAdoptable(_LOST)
    return [member.within(listed) for member in listed.members] if listed else []


def _position(block: Block, recorded: JsonObject, listed: list[Value], *, is_alone: bool) -> int | None:
    """Returns which of the code's nested blocks the state recorded, or None if the code lacks it."""
    if not block.key and not block.ordered:
        return 0 if listed else None
    if recorded.get("name") and all(map(_name, listed)):
        names = [str(_name(member)).lower() for member in listed]
        return names.index(name) if (name := str(recorded["name"]).lower()) in names else None
    if block.key and all(member.is_wholly_known for member in listed):
        keys = [block.key(member.plain()) for member in listed]
        if block.key(recorded) not in keys:
            return None
        if keys.count(block.key(recorded)) == 1:
            return keys.index(block.key(recorded))
    if is_alone and len(listed) == 1:
        return 0
    scores = [_likeness(member, recorded) for member in listed]
    if scores and scores.count(max(scores)) > 1:
        raise NotAdoptable(_LOST)
    return scores.index(max(scores)) if scores else None


def _likeness(member: Value, recorded: JsonObject) -> int:
    plain = as_text(member.plain()) if member.is_known else {}
    return sum(not is_empty(value) and plain.get(name) == as_text(value) for name, value in recorded.items())


def _within(resource: Value, path: StatePath, steps: Path) -> StatePath:
    """Continues a path into a map or a document, where the members of a list go by their names."""
    for step in steps:
        name, holder = step.name if isinstance(step, Key) else step, resource.at(path)
        data = (holder.document or holder).data if holder else None
        if isinstance(data, tuple) and isinstance(step, Key):
            names = [str(_name(member)).lower() for member in data]
            name = names.index(step.name.lower()) if step.name.lower() in names else len(data)
        elif isinstance(data, dict) and name not in data:
            name = next((key for key in data if key.lower() == str(name).lower()), name)
        elif isinstance(data, str):
            raise NotAdoptable("The code gives its document as text. azdrift edits only within jsonencode.")
        path = (*path, name)
    return path


def _name(member: Value) -> str | None:
    name = member.at(("name",))
    return name.data if name and isinstance(name.data, str) else None


def _is_whole(value: Json) -> bool:
    return is_whole(json.dumps(value, ensure_ascii=False))

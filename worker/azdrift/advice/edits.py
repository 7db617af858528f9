"""Writes the lines of a resource's block that must change for the code to say what Azure has."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

from azdrift.advice import hcl
from azdrift.advice.case import Case
from azdrift.advice.draft import Draft
from azdrift.compare.noise import WITHHELD
from azdrift.compare.schema import Attribute, Block, Difference, Shape
from azdrift.compare.values import members, members_of
from azdrift.model.documents import Json, JsonObject, exactly, is_empty, with_each
from azdrift.model.paths import Key, Path, Step, name_of

_REST = hcl.comment("...")
# Azure adds these to what an azapi body sends.
_COMPUTED = ("etag", "provisioningState", "resourceGuid")


@dataclass(frozen=True)
class AdvisedEdit:
    found: Difference
    # This is the rest of the difference's path through the code. No step of it is hidden or cut.
    steps: Path
    # This many steps of its path in the state lie behind.
    depth: int = 0

    def below(self, steps: int, depth: int) -> "AdvisedEdit":
        return AdvisedEdit(self.found, self.steps[steps:], self.depth + depth)


@dataclass(frozen=True)
class Editor:
    case: Case
    draft: Draft

    def resource(self, edits: Sequence[AdvisedEdit]) -> hcl.Lines:
        case, address = self.case, self.case.address
        items = self._body(case.schema, case.declared.attributes, edits, address.name)
        return hcl.block(f'resource "{case.declared.type}" "{address.name}"', [*items, _REST])

    def whole(self, block: Block, values: JsonObject, name: str) -> list[hcl.BodyItem]:
        """Writes every argument and nested block of a new block member, from its redacted values."""
        arguments: list[hcl.BodyItem] = []
        blocks: list[hcl.BodyItem] = []
        for inner, value in values.items():
            node = block.attributes.get(inner)
            if isinstance(node, Block):
                blocks += [hcl.block(inner, self.whole(node, item, f"{name}_{inner}")) for item in value]
                continue
            lines = self.draft.expression(value, f"{name}_{inner}")
            is_document = node is not None and node.shape is Shape.JSON and isinstance(value, dict | list)
            arguments.append(hcl.Argument(inner, _encoded(lines) if is_document else lines))
        withheld = [
            hcl.comment(f"Set {inner} too, if it has any: Azure does not return it.")
            for inner, node in block.attributes.items()
            if isinstance(node, Attribute) and WITHHELD in node.noise and node.secret and inner not in values
        ]
        return [*arguments, *withheld, *blocks]

    def _body(
        self, block: Block, recorded: JsonObject, edits: Sequence[AdvisedEdit], name: str
    ) -> list[hcl.BodyItem]:
        items: list[hcl.BodyItem] = []
        for group in _grouped(edits, lambda edit: edit.steps[0]):
            inner = str(group[0].steps[0])
            node, below = block.attributes[inner], [edit.below(1, 1) for edit in group]
            if isinstance(node, Block):
                for one in _grouped(below, _member_of):
                    items.append(self._member(inner, node, members(recorded.get(inner)), one, name))
            else:
                if node.walk and recorded.get("payload"):
                    inner = "payload"
                value = recorded.get(inner)
                lines = self._value(below, f"{name}_{inner}", partial=not is_empty(value))
                is_text = node.shape is Shape.JSON and (isinstance(value, str) or not node.walk)
                items.append(hcl.Argument(inner, _encoded(lines) if is_text and len(lines) > 1 else lines))
        return items

    def _member(
        self, kind: str, block: Block, recorded: list[JsonObject], edits: list[AdvisedEdit], name: str
    ) -> hcl.Lines:
        first, name = edits[0], f"{name}_{kind}"
        found, position = first.found, _position(first)
        before = exactly(recorded, position) or {}
        label = first.steps[0] if block.key or block.ordered else None
        edits = [edit.below(label is not None, 1) for edit in edits]
        which = f"{kind} block" if label is None else f"{kind} block {_label(label, position)}"
        if isinstance(label, Key):
            name = f"{name}_{label.name}"
        if not edits[0].steps:
            if found.live is None:
                return hcl.comment(f"Remove the {which}.")
            live = as_recorded(block, found.live, recorded)
            return hcl.block(kind, self.whole(block, self.case.member(found, block, live), name))
        own = next((edit.found for edit in edits if len(edit.steps) == 1), None)
        if label is None and own and not own.live_block:
            return hcl.comment(f"Remove the {which}.")
        if label is None and own and (not before or (first.depth == 1 and self.case.sets(kind) is False)):
            # The code has no such block yet, and a new one needs its required arguments too.
            at = replace(own, state_path=own.state_path[:-1])
            live = as_recorded(block, own.live_block, recorded)
            return hcl.block(kind, self.whole(block, self.case.member(at, block, live), name))
        lines = hcl.block(kind, [*self._body(block, before, edits, name), _REST])
        return lines if label is None else [*hcl.comment(f"In the {which}:"), *lines]

    def _value(self, edits: list[AdvisedEdit], name: str, *, partial: bool) -> hcl.Lines:
        first = edits[0]
        if not first.steps:
            return self.draft.expression(live_value(self.case, first.found), name)
        node, step = first.found.node, first.steps[0]
        is_document = isinstance(node, Attribute) and node.shape is Shape.JSON
        is_list = isinstance(step, int) or (is_document and isinstance(step, Key))
        items: list[hcl.BodyItem] = []
        lines: hcl.Lines = []
        for group in _grouped(edits, lambda edit: edit.steps[0]):
            step, found, is_leaf = group[0].steps[0], group[0].found, len(group[0].steps) == 1
            text = name_of(step)
            which = f"the item {_label(step, None)}" if is_list else hcl.quoted(text)
            if is_leaf and found.live is None and not isinstance(step, int):
                items.append(hcl.comment(f"Remove {which}."))
                lines += hcl.comment(f"Remove {which}.")
                continue
            value = self._value([edit.below(1, 0) for edit in group], f"{name}_{text}", partial=partial)
            items.append(hcl.Argument(hcl.key(text), value))
            verb = "In" if not is_leaf else "Add" if isinstance(step, Key) else "In place of"
            lines += [*hcl.comment(f"{verb} {which}:"), *hcl.wrapped("", value, ",")]
        if is_list:
            return hcl.brackets([*lines, *_REST])
        return hcl.braces([*items, _REST] if partial else items)


def live_value(case: Case, found: Difference) -> Json:
    """Returns an attribute's redacted live value, as the code would write it."""
    node, live = found.node, case.redactor.change(found).live
    if isinstance(node, Attribute) and node.walk:
        return with_each(live, dict, _sendable)
    # A number that is gone reads as zero, which the provider may refuse.
    return None if found.live is None and live == 0 and live is not False else live


def as_recorded(block: Block, live: JsonObject, siblings: Sequence[JsonObject]) -> JsonObject:
    """Keeps only the attribute names that the state uses. Readers know those of several provider versions."""
    # With nothing to go by, leave out the block that only azurerm 5 has.
    names = {name for sibling in siblings for name in sibling} or live.keys() - {"service_endpoint"}
    kept = {name: value for name, value in live.items() if name in names}
    for name, node in block.attributes.items():
        if isinstance(node, Block) and isinstance(kept.get(name), list):
            cousins = members_of(siblings, name)
            kept[name] = [as_recorded(node, item, cousins) for item in members(kept[name])]
    return kept


def _grouped(edits: Sequence[AdvisedEdit], key: Callable[[AdvisedEdit], Hashable]) -> list[list[AdvisedEdit]]:
    groups: dict[Hashable, list[AdvisedEdit]] = {}
    for edit in edits:
        groups.setdefault(key(edit), []).append(edit)
    return list(groups.values())


def _position(edit: AdvisedEdit) -> int | None:
    """Returns the index of the edited block member in the state, or None if only Azure has that member."""
    rest = edit.found.state_path[edit.depth :]
    return rest[0] if rest and isinstance(rest[0], int) else None


def _member_of(edit: AdvisedEdit) -> Hashable:
    position = _position(edit)
    return id(edit.found) if position is None else (position,)


def _label(step: Step, position: int | None) -> str:
    if isinstance(step, Key) and step.name not in ("", "*"):
        return hcl.quoted(step.name)
    if isinstance(step, int):
        return f"at position {step + 1}"
    return f"that is number {(position or 0) + 1} in the state"


def _encoded(lines: hcl.Lines) -> hcl.Lines:
    return hcl.wrapped("jsonencode(", lines, ")")


def _sendable(value: JsonObject) -> JsonObject:
    is_child = {"id", "name", "properties"} <= value.keys()
    dropped = (*_COMPUTED, "id", "type") if is_child else _COMPUTED
    return {name: item for name, item in value.items() if name not in dropped}

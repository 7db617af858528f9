"""Works out the advice for values that differ from what is declared."""

from collections.abc import Sequence

from azdrift.advice import children, hcl
from azdrift.advice.case import Case
from azdrift.advice.commands import applying
from azdrift.advice.draft import Command, Draft
from azdrift.advice.edits import AdvisedEdit, Editor
from azdrift.compare.schema import Attribute, Block, Difference, Shape
from azdrift.compare.secrets import is_whole
from azdrift.model.advice import REPLACES
from azdrift.model.documents import Json, embedded_json, is_empty, member
from azdrift.model.findings import Kind, Severity
from azdrift.model.paths import Key, Path, dotted, names_in, path_text
from azdrift.model.wording import first_few

# The HCL for more edits than this would be too long to give anyway.
_MAX_EDITS = 200
_MAX_NAMED = 3
# The provider only reads these, and sets them from the argument beside each.
_READ_ONLY = {"site_config.linux_fx_version": "site_config.application_stack"}
_READ_ONLY_IN = ("azurerm_linux_web_app", "azurerm_linux_function_app")


def advise_changes(case: Case, draft: Draft, differences: Sequence[Difference]) -> None:
    separate = [found for found in differences if children.is_separate(case, found)]
    own = [found for found in differences if not children.is_separate(case, found)]
    _revert(case, draft, own, separate)
    if own:
        _adopt(case, draft, own)
    for found in separate[:_MAX_EDITS]:
        children.adopt_separately(case, draft, found)
    if draft.imported:
        draft.adopt_steps.append(
            "Add each new resource and its import block to the root module (Terraform 1.5 or later)."
        )
    if own or draft.imported:
        draft.then_check()


def add_apply(
    case: Case, draft: Draft, kind: Kind, undone: Sequence[Difference] = (), *, replace: bool = False
) -> None:
    """Adds the command that applies the resource's own block."""
    invocation, paths = case.declared.invocation, tuple(_text(case, found) for found in undone)
    text = applying(invocation, *case.address.flags("target", *["replace"] * replace))
    what = first_few(paths, _MAX_NAMED)
    purpose = f"{'Plan to restore' if invocation.unknown_variables else 'Restore'} {what or 'the resource'}"
    draft.commands.append(Command(text, purpose, case.severity(undone, kind), paths))
    draft.dependencies = case.declared.dependencies


def is_argument(case: Case, found: Difference) -> bool:
    """Returns whether the code can set the value that differs."""
    return not _source(case, found) and _is_writable(case, found, _in_code(case, found.path))


def _revert(case: Case, draft: Draft, own: list[Difference], separate: list[Difference]) -> None:
    unseen = [found for found in own if _is_unseen(found) and not case.declared.tainted]
    if unseen:
        draft.warnings.append(
            f"A plain apply will not help: Terraform does not read {_text(case, unseen[0])} back."
            " Its command deletes the resource and makes it again."
        )
    for found in own:
        name = str(found.path[0])
        if found.path == ("location",):
            draft.warnings.append(f"{REPLACES}: location cannot change in place.")
        elif found.unowned and case.sets(name) is None and (command := children.removal(case, found)):
            draft.warnings.append(
                f"An apply removes {_text(case, found)} only if the code has {name} blocks."
            )
            draft.commands.append(_removal(case, found, command))
        elif case.sets(name) is False and _may_be_computed(case, found):
            draft.warnings.append(f"The code does not set {name}, so an apply may keep the live value.")
            draft.revert_steps.append(f"If the plan leaves {name} alone, set its declared value in the code.")
    for found in separate:
        draft.warnings.append(f"An apply will not remove {_text(case, found)}: no state owns it.")
        draft.commands.append(_removal(case, found, children.removal(case, found)))
    # At the same severity the apply comes after the removals, which are sure to work.
    if own:
        add_apply(case, draft, Kind.CHANGED, own, replace=bool(unseen))


def _removal(case: Case, found: Difference, command: str | None) -> Command:
    return Command(command, f"Remove {_text(case, found)}", case.severity([found]), (_text(case, found),))


def _adopt(case: Case, draft: Draft, own: list[Difference]) -> None:
    edits, by_hand, entries = [], [], {}
    severe = set[str]()
    for found in own[:_MAX_EDITS]:
        steps = _in_code(case, case.redactor.steps(found.path))
        source = _source(case, found)
        if source:
            draft.adopt_steps.append(f"Change {source} so that it gives the live {_text(case, found)}.")
        elif not case.sharers and (line := case.source_outside(found.path)):
            by_hand.append(f"Give {_text(case, found)} its live value at {line}, which others may use too.")
        elif _is_writable(case, found, steps):
            edits.append(AdvisedEdit(found, steps))
        else:
            by_hand.append(f"Give {_text(case, found)} its live value in the code.")
        if dotted(found.path) in _READ_ONLY and source:
            steps = tuple(source.split("."))
        entry, is_wider = _ignore_entry(case, steps)
        entries[entry] = is_wider
        if case.severity([found]).rank >= Severity.HIGH.rank:
            severe.add(entry)
    if len(own) > _MAX_EDITS:
        draft.adopt_steps.append("There are too many changes to write out: take the live values from them.")
        return
    if edits and case.sharers:
        by_hand += [
            f"Do not edit the resource's block, which serves {case.sharers}.",
            *(f"Give {_text(case, it.found)} its live value in this instance's own input." for it in edits),
        ]
    elif edits:
        draft.blocks.append(Editor(case, draft).resource(edits))
        draft.adopt_steps.insert(0, 'Merge these lines into the block; "# ..." stands for what stays.')
    draft.adopt_steps += by_hand
    # `ignore_changes` is written in the block, so it would hold for all that share it.
    for entry, is_wider in () if case.sharers else entries.items():
        if not any(other == entry or other.startswith((f"{entry}.", f"{entry}[")) for other in severe):
            draft.ignored.append(entry)
            if is_wider:
                draft.adopt_steps.append(
                    f"ignore_changes can only name all of {entry}, which hides every change to it."
                )


def _ignore_entry(case: Case, steps: Path) -> tuple[str, bool]:
    """Returns the narrowest `ignore_changes` entry for a path, and whether it covers more than that path."""
    node: Attribute | Block = case.schema
    entry = ""
    while steps and isinstance(node, Block):
        name, steps = str(steps[0]), steps[1:]
        node, entry = node.attributes[name], f"{entry}.{name}".removeprefix(".")
        if isinstance(node, Block) and steps:
            # A member of a set has no index, and a position in the state need not be that in the code.
            if node.key or node.is_set:
                return entry, True
            position, steps = (steps[0], steps[1:]) if node.ordered else (0, steps)
            entry += f"[{position}]"
    if isinstance(node, Block):
        return entry, False
    if node.derived_from:
        return hcl.traversal(node.derived_from), False
    attributes = case.declared.attributes
    if node.walk and attributes.get("payload"):
        entry = "payload"
    is_object = node.walk is not None and isinstance(attributes.get(entry), dict)
    if node.shape is Shape.MAP or is_object:
        for step in steps:
            text = step.name if isinstance(step, Key) and not is_object else step
            if not isinstance(text, str) or not is_whole(text):
                return entry, True
            entry += hcl.traversal(("_", text))[1:] if is_object else hcl.index(text)
        return entry, False
    return entry, bool(steps)


def _in_code(case: Case, steps: Path) -> Path:
    """Returns a path as the code spells it. azapi can have tags, location and identity within its body."""
    attributes = case.declared.attributes
    body = embedded_json(attributes.get("payload") or attributes.get("body"))
    if not case.declared.type.startswith("azapi_") or member(body, str(steps[0])) is None:
        return steps
    if steps[0] == "identity":
        return ("body", "identity")
    return ("body", *(step.name if isinstance(step, Key) else step for step in steps))


def _is_writable(case: Case, found: Difference, steps: Path) -> bool:
    node, attributes = found.node, case.declared.attributes
    if not is_whole(path_text(steps)):
        return False
    if case.declared.type.startswith("azapi_"):
        return steps != ("body", "identity")
    # A reader can add an attribute, or make a document of a plain map.
    recorded: Json = attributes
    for step in found.state_path:
        if isinstance(step, str) and recorded and step not in recorded:
            return isinstance(node, Attribute) and node.shape is Shape.MAP and step == found.state_path[-1]
        if is_empty(recorded) or (isinstance(step, int) and step >= len(recorded)):
            return True
        recorded = recorded[step]
    return not (isinstance(node, Attribute) and node.shape is Shape.JSON and isinstance(recorded, dict))


def _source(case: Case, found: Difference) -> str | None:
    """Returns the argument to edit for a value that the provider derives from another, or else None."""
    if isinstance(found.node, Attribute) and found.node.derived_from:
        return ".".join(names_in(found.node.derived_from))
    return _READ_ONLY.get(dotted(found.path)) if case.declared.type.startswith(_READ_ONLY_IN) else None


def _is_unseen(found: Difference) -> bool:
    return isinstance(found.node, Attribute) and bool(found.node.derived_from)


def _may_be_computed(case: Case, found: Difference) -> bool:
    is_map = not isinstance(found.node, Block) and found.node.shape is Shape.MAP
    return not (is_map or _is_unseen(found) or case.declared.type.startswith("azapi_"))


def _text(case: Case, found: Difference) -> str:
    return case.redactor.path(found.path)

"""Finds the `ignore_changes` entry that covers a difference."""

from azdrift.advice import hcl
from azdrift.advice.case import Case
from azdrift.compare.schema import Attribute, Block, Shape
from azdrift.compare.secrets import is_whole
from azdrift.model.paths import Key, Path


def ignore_entry(case: Case, steps: Path) -> tuple[str, bool]:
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

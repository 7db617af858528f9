"""Finds what one file declares, whichever syntax it is written in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from azdrift.model.declared import Configured
from azdrift.model.paths import StatePath
from azdrift.terraform.configuration.expressions import Body, Expression, Form
from azdrift.terraform.configuration.json_syntax import json_blocks
from azdrift.terraform.configuration.native_syntax import native_blocks
from azdrift.terraform.configuration.references import Move, attribute_path, parse_address
from azdrift.terraform.formats import key_text

EVERYTHING: StatePath = ()

# These steer Terraform itself and never reach the provider.
META_ARGUMENTS = {"connection", "count", "depends_on", "for_each", "lifecycle", "provider", "provisioner"}

# The arguments of a `module` block, such as `source` and `version`. A computed one is empty text.
Call = dict[str, str]


@dataclass(slots=True, repr=False)
class Declarations:
    resources: list[tuple[str, Configured]] = field(default_factory=list)
    calls: list[tuple[str, Call]] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    # The blocks that evaluation needs. Each local is a block of its own, with the argument `value`.
    definitions: list[Body] = field(default_factory=list)
    # Each problem is worded to follow the file's name.
    problems: list[str] = field(default_factory=list)


def blocks_in(content: bytes, file: str) -> Iterable[Body]:
    """Returns the top-level blocks of a file in either syntax. Raises DocumentError."""
    return json_blocks(content, file) if file.endswith(".json") else native_blocks(content, file)


def declarations_in(content: bytes, file: str) -> Declarations:
    """Returns what a file declares. Raises DocumentError."""
    found = Declarations()
    for block in blocks_in(content, file):
        match block.header:
            case ["resource", kind, name]:
                _add_resource(found, f"{kind}.{name}", block)
            case ["variable" | "output", _] | ["data", _, _]:
                found.definitions.append(block)
            case ["locals"]:
                for name, value in block.arguments.items():
                    found.definitions.append(Body(("locals", name), value.span, {"value": value}))
            case ["module", name]:
                found.definitions.append(block)
                found.calls.append((name, {key: value.text or "" for key, value in block.arguments.items()}))
            case ["moved"] if {"from", "to"} <= block.arguments.keys():
                old, new = (parse_address(_reference(block.arguments[end])) for end in ("from", "to"))
                if old and new:
                    found.moves.append(Move(old, new))
    return found


def _add_resource(found: Declarations, name: str, resource: Body) -> None:
    paths = list(_ignored(resource))
    if None in paths:
        found.problems.append(
            f"has an ignore_changes entry in {name} that is not an attribute path; it is left out"
        )
    arguments = {*resource.arguments, *(block.name for block in resource.blocks)}
    configured = Configured(
        ignore_changes=in_order(path for path in paths if path is not None),
        arguments=frozenset(arguments) - META_ARGUMENTS,
    )
    found.resources.append((name, configured))
    found.definitions.append(resource)


def _ignored(resource: Body) -> Iterator[StatePath | None]:
    """Yields the path of each entry of `ignore_changes`, or None for an entry that is not a path."""
    for block in resource.blocks:
        if block.header[0] == "lifecycle" and (value := block.arguments.get("ignore_changes")):
            if value.form is Form.TUPLE:
                for entry in value.parts:
                    yield EVERYTHING if entry.text == "*" else attribute_path(_reference(entry))
            elif value.form is not Form.LITERAL or value.detail is not None:
                yield EVERYTHING if _reference(value) == "all" else None


def _reference(expression: Expression) -> str:
    """Writes a static reference as text, as JSON has it. Any other expression gives invalid text."""
    form, _, detail, parts = expression
    if form is Form.TRAVERSAL:
        return "".join(map(_reference, parts))
    if form is Form.ATTRIBUTE:
        return f".{detail}"
    if form is Form.INDEX and parts[0].form is Form.LITERAL and isinstance(parts[0].detail, str | int):
        return key_text(parts[0].detail)
    return detail if isinstance(detail, str) and not parts else "?"


def in_order(paths: Iterable[StatePath]) -> tuple[StatePath, ...]:
    """Sorts paths and drops repeats, so that rearranging `ignore_changes` does not change the fingerprint."""
    distinct = set(paths)
    if EVERYTHING in distinct:
        return (EVERYTHING,)
    return tuple(sorted(distinct, key=lambda path: [(str(step), isinstance(step, str)) for step in path]))

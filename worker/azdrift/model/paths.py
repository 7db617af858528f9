"""Paths to values: typed steps that become text only at the edge."""

import json
import re
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Key:
    """A member of a map or of a collection of named blocks."""

    name: str


# A string is an attribute or a JSON member; an integer is a position in an ordered list.
Step = str | int | Key
Path = tuple[Step, ...]

# A place as Terraform itself spells it: every block has an index and map keys are plain strings.
StatePath = tuple[str | int, ...]

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")


def path_text(path: Path) -> str:
    return "".join(map(_step_text, path)).removeprefix(".")


def dotted(path: Path) -> str:
    """The path with no brackets or quotes, which is easier to write a pattern for."""
    return ".".join(step.name if isinstance(step, Key) else str(step) for step in path)


def _step_text(step: Step) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    if isinstance(step, str) and _IDENTIFIER.fullmatch(step):
        return f".{step}"
    return f"[{json.dumps(step.name if isinstance(step, Key) else step, ensure_ascii=False)}]"

"""Represents the path to a value as typed steps, which become text only when they are shown or stored."""

import json
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any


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
_STEP = re.compile(r'\[(\d{1,9})\]|\[("(?:[^"\\]|\\.)*")\]|([^.\[]+)')


class PathSet:
    """A set of paths whose lookups take the same time however many it holds."""

    def __init__(self, paths: Iterable[Sequence[Hashable]]) -> None:
        # A tree of steps under the key None. True stands where a path ends.
        self._tree: dict[Hashable, Any] = {}
        for path in paths:
            node: Any = self._tree
            step: Hashable = None
            for following in path:
                if (node := node.setdefault(step, {})) is True:
                    break
                step = following
            else:
                node[step] = True

    def covers(self, path: Iterable[Hashable]) -> bool:
        """Returns whether the set holds this path or one above it."""
        return self._reach(path) is True

    def touches(self, path: Iterable[Hashable]) -> bool:
        """Returns whether the set holds this path, one above it or one below it."""
        return self._reach(path) is not None

    def _reach(self, path: Iterable[Hashable]) -> object:
        node = self._tree.get(None)
        for step in path:
            if node is None or node is True:
                break
            node = node.get(step)
        return node


def name_of(step: Step) -> str:
    return step.name if isinstance(step, Key) else str(step)


def names_in(path: Iterable[Step]) -> tuple[str, ...]:
    """Returns the path without its positions and `Key`s, which is the same for every member of a block."""
    return tuple(step for step in path if isinstance(step, str))


def last_name(path: Path) -> str:
    """Returns the name of the innermost attribute on a path, or nothing if the path has none."""
    return next((step for step in reversed(path) if isinstance(step, str)), "")


def path_text(path: Path) -> str:
    return "".join(map(_step_text, path)).removeprefix(".")


def parse_path(text: str) -> Path:
    """Reads the stored text of a path back into its steps."""
    return tuple(_parsed_step(*match.groups()) for match in _STEP.finditer(text))


def dotted(path: Path) -> str:
    """Returns the path with no brackets or quotes, which is easier to write a pattern for."""
    return ".".join(map(name_of, path))


def texts_above(path: Path) -> Iterator[str]:
    """Yields the path and each path above it, in both the bracketed and the dotted form."""
    text = plain = ""
    for step in path:
        text, plain = text + _step_text(step), f"{plain}.{name_of(step)}"
        yield text.removeprefix(".")
        yield plain[1:]


def _step_text(step: Step) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    if isinstance(step, str) and _IDENTIFIER.fullmatch(step):
        return f".{step}"
    return f"[{json.dumps(name_of(step), ensure_ascii=False)}]"


def _parsed_step(position: str | None, quoted: str | None, name: str) -> Step:
    if position:
        return int(position)
    try:
        return Key(json.loads(quoted)) if quoted else name
    except ValueError:
        # Redaction can leave an escape unfinished.
        return Key(str(quoted))

"""What the code asks for in one resource instance, and where it says so."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from azdrift.model.documents import Json, JsonObject, stable_text
from azdrift.model.paths import StatePath

# A map has this key, with an unknown value, if it may have more keys than those that are known.
OTHER_KEYS = "\0"


class Setting(NamedTuple):
    """How the code sets one value."""

    # Relative to the root folder. It is empty if no file sets the value.
    file: str = ""
    line: int = 0
    # The value rests on a root variable that a pipeline may well set otherwise.
    assumed: bool = False
    sensitive: bool = False
    # A manifest that leaves a text out keeps its `value_fingerprint` here.
    fingerprint: str = ""
    # A variable, a local or the like sets it, outside the resource's own block.
    is_outside: bool = False

    @property
    def source(self) -> JsonObject | None:
        """The file and line as a change shows them, or None if no file sets the value."""
        return {"file": self.file, "line": self.line} if self.file else None


@dataclass(frozen=True, slots=True)
class Evaluated:
    # The arguments, which can be secrets. A nested block is a list of objects, the result of `jsonencode`
    # is what was encoded, None stands for an unknown value, and what is null is left out.
    values: JsonObject = field(default_factory=dict, repr=False)
    # The keys are the `place_key` of each path into `values`.
    settings: Mapping[str, Setting] = field(default_factory=dict, repr=False)
    # Whether var files were named, in which case a variable that they leave out probably has its default.
    has_var_files: bool = False


def place_key(path: StatePath) -> str:
    """Names a place without spelling out a map's keys, which a manifest must not hold."""
    return fingerprint(path)[:12]


def value_fingerprint(path: StatePath, value: Json) -> str:
    """Hashes a value at its place. Anyone can test a guess against the hash, so never store a secret's."""
    return fingerprint((*path, value if isinstance(value, str) else stable_text(value)))[:24]


def fingerprint(parts: StatePath) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()

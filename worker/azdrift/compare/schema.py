"""Describes a type's attributes and blocks for the comparison, whichever reader supplies them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from azdrift.model.documents import Json, JsonObject
from azdrift.model.paths import Path, StatePath, Step

# If a child failed to provision, its live values hold Azure's error under this key.
FAILURE = "@failure"


class Shape(Enum):
    # A scalar or an ordered list makes one change.
    VALUE = auto()
    # Plain values in no order make one change.
    SET = auto()
    # A map makes a change for each key.
    MAP = auto()
    # A document, which may be in a string, makes a change for each value that moved.
    JSON = auto()


@dataclass(frozen=True)
class Normaliser:
    """A named way in which one value is written differently. Lists are normalised item by item."""

    name: str
    reason: str
    canonical: Callable[[str], str]


@dataclass(frozen=True)
class NoiseRule:
    """A reason why a difference at one attribute is no drift, which comes from how a reader gets it.

    Facts about Azure itself are in `azdrift.rules`.
    """

    name: str
    reason: str
    # A rule has no test of its own if the walk that finds the difference decides, and sets `explained_by`.
    applies: Callable[["Difference", Mapping[str, Json]], bool] = lambda _difference, _facts: False


@dataclass(frozen=True, kw_only=True)
class Node:
    """What attributes and blocks have in common."""

    noise: tuple[NoiseRule, ...] = ()
    # The lower-cased ARM property behind it, by which another resource can claim it.
    origin: str = ""
    # Another attribute with the same meaning; where a state has that one, this one is not compared.
    superseded_by: str | None = None
    # A refresh shows it beside its successor, so a scan lists it beside the successor's change.
    deprecated: bool = False
    # It holds children. One that no state owns is drift, even if the state has no such attribute.
    child: bool = False


@dataclass(frozen=True, kw_only=True)
class Attribute(Node):
    shape: Shape = Shape.VALUE
    # This is what an absent value means. Without a default, absence equals false or zero.
    default: Json = None
    normalisers: tuple[Normaliser, ...] = ()
    secret: bool = False
    keys_ignore_case: bool = False
    # If Terraform has no such attribute, this is the path that `ignore_changes` must name to ignore it.
    derived_from: StatePath = ()
    # A document with rules of its own lists its differences itself, given the `Differ` that reached it.
    walk: Callable[["Difference", Any], Iterator["Difference"]] | None = None


@dataclass(frozen=True, kw_only=True)
class Block(Node):
    """A nested block, or a whole resource."""

    attributes: Mapping[str, "Attribute | Block"]
    # Names each member of a repeated block. Without it the block occurs once, or is ordered.
    key: Callable[[JsonObject], str] | None = None
    ordered: bool = False
    # If a block that occurs once is added or removed, that is a single change, whatever the block holds.
    presence_matters: bool = False
    # Otherwise its values are compared with their absence. With this, it is a change even if all are zero.
    zeros_matter: bool = False
    # Terraform holds it as a set, so `ignore_changes` cannot reach into it.
    is_set: bool = False
    # If the members are children, this is the segment of their ARM IDs, such as `securityRules`.
    collection: str = ""
    # These are set if the parent's own attributes do not show the children. They are the Terraform type that
    # imports one, and the API version that azapi would need for that.
    imported_as: str = ""
    api_version: str = ""

    def walk(self) -> Iterator["Attribute | Block"]:
        for node in self.attributes.values():
            yield node
            if isinstance(node, Block):
                yield from node.walk()


@dataclass(frozen=True, kw_only=True)
class Difference:
    """One difference, unredacted and not yet put to the rules."""

    path: Path
    state_path: StatePath
    node: Attribute | Block
    # For a block, each side is one whole member. A side that is absent is None.
    declared: Json = field(repr=False)
    live: Json = field(repr=False)
    # The attributes of the block that holds it, on each side.
    declared_block: JsonObject = field(default_factory=dict, repr=False)
    live_block: JsonObject = field(default_factory=dict, repr=False)
    # The declared and the live objects further out, nearest first.
    outer_blocks: tuple[tuple[JsonObject, JsonObject], ...] = field(default=(), repr=False)
    # The value lies in a JSON document, where its key or a neighbour says that it is a secret.
    named_secret: bool = False
    # It is a live child that no state owns.
    unowned: bool = False
    # The names of the severity rules that need evidence, and have it for this difference.
    proven: tuple[str, ...] = ()
    # The rule that the walk itself found to explain it.
    explained_by: Normaliser | NoiseRule | None = None

    def below(self, step: Step, state_step: str | int | None, declared: Json, live: Json) -> "Difference":
        """Steps down to a part of the two values. `state_step` is None if the state has no such part."""
        state_path = self.state_path if state_step is None else (*self.state_path, state_step)
        return replace(self, path=(*self.path, step), state_path=state_path, declared=declared, live=live)

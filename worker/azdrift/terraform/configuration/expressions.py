"""Defines expressions and blocks in one form for both syntaxes, small enough to keep for every file."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple


class Form(Enum):
    """What an expression is. Each comment gives its `detail`, then its `parts`."""

    LITERAL = auto()  # The value.
    NAME = auto()  # The name.
    TUPLE = auto()  # None; the members.
    OBJECT = auto()  # None; a key, its value, and so on.
    CALL = auto()  # The name, and whether the last argument has `...`; the arguments.
    OPERATION = auto()  # The operator; one or two operands.
    CONDITIONAL = auto()  # None; the condition and both results.
    FOR = auto()  # A Loop; the collection, the condition, the value and, for an object, the key.
    TEMPLATE = auto()  # None; the pieces to join.
    JOIN = auto()  # None; a FOR whose results are joined as text.
    TRAVERSAL = auto()  # None; what it starts from, then steps of the next three forms.
    ATTRIBUTE = auto()  # The name.
    INDEX = auto()  # None; the key.
    SPLAT = auto()  # None; the steps to take from each member.
    UNSUPPORTED = auto()


class Span(NamedTuple):
    """A place in a file of a module's folder. The bytes count in its text as UTF-8 with `\\n` line ends."""

    file: str
    line: int
    start: int
    end: int


class Expression(NamedTuple):
    form: Form
    span: Span
    detail: Any = None
    parts: tuple["Expression", ...] = ()

    @property
    def text(self) -> str | None:
        """The value of a literal string, and None for any other expression."""
        return self.detail if self.form is Form.LITERAL and isinstance(self.detail, str) else None

    @property
    def pairs(self) -> Iterator[tuple["Expression", "Expression"]]:
        """The keys of an object, each with its value."""
        return zip(self.parts[::2], self.parts[1::2], strict=False)


class Loop(NamedTuple):
    """The variables of a `for` expression, and whether it groups its results with `...`."""

    key: str | None
    value: str
    groups: bool = False


class Body(NamedTuple):
    """A block with its arguments and nested blocks."""

    # The block's type, then its labels.
    header: tuple[str, ...]
    span: Span
    arguments: Mapping[str, Expression]
    blocks: tuple["Body", ...] = ()

    @property
    def name(self) -> str:
        """The type of a nested block, whether it is static or dynamic."""
        return self.header[-1 if self.header[0] == "dynamic" else 0]

    @property
    def is_sensitive(self) -> bool:
        """Tells whether a variable or an output is marked `sensitive` or `ephemeral`, or may be."""
        flags = filter(None, map(self.arguments.get, ("sensitive", "ephemeral")))
        return any(flag.detail is not False for flag in flags)

    def overridden(self, override: "Body") -> "Body":
        """Merges the same block of an override file, whose nested blocks replace all those of their type."""
        replaced = {block.name for block in override.blocks} - {"lifecycle"} | override.arguments.keys()
        kept = tuple(block for block in self.blocks if block.name not in replaced)
        arguments = {name: value for name, value in self.arguments.items() if name not in replaced}
        return self._replace(arguments=arguments | dict(override.arguments), blocks=kept + override.blocks)

"""Lists the blocks and expressions of a file with their places, and what encloses each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from azdrift.terraform.configuration.expressions import Body, Expression, Form
from azdrift.terraform.configuration.json_syntax import json_document
from azdrift.terraform.configuration.native_syntax import parse

COLLECTIONS = (Form.OBJECT, Form.TUPLE)


@dataclass(eq=False)
class OutlineNode:
    """Describes a block, an expression or a whole file. Its offsets count in `text`."""

    file: str
    # This is the whole file, as UTF-8 with `\n` line endings.
    text: bytes = field(repr=False)
    start: int
    end: int
    # A block or a whole file has no expression.
    expression: Expression | None = None
    parent: "OutlineNode | None" = field(default=None, repr=False)
    # The node has this name in its block or object.
    key: str | None = None
    # Its entry starts here, which is at its key if it has one.
    entry: int = 0
    header: tuple[str, ...] = ()
    children: list["OutlineNode"] = field(default_factory=list, repr=False)

    @property
    def form(self) -> Form | None:
        return self.expression.form if self.expression else None

    @property
    def is_json(self) -> bool:
        return self.file.endswith(".json")

    @property
    def takes_keys(self) -> bool:
        return self.form in (None, Form.OBJECT)

    @property
    def is_constant(self) -> bool:
        return all(node.form in (Form.LITERAL, *COLLECTIONS) for node in self.walk())

    def walk(self) -> Iterator["OutlineNode"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def ancestors(self) -> Iterator["OutlineNode"]:
        """Yields all that encloses it, nearest first."""
        if self.parent:
            yield self.parent
            yield from self.parent.ancestors()


@lru_cache(maxsize=256)
def outline(file: str, text: bytes) -> OutlineNode:
    """Parses a file into its tree of nodes, or raises DocumentError."""
    if file.endswith(".json"):
        return _expression(file, text, json_document(text, file), None)
    whole = OutlineNode(file, text, 0, len(text))
    for piece in parse(text, file):
        _fill(whole, piece)
    return whole


def _fill(node: OutlineNode, body: Body) -> None:
    for name, value in body.arguments.items():
        child = _expression(node.file, node.text, value, node)
        child.key, child.entry = name, node.text.rfind(name.encode(), 0, child.start)
        node.children.append(child)
    for block in body.blocks:
        start, end = block.span.start, block.span.end
        node.children.append(
            OutlineNode(node.file, node.text, start, end, None, node, None, start, block.header)
        )
        _fill(node.children[-1], block)
    node.children.sort(key=lambda child: child.start)


def _expression(file: str, text: bytes, expression: Expression, parent: OutlineNode | None) -> OutlineNode:
    start, end = expression.span.start, expression.span.end
    node = OutlineNode(file, text, start, end, expression, parent, entry=start)
    is_object = expression.form is Form.OBJECT
    parts = expression.parts
    node.children = [_expression(file, text, part, node) for part in (parts[1::2] if is_object else parts)]
    for key, child in zip(parts[::2] if is_object else (), node.children, strict=False):
        child.key, child.entry = str(key.detail) if key.form is Form.LITERAL else None, key.span.start
    return node

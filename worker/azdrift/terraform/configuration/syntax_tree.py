"""Parses HCL with tree-sitter, into nodes that know their line and their bytes.

A file is either parsed whole or refused with a line number, since what tree-sitter makes of a broken
file is a guess. Its trees take hundreds of bytes for each byte of code, so a file is parsed one top-level
block at a time, and a block's size is limited.

Positions refer to the file as UTF-8 with `\\n` line endings. Two habits of the grammar matter to whoever
evaluates a tree: `a.b[0]` is three sibling nodes, not one, and so is such an operand of an operator.
"""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import tree_sitter_hcl
from tree_sitter import Language, Node, Parser, Range

from azdrift.model.documents import DocumentError, text_of

MAX_BLOCK_BYTES = 2**20
# These limit the processor time for a file. Real code needs a fifth of it, but some broken text is quadratic.
FREE_SECONDS = 1.0
SECONDS_PER_BYTE = 3e-6

_HCL = Language(tree_sitter_hcl.language())
# A line that probably starts a top-level block. It may turn out to be within a heredoc or a comment.
_BLOCK_START = re.compile(rb'^\w++ ++["{]|\Z', re.MULTILINE)
# The grammar refuses two things that Terraform accepts: a number such as `1e3`, and an object's key in
# parentheses after a value that is a bare name. The parser is shown a stand-in of the same length.
_EXPONENT = re.compile(rb"(?<![\w.-])(-?\d++)([eE][+-]?)(?=\d)")
_KEY_AFTER_NAME = re.compile(rb"(= \w++\n)[ \t](?=[ \t]*+\([^\n=]*+=[^=>])")


@dataclass(frozen=True, slots=True)
class Syntax:
    """One node of the grammar. `node.start_byte` and `node.end_byte` are its place in `source`."""

    node: Node
    source: bytes = field(repr=False)

    @property
    def type(self) -> str:
        return self.node.type

    @property
    def text(self) -> str:
        return self.source[self.node.start_byte : self.node.end_byte].decode()

    @property
    def line(self) -> int:
        return self.node.start_point[0] + 1

    @property
    def parts(self) -> list["Syntax"]:
        """The nodes directly below this one, without comments, brackets and quotes."""
        return [
            Syntax(child, self.source)
            for child in self.node.named_children
            if not child.is_extra and not child.type.endswith(("_start", "_end"))
        ]


def normalised(content: bytes) -> bytes:
    """Returns a file as UTF-8 with `\\n` line endings, which is what all positions refer to."""
    return re.sub(r"\r\n?", "\n", text_of(content)).encode()


def trees_of(content: bytes) -> Iterator[Syntax]:
    """Yields a tree for each consecutive piece of a file. Raises DocumentError."""
    source = normalised(content) + b"\n"
    shown = _EXPONENT.sub(lambda number: number[1] + b"0" * len(number[2]), source)
    shown = _KEY_AFTER_NAME.sub(rb"\1,", shown)
    deadline = time.thread_time() + FREE_SECONDS + SECONDS_PER_BYTE * len(source)
    start = row = 0
    while start < len(source):
        root, end = _next_piece(shown, start, row, deadline)
        yield Syntax(root, source)
        start, row = end, row + source.count(b"\n", start, end)


def _next_piece(source: bytes, start: int, row: int, deadline: float) -> tuple[Node, int]:
    """Parses up to the next block. If that fails, the cut may be to blame, so the piece is doubled."""
    end = start
    while True:
        end = next(_BLOCK_START.finditer(source, 2 * end - start + 1)).start()
        if end - start > MAX_BLOCK_BYTES:
            raise syntax_error(
                f"a block is larger than {MAX_BLOCK_BYTES // 2**20} MiB or is not valid", row + 1
            )
        piece = Range((row, 0), (row + source.count(b"\n", start, end), 0), start, end)
        root = _tree(source, piece, deadline)
        if not root.has_error:
            return root, end
        if end == len(source):
            raise syntax_error("the syntax is not valid", _line_of_error(root))


def _line_of_error(node: Node) -> int:
    # A missing bracket or quote has no width, so the line is that of the opening one.
    while inner := [
        child for child in node.children if child.has_error and child.end_byte > child.start_byte
    ]:
        node = inner[0]
    return node.start_point[0] + 1


def _tree(source: bytes, piece: Range, deadline: float) -> Node:
    def read(at: int, _point: object) -> bytes:
        """Stops the parser, once it is late, by pretending that the file has ended."""
        return source[at : at + 4096] if time.thread_time() < deadline else b""

    tree = Parser(_HCL, included_ranges=[piece]).parse(read)
    if time.thread_time() >= deadline:
        raise syntax_error("a block takes too long to parse", piece.start_point[0] + 1)
    return tree.root_node


def syntax_error(cause: str, line: int) -> DocumentError:
    return DocumentError(f"cannot be parsed: {cause} at line {line}")

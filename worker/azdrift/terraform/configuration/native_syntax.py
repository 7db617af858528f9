"""Reads `.tf` and `.tofu` files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from azdrift.model.documents import text_of
from azdrift.terraform.configuration.declarations import Call, Declarations
from azdrift.terraform.configuration.literals import native_literals
from azdrift.terraform.configuration.outline import WANTED, Wanted, outline, syntax_error
from azdrift.terraform.configuration.references import string_literal

if TYPE_CHECKING:
    from lark import Tree

# Of one block's outline. python-hcl2 takes hundreds of bytes for each character that it parses.
MAX_OUTLINE = 200_000

# Unlike Terraform, it knows only ASCII names, and wants a closing brace after an escaped `${` or `%{`.
_MISREAD = re.compile(r"[^\W\x00-\x7f]|\$\$\{|%%\{")


@dataclass(slots=True)
class _Value:
    text: str
    # The text of each member, when the value is a list.
    members: list[str] | None


@dataclass(slots=True)
class Block:
    # The type, then the labels.
    header: list[str]
    values: dict[str, _Value] = field(default_factory=dict)
    blocks: list["Block"] = field(default_factory=list)


def read_native(content: bytes) -> Declarations:
    """Raises DocumentError."""
    declarations, text = Declarations(), _text(content)
    blocks, literals = _parse(text, WANTED).blocks, native_literals(text)
    for block in blocks:
        values = block.values
        match block.header:
            case ["resource", kind, name]:
                declarations.add_resource(kind, name, _arguments(block), _ignored(block), next(literals, {}))
            case ["module", name]:
                declarations.calls.append((name, Call(_setting(block, "source"), _setting(block, "version"))))
            case ["moved"] if "from" in values and "to" in values:
                declarations.add_move(values["from"].text, values["to"].text)
    return declarations


def parse(content: bytes, wanted: Wanted = WANTED) -> Block:
    """Raises DocumentError."""
    return _parse(_text(content), wanted)


def _text(content: bytes) -> str:
    return re.sub(r"\r\n?", "\n", text_of(content)) + "\n"


def _arguments(resource: Block) -> Iterator[str]:
    yield from resource.values
    for block in resource.blocks:
        yield block.header[-1] if block.header[0] == "dynamic" else block.header[0]


def _ignored(resource: Block) -> Iterator[str]:
    for block in resource.blocks:
        if value := block.values.get("ignore_changes"):
            if value.members is not None:
                yield from map(_unquoted, value.members)
            else:
                yield "*" if _unquoted(value.text) == "all" else ""


def _setting(block: Block, name: str) -> str | None:
    return (string_literal(block.values[name].text) or "") if name in block.values else None


def _unquoted(text: str) -> str:
    return string_literal(text) or text


def _parse(text: str, wanted: Wanted) -> Block:
    whole = Block([])
    for statements in _top_level(text, outline(text, wanted)):
        part = _parse_statements(text, statements)
        whole.values |= part.values
        whole.blocks += part.blocks
    return whole


def _top_level(text: str, statements: Iterable[tuple[int, str]]) -> Iterator[list[tuple[int, str]]]:
    """Each block's statements by themselves, so that the parser's memory does not grow with the file."""
    group: list[tuple[int, str]] = []
    depth = length = 0
    for at, statement in statements:
        group.append((at, statement))
        length += len(statement)
        if length > MAX_OUTLINE:
            raise syntax_error(text, group[0][0], "a block is too large")
        depth += (text[at] == "{" and statement.endswith("{")) - (text[at] == "}")
        if not depth:
            yield group
            group, length = [], 0


def _parse_statements(text: str, statements: list[tuple[int, str]]) -> Block:
    import hcl2
    from lark import UnexpectedInput

    short = "\n".join(statement for _, statement in statements)
    try:
        # We take text by position, so stand-ins do no harm.
        tree = hcl2.parses_to_tree(_MISREAD.sub(lambda found: "x" * len(found[0]), short))
    except UnexpectedInput as error:
        # Its message quotes the file.
        line = error.line if 0 < error.line <= len(statements) else len(statements)
        raise syntax_error(text, statements[line - 1][0], "the syntax is not valid") from None
    return _block(short, [], _branches(tree)[0])


def _block(text: str, header: list[str], body: "Tree[Any]") -> Block:
    block = Block(header)
    for statement in _branches(body):
        *names, last = _branches(statement)
        words = [_unquoted(_spelling(text, name)) for name in names]
        if statement.data == "block":
            block.blocks.append(_block(text, words, last))
        else:
            inner = _branches(last)
            is_list = last.data == "expr_term" and inner[0].data == "tuple"
            members = [_spelling(text, member) for member in _branches(inner[0])] if is_list else None
            block.values[words[0]] = _Value(_spelling(text, last), members)
    return block


def _branches(tree: "Tree[Any]") -> list["Tree[Any]"]:
    return [
        child for child in tree.children if not isinstance(child, str) and child.data != "new_line_or_comment"
    ]


def _spelling(text: str, tree: "Tree[Any]") -> str:
    return text[tree.meta.start_pos : tree.meta.end_pos].strip()

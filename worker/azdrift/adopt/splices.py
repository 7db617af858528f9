"""Replaces, adds and removes entries in the text of a file, and leaves its comments and layout alone."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from azdrift.adopt.outline import OutlineNode
from azdrift.advice import hcl
from azdrift.model.documents import Json
from azdrift.terraform.configuration.expressions import Form

_AFTER_ENTRY = re.compile(rb"[ \t]*(,?)[ \t]*((?:#|//)[^\n]*)?(\n|\Z)?")


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


class TextEdit(NamedTuple):
    file: str
    # This is all of the file's new text.
    text: bytes


def edit(node: OutlineNode, splices: Iterable[Splice]) -> TextEdit:
    text = node.text
    for start, end, new in sorted(splices, key=lambda splice: splice[:2])[::-1]:
        text = text[:start] + new.encode() + text[end:]
    return TextEdit(node.file, text)


def replacing(node: OutlineNode, value: Json) -> list[Splice]:
    return [Splice(node.start, node.end, _joined(_written(node, value), _indent(node, node.entry)))]


def replacing_piece(template: OutlineNode, old: str, new: str) -> list[Splice]:
    """Replaces a piece of a quoted template's own text, if it can be told from the rest."""
    written = hcl.quoted(old)[1:-1].encode()
    if template.text.count(written, template.start, template.end) != 1:
        return []
    start = template.text.index(written, template.start)
    return [Splice(start, start + len(written), hcl.quoted(new)[1:-1])]


def removing(node: OutlineNode) -> list[Splice]:
    text, after = node.text, _AFTER_ENTRY.match(node.text, node.end)
    assert after
    assert node.parent
    position = node.parent.children.index(node)
    if not _starts_a_line(node) or after[3] is None or (node.is_json and not after[1]):
        if position and not after[1]:
            return [Splice(node.parent.children[position - 1].end, node.end)]
        return [Splice(node.entry, after.start(2) if after[2] else after.end())]
    start, end = _line_start(node, node.entry), after.end()
    if text[:start].endswith(b"\n\n") and re.match(rb"\n|\s*\}|\Z", text[end:]):
        start -= 1
    if after[2]:
        return [Splice(node.entry, after.start(2))]
    run = _aligned_run(node)
    return [Splice(start, end), *_aligning([other for other in run if other is not node], 0)[0]]


def adding(holder: OutlineNode, key: str | None, value: Json) -> list[Splice]:
    """Adds an argument to a block, an entry to an object, or with no key a member to a list."""
    lines = _written(holder, value)
    if key is None:
        return _adding(holder, lines, holder.children)
    if holder.is_json:
        return _adding(holder, hcl.wrapped(f"{json.dumps(key)}: ", lines, ""), holder.children)
    earlier = [child for child in holder.children if child.expression]
    is_inline = holder.form is Form.OBJECT and earlier and not _starts_a_line(earlier[-1])
    if is_inline and len(lines) == 3 and lines[0] == "{":
        # An object with one entry stays on the line that it joins.
        lines = [" ".join(map(str.strip, lines))]
    is_quoted = earlier and all(holder.text.startswith(b'"', child.entry) for child in earlier)
    name = hcl.quoted(key) if is_quoted else hcl.key(key)
    aligning, width = _aligning(_aligned_run(earlier[-1]) if earlier and len(lines) == 1 else [], len(name))
    return [*aligning, *_adding(holder, hcl.wrapped(f"{name:<{width}} = ", lines, ""), earlier)]


def adding_block(holder: OutlineNode, lines: hcl.Lines) -> list[Splice]:
    """Adds a nested block after the last one of its type, or else at the end."""
    alike = [child for child in holder.children if child.header == (lines[0].split()[0],)]
    return _adding(holder, ["", *lines] if holder.children else lines, alike or holder.children)


def _adding(holder: OutlineNode, lines: hcl.Lines, earlier: list[OutlineNode]) -> list[Splice]:
    text, outer = holder.text, _indent(holder, holder.start)
    if not earlier and holder.parent is None and not holder.is_json:
        start = "\n" if text and not text.endswith(b"\n") else ""
        return [Splice(len(text), len(text), f"{start}{_joined(lines, '')}\n")]
    if not earlier:
        inner = _indent(holder, holder.children[0].entry) if holder.children else outer + "  "
        opening = text.index(b"[" if holder.form is Form.TUPLE else b"{", holder.start) + 1
        if b"\n" in text[opening : holder.end]:
            at = text.index(b"\n", opening)
            return [Splice(at, at, _joined(["", *lines], inner))]
        if holder.form is Form.TUPLE and len(lines) == 1:
            return [Splice(opening, opening, lines[0])]
        return [Splice(opening, holder.end - 1, f"{_joined(['', *lines], inner)}\n{outer}")]
    last, indent = earlier[-1], _indent(holder, earlier[-1].entry)
    after = _AFTER_ENTRY.match(text, last.end)
    assert after
    if _starts_a_line(last) and after[3] is not None:
        needs_comma = not after[1] and (holder.is_json or holder.form is Form.TUPLE)
        added = _joined(["", *lines], indent) + after[1].decode()
        return [Splice(last.end, last.end, "," * needs_comma), Splice(after.start(3), after.start(3), added)]
    if holder.expression:
        return [Splice(last.end, last.end, f", {_joined(lines, indent)}")]
    # A block on one line can hold only one argument, so it is opened up.
    inside = [text[last.entry : last.end].decode(), *lines]
    opening = text.rindex(b"{", 0, last.entry) + 1
    return [Splice(opening, holder.end - 1, f"{_joined(['', *inside], outer + '  ')}\n{outer}")]


def _aligned_run(node: OutlineNode) -> list[OutlineNode]:
    """Returns the neighbouring entries whose equals signs are in one column with this one's."""
    assert node.parent
    run: list[OutlineNode] = []
    for other in node.parent.children:
        is_short = other.key and _starts_a_line(other) and b"\n" not in node.text[other.entry : other.end]
        if not is_short or (run and node.text.count(b"\n", run[-1].end, other.entry) != 1):
            if node in run:
                break
            run = []
        if is_short:
            run.append(other)
    leads = {len(_lead(other)) for other in run}
    return run if node in run and len(leads) == 1 and all(_lead(it).endswith(" = ") for it in run) else []


def _aligning(run: list[OutlineNode], at_least: int) -> tuple[list[Splice], int]:
    """Returns what puts the equals signs where `terraform fmt` would, and the width of the keys."""
    names = [_lead(node)[:-2].rstrip() for node in run]
    width = max([at_least, *map(len, names)])
    pairs = zip(run, names, strict=True)
    return [Splice(node.entry, node.start, f"{name:<{width}} = ") for node, name in pairs], width


def _written(node: OutlineNode, value: Json) -> hcl.Lines:
    if not node.is_json:
        return hcl.expression(value)
    return json.dumps(value, indent=2, ensure_ascii=False).split("\n")


def _joined(lines: hcl.Lines, indent: str) -> str:
    return "\n".join([lines[0], *(indent + line if line else "" for line in lines[1:])])


def _lead(node: OutlineNode) -> str:
    return node.text[node.entry : node.start].decode()


def _line_start(node: OutlineNode, at: int) -> int:
    return node.text.rfind(b"\n", 0, at) + 1


def _starts_a_line(node: OutlineNode) -> bool:
    return not node.text[_line_start(node, node.entry) : node.entry].strip()


def _indent(node: OutlineNode, at: int) -> str:
    line = node.text[_line_start(node, at) : at].decode()
    return line[: len(line) - len(line.lstrip())]

"""Reads `.tf.json`, `.tofu.json` and `.tfvars.json` files, keeping the place of each value."""

import json
import re
import unicodedata
from collections.abc import Iterator

from azdrift.model.documents import DocumentError, parse_json
from azdrift.terraform.configuration.expressions import Body, Expression, Form, Span
from azdrift.terraform.configuration.native_syntax import expression_in, number_in
from azdrift.terraform.configuration.syntax_tree import normalised

_TOP = "its top level"
# JSON does not tell a nested block from an argument. These are the blocks that we read within each type of
# block, with the number of labels that each has. A provider's own blocks are read as arguments.
_LABELS = {
    _TOP: {
        "resource": 2,
        "data": 2,
        "module": 1,
        "variable": 1,
        "output": 1,
        "locals": 0,
        "moved": 0,
        "terraform": 0,
    },
    "resource": {"dynamic": 1, "lifecycle": 0},
    "dynamic": {"content": 0},
    "content": {"dynamic": 1},
    "terraform": {"encryption": 0},
    "encryption": {"key_provider": 2, "method": 2},
}
_WITHOUT_TEMPLATES = (_TOP, "terraform", "variable", "lifecycle", "moved")
# A type is written once but is part of the name of each resource below it, so a long one would multiply.
_LONGEST_TYPE = 200
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[][{}\n]|[\w.+-]++')
_END = "END_OF_THE_JSON_STRING"


def json_document(content: bytes, file: str) -> Expression:
    """Returns a document in which every string is a literal. Raises DocumentError."""
    # This refuses a file that is invalid or past the limits, so the tokens below need no checks.
    parse_json(content)
    line, opened = 1, [(Span(file, 1, 0, 0), list[Expression]())]
    for token in _TOKEN.finditer(normalised(content)):
        text, span = token[0], Span(file, line, *token.span())
        if text == b"\n":
            line += 1
        elif text in b"[{":
            opened.append((span, []))
        elif text in b"]}":
            start, parts = opened.pop()
            form = Form.TUPLE if text == b"]" else Form.OBJECT
            opened[-1][1].append(Expression(form, start._replace(end=span.end), None, tuple(parts)))
        else:
            opened[-1][1].append(_scalar(text.decode(), span))
    return opened[0][1][0]


def _scalar(text: str, span: Span) -> Expression:
    if text[0] == '"':
        return Expression(Form.LITERAL, span, unicodedata.normalize("NFC", json.loads(text)))
    if text[0].isalpha():
        return Expression(Form.LITERAL, span, json.loads(text))
    number = number_in(text)
    return Expression(Form.UNSUPPORTED if number is None else Form.LITERAL, span, number)


def json_blocks(content: bytes, file: str, within: str = _TOP) -> tuple[Body, ...]:
    """Returns the blocks of a file, or of a document that is the body of a block. Raises DocumentError."""
    return _body((within,), json_document(content, file)).blocks


def _blocks(header: tuple[str, ...], value: Expression, labels: int) -> Iterator[Body]:
    """Yields the blocks below so many more labels. Each label is the name of an object's member."""
    if not labels:
        yield from (_body(header, body) for body in _listed(value))
        return
    for label, inner in _members(value, header[0]):
        if header == ("resource",) and len(label) > _LONGEST_TYPE:
            raise DocumentError(f"names a resource type of more than {_LONGEST_TYPE} characters")
        yield from _blocks((*header, label), inner, labels - 1)


def _body(header: tuple[str, ...], body: Expression) -> Body:
    kind, arguments, blocks = header[0], dict[str, Expression](), list[Body]()
    for name, value in _members(body, kind):
        if name in _LABELS.get(kind, ()):
            blocks += _blocks((name,), value, _LABELS[kind][name])
        elif name in arguments:
            arguments[name] = Expression(Form.UNSUPPORTED, value.span)
        elif (kind, name) in (("variable", "type"), ("dynamic", "iterator")):
            arguments[name] = expression_in(str(value.detail), value.span)
        else:
            arguments[name] = value if kind in _WITHOUT_TEMPLATES else _with_templates(value)
    return Body(header, body.span, arguments, tuple(blocks))


def _with_templates(value: Expression) -> Expression:
    if (text := value.text) and ("${" in text or "%{" in text):
        found = expression_in(f"<<{_END}\n{text}\n{_END}", value.span)
        if found.form is Form.LITERAL:
            return found._replace(detail=found.detail[:-1])
        if found.form is not Form.TEMPLATE or "\r" in text or "~}" in text:
            return Expression(Form.UNSUPPORTED, value.span)
        # The heredoc added a line end.
        *parts, last = found.parts
        if last.detail != "\n":
            parts.append(last._replace(detail=last.detail[:-1]))
        return parts[0] if len(parts) == 1 else found._replace(parts=tuple(parts))
    if value.form is Form.OBJECT and any(key.detail in ("dynamic", "//") for key in value.parts[::2]):
        # These mean one thing in a nested block, and another in a map.
        return Expression(Form.UNSUPPORTED, value.span)
    return value._replace(parts=tuple(map(_with_templates, value.parts)))


def _members(value: Expression, what: str) -> Iterator[tuple[str, Expression]]:
    """Yields the members of an object, or of a list of objects. One named `//` is a comment."""
    for item in _listed(value):
        if item.form is Form.OBJECT:
            yield from ((key.detail, member) for key, member in item.pairs if key.detail != "//")
        elif item.form is not Form.LITERAL or item.detail is not None:
            raise DocumentError(f"cannot be parsed: {what} is not made of JSON objects")


def _listed(value: Expression) -> tuple[Expression, ...]:
    return value.parts if value.form is Form.TUPLE else (value,)

"""Reads HCL's native syntax, by turning tree-sitter's nodes into blocks and expressions.

The grammar groups `a ? b : c ? d : e` to the left, where Terraform groups it to the right, and leaves the
steps of `a.b[0]` loose. So operators and steps are laid out in a row here, and grouped again.
"""

import re
from collections import deque
from collections.abc import Iterator
from fractions import Fraction

from azdrift.model.documents import MAX_DEPTH
from azdrift.terraform.configuration.expressions import Body, Expression, Form, Loop, Span
from azdrift.terraform.configuration.references import string_literal
from azdrift.terraform.configuration.syntax_tree import Syntax, syntax_error, trees_of
from azdrift.terraform.configuration.templates import Unsupported, template

MAX_NESTING = 48

_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_GROUPS = ("expression", "operation", "binary_operation", "unary_operation", "conditional")
_STEPS = ("get_attr", "index", "splat")
_NUMBER = re.compile(r"-?\d{1,40}(?:\.\d{1,40})?(?:[eE][+-]?\d{1,2})?")


def parse(content: bytes, file: str) -> Iterator[Body]:
    """Yields a file in consecutive pieces, each as a block with no header. Raises DocumentError."""
    return (_body((), tree, _Reader(file), 0) for tree in trees_of(content))


def native_blocks(content: bytes, file: str) -> Iterator[Body]:
    """Yields a file's top-level blocks. Raises DocumentError."""
    return (block for piece in parse(content, file) for block in piece.blocks)


def expression_in(text: str, span: Span) -> Expression:
    """Parses an expression that stands in no HCL file. All its parts get the same span."""
    try:
        [tree] = trees_of(f"it = {text}".encode(errors="replace"))
        [expression] = _body((), tree, _Reader(span.file, span), 0).arguments.values()
        return expression
    except ValueError:
        return Expression(Form.UNSUPPORTED, span)


def number_in(text: str) -> int | Fraction | None:
    if not text.isascii() or not _NUMBER.fullmatch(text):
        return None
    number = Fraction(text)
    return int(number) if number.denominator == 1 else number


def _body(header: tuple[str, ...], syntax: Syntax, reader: "_Reader", depth: int) -> Body:
    if depth > MAX_DEPTH:
        raise syntax_error(f"it is nested more than {MAX_DEPTH} levels deep", syntax.line)
    arguments, blocks, last_row = {}, [], -1
    for statement in (inner for part in syntax.parts[len(header) :] for inner in part.parts):
        # The grammar also takes a file that is one object, and two statements on one line.
        if statement.type not in ("attribute", "block") or statement.node.start_point[0] == last_row:
            raise syntax_error("the syntax is not valid", statement.line)
        parts, last_row = statement.parts, statement.node.end_point[0]
        if statement.type == "attribute":
            arguments[parts[0].text] = reader.argument(parts[1])
        else:
            words = tuple(string_literal(part.text) or part.text for part in parts if part.type != "body")
            blocks.append(_body(words, statement, reader, depth + 1))
    return Body(header, reader.span(syntax), arguments, tuple(blocks))


def _row(syntax: Syntax) -> Iterator[Syntax]:
    """Yields the operands, steps and operators of an expression in their order, with its parentheses."""
    pending = [syntax.node]
    while pending:
        node = pending.pop()
        if node.type in _GROUPS:
            pending.extend(reversed(node.children))
        elif not node.is_extra:
            yield Syntax(node, syntax.source)


class _Reader:
    def __init__(self, file: str, fixed: Span | None = None) -> None:
        self._file, self._fixed, self._depth = file, fixed, 0

    def span(self, syntax: Syntax) -> Span:
        return self._fixed or Span(self._file, syntax.line, syntax.node.start_byte, syntax.node.end_byte)

    def argument(self, syntax: Syntax) -> Expression:
        self._depth = 0
        try:
            return self.expression(syntax)
        except Unsupported:
            return Expression(Form.UNSUPPORTED, self.span(syntax))

    def expression(self, syntax: Syntax) -> Expression:
        row = deque(_row(syntax))
        found = self._conditional(row)
        if row:
            raise Unsupported
        return found

    def _conditional(self, row: deque[Syntax]) -> Expression:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise Unsupported
        found = self._operation(row, 0)
        if row and row[0].type == "?":
            row.popleft()
            chosen = self._conditional(row)
            row.popleft()
            found = _joined(Form.CONDITIONAL, None, found, chosen, self._conditional(row))
        self._depth -= 1
        return found

    def _operation(self, row: deque[Syntax], lowest: int) -> Expression:
        signs = []
        while row[0].type in ("-", "!"):
            signs.append(row.popleft())
        left = self._operand(row)
        for sign in reversed(signs):
            span = self.span(sign)._replace(end=left.span.end)
            if sign.type == "-" and left.form is Form.LITERAL and type(left.detail) in (int, Fraction):
                left = Expression(Form.LITERAL, span, -left.detail)
            else:
                left = Expression(Form.OPERATION, span, sign.type, (left,))
        while row and _PRECEDENCE.get(row[0].type, -1) >= lowest:
            operator = row.popleft().type
            left = _joined(Form.OPERATION, operator, left, self._operation(row, _PRECEDENCE[operator] + 1))
        return left

    def _operand(self, row: deque[Syntax]) -> Expression:
        if (first := row.popleft()).type == "(":
            found = self._conditional(row)
            last = row.popleft()
        else:
            found, last = self._term(first), first
        steps = []
        while row and row[0].type in _STEPS:
            steps.append(last := row.popleft())
        span = self.span(first)._replace(end=self.span(last).end)
        if steps:
            return Expression(Form.TRAVERSAL, span, None, (found, *self._steps(steps, 0)))
        return found if found.form is Form.LITERAL else found._replace(span=span)

    def _steps(self, steps: list[Syntax], depth: int) -> Iterator[Expression]:
        if depth > MAX_NESTING:
            raise Unsupported
        for at, step in enumerate(steps):
            inner, span = step.parts[0], self.span(step)
            if step.type == "get_attr":
                yield Expression(Form.ATTRIBUTE, span, inner.text)
            elif inner.type == "new_index":
                yield Expression(Form.INDEX, span, None, (self.expression(inner.parts[0]),))
            elif inner.type == "legacy_index":
                yield Expression(Form.INDEX, span, None, (self._number(inner.text[1:], span),))
            else:
                # `[*]` takes all later steps from each member, and `.*` only those written with a dot.
                rest = inner.parts + steps[at + 1 :]
                end = len(rest)
                if inner.type == "attr_splat":
                    end = next((i for i, it in enumerate(rest) if it.text.startswith(("[", ".*"))), end)
                yield Expression(Form.SPLAT, span, None, tuple(self._steps(rest[:end], depth + 1)))
                yield from self._steps(rest[end:], depth + 1)
                return

    def _term(self, syntax: Syntax) -> Expression:
        span, parts = self.span(syntax), syntax.parts
        match syntax.type:
            case "literal_value" | "collection_value" | "template_expr" | "for_expr":
                return self._term(parts[0])
            case "numeric_lit":
                return self._number(syntax.text, span)
            case "bool_lit" | "null_lit":
                return Expression(Form.LITERAL, span, {"true": True, "false": False}.get(syntax.text))
            case "string_lit" if (text := string_literal(syntax.text)) is not None:
                return Expression(Form.LITERAL, span, text)
            case "quoted_template" | "heredoc_template":
                return template(syntax, span, self.expression)
            case "variable_expr":
                return Expression(Form.NAME, span, syntax.text)
            case "tuple":
                return Expression(Form.TUPLE, span, None, tuple(map(self.expression, parts)))
            case "object":
                pairs = ((self._key(item.parts[0]), self.expression(item.parts[1])) for item in parts)
                return Expression(Form.OBJECT, span, None, tuple(part for pair in pairs for part in pair))
            case "function_call":
                given = parts[1].parts if len(parts) > 1 else []
                arguments = tuple(self.expression(part) for part in given if part.type != "ellipsis")
                return Expression(Form.CALL, span, (parts[0].text, len(arguments) < len(given)), arguments)
            case "for_tuple_expr" | "for_object_expr":
                return self._loop(parts, span)
        raise Unsupported

    def _key(self, syntax: Syntax) -> Expression:
        if re.fullmatch(r"[^\W\d][\w-]*", syntax.text):
            return Expression(Form.LITERAL, self.span(syntax), syntax.text)
        return self.expression(syntax)

    def _loop(self, parts: list[Syntax], span: Span) -> Expression:
        *names, collection = parts[0].parts
        results = [self.expression(part) for part in reversed(parts) if part.type == "expression"]
        condition = Expression(Form.LITERAL, span, True)
        if parts[-1].type == "for_cond":
            condition = self.expression(parts[-1].parts[0])
        groups = any(part.type == "ellipsis" for part in parts)
        loop = Loop(names[0].text if len(names) == 2 else None, names[-1].text, groups)
        return Expression(Form.FOR, span, loop, (self.expression(collection), condition, *results))

    def _number(self, text: str, span: Span) -> Expression:
        if (number := number_in(text)) is None:
            raise Unsupported
        return Expression(Form.LITERAL, span, number)


def _joined(form: Form, detail: object, *parts: Expression) -> Expression:
    return Expression(form, parts[0].span._replace(end=parts[-1].span.end), detail, parts)

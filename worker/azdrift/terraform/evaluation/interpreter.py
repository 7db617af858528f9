"""Evaluates one expression. What `var`, `local` and the other names mean is up to its scope."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from azdrift.terraform.configuration.expressions import Expression, Form, Span
from azdrift.terraform.configuration.native_syntax import expression_in
from azdrift.terraform.evaluation.conversion import SEQUENCES, convert, has_order, in_order, required, unify
from azdrift.terraform.evaluation.functions.calling import call
from azdrift.terraform.evaluation.operators import entries, index, operate
from azdrift.terraform.evaluation.text_files import READERS
from azdrift.terraform.evaluation.values import (
    ANY,
    BOOL,
    CHARACTERS_PER_UNIT,
    STRING,
    CodePlace,
    Invalid,
    Type,
    Unsure,
    Value,
    checked_size,
    mapping,
    scalar,
    sequence,
    unknown,
)

# This limits how deep expressions nest, counted through all the variables, locals and outputs on the way.
MAX_DEPTH = 120

Bindings = Mapping[str, Value]


class Exhausted(Exception):
    """The budget is spent."""


@dataclass(slots=True)
class WorkLimit:
    """The work that is left. It is counted rather than timed, so every machine gives the same answers."""

    left: int
    depth: int = 0

    def spend(self, units: int) -> None:
        self.left -= units
        if self.left < 0:
            raise Exhausted


class Scope(Protocol):
    budget: WorkLimit

    def source(self, span: Span) -> CodePlace: ...

    def text_file(self, path: Expression) -> str | None: ...

    def resolve(self, name: str, steps: Sequence[Expression]) -> tuple[Value, int]:
        """Returns what a reference starts with, and how many of its steps that took."""


# An expression costs as much as ten members of a value.
_EXPRESSION_COST = 10
_END = "END_OF_TEMPLATE_FILE"


class Interpreter:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._budget = scope, scope.budget
        # `try` and `can` need the count of unknown values, since any of them may fail once it is known,
        # and the values that an attempt looked at, since those decide whether it fails.
        self._doubts = 0
        self._seen: list[Value] | None = None

    def settled(self, expression: Expression, names: Bindings) -> Value:
        """Evaluates an expression. One that Terraform would refuse is unknown."""
        try:
            return self.evaluate(expression, names)
        except Invalid:
            return unknown()

    def evaluate(self, expression: Expression, names: Bindings) -> Value:
        """Evaluates an expression. Raises Invalid for a wrong one, and Exhausted past the work limit."""
        self._budget.spend(_EXPRESSION_COST)
        self._budget.depth += 1
        try:
            value = unknown() if self._budget.depth > MAX_DEPTH else self._value(expression, names)
        except Unsure:
            value = self._unknown(expression.parts, names)
        finally:
            self._budget.depth -= 1
        self._budget.spend(len(value.literals))
        self._doubts += not value.is_known
        if self._seen is not None:
            self._seen.append(value)
        if value.source:
            return value
        is_one_literal = len(value.literals) == 1 and value.is_known and not value.depth
        source = min(value.literals) if is_one_literal else self._scope.source(expression.span)
        return replace(value, source=source)

    def _value(self, expression: Expression, names: Bindings) -> Value:
        form, _, detail, parts = expression
        match form:
            case Form.LITERAL:
                source = self._scope.source(expression.span)
                return replace(scalar(detail), source=source, literals=frozenset([source]))
            case Form.NAME:
                return names.get(detail) or unknown()
            case Form.TRAVERSAL:
                return self._traversal(parts[0], parts[1:], names)
            case Form.TUPLE:
                return sequence([self.evaluate(part, names) for part in parts])
            case Form.OBJECT:
                return self._object(parts, names)
            case Form.OPERATION:
                return self._operation(detail, parts, names)
            case Form.CONDITIONAL:
                return self._conditional(parts, names)
            case Form.FOR:
                return self._loop(expression, names)
            case Form.TEMPLATE:
                return self._joined(self._operands(parts, names))
            case Form.JOIN:
                pieces = self.evaluate(parts[0], names)
                return self._joined(list(pieces.data)).within(pieces) if pieces.is_known else pieces
            case Form.CALL if detail[0] in ("try", "can") and not detail[1]:
                return self._attempt(detail[0], parts, names)
            case Form.CALL if detail[0] in READERS and not detail[1] and parts:
                return self._file(expression, names)
            case Form.CALL:
                return self._call(expression, names)
        return unknown()

    def _operands(self, parts: Sequence[Expression], names: Bindings) -> list[Value]:
        values = [self.evaluate(part, names) for part in parts]
        self._budget.spend(sum(value.size for value in values))
        return values

    def _unknown(self, parts: Sequence[Expression], names: Bindings) -> Value:
        """Returns an unknown value with the marks of all that these expressions refer to."""
        found, pending = [], list(parts)
        while pending:
            part = pending.pop()
            self._budget.spend(1)
            if part.form is Form.NAME or (part.form is Form.TRAVERSAL and part.parts[0].form is Form.NAME):
                found.append(self.settled(part, names))
                self._budget.spend(found[-1].size)
            else:
                pending.extend(part.parts)
        return unknown(*found)

    def _traversal(self, start: Expression, steps: Sequence[Expression], names: Bindings) -> Value:
        if start.form is Form.NAME and start.detail not in names:
            value, taken = self._scope.resolve(start.detail, steps)
            return self._follow(value, steps[taken:], names)
        doubts, value = self._doubts, self.evaluate(start, names)
        if start.form is Form.NAME:
            self._doubts = doubts
        return self._follow(value, steps, names)

    def _follow(self, value: Value, steps: Sequence[Expression], names: Bindings) -> Value:
        for step in steps:
            if self._seen is not None:
                self._seen.append(value)
            if step.form is Form.SPLAT:
                value = self._splat(value, step.parts, names)
            elif step.form is Form.INDEX:
                key = self.evaluate(step.parts[0], names)
                self._budget.spend(0 if key.is_known else value.size)
                value = index(value, key)
            else:
                value = index(value, scalar(step.detail))
        return value

    def _splat(self, value: Value, steps: Sequence[Expression], names: Bindings) -> Value:
        self._budget.spend(value.size)
        if not value.is_known:
            return unknown(value)
        alone = () if value.data is None else (value,)
        members = in_order(value) if value.type.kind in SEQUENCES else alone
        self._budget.spend(_EXPRESSION_COST * len(members))
        found = sequence([self._follow(member, steps, names) for member in members]).within(value)
        self._doubts += not all(member.is_known for member in found.members)
        return convert(found, Type("list", (ANY,))) if value.type.kind in ("list", "set") else found

    def _object(self, parts: Sequence[Expression], names: Bindings) -> Value:
        keys = [required(self.evaluate(part, names), STRING) for part in parts[::2]]
        members = [self.evaluate(part, names) for part in parts[1::2]]
        if not all(key.is_known for key in keys):
            raise Unsure
        computed = [key for key, part in zip(keys, parts[::2], strict=True) if part.form is not Form.LITERAL]
        return mapping({key.data: it for key, it in zip(keys, members, strict=True)}).within(*computed)

    def _operation(self, sign: str, parts: Sequence[Expression], names: Bindings) -> Value:
        try:
            return operate(sign, self._operands(parts, names))
        except Invalid:
            # Whether `false && failure` fails depends on the version of Terraform.
            if sign in ("&&", "||"):
                raise Unsure from None
            raise

    def _conditional(self, parts: Sequence[Expression], names: Bindings) -> Value:
        condition = required(self.evaluate(parts[0], names), BOOL)
        if not condition.is_known:
            return self._unknown(parts[1:], names).within(condition)
        chosen = self.evaluate(parts[1 if condition.data else 2], names)
        doubts, unused = self._doubts, parts[2 if condition.data else 1]
        try:
            other = self.evaluate(unused, names)
        except Invalid:
            # A failure in the other result is ignored. It keeps a type only if its form gives it one.
            is_typed = unused.form not in (Form.TRAVERSAL, Form.CALL, Form.FOR, Form.OPERATION)
            other = unknown() if is_typed and chosen.data not in ((), {}) else scalar(None)
        self._doubts = doubts
        self._budget.spend(chosen.size + other.size)
        try:
            chosen = convert(chosen, unify([chosen.type, other.type]))
        except Invalid:
            raise Unsure from None
        # Terraform marks the result if either side is sensitive, but the other side's secret is not in it.
        return chosen.within(condition)

    def _loop(self, expression: Expression, names: Bindings) -> Value:
        loop, (listed, condition, result, *keyed) = expression.detail, expression.parts
        collection = self.evaluate(listed, names)
        if not collection.is_known or not (has_order(collection) or (keyed and not loop.groups)):
            raise Unsure
        self._budget.spend(collection.size)
        groups: dict[str, list[Value]] = {}
        deciding, size = [collection], 0
        for key, member in entries(collection):
            inner = {**names, loop.key or loop.value: key, loop.value: member}
            if condition.form is not Form.LITERAL or condition.detail is not True:
                deciding.append(required(self.evaluate(condition, inner), BOOL))
                if not deciding[-1].is_known:
                    raise Unsure
                if not deciding[-1].data:
                    continue
            name = required(self.evaluate(keyed[0], inner), STRING) if keyed else scalar("")
            if not name.is_known:
                raise Unsure
            if keyed and not loop.groups and name.data in groups:
                raise Invalid
            # A key decides only where its own member goes, unless it is a secret.
            deciding.append(replace(name, literals=frozenset()))
            value = self.evaluate(result, inner).within(name)
            size = checked_size(size + value.size)
            groups.setdefault(name.data, []).append(value)
        if keyed:
            found = mapping({name: sequence(it) if loop.groups else it[0] for name, it in groups.items()})
        else:
            found = sequence(groups.get("", ()))
        return found.within(*deciding)

    def _joined(self, pieces: list[Value]) -> Value:
        texts = [required(piece, STRING) for piece in pieces]
        if not all(text.is_known for text in texts):
            return unknown(*texts, of_type=STRING)
        checked_size(sum(text.size for text in texts))
        return scalar(unicodedata.normalize("NFC", "".join(text.data for text in texts))).derived_from(*texts)

    def _call(self, expression: Expression, names: Bindings) -> Value:
        name, expands = expression.detail
        arguments = self._operands(expression.parts, names)
        if expands:
            if not (last := arguments.pop()).is_known:
                return unknown(last, *arguments)
            arguments += [member.within(last) for member in in_order(last)]
        found = call(name, arguments)
        self._budget.spend(5 * found.size)
        return found.within(last) if expands else found

    def _file(self, call: Expression, names: Bindings) -> Value:
        path, *others = call.parts
        text, variables = self._scope.text_file(path), self._operands(others, names)
        if text is None or len(variables) != (call.detail[0] == "templatefile"):
            raise Unsure
        self._budget.spend(len(text) // (1 if variables else CHARACTERS_PER_UNIT))
        if not variables:
            return scalar(text)
        # A heredoc is the same language as a template file that ends its last line.
        if not isinstance(variables[0].data, dict) or not text.endswith("\n") or _END in text:
            raise Unsure
        template = expression_in(f"<<{_END}\n{text}{_END}\n", call.span)
        found = self.evaluate(template, variables[0].data).derived_from(*variables)
        return replace(found, source=self._scope.source(call.span))

    def _attempt(self, name: str, parts: Sequence[Expression], names: Bindings) -> Value:
        """Evaluates `try` or `can`. Whether an attempt fails is unknown if anything on its way is."""
        outer, failed = self._seen, list[Value]()
        for part in parts:
            doubts, seen = self._doubts, list[Value]()
            self._seen = seen
            try:
                value = self.evaluate(part, names)
            except Invalid:
                failed += seen
                self._doubts = doubts
                continue
            finally:
                self._seen = outer
                if outer is not None:
                    outer += seen
            if self._doubts > doubts:
                return self._unknown(parts, names)
            return (value if name == "try" else scalar(True).within(*seen)).within(*failed)
        if name == "try":
            raise Invalid
        return scalar(False).within(*failed)

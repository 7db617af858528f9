"""Applies a variable's `type`, with the defaults of its `optional()` attributes."""

from collections.abc import Callable
from dataclasses import replace

from azdrift.terraform.configuration.expressions import Expression, Form
from azdrift.terraform.evaluation.conversion import convert
from azdrift.terraform.evaluation.values import ANY, Type, Unsure, Value, mapping, scalar, sequence

_Evaluate = Callable[[Expression], Value]


def constrained(value: Value, constraint: Expression, evaluate: _Evaluate) -> Value:
    return convert(_with_defaults(value, constraint, evaluate), type_of(constraint))


def type_of(constraint: Expression) -> Type:
    if constraint.form is Form.NAME and constraint.detail in ("string", "number", "bool", "any"):
        return Type(constraint.detail)
    if constraint.form is Form.NAME and constraint.detail in ("list", "map"):
        return Type(constraint.detail, (ANY,))
    if constraint.form is Form.CALL and constraint.parts:
        kind, inner = constraint.detail[0], constraint.parts[0]
        if kind == "optional":
            return type_of(inner)
        if kind in ("list", "set", "map"):
            return Type(kind, (type_of(inner),))
        if kind == "tuple":
            return Type(kind, tuple(map(type_of, inner.parts)))
        if kind == "object":
            attributes = _attributes(inner)
            return Type(kind, tuple(map(type_of, attributes.values())), tuple(attributes))
    raise Unsure


def _with_defaults(value: Value, constraint: Expression, evaluate: _Evaluate) -> Value:
    if constraint.form is not Form.CALL or not constraint.parts:
        return value
    kind, inner = constraint.detail[0], constraint.parts[0]
    if kind == "optional":
        if value.data is None and len(constraint.parts) > 1:
            value = evaluate(constraint.parts[1]).within(value)
        return _with_defaults(value, inner, evaluate)
    if value.partial:
        return replace(value, partial=None).derived_from(value) if kind != "map" or inner.parts else value
    if isinstance(value.data, dict) and kind in ("object", "map"):
        wanted = _attributes(inner) if kind == "object" else dict.fromkeys(value.data, inner)
        members = {
            name: _with_defaults(value.data.get(name) or scalar(None), it, evaluate)
            for name, it in wanted.items()
            if name in value.data or (it.form is Form.CALL and it.detail[0] == "optional")
        }
        return value.holding(mapping(members))
    if isinstance(value.data, tuple) and inner.parts:
        each = inner.parts if kind == "tuple" else [inner] * len(value.data)
        if len(each) != len(value.data):
            raise Unsure
        filled = [_with_defaults(*pair, evaluate) for pair in zip(value.data, each, strict=True)]
        return value.holding(sequence(filled, Type("set", (ANY,)) if value.type.kind == "set" else None))
    return value


def _attributes(listed: Expression) -> dict[str, Expression]:
    return dict(sorted(((str(key.detail), it) for key, it in listed.pairs), key=lambda pair: pair[0]))

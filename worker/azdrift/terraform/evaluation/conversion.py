"""Converts types as Terraform does. Where the type to convert to is in doubt, the result is unknown."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal, localcontext
from fractions import Fraction

from azdrift.terraform.configuration.native_syntax import number_in
from azdrift.terraform.evaluation.values import (
    ANY,
    BOOL,
    NUMBER,
    STRING,
    UNTOLD,
    Invalid,
    Type,
    Unsure,
    Value,
    mapping,
    scalar,
    sequence,
    unknown,
)

PRIMITIVES = (STRING, NUMBER, BOOL)
SEQUENCES = ("tuple", "list", "set")
MAPPINGS = ("object", "map")


def convert(value: Value, wanted: Type) -> Value:
    """Converts a value to a type as Terraform does. Raises Invalid where Terraform could not."""
    if wanted == ANY or wanted == value.type:
        return value
    if not value.is_known:
        return replace(value, type=wanted, partial=_partial(value, wanted))
    if value.data is None:
        return replace(value, type=wanted)
    if wanted == UNTOLD:
        return _to_untold(value)
    if wanted in PRIMITIVES and value.type in PRIMITIVES:
        return value.holding(_primitive(value, wanted))
    if wanted.kind in SEQUENCES and value.type.kind in SEQUENCES:
        return value.holding(_sequence(value, wanted))
    if wanted.kind in MAPPINGS and value.type.kind in MAPPINGS:
        return value.holding(_mapping(value, wanted))
    raise Invalid


def unify(types: Sequence[Type]) -> Type:
    """Returns the type that Terraform gives to values that must share one, or UNTOLD."""
    distinct = list(dict.fromkeys(it for it in types if it != ANY))
    if len(distinct) <= 1:
        return distinct[0] if distinct else ANY
    kinds, first = {it.kind for it in distinct}, distinct[0]
    if all(it in PRIMITIVES for it in distinct):
        return STRING if STRING in distinct else UNTOLD
    if kinds in ({"tuple"}, {"object"}) and len({(len(it.members), it.names) for it in distinct}) == 1:
        columns = zip(*(it.members for it in distinct), strict=True)
        return first._replace(members=tuple(map(unify, columns)))
    members = (unify([member for it in distinct for member in it.members]),)
    if kinds <= set(MAPPINGS):
        return Type("map", members)
    if kinds <= {"tuple", "list"} or kinds == {"list", "set"}:
        return Type("list", members)
    return Type("set", members) if kinds <= {"tuple", "set"} else UNTOLD


def required(value: Value, wanted: Type) -> Value:
    """Converts a value that may not be null."""
    if value.data is None:
        raise Invalid
    return convert(value, wanted)


def equal(left: Value, right: Value) -> bool | None:
    """Compares two values as `==` does, or returns None if the result cannot be told."""
    if not left.is_known or not right.is_known:
        return None
    if left.data is None or right.data is None or left.type in PRIMITIVES or right.type in PRIMITIVES:
        return identity(left) == identity(right)
    if left.is_wholly_known and right.is_wholly_known and identity(left) != identity(right):
        return False
    # Collections with equal members still differ if their types do.
    return None


def identity(value: Value) -> object:
    """Returns a key that is equal for values with the same content."""
    if isinstance(value.data, dict):
        return frozenset((name, identity(member)) for name, member in value.data.items())
    if isinstance(value.data, tuple):
        members = map(identity, value.data)
        return "sequence", frozenset(members) if value.type.kind == "set" else tuple(members)
    return type(value.data), value.data


def in_order(value: Value) -> tuple[Value, ...]:
    """Returns the members of a sequence. Terraform does not define the order of a set of collections."""
    if value.type.kind not in SEQUENCES or value.data is None:
        raise Invalid
    if not has_order(value):
        raise Unsure
    return tuple(value.data)


def has_order(value: Value) -> bool:
    return value.type.kind != "set" or len(value.data) < 2 or value.type.members[0] in PRIMITIVES


def number_text(number: int | Fraction) -> str:
    with localcontext(prec=300):
        return format(Decimal(number.numerator) / number.denominator, "f")


def _primitive(value: Value, wanted: Type) -> Value:
    if wanted == STRING:
        return scalar(str(value.data).lower() if value.type == BOOL else number_text(value.data))
    if value.type != STRING:
        raise Invalid
    if wanted == BOOL:
        if value.data not in ("true", "false", "1", "0"):
            raise Invalid
        return scalar(value.data in ("true", "1"))
    if (number := number_in(value.data)) is None:
        # Terraform reads more spellings of a number than we do.
        raise Unsure if re.fullmatch(r"[-+.\deEpP_]+|[-+]?[iI]nf", value.data) else Invalid
    return scalar(number)


def _sequence(value: Value, wanted: Type) -> Value:
    if wanted.kind == "tuple":
        if value.type.kind != "tuple" or len(value.data) != len(wanted.members):
            raise Unsure
        return sequence(map(convert, value.data, wanted.members))
    if wanted.kind == "list" and not has_order(value):
        return unknown(value, of_type=wanted)
    members, of_type = _alike(value, wanted)
    if wanted.kind == "list":
        return sequence(members, of_type)
    if not all(member.is_wholly_known for member in members):
        return unknown(value, of_type=of_type)
    distinct = list({identity(member): member for member in members}.values())
    if of_type.members[0] in PRIMITIVES:
        distinct.sort(key=lambda member: (member.data is None, member.data))
    # Which members a set has depends on them all, and one sensitive member marks all of it.
    return replace(sequence(distinct, of_type), sensitive=value.is_sensitive)


def _mapping(value: Value, wanted: Type) -> Value:
    if wanted.kind == "map":
        members, of_type = _alike(value, wanted)
        return mapping(dict(zip(value.data, members, strict=True)), of_type)
    if not value.data.keys() >= set(wanted.names):
        raise Invalid
    types = zip(wanted.names, wanted.members, strict=True)
    return mapping({name: convert(value.data[name], of_type) for name, of_type in types})


def _alike(value: Value, wanted: Type) -> tuple[list[Value], Type]:
    """Converts the members of a collection to one type. They settle any `any` within it among them."""
    members = [convert(member, wanted.members[0]) for member in value.members]
    shared = unify([member.type for member in members]) if members else wanted.members[0]
    if not members and shared == ANY and value.type.members:
        shared = value.type.members[0]
    return [convert(member, shared) for member in members], Type(wanted.kind, (shared,))


def _to_untold(value: Value) -> Value:
    """Converts to a type that we cannot tell. Only text stays known, since any other value may change."""
    if value.type == STRING:
        return value
    if isinstance(value.data, dict):
        return value.holding(mapping({name: convert(it, UNTOLD) for name, it in value.data.items()}))
    return replace(unknown(value), source=value.source)


def _partial(value: Value, wanted: Type) -> dict[str, Value] | None:
    if value.partial and wanted == Type("map", (STRING,)):
        return {name: convert(member, STRING) for name, member in value.partial.items()}
    if value.partial and wanted.kind == "object":
        types = dict(zip(wanted.names, wanted.members, strict=True))
        return {name: convert(it, types[name]) for name, it in value.partial.items() if name in types}
    return None

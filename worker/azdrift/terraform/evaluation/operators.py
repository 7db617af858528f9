"""Evaluates operators, and the steps into a collection."""

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from azdrift.terraform.evaluation.conversion import MAPPINGS, equal, required
from azdrift.terraform.evaluation.values import (
    BOOL,
    NUMBER,
    STRING,
    UNTOLD,
    Invalid,
    Unsure,
    Value,
    scalar,
    unknown,
)

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_LOGIC: dict[str, Callable[..., Any]] = {"!": operator.not_, "&&": operator.and_, "||": operator.or_}
_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "%": operator.mod,
}


def operate(sign: str, operands: list[Value]) -> Value:
    if sign in ("==", "!="):
        same = equal(*operands)
        found = unknown(of_type=BOOL) if same is None else scalar(same == (sign == "=="))
        # Whether a collection is null does not depend on its members.
        is_null_test = any(operand.data is None for operand in operands)
        return found.within(*operands) if is_null_test else found.derived_from(*operands)
    given = [required(operand, BOOL if sign in _LOGIC else NUMBER).data for operand in operands]
    if not all(operand.is_known for operand in operands):
        return unknown(*operands, of_type=NUMBER if sign in _ARITHMETIC else BOOL)
    if sign in _ARITHMETIC:
        return scalar(_arithmetic(sign, *[0, *given][-2:])).within(*operands)
    return scalar((_LOGIC.get(sign) or _COMPARISONS[sign])(*given)).within(*operands)


def _arithmetic(sign: str, left: int | Fraction, right: int | Fraction) -> int | Fraction:
    if (sign == "/" and not right) or (sign == "%" and (left < 0 or right <= 0)):
        raise Unsure
    result: int | Fraction = _ARITHMETIC[sign](left, right)
    # Terraform computes in binary, so it rounds any other fraction.
    if any(it.denominator.bit_count() != 1 or it.denominator > 2**32 for it in (left, right, result)):
        raise Unsure
    return result


def index(collection: Value, key: Value) -> Value:
    if collection.data is None or key.data is None:
        raise Invalid
    if not key.is_known:
        return unknown(collection, key)
    if not collection.is_known:
        member = (collection.partial or {}).get(key.data) if key.type == STRING else None
        of_type = collection.type.members[0] if collection.type.kind in ("list", "map") else UNTOLD
        return (member or unknown(of_type=of_type)).within(collection, key)
    if collection.type.kind in MAPPINGS:
        member = collection.data.get(required(key, STRING).data)
    elif collection.type.kind in ("tuple", "list"):
        at = required(key, NUMBER).data
        member = collection.data[at] if isinstance(at, int) and 0 <= at < len(collection.data) else None
    else:
        member = None
    if member is None:
        raise Invalid
    found: Value = member.within(collection, key)
    return found


def entries(collection: Value) -> list[tuple[Value, Value]]:
    """Returns the keys and members that a loop goes over. A set's members are their own keys."""
    if isinstance(collection.data, dict):
        pairs = [(scalar(name), member) for name, member in collection.data.items()]
    elif isinstance(collection.data, tuple):
        is_set = collection.type.kind == "set"
        pairs = [(it if is_set else scalar(at), it) for at, it in enumerate(collection.data)]
    else:
        raise Invalid
    return [(key.within(collection), member.within(collection)) for key, member in pairs]

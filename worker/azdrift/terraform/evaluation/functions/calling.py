"""Calls a function by its name."""

import inspect
from functools import cache

from azdrift.terraform.evaluation.functions import collections, encoding, numbers, patterns, text
from azdrift.terraform.evaluation.functions.signatures import Function
from azdrift.terraform.evaluation.values import Unsure, Value, unknown

FUNCTIONS = (
    collections.FUNCTIONS | encoding.FUNCTIONS | numbers.FUNCTIONS | patterns.FUNCTIONS | text.FUNCTIONS
)


def call(name: str, arguments: list[Value]) -> Value:
    """Calls one of Terraform's functions. Raises Invalid where Terraform would certainly refuse."""
    function = FUNCTIONS.get(name.removeprefix("core::"))
    try:
        if function and _takes(function, len(arguments)):
            return function(*arguments)
    except Unsure:
        pass
    return unknown(*arguments)


@cache
def _takes(function: Function, count: int) -> bool:
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    return True

"""Makes a Terraform function of a Python function that takes and returns plain values."""

import unicodedata
from collections.abc import Callable
from typing import Any

from azdrift.terraform.evaluation.conversion import convert, required
from azdrift.terraform.evaluation.values import STRING, Type, Unsure, Value, unknown, value_of

Function = Callable[..., Value]
STRINGS = Type("list", (STRING,))


def plain(body: Callable[..., Any], result: Type, *parameters: Type, repeats: bool = False) -> Function:
    """Wraps a function whose result depends on all its arguments. With `repeats`, the last may repeat."""

    def function(*arguments: Value) -> Value:
        wanted = parameters + parameters[-1:] * (len(arguments) - len(parameters)) * repeats
        if len(wanted) != len(arguments):
            raise Unsure
        given = list(map(required, arguments, wanted))
        if not all(argument.is_wholly_known for argument in given):
            return unknown(*arguments, of_type=result)
        try:
            found = body(*map(_data, given))
        except (ValueError, TypeError, LookupError):
            # Python and Go do not refuse quite the same input.
            raise Unsure from None
        if isinstance(found, str):
            found = unicodedata.normalize("NFC", found)
        return convert(value_of(found), result).derived_from(*arguments)

    return function


def _data(value: Value) -> Any:
    return [member.data for member in value.data] if isinstance(value.data, tuple) else value.data

"""Functions on strings."""

import re

from azdrift.terraform.evaluation.conversion import PRIMITIVES, required
from azdrift.terraform.evaluation.functions.patterns import all_matches, compiled
from azdrift.terraform.evaluation.functions.signatures import STRINGS, Function, plain
from azdrift.terraform.evaluation.values import (
    BOOL,
    CHARACTERS_PER_UNIT,
    NUMBER,
    STRING,
    Unsure,
    Value,
    checked_size,
    scalar,
    unknown,
)

_VERB = re.compile(r"%(?:%|(?P<width>0?[1-9]\d?)?(?P<verb>[sdv])|)")


def simple(text: str) -> str:
    """Returns the text if Python and Terraform count and change its letters alike. Raises Unsure if not."""
    if "\r" in text or re.search(r"[^\x00-\x7fà-öø-þÀ-ÖØ-Þ]", text):
        raise Unsure
    return text


def _substr(text: str, offset: int, length: int) -> str:
    if offset < -len(text):
        raise Unsure
    rest = simple(text)[offset:]
    return rest if length < 0 else rest[:length]


def _replace(text: str, old: str, new: str) -> str:
    if len(old) > 1 and old[0] == old[-1] == "/":
        # A `$` in the replacement refers to a group.
        if "$" in new:
            raise Unsure
        checked_size(len(all_matches(old[1:-1], text)) * len(new) // CHARACTERS_PER_UNIT)
        return compiled(old[1:-1], text).sub(lambda _: new, text)
    checked_size(text.count(old) * len(new) // CHARACTERS_PER_UNIT)
    return text.replace(old, new)


def _join(separator: str, *lists: list[str]) -> str:
    checked_size(sum(map(len, lists)) * len(separator) // CHARACTERS_PER_UNIT)
    return separator.join(member for members in lists for member in members)


def _title(text: str) -> str:
    if not text.isascii():
        raise Unsure
    return re.sub(r"\b[a-z]", lambda letter: letter[0].upper(), text)


def _format(pattern: Value, *arguments: Value) -> Value:
    if not all(value.is_known for value in (pattern, *arguments)):
        return unknown(pattern, *arguments, of_type=STRING)
    pending = list(reversed(arguments))

    def spelled(verb: re.Match[str]) -> str:
        if verb[0] == "%%":
            return "%"
        if not verb["verb"] or not pending or (value := pending.pop()).type not in PRIMITIVES:
            raise Unsure
        if value.data is None:
            raise Unsure
        if verb["verb"] == "d":
            if not isinstance(number := required(value, NUMBER).data, int):
                raise Unsure
            return format(number, f"{verb['width'] or ''}d")
        # `%v` writes a large or small number with an exponent.
        if verb["width"] or (verb["verb"] == "v" and value.type == NUMBER and value.data not in range(10**5)):
            raise Unsure
        return str(required(value, STRING).data)

    text = _VERB.sub(spelled, required(pattern, STRING).data)
    if pending:
        raise Unsure
    return scalar(text).derived_from(pattern, *arguments)


FUNCTIONS: dict[str, Function] = {
    "chomp": plain(lambda text: text.rstrip("\r\n"), STRING, STRING),
    "endswith": plain(str.endswith, BOOL, STRING, STRING),
    "format": _format,
    "join": plain(_join, STRING, STRING, STRINGS, repeats=True),
    "lower": plain(lambda text: simple(text).lower(), STRING, STRING),
    "replace": plain(_replace, STRING, STRING, STRING, STRING),
    "sort": plain(lambda members: sorted(map(str.__str__, members)), STRINGS, STRINGS),
    "split": plain(lambda separator, text: text.split(separator), STRINGS, STRING, STRING),
    "startswith": plain(str.startswith, BOOL, STRING, STRING),
    "strcontains": plain(str.__contains__, BOOL, STRING, STRING),
    "substr": plain(_substr, STRING, STRING, NUMBER, NUMBER),
    "title": plain(_title, STRING, STRING),
    "trim": plain(str.strip, STRING, STRING, STRING),
    "trimprefix": plain(str.removeprefix, STRING, STRING, STRING),
    "trimspace": plain(lambda text: simple(text).strip(" \t\n\v\f"), STRING, STRING),
    "trimsuffix": plain(str.removesuffix, STRING, STRING, STRING),
    "upper": plain(lambda text: simple(text).upper(), STRING, STRING),
}

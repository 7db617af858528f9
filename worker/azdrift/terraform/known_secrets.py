"""The secret strings of a state. A copy of one can sit unmarked in any other resource."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from azdrift.compare.secrets import secret_places
from azdrift.model.documents import Json, embedded_json, member
from azdrift.terraform.formats import Instance

# Shorter strings are too likely to be ordinary words.
SHORTEST = 8

# Terraform marked nothing before 1.8, so these attribute names count as marks.
_SECRET_ATTRIBUTE = re.compile(
    r"(?:password|secret|token|connection_string|protected_settings|(?<!public)(?<!partition)_key)$"
)
_SECRET_BY_TYPE = {"random_password": "result", "azurerm_key_vault_secret": "value"}


def known_secrets(instances: Iterable[Instance], outputs: Json) -> frozenset[str]:
    values: list[Json] = []
    for instance in instances:
        values += (_at(instance.attributes, mark) for mark in instance.marks)
        values += _under_secret_names(instance.attributes)
        values.append(instance.attributes.get(_SECRET_BY_TYPE.get(instance.type, "")))
    for output in outputs.values() if isinstance(outputs, dict) else ():
        if member(output, "sensitive"):
            values.append(member(output, "value"))
    return frozenset(
        text
        for value in values
        for text in _strings(value, secret=True)
        if len(text) >= SHORTEST and not text.lower().startswith("/subscriptions/")
    )


def _at(value: Json, path: Iterable[str | int]) -> Json:
    for step in path:
        try:
            value = value[step]
        except (LookupError, TypeError):
            return None
    return value


@lru_cache(maxsize=8192)
def _is_secret_attribute(name: str) -> bool:
    return _SECRET_ATTRIBUTE.search(name[-40:].lower()) is not None


def _under_secret_names(value: Json) -> Iterator[Json]:
    for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(inner, str):
            if inner and isinstance(name, str) and _is_secret_attribute(name):
                yield inner
        elif inner and isinstance(inner, (dict, list)):
            yield from _under_secret_names(inner)


def _strings(value: Json, *, secret: bool) -> Iterator[str]:
    """A marked block or document also holds ordinary words; of those, only what is named as a secret."""
    value = embedded_json(value) if secret else value
    if isinstance(value, str):
        if secret:
            yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, secret=secret)
    elif isinstance(value, dict):
        places = secret_places(value)
        for key, item in value.items():
            yield from _strings(item, secret=key in places and "public" not in key.lower())

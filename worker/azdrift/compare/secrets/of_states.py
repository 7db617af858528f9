"""Collects the secret strings of a state, since a copy of one can sit unmarked in any other resource."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from typing import Protocol

from azdrift.compare.secrets.known import KnownSecrets
from azdrift.compare.secrets.names import is_secret_name, may_be_secret
from azdrift.compare.secrets.places import secret_places
from azdrift.compare.secrets.text import SHORTEST, secrets_in
from azdrift.model.documents import Json, JsonObject, embedded_json, exactly, member
from azdrift.model.paths import StatePath

# Terraform marked nothing before 1.8, so these attribute names count as marks.
_SECRET_ATTRIBUTE = re.compile(r"(?:password|pwd|secret|token|connection_?string|protected_settings|.key)$")
# Types whose `value` or `result` is the secret.
_SECRET_TYPES = ("_password", "_secret")
# Anything longer is a script or a certificate, and too slow to search in every state.
_LONGEST_COMMAND = 4096


class RecordedInstance(Protocol):
    """A resource instance of any provider, as a state or a plan records it."""

    @property
    def type(self) -> str: ...

    @property
    def attributes(self) -> JsonObject: ...

    @property
    def marks(self) -> tuple[StatePath, ...]: ...


def known_secrets(instances: Iterable[RecordedInstance], outputs: Json) -> KnownSecrets:
    values: list[Json] = []
    # Every finding shows an ID, so its parts are public even if a sensitive variable supplied them.
    public: set[str] = set()
    for instance in instances:
        values += (exactly(instance.attributes, *mark) for mark in instance.marks)
        values += _under_secret_names(instance.attributes)
        if instance.type.endswith(_SECRET_TYPES):
            values += map(instance.attributes.get, ("value", "result"))
        if (resource_id := str(instance.attributes.get("id"))).startswith("/subscriptions/"):
            public.update(resource_id.split("/"))
    for output in outputs.values() if isinstance(outputs, dict) else ():
        if member(output, "sensitive"):
            values.append(member(output, "value"))

    found: set[str] = set()
    # Marks can repeat, and lie within each other. Each value is still read once.
    distinct = {id(value): value for value in values}
    for text, secret in {
        pair for value in distinct.values() for pair in _strings(value, distinct, secret=True)
    }:
        if secret:
            found.add(text)
        # The password of a connection string or a command is also used by itself.
        if len(text) <= _LONGEST_COMMAND and (" " in text or ":" in text or "=" in text.rstrip("=")):
            found.update(secrets_in(text))
    return KnownSecrets(text for text in found - public if len(text) >= SHORTEST and may_be_secret(text))


@lru_cache(maxsize=8192)
def _counts_as_marked(name: str) -> bool:
    return _SECRET_ATTRIBUTE.search(name[-40:].lower()) is not None and is_secret_name(name)


def _under_secret_names(value: Json) -> Iterator[Json]:
    for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(inner, str):
            if inner and isinstance(name, str) and _counts_as_marked(name):
                yield inner
        elif inner and isinstance(inner, (dict, list)):
            yield from _under_secret_names(inner)


def _strings(value: Json, read_apart: Container[int], *, secret: bool) -> Iterator[tuple[str, bool]]:
    """Yields each string, and whether all of it is secret. A marked block also holds ordinary words."""
    value = embedded_json(value)
    if isinstance(value, str):
        yield value, secret
    elif isinstance(value, list):
        for item in value:
            if id(item) not in read_apart:
                yield from _strings(item, read_apart, secret=secret)
    elif isinstance(value, dict):
        places = secret_places(value)
        for key, item in value.items():
            # A deployment parameter wraps its value: {"adminPassword": {"value": ...}}.
            if id(item) not in read_apart:
                yield from _strings(item, read_apart, secret=key in places or (secret and key == "value"))

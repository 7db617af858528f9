"""Decides which values a manifest may hold. A secret can sit anywhere, so each kind is let in by name."""

import re
from itertools import pairwise

from azdrift.compare.secrets import is_secret_attribute, is_secret_name, scrub
from azdrift.model.documents import Json, JsonObject, parts_of
from azdrift.model.evaluated import OTHER_KEYS
from azdrift.model.paths import StatePath, names_in
from azdrift.terraform.configuration.proof import looks_secret

# Arguments that hold one of a service's own words, such as `Deny` or `TLS1_2`.
_CHOICE = re.compile(
    r"(?:^|_)(?:access|action|bypass|direction|kind|mode|permissions|protocols?|replication_type|service_tag"
    r"|sku|sku_name|state|tier|size|type|version|role_definition_name|lock_level|network_policies)$"
)
_PLACE = re.compile(r"(?:^|_)(?:ip|ips|address|addresses|prefix|prefixes|space|ports?|ranges?|cidrs?)(?:_|$)")
_WORDS = re.compile(r"[\w .:/*~-]{0,64}")
# The arguments that take whatever the user likes.
_FREE = re.compile(r"(?:^|_)(?:values?|settings|tags|body|parameters|content|data|variables|headers|env)$")
# Arguments that providers mark as sensitive, and places that hold secrets under any name.
_PAYLOAD = re.compile(r"(?:^|_)(?:values?|parameters|contents?|data|variables|env|template|command)$")
_ANY_SECRET = re.compile(r"secure|sensitive|protected|app_?settings|header|hook|callback", re.IGNORECASE)


def may_confirm(resource_type: str, path: StatePath, value: Json) -> bool:
    """Tells whether a manifest may hold a value's fingerprint, with which anyone can test a guess."""
    names = names_in(path)
    # An ARM resource that holds a secret or app settings has them as its own properties.
    is_own_property = len(names) == 3 and names[:2] == ("body", "properties")
    return resource_type.startswith(("azurerm_", "azapi_")) and not (
        any(map(_PAYLOAD.search, names[:1]))
        or any(map(_ANY_SECRET.search, names))
        or any(is_secret_attribute(name, block, ()) for block, name in pairwise(names))
        or (is_own_property and _is_free_property(names[2]))
        or looks_secret(path, value)
    )


def _is_free_property(name: str) -> bool:
    """Tells whether a property can hold anything. ARM's own are in camel case, so any other is a user's."""
    return name == "value" or not re.fullmatch("[a-z][A-Za-z0-9]*", name)


def publishable(values: JsonObject) -> JsonObject:
    """Keeps only switches, numbers, addresses, ports, choices and tags. Any other value becomes None."""
    kept = {name: _kept(name, value, nested=False) for name, value in sorted(values.items())}
    return {name: value for name, value in kept.items() if _says_something(value)}


def _kept(name: str, value: Json, *, nested: bool) -> Json:
    if isinstance(value, bool):
        return value
    if name == "tags" and isinstance(value, dict):
        # Anyone who can list a resource reads its tags.
        return {key: _tag(key, it) for key, it in value.items()} if all(map(_is_plain, value)) else None
    if _FREE.search(name) or (is_secret_name(name) and not name.endswith("_permissions")):
        return None
    if isinstance(value, list):
        return [_block(item) if isinstance(item, dict) else _kept(name, item, nested=False) for item in value]
    if isinstance(value, str):
        # A nested block is found by its name.
        known_kind = _CHOICE.search(name) or _PLACE.search(name) or (nested and name == "name")
        return value if known_kind and _is_plain(value) else None
    # An object is a map, whose keys are the user's too.
    return None if isinstance(value, dict) else value


def _tag(key: str, value: Json) -> Json:
    is_hidden = is_secret_name(key) or key.lower().startswith("hidden-")
    return value if not is_hidden and isinstance(value, str | int) and _is_plain(str(value)) else None


def _is_plain(text: str) -> bool:
    return text == OTHER_KEYS or (bool(_WORDS.fullmatch(text)) and scrub(text) == text)


def _block(block: JsonObject) -> JsonObject:
    return {name: _kept(name, value, nested=True) for name, value in sorted(block.items())}


def _says_something(value: Json) -> bool:
    return any(part == [] or not isinstance(part, dict | list | None) for part in parts_of(value))

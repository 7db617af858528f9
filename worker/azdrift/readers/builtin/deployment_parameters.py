"""Puts a deployment's parameters in one form on both sides, marks the secret ones, and names their noise.

Redaction hides a `value` whose neighbour `type` starts with "secure". Terraform drops that type and a Key
Vault reference need not have one, so it is put back here on whichever side lacks it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from azdrift.compare.noise import LETTER_CASE, WITHHELD
from azdrift.compare.schema import Difference, NoiseRule
from azdrift.compare.secrets import HIDDEN
from azdrift.compare.values import same
from azdrift.model.documents import (
    Json,
    JsonObject,
    embedded_json,
    is_empty,
    member,
    parts_with_paths,
    strings_in,
)
from azdrift.model.paths import last_name
from azdrift.readers.bodies import dig, text

_SECURE_TYPES = ("securestring", "secureobject")
# This type makes redaction hide a value, but does not excuse the value's absence.
_UNKNOWN_TYPE = "secure or not"
_ENTRY_MEMBERS = {"value", "reference", "type", "expression", "metadata"}
# Every rule asks for the template again for each parameter that differs, and none changes it.
_opened = lru_cache(maxsize=4)(embedded_json)


def template_of(attributes: JsonObject) -> Json:
    template = attributes.get("template_content") or attributes.get("template_body")
    return _opened(template) if isinstance(template, str) else template


def declared_parameters(document: Json, attributes: JsonObject) -> JsonObject:
    document, template = embedded_json(document), template_of(attributes)
    if member(document, "$schema"):
        document = member(document, "parameters")
    entries = _entries(document)
    for name, entry in entries.items():
        if secure := _secure_type(template, name):
            entry["type"] = secure
        elif attributes.get("template_spec_version_id") and _definition(template, name) is None:
            # The state still holds the template of the spec's previous version.
            entry["type"] = _UNKNOWN_TYPE
    return entries


def live_parameters(document: Json, declared: JsonObject, templates: tuple[Json, ...]) -> JsonObject:
    entries = _entries(document)
    for name, entry in entries.items():
        own = declared.get(name, {})
        types = [_secure_type(template, name) for template in templates]
        if own.get("reference") or entry.get("reference"):
            types.append("SecureString")
        if any(types) and not _is_secure(entry):
            entry["type"] = next(filter(None, types))
        # The placeholder hides the declared value too, where only Azure says that it is secure.
        if _is_secure(entry) and ("value" in entry or "value" in own):
            entry["value"] = HIDDEN
    return entries


def secure_strings(declared: JsonObject, live: JsonObject) -> set[str]:
    """Returns the strings within declared secure values, since an error message can quote them."""
    return {
        value
        for name, entry in declared.items()
        if any(text(side.get("type")).startswith("secure") for side in (entry, live.get(name, {})))
        for value in strings_in(entry.get("value"))
    }


def _entries(document: Json) -> JsonObject:
    """Returns the parameters as objects with lower-cased names.

    A bare value gets a `value` around it, since a state can hold a form that Azure refused.
    """
    entries = {}
    for name, entry in document.items() if isinstance(document, dict) else ():
        wrapped = isinstance(entry, dict) and set(map(str.lower, entry)) <= _ENTRY_MEMBERS
        entries[name] = {key.lower(): inner for key, inner in entry.items()} if wrapped else {"value": entry}
    return entries


def _definition(template: Json, name: str) -> Json:
    return member(member(template, "parameters"), name)


def _secure_type(template: Json, name: str) -> str | None:
    """Returns the secure type of any part of a parameter, following the template's type definitions."""
    waiting, followed = [_definition(template, name)], set()
    while waiting:
        for path, value in parts_with_paths(waiting.pop()):
            key = last_name(path).lower() if isinstance(value, str) else None
            if key == "type" and text(value) in _SECURE_TYPES:
                return str(value)
            if key == "$ref" and value not in followed:
                followed.add(value)
                defined = text(value).removeprefix("#/definitions/").partition("/")[0]
                waiting.append(member(member(template, "definitions"), defined))
    return None


def _is_secure(entry: JsonObject) -> bool:
    return text(entry.get("type")) in _SECURE_TYPES


@dataclass(frozen=True, repr=False)
class _Parameter:
    """Describes the parameter in which a difference lies. An absent entry is an empty one."""

    difference: Difference
    # This names the entry's member that differs. It is empty if one side has no entry.
    part: str
    declared: JsonObject
    live: JsonObject
    template: Json
    definition: Json


def _rule(name: str, reason: str, test: Callable[[_Parameter], object]) -> NoiseRule:
    def applies(difference: Difference, _facts: Mapping[str, Json]) -> bool:
        attribute, parameter, part, *_ = (*map(str, difference.path), "")
        declared, live = (
            block[attribute].get(parameter, {})
            for block in (difference.declared_block, difference.live_block)
        )
        template = template_of(difference.declared_block)
        definition = _definition(template, parameter)
        return bool(test(_Parameter(difference, part, declared, live, template, definition)))

    return NoiseRule(name, reason, applies)


def _is_withheld(found: _Parameter) -> bool:
    declared, live = found.declared, found.live
    # Azure does return a reference, so one that replaced another, or a plain value, can be seen.
    plain = "value" in declared and not _is_secure(declared)
    if live.get("reference") and (declared.get("reference") or plain):
        return False
    known = bool(found.part) or found.definition is not None
    return _is_secure(declared) or (_is_secure(live) and known)


def _is_resolved_reference(found: _Parameter) -> object:
    return found.declared.get("reference") and not found.live.get("reference")


def _is_recased_reference(found: _Parameter) -> bool:
    return found.part == "reference" and text(found.difference.declared) == text(found.difference.live)


def _is_default(found: _Parameter) -> bool:
    if found.declared.get("value") is not None or found.declared.get("reference"):
        return False
    if found.definition is None:
        return is_empty(found.template)
    default, value = dig(found.definition, "defaultValue"), found.live.get("value")
    return not found.live.get("reference") and (value is None or _may_give(default, value))


def _may_give(default: Json, value: Json) -> bool:
    """Tells whether a default can yield a value. Only Azure evaluates expressions, so they match any."""
    if isinstance(default, dict) and isinstance(value, dict):
        return any(key.startswith("[") for key in default) or all(
            _may_give(default.get(key), value.get(key)) for key in default.keys() | value.keys()
        )
    if isinstance(default, list) and isinstance(value, list):
        return len(default) == len(value) and all(map(_may_give, default, value))
    if isinstance(default, str) and default.startswith("[") and default.endswith("]"):
        # A doubled bracket stands for a literal one.
        return not default.startswith("[[") or default[1:] == value
    return same(default, value) or (is_empty(default) and is_empty(value))


PARAMETER_NOISE = (
    _rule(
        "parameter-type",
        "Azure adds each parameter's type from the template.",
        lambda found: found.part in ("type", "metadata"),
    ),
    _rule(
        "key-vault-reference",
        "Azure resolved a parameter's Key Vault reference, and did not return it.",
        _is_resolved_reference,
    ),
    _rule(WITHHELD.name, WITHHELD.reason, _is_withheld),
    _rule(LETTER_CASE.name, LETTER_CASE.reason, _is_recased_reference),
    _rule(
        "template-default",
        "Azure fills in the template's default for a parameter that was left out.",
        _is_default,
    ),
)

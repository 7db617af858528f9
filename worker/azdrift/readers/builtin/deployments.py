"""Declares template deployments. What is compared is ARM's record of one, not what it deployed."""

from collections.abc import Mapping
from dataclasses import replace

from azdrift.compare.noise import LETTER_CASE
from azdrift.compare.schema import Difference, NoiseRule
from azdrift.compare.secrets import scrub
from azdrift.model.documents import Json, JsonObject, embedded_json, is_empty
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Observation, Unread
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.common import LOCATION, TAGS, caseless, document
from azdrift.readers.builtin.deployment_parameters import (
    PARAMETER_NOISE,
    declared_parameters,
    live_parameters,
    secure_strings,
    template_of,
)
from azdrift.readers.fields import Field
from azdrift.readers.sources import Endpoint, Reading, SubResource
from azdrift.readers.types import ResourceType
from azdrift.rules.normalisers import WORD_ORDER

DEPLOYMENT = Endpoint("2023-07-01")
_EXPORT = SubResource(
    "exportTemplate", DEPLOYMENT.api_version, "Microsoft.Resources/deployments/exportTemplate/action"
)

_TEMPLATES = ("template_content", "template_body")
_PARAMETERS = ("parameters_content", "parameters_body", "parameters")
_DATA_TYPES = ("string", "securestring", "int", "bool", "object", "secureobject", "array")


def _is_recased_type(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    path, name = difference.path, text(difference.declared)
    if len(path) < 4 or text(path[-1]) != "type" or name != text(difference.live):
        return False
    return name in _DATA_TYPES or text(path[-3]) == "resources"


TYPE_NAME_CASE = NoiseRule(
    "type-name-case", "Azure writes the type names of a template in its own case.", _is_recased_type
)


def _export(reading: Reading, deployment: ResourceId) -> Json:
    """Exports the template. If it cannot be had it is `Unread`, so that a failed deployment still shows."""
    try:
        exported = _EXPORT.fetch(reading, deployment)
    except ReadFailed as failure:
        if failure.transient:
            raise
        return Unread(str(failure))
    if isinstance(exported, Unread) or dig(exported, "template"):
        return exported
    return Unread("Azure exported no template")


def _spelled_like(declared: Json, live: Json, depth: int) -> Json:
    """Gives live names the case of the declared ones, since ARM returns a template's in another."""
    if depth and isinstance(declared, list) and isinstance(live, list) and len(declared) == len(live):
        return [_spelled_like(*pair, depth=depth - 1) for pair in zip(declared, live, strict=True)]
    if not (depth and isinstance(declared, dict) and isinstance(live, dict)):
        return live
    as_declared = {name.lower(): name for name in declared if name not in live}
    renamed = {as_declared.pop(name.lower(), name): value for name, value in live.items()}
    return {name: _spelled_like(declared.get(name), value, depth - 1) for name, value in renamed.items()}


def _prepare(attributes: JsonObject) -> JsonObject:
    prepared = dict(attributes)
    for name in _TEMPLATES:
        # If the state has no template, it came from a template spec and was never read back.
        if not is_empty(template := embedded_json(prepared.pop(name, None))):
            prepared[name] = template
    # The older resource has two attributes for its parameters, of which one is in use.
    if plain := prepared.pop("parameters", None):
        prepared.pop("parameters_body", None)
        prepared["parameters"] = {name: {"value": value} for name, value in plain.items()}
    return prepared | {
        name: declared_parameters(prepared[name], prepared) for name in _PARAMETERS if name in prepared
    }


def _like_declared(
    _reading: Reading, _id: ResourceId, declared: JsonObject, seen: Observation
) -> Observation:
    """Gives the live documents the declared ones' letter case, and hides the secure parameters' values."""
    if seen.values is None:
        return seen
    values, failure = dict(seen.values), seen.failure
    for name in values.keys() & _TEMPLATES:
        # This depth reaches the members of a parameter, a resource or an output.
        values[name] = _spelled_like(declared.get(name), values[name], depth=3)
    templates = (template_of(declared), template_of(values))
    for name in values.keys() & declared.keys() & set(_PARAMETERS):
        live = _spelled_like(declared[name], values[name], depth=1)
        values[name] = live_parameters(live, declared[name], templates)
        failure = failure and scrub(failure, secure_strings(declared[name], values[name]))
    return replace(seen, values=values, failure=failure)


def _template(name: str) -> Field:
    return document(name, "@export.template", noise=(TYPE_NAME_CASE,))


def _parameters(name: str) -> Field:
    return document(name, "properties.parameters", noise=PARAMETER_NOISE)


def _deployment(name: str, *fields: Field) -> ResourceType:
    return ResourceType(
        names=(name,),
        source=DEPLOYMENT,
        parts=lambda reading, deployment, _: {"@export": _export(reading, deployment)},
        fields=fields,
        prepare=_prepare,
        follow_up=_like_declared,
    )


_MODE = caseless("deployment_mode", "properties.mode")
_FIELDS = (
    TAGS,
    _template("template_content"),
    _parameters("parameters_content"),
    caseless("template_spec_version_id", "properties.templateLink.id"),
    Field(
        "debug_level",
        "properties.debugSetting.detailLevel",
        default="none",
        normalisers=(LETTER_CASE, WORD_ORDER),
    ),
)

TYPES = (
    _deployment("azurerm_resource_group_template_deployment", _MODE, *_FIELDS),
    _deployment("azurerm_subscription_template_deployment", LOCATION, *_FIELDS),
    _deployment(
        "azurerm_template_deployment",
        _MODE,
        _template("template_body"),
        _parameters("parameters_body"),
        _parameters("parameters"),
    ),
)

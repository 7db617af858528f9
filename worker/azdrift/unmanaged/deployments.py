"""Works out what a declared template deployment made, from its template and from Azure's record of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from azdrift.model.declared import Declared
from azdrift.model.documents import Json, embedded_json, member, objects
from azdrift.model.ids import ResourceId
from azdrift.readers.bodies import dig, text

DEPLOYMENTS = "microsoft.resources/deployments"
_LOOKUP = re.compile(r"\[\s*(parameters|variables)\(\s*'([^']+)'\s*\)\s*\]", re.IGNORECASE)
_MAX_LOOKUPS = 8


@dataclass(frozen=True)
class Deployment:
    id: ResourceId
    # The fingerprint of its state. What the deployment made can change only when that does.
    version: str
    # The IDs that its template names plainly. They are needed because Azure prunes its record of a
    # deployment in time, and lists nothing for one that failed.
    named: frozenset[str]

    @property
    def scope(self) -> str:
        """The ID that it deploys into, or the empty string if that lies above a subscription."""
        return ResourceId(self.id.pairs[:-2]).key if self.id.subscription else ""


def deployment_of(declared: Declared, target: ResourceId, version: str) -> Deployment:
    attributes = declared.attributes
    azapi = member(embedded_json(attributes.get("body")), "properties")
    template = attributes.get("template_content") or attributes.get("template_body")
    parameters = attributes.get("parameters_content") or attributes.get("parameters_body")
    named = _named(
        ResourceId(target.pairs[:-2]).key,
        embedded_json(template) or member(azapi, "template"),
        embedded_json(parameters) or member(azapi, "parameters"),
    )
    return Deployment(target, version, frozenset(named))


def recorded(body: Json) -> set[str]:
    """Returns the IDs that Azure's record of a deployment lists."""
    lists = ("outputResources[].id", "dependencies[].id")
    return {text(found) for at in lists for found in dig(body, f"properties.{at}")}


def _named(scope: str, template: Json, parameters: Json) -> Iterator[str]:
    """Yields the IDs of the template's resources whose names need no more than a parameter or variable."""

    def plain(value: Json) -> str:
        for _ in range(_MAX_LOOKUPS):
            if not (lookup := _LOOKUP.fullmatch(str(value))):
                break
            value = member(member(template, lookup[1]), lookup[2])
            if lookup[1].lower() == "parameters":
                value = member(member(parameters, lookup[2]), "value") or member(value, "defaultValue")
        return value.lower() if isinstance(value, str) and not value.startswith("[") else ""

    resources = member(template, "resources")
    for resource in objects(list(resources.values()) if isinstance(resources, dict) else resources):
        namespace, *kinds = plain(member(resource, "type")).split("/")
        names = plain(member(resource, "name")).split("/")
        if all(names) and len(kinds) == len(names) and not member(resource, "existing"):
            path = "".join(f"/{kind}/{name}" for kind, name in zip(kinds, names, strict=True))
            yield scope + (path if kinds == ["resourcegroups"] else f"/providers/{namespace}{path}")

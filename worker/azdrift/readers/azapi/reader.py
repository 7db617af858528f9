"""Reads each azapi resource with one GET, at the API version that it declares."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from azdrift.compare.diff import Differ
from azdrift.compare.schema import Attribute, Block, Difference, Shape
from azdrift.compare.secrets import is_secret_name
from azdrift.model.claims import Claim
from azdrift.model.declared import Configured, Declared
from azdrift.model.documents import Json, JsonObject, member, stable_text
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Observation
from azdrift.model.paths import StatePath
from azdrift.readers.azapi.bodies import BodyWalk, shown
from azdrift.readers.azapi.declaration import (
    RESOURCE,
    UPDATE,
    Options,
    api_version_of,
    body_of,
    is_policy_operation,
    path_of,
)
from azdrift.readers.azapi.overrides import overriding, without_claimed
from azdrift.readers.bodies import PROVISIONING_STATE, dig, failure_of, settled_failure, text
from azdrift.readers.builtin.common import IDENTITY, LOCATION, TAGS
from azdrift.readers.fields import read_fields, schema_of
from azdrift.readers.reader import NotCompared, Sides
from azdrift.readers.registry import NO_ARM_ID, target_of
from azdrift.readers.sources import Reading

# These can be given beside the body or in it. Either way they are compared as azurerm's are.
_BESIDE = (LOCATION, TAGS, IDENTITY)
_NOT_IN_BODY = ("id", "name", "type", *(field.name for field in _BESIDE))
# Only these states mean "in progress". Services end on states of their own, such as `Ready` or `Running`.
_IN_PROGRESS = re.compile(r"(?!running)\w+ing|accepted|inprogress")
_LAST_PRIORITY = 2**31 - 1
_NO_GET = "Azure has no GET for it"

# Azure's list of API versions is for the whole cloud, and a region may not serve all of it.
_MOST_VERSIONS_TRIED = 3


class AzapiReader:
    name = "azapi"

    def declines(self, declared: Declared) -> str | None:
        if declared.type not in (RESOURCE, UPDATE):
            return f"{declared.type} is not a resource that ARM can read back"
        target = target_of(declared)
        if declared.opaque or target is None:
            return declared.opaque or NO_ARM_ID
        if not api_version_of(declared.attributes):
            return "its type names no API version"
        if body_of(declared.attributes) is None:
            return "its body is not a JSON object"
        return _NO_GET if is_policy_operation(target) else None

    def not_compared(self, declared: Declared) -> Mapping[str, str]:
        return {
            "properties that body does not set": "Azure chooses them.",
            "sensitive_body": "It is never in a state.",
            **_gaps(declared),
        }

    def read(self, reading: Reading, declared: Declared, claims: Sequence[Claim]) -> Sides:
        target = ResourceId.parse(path_of(declared))
        gaps, options, owns = _gaps(declared), Options.of(declared.attributes), declared.type == RESOURCE
        body, version = _fetch(reading, declared, target)
        wanted = api_version_of(declared.attributes)

        def walk(at: Difference, differ: Differ) -> Iterator[Difference]:
            walker = BodyWalk(options, differ, not _reads_with_extras(declared), version != wanted)
            return map(shown, walker.differences(at))

        schema = Block(attributes={**schema_of(_BESIDE), "body": Attribute(shape=Shape.JSON, walk=walk)})
        prepared = _prepared(declared, target, options)
        if body is None:
            return Sides(prepared, Observation(None), schema)
        failure = (
            settled_failure(body)
            if _IN_PROGRESS.fullmatch(text(dig(body, PROVISIONING_STATE)))
            else failure_of(body)
        )
        if owns:
            body = without_claimed(body, target.key, overriding(declared, claims))
        values = read_fields(_BESIDE, body) | {"body": body}
        if not owns:
            values = _only_updated(prepared.attributes, values)
        if not values["location"]:
            values["location"] = prepared.attributes.get("location")
        partial = [f"{name} is not honoured: {reason}" for name, reason in gaps.items()]
        if version != wanted:
            partial.append(f"Azure has retired API version {wanted}, so it was compared at {version}")
        return Sides(
            prepared, Observation(values, failure if owns else None), schema, "; ".join(partial) or None
        )


def _reads_with_extras(declared: Declared) -> list[str]:
    return [name for name in ("read_headers", "read_query_parameters") if declared.attributes.get(name)]


def _gaps(declared: Declared) -> dict[str, str]:
    return dict.fromkeys(_reads_with_extras(declared), "azdrift reads with the API version alone")


def _prepared(declared: Declared, target: ResourceId, options: Options) -> Declared:
    attributes, body = declared.attributes, body_of(declared.attributes) or {}
    in_body = read_fields(_BESIDE, body)
    lifted = [name for name in in_body if member(body, name) is not None]
    values: JsonObject = {name: in_body[name] for name in lifted}
    if declared.type == RESOURCE:
        # A child with no location of its own may echo its parent's tags and identity.
        tracked = target.key == target.root or attributes.get("location")
        values = {name: attributes.get(name) for name in in_body if attributes.get(name) or tracked} | values
    if identity := values.get("identity"):
        values["identity"] = [item for item in identity if text(member(item, "type")) != "none"]
    if isinstance(tags := values.get("tags"), dict):
        # Tags in a body need not be strings, but Azure makes them so.
        values["tags"] = {
            name: stable_text(value) if isinstance(value, int | float) else value
            for name, value in tags.items()
        }
    if not values.get("location"):
        values.pop("location", None)
    values["body"] = {key: value for key, value in body.items() if key.lower() not in _NOT_IN_BODY}

    configured = declared.configured
    if configured:
        configured = replace(configured, ignore_changes=_moved(configured.ignore_changes, lifted))
    # `ignore_body_changes` covers location, tags and identity even when they are given beside the body.
    for path in options.ignored_paths:
        name, _, key = path.partition(".")
        if name == "tags" and key:
            configured = configured or Configured()
            configured = replace(configured, ignore_changes=(*configured.ignore_changes, (name, key)))
        elif name in in_body:
            values.pop(name, None)
    marks = _moved(declared.marks, lifted)
    if is_secret_name(target.pairs[-1][0]) or dig(body, "properties.isEncrypted"):
        marks += (("body", "properties", "value"),)
    return replace(declared, attributes=values, marks=marks, configured=configured)


def _moved(paths: Sequence[StatePath], lifted: Sequence[str]) -> tuple[StatePath, ...]:
    """Returns the paths, and also where each leads once tags and the like have left the body."""
    moved = [("body", *path[1:]) if path[:1] == ("payload",) else path for path in paths]
    return (
        *moved,
        *(
            path[1:] if name == "tags" and path[1:] else (name,)
            for path in moved
            for name in lifted
            if path[:2] in (("body",), ("body", name))
        ),
    )


def _only_updated(declared: JsonObject, live: JsonObject) -> JsonObject:
    """Keeps only the live tags and identities that an update resource adds to those of its target."""
    names = {name.lower() for name in declared.get("tags") or ()}
    tags = {name: value for name, value in (live["tags"] or {}).items() if name.lower() in names}
    ids = {text(item) for identity in declared.get("identity", ()) for item in identity["identity_ids"] or ()}
    identities = [
        identity | {"identity_ids": [item for item in identity["identity_ids"] or () if text(item) in ids]}
        for identity in live["identity"]
    ]
    return live | {"tags": tags, "identity": identities}


def _fetch(reading: Reading, declared: Declared, target: ResourceId) -> tuple[JsonObject | None, str]:
    """Returns the body, and the API version at which it was read."""
    try:
        body, version = _get_at_nearest_version(
            reading, path_of(declared), api_version_of(declared.attributes)
        )
    except ReadFailed as failure:
        if failure.status == 405:
            raise NotCompared(_NO_GET) from None
        raise
    is_site = target.arm_type in ("microsoft.web/sites", "microsoft.web/sites/slots")
    if body and is_site and dig(body_of(declared.attributes), "properties.siteConfig"):
        # A site's own copy of its configuration is mostly nulls, so the real one is read too.
        config = dig(reading.get_at(f"{target}/config/web", version), "properties") or {}
        own = dig(body, "properties.siteConfig") or {}
        merged = own | {
            name: _without_implicit_rule(value) for name, value in config.items() if value is not None
        }
        body = body | {"properties": (body.get("properties") or {}) | {"siteConfig": merged}}
    return body, version


def _without_implicit_rule(value: Json) -> Json:
    """Drops the rule for all other traffic, with which Azure ends each list of access restrictions."""
    if not isinstance(value, list):
        return value
    return [item for item in value if member(item, "priority") != _LAST_PRIORITY]


def _get_at_nearest_version(reading: Reading, path: str, wanted: str) -> tuple[JsonObject | None, str]:
    """Reads a resource, at another API version if Azure has retired its own.

    Returns the body, or None if it is absent, and the API version at which Azure answered.
    """
    try:
        return reading.get_at(path, wanted), wanted
    except ReadFailed as refusal:
        # If the wanted version is listed, the refusal has another cause, such as the resource's region.
        offered = () if wanted.lower() in refusal.api_versions else refusal.api_versions
        for version in _nearest_first(offered, wanted.lower())[:_MOST_VERSIONS_TRIED]:
            try:
                return reading.get_at(path, version), version
            except ReadFailed as failure:
                if not failure.api_versions:
                    raise
        raise


def _nearest_first(offered: Sequence[str], wanted: str) -> list[str]:
    """Orders the versions to try.

    Later ones come first, since they keep most properties. Among those, a preview prefers previews, and a
    stable version prefers stable ones.
    """

    def is_preview(version: str) -> bool:
        return len(version) > len("2020-01-01")

    # A preview comes before the stable version of its date.
    later = sorted(version for version in offered if version[:10] >= wanted[:10])
    earlier = sorted(set(offered) - set(later), reverse=True)
    return sorted(later, key=lambda version: is_preview(version) != is_preview(wanted)) + earlier

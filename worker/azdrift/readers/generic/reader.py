"""Reads what no other reader takes. It knows nothing of a type, so in doubt it reports nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from azdrift.compare.schema import Block
from azdrift.model.claims import Claim
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, member, objects, parts_of
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Observation
from azdrift.readers.azapi.overrides import overriding, without_claimed
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.common import LOCATION, TAGS
from azdrift.readers.fields import schema_of
from azdrift.readers.generic.catalogue import RESOURCES_API, Catalogue, TypeFacts
from azdrift.readers.generic.ids import why_not_plain
from azdrift.readers.reader import NotCompared, Sides
from azdrift.readers.sources import Reading

PARTIAL = "only existence, location and tags are compared"

_SCHEMA = Block(attributes=schema_of((LOCATION, TAGS)))
# This is for a cloud that does not describe its providers. If it refuses the version, nothing is read.
_UNKNOWN = TypeFacts((RESOURCES_API,))


class GenericReader:
    name = "generic"

    def __init__(self) -> None:
        self._catalogue = Catalogue()

    def declines(self, declared: Declared) -> str | None:
        return declared.opaque or why_not_plain(declared)

    def not_compared(self, declared: Declared) -> Mapping[str, str]:
        return {"all but existence, location and tags": "The generic reader knows nothing else of a type."}

    def read(self, reading: Reading, declared: Declared, claims: Sequence[Claim]) -> Sides:
        resource = ResourceId.parse(declared.id)
        facts, body = self._fetch(reading, declared, resource)
        if body is None:
            return Sides(declared, Observation(None), _SCHEMA, PARTIAL)
        live = _comparable(declared.attributes, resource, facts, body)
        live = without_claimed(live, resource.key, overriding(declared, claims))
        compared = {name: value for name, value in declared.attributes.items() if name in live}
        unread = tuple(name for name in declared.attributes if name not in (*compared, "id"))
        return Sides(replace(declared, attributes=compared), Observation(live), _SCHEMA, PARTIAL, unread)

    def _fetch(
        self, reading: Reading, declared: Declared, resource: ResourceId
    ) -> tuple[TypeFacts, JsonObject | None]:
        try:
            facts = self._catalogue.facts(reading.arm, resource) or _UNKNOWN
        except ReadFailed as failure:
            try:
                return _UNKNOWN, _get(reading, declared, resource, _UNKNOWN)
            except NotCompared:
                raise failure from None
        return facts, _get(reading, declared, resource, facts)


def _get(reading: Reading, declared: Declared, resource: ResourceId, facts: TypeFacts) -> JsonObject | None:
    absent_at, refusal = None, None
    for version in facts.versions:
        # After a 404 only a preview is worth a call: some kinds of a type exist in no stable version.
        if absent_at and version != facts.versions[-1]:
            continue
        try:
            body = reading.get_at(str(resource), version)
        except ReadFailed as failure:
            if not _is_about_the_call(failure):
                raise
            refusal = failure
            continue
        if body is not None:
            return body
        absent_at = absent_at or version
    if absent_at is None:
        raise NotCompared(f"it cannot be read without the provider ({refusal})")
    if not _is_served(reading, declared, resource, facts, absent_at):
        raise NotCompared("Azure did not find it, but may not serve such an ID at all")
    return None


def _is_about_the_call(failure: ReadFailed) -> bool:
    about_us = any(word in str(failure).lower() for word in ("subscription", "tenant", "authoriz"))
    return failure.status in (400, 404, 405) and not about_us


def _is_served(
    reading: Reading, declared: Declared, resource: ResourceId, facts: TypeFacts, version: str
) -> bool:
    """Tells whether a 404 means that the resource is gone, and not that ARM never serves such an ID."""
    if resource.key == resource.root:
        return True
    try:
        parent = reading.get_at(str(resource.parent), version)
        if _lists(parent, resource):
            return False
        if facts.listed or {"location", "tags"} & declared.attributes.keys():
            return True
        if parent is None:
            return reading.get_at(resource.root, version) is None
        siblings = reading.get_at(f"{resource.parent}/{resource.pairs[-1][0]}", version)
    except ReadFailed as failure:
        if _is_about_the_call(failure):
            return facts.listed
        raise
    return isinstance(member(siblings, "value"), list) and not _lists(siblings, resource)


def _lists(value: Json, resource: ResourceId) -> bool:
    """Tells whether a body shows the child after all, as a member of one of its lists."""
    return any(_is_child(item, resource) for part in parts_of(value) for item in objects(part))


def _is_child(item: JsonObject, resource: ResourceId) -> bool:
    named = text(item.get("name")).rpartition("/")[2] == resource.name.lower()
    return named and text(item.get("id") or resource.key) == resource.key


def _comparable(declared: JsonObject, resource: ResourceId, facts: TypeFacts, body: JsonObject) -> JsonObject:
    """Returns the live location and tags, each only if both sides have one that means the same."""
    live: JsonObject = {}
    location = member(body, "location")
    if all(text(place) not in ("", "global") for place in (location, declared.get("location"))):
        live["location"] = location
    if "tags" in declared and isinstance(declared["tags"], dict | None):
        tags = _tags(resource, facts, body)
        if isinstance(tags, dict):
            live["tags"] = tags
    return live


def _tags(resource: ResourceId, facts: TypeFacts, body: JsonObject) -> Json:
    """Returns the live tags, or None if the body may be of a type that never shows them."""
    if "dnszones/" in resource.arm_type and not resource.arm_type.endswith("/virtualnetworklinks"):
        return dig(body, "properties.metadata") or {}
    tags = member(body, "tags")
    if tags or facts.has_tags:
        return tags or dig(body, "properties.tags") or {}
    if (inner := dig(body, "properties.tags")) is not None:
        return inner
    tracked = resource.key == resource.root and member(body, "location") and facts.has_tags is None
    return {} if tracked or (tags == {} and member(body, "location")) else None

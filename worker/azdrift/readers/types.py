"""Defines a built-in type: a few declared facts, and small functions where the provider rewrites a value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from azdrift.compare.schema import Block
from azdrift.model.documents import Json, JsonObject
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Observation
from azdrift.readers.bodies import settled_failure
from azdrift.readers.fields import Fields, read_fields, schema_of
from azdrift.readers.sources import BodySource, Reading


@dataclass(frozen=True, kw_only=True)
class Owner:
    """Says what Terraform types own in Azure.

    A type with no built-in reader needs only this to keep its part of an object from being drift.
    """

    names: tuple[str, ...]
    # This finds the ID of the ARM object, where the `id` attribute is not that.
    target: Callable[[JsonObject], Json] = lambda attributes: attributes.get("id")
    # The type owns only these ARM properties. If there are none, it owns the whole object.
    owns: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ResourceType(Owner):
    source: BodySource
    fields: Fields
    # Reads further bodies, given the ID and the declared attributes. Fields reach them by keys like `@blob`.
    parts: Callable[[Reading, ResourceId, JsonObject], JsonObject] = lambda *_: {}
    # Tells whether the Terraform resource exists, given that the ARM object does.
    exists: Callable[[JsonObject], object] = lambda body: True
    failure: Callable[[JsonObject], str | None] = settled_failure
    # Returns declared attributes with derived ones added, such as a version that only a URL holds.
    prepare: Callable[[JsonObject], JsonObject] = lambda attributes: attributes
    # Gathers what noise rules need, from the declared attributes and the body.
    facts: Callable[[JsonObject, JsonObject], Mapping[str, Json]] = lambda *_: {}
    # Amends the observation, where that takes a further read or the declared attributes.
    follow_up: Callable[[Reading, ResourceId, JsonObject, Observation], Observation] | None = None
    # Gives the reason for each configurable attribute that has no field and is not in the ID, by its path.
    not_compared: Mapping[str, str] = field(default_factory=dict)
    # Marks what other addresses set, before the fields are read.
    mask: Callable[[JsonObject], JsonObject] = lambda body: body

    @cached_property
    def schema(self) -> Block:
        return Block(attributes=schema_of(self.fields))

    def observe(self, reading: Reading, resource: ResourceId, declared: JsonObject) -> Observation:
        seen = self._read(reading, resource, declared)
        return self.follow_up(reading, resource, declared, seen) if self.follow_up else seen

    def _read(self, reading: Reading, resource: ResourceId, declared: JsonObject) -> Observation:
        body = self.source.fetch(reading, resource)
        if body is None:
            return Observation(None)
        failure = self.failure(body)
        if not self.exists(body):
            return Observation(None)
        body = body | self.parts(reading, resource, declared)
        return Observation(
            read_fields(self.fields, self.mask(body)),
            # The object's failure belongs to the address that owns the object.
            failure=None if self.owns else failure,
            facts=self.facts(declared, body),
        )

"""Reads a resource of a built-in type by its declaration."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from azdrift.model.claims import Claim
from azdrift.model.declared import Declared
from azdrift.readers.azapi.overrides import overriding, without_claimed
from azdrift.readers.reader import Sides
from azdrift.readers.registry import NO_ARM_ID, TYPES, target_of
from azdrift.readers.sources import Reading


class BuiltInReader:
    name = "built-in"

    def declines(self, declared: Declared) -> str | None:
        return declared.opaque or (None if target_of(declared) else NO_ARM_ID)

    def not_compared(self, declared: Declared) -> Mapping[str, str]:
        return TYPES[declared.type].not_compared

    def read(self, reading: Reading, declared: Declared, claims: Sequence[Claim]) -> Sides:
        resource_type, target = TYPES[declared.type], target_of(declared)
        assert target
        declared = replace(declared, attributes=resource_type.prepare(declared.attributes))
        masked = resource_type
        if overrides := overriding(declared, claims):
            masked = replace(resource_type, mask=lambda body: without_claimed(body, target.key, overrides))
        observation = masked.observe(reading, target, declared.attributes)
        return Sides(declared, observation, resource_type.schema)

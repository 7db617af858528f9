"""The live values that a reader found in Azure."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from azdrift.model.documents import Json, JsonObject


@dataclass(frozen=True, slots=True)
class Unread:
    """Takes the place of a live value that this identity may not read."""

    reason: str
    # Another address compares the value, so leaving it out is no gap.
    owned_elsewhere: bool = False


@dataclass(frozen=True, slots=True)
class Observation:
    # The values have Terraform's shape. They are None when the resource is gone.
    values: JsonObject | None = field(repr=False)
    # Azure's account of a provisioning that failed or was cancelled.
    failure: str | None = field(default=None, repr=False)
    # What noise rules need to know beyond the values, such as the ARM body. It can hold secrets.
    facts: Mapping[str, Json] = field(default_factory=dict, repr=False)

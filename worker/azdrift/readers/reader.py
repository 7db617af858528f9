"""Defines what every reader offers, whichever way it looks at Azure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from azdrift.arm.client import Arm
from azdrift.compare.schema import Block
from azdrift.model.claims import Claim
from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Impact
from azdrift.model.observation import Observation
from azdrift.readers.sources import Reading


@dataclass(frozen=True, slots=True)
class Sides:
    """Holds the declared and the live side of one resource, ready for the comparison."""

    declared: Declared
    observation: Observation
    schema: Block
    # This says why some of the resource is left out.
    partial: str | None = None
    # These attributes were left out, and another reader may have opened a finding on them.
    unread: tuple[str, ...] = ()
    # If another reader stood in, this says why the provider failed and how to mend that.
    no_provider: str | None = None


class NotCompared(Exception):
    """Nothing of the resource can be compared, and a retry will not help. The verdict is `partial`."""


class Reader(Protocol):
    """Reads a resource's live values in Terraform's shape. Many threads call it at once."""

    @property
    def name(self) -> str:
        """Returns the reader's name, as `azdrift coverage` shows it."""

    def declines(self, declared: Declared) -> str | None:
        """Says why the reader cannot read this resource, or returns None. Azure is not asked."""

    def not_compared(self, declared: Declared) -> Mapping[str, str]:
        """Returns what the reader leaves out of a resource, with the reasons. Azure is not asked."""

    def read(self, reading: Reading, declared: Declared, claims: Sequence[Claim]) -> Sides:
        """Reads a resource, given all claims on its root. Raises ReadFailed or NotCompared."""


class ProviderReader(Reader, Protocol):
    def why_unusable(self, declared: Declared) -> str | None:
        """Says why no installed provider can read a resource that the right one could, and what to do."""

    def impact(self, arm: Arm, declared: Declared, live: JsonObject) -> Impact | None:
        """Works out what an apply would do about live values from any reader. It may be slow."""

    def close(self) -> None:
        """Ends the provider's processes."""

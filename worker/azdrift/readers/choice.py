"""Chooses each resource's reader."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from azdrift.model.declared import Declared
from azdrift.readers.builtin.reader import BuiltInReader
from azdrift.readers.reader import ProviderReader, Reader
from azdrift.readers.registry import TYPES

_BUILT_IN = BuiltInReader()


@dataclass(frozen=True)
class Readers:
    provider: ProviderReader | None = None
    # Globs of the types that the provider reads even though they have a built-in reader.
    prefer_provider: Sequence[str] = ()

    def choose(self, declared: Declared) -> Reader | str:
        """The first reader that takes the resource, or else why none does."""
        reason = f"{declared.type} has no reader"
        for reader in self._candidates(declared.type):
            declined = reader.declines(declared)
            if declined is None:
                return reader
            reason = declined
        return reason

    def why_not_compared(self, declared: Declared) -> str | None:
        chosen = self.choose(declared)
        return chosen if isinstance(chosen, str) else None

    def close(self) -> None:
        if self.provider:
            self.provider.close()

    def _candidates(self, resource_type: str) -> list[Reader]:
        provider: list[Reader] = [self.provider] if self.provider else []
        if resource_type.startswith("azapi_"):
            return []
        if resource_type not in TYPES:
            return provider
        preferred = any(fnmatchcase(resource_type, glob) for glob in self.prefer_provider)
        return [*provider, _BUILT_IN] if preferred else [_BUILT_IN]

"""Chooses each resource's reader."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import structlog

from azdrift.model.claims import Claim
from azdrift.model.declared import Declared
from azdrift.readers.azapi.reader import AzapiReader
from azdrift.readers.builtin.reader import BuiltInReader
from azdrift.readers.generic.reader import GenericReader
from azdrift.readers.reader import ProviderReader, Reader, Sides
from azdrift.readers.registry import TYPES
from azdrift.readers.sources import Reading

log = structlog.get_logger()

_BUILT_IN, _AZAPI = BuiltInReader(), AzapiReader()


@dataclass(frozen=True)
class PlainReader:
    """Whichever reader asks ARM itself about a resource, with no provider."""

    generic: GenericReader = field(default_factory=GenericReader)
    name: str = "plain"

    def of(self, declared: Declared) -> Reader:
        if declared.type.startswith("azapi_"):
            return _AZAPI
        return _BUILT_IN if declared.type in TYPES else self.generic

    def declines(self, declared: Declared) -> str | None:
        return self.of(declared).declines(declared)

    def not_compared(self, declared: Declared) -> Mapping[str, str]:
        return self.of(declared).not_compared(declared)

    def read(self, reading: Reading, declared: Declared, claims: Sequence[Claim]) -> Sides:
        return self.of(declared).read(reading, declared, claims)


@dataclass(frozen=True)
class Readers:
    provider: ProviderReader | None = None
    # Globs of the types that the provider reads even though they have a built-in reader.
    prefer_provider: Sequence[str] = ()
    plain: PlainReader = field(default_factory=PlainReader)
    _advised: set[str] = field(default_factory=set, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def choose(self, declared: Declared) -> Reader | str:
        """The reader that takes the resource, or else why none does."""
        if self.provider and self._wants_provider(declared) and not self.provider.declines(declared):
            return self.provider
        reader = self.plain.of(declared)
        return reader.declines(declared) or reader

    def why_not_compared(self, declared: Declared) -> str | None:
        chosen = self.choose(declared)
        return chosen if isinstance(chosen, str) else None

    def advice(self, declared: Declared) -> str | None:
        """What keeps the provider from a resource that it should read."""
        reason = self.provider and self._wants_provider(declared) and self.provider.declines(declared)
        if not reason or reason == self.plain.declines(declared):
            return None
        return f"Some resources are not read through the provider: {reason}"

    def advise(self, declared: Declared) -> None:
        """Logs each piece of advice once, so that no resource's reason need repeat it."""
        advice = self.advice(declared)
        with self._lock:
            if advice and advice not in self._advised:
                self._advised.add(advice)
                log.warning(advice)

    def close(self) -> None:
        if self.provider:
            self.provider.close()

    def _wants_provider(self, declared: Declared) -> bool:
        if declared.type in TYPES:
            return any(fnmatchcase(declared.type, glob) for glob in self.prefer_provider)
        return declared.type.startswith("azurerm_")

"""Chooses each resource's reader, and says when the provider is needed and cannot be used."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from azdrift.model.claims import Claim
from azdrift.model.declared import Declared
from azdrift.model.findings import NO_PROVIDER, Kind, Verdict
from azdrift.readers.azapi.reader import AzapiReader
from azdrift.readers.builtin.reader import BuiltInReader
from azdrift.readers.generic.reader import GenericReader
from azdrift.readers.reader import ProviderReader, Reader, Sides
from azdrift.readers.registry import TYPES
from azdrift.readers.sources import Reading

_BUILT_IN, _AZAPI = BuiltInReader(), AzapiReader()


@dataclass(frozen=True)
class PlainReader:
    """Hands each resource to the reader that asks ARM itself about it, with no provider."""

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


@dataclass
class Readers:
    # This is called when the provider is first needed, so that other runs do not import its modules.
    build_provider: Callable[[], ProviderReader] | None = None
    # The provider reads the types that match these globs even if they have a built-in reader.
    prefer_provider: Sequence[str] = ()
    plain: PlainReader = field(default_factory=PlainReader)
    _provider: ProviderReader | None = field(default=None, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    @property
    def provider(self) -> ProviderReader | None:
        with self._lock:
            if self._provider is None and self.build_provider:
                self._provider = self.build_provider()
            return self._provider

    def choose(self, declared: Declared) -> Reader | str:
        """Returns the reader that takes the resource, or else the reason why none does."""
        provider = self.wanted_provider(declared)
        refusal = provider.declines(declared) if provider else None
        if provider and not refusal:
            return provider
        reader = self.plain.of(declared)
        reason = reader.declines(declared)
        return (refusal or reason) if reason else reader

    def why_not_compared(self, declared: Declared) -> str | None:
        chosen = self.choose(declared)
        return chosen if isinstance(chosen, str) else None

    def wanted_provider(self, declared: Declared) -> ProviderReader | None:
        """Returns the provider reader, if the resource's type needs it or the settings prefer it."""
        if declared.type in TYPES:
            is_wanted = any(fnmatchcase(declared.type, glob) for glob in self.prefer_provider)
        else:
            is_wanted = declared.type.startswith("azurerm_")
        return self.provider if is_wanted else None

    def missing_provider(self, declared: Declared) -> str | None:
        """Says why the provider that should read a resource cannot be used. Azure is not asked."""
        provider = self.wanted_provider(declared)
        return provider.why_unusable(declared) if provider else None

    def fail_closed(self, declared: Declared, verdict: Verdict, sides: Sides | None = None) -> Verdict:
        """Sets `no_provider` on the verdict if the resource was checked without the provider it needs."""
        is_gone = verdict.drift is not None and verdict.drift.kind is Kind.DELETED
        # For a resource that a plan creates, only its existence matters.
        if verdict.unchecked or is_gone or (declared.pending and not verdict.partial):
            return verdict
        reason = (sides and sides.no_provider) or self.missing_provider(declared)
        if not reason:
            return verdict
        # A finding that the provider opened must stay open where its stand-in did not look.
        compared = {"id", *sides.schema.attributes} if sides else set()
        unread = (name for name in ("id", *declared.attributes) if name not in compared)
        return replace(
            verdict,
            partial=None,
            no_provider=f"{NO_PROVIDER}: {reason}",
            unread=tuple(dict.fromkeys((*verdict.unread, *unread))),
        )

    def close(self) -> None:
        if self._provider:
            self._provider.close()

"""Chooses the installed provider that reads a resource, and remembers the choice."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from azdrift.logs import log
from azdrift.model.declared import Declared
from azdrift.model.errors import ReadFailed
from azdrift.readers.provider.process.finding import Binary, installed, read_lock, version_order
from azdrift.readers.provider.process.pool import ProviderPool
from azdrift.readers.provider.process.schemas import ProviderBlock

# A choice expires, so that `serve` notices a provider that is installed, upgraded or removed while it runs.
_REMEMBERED_SECONDS = 60.0


class Need(NamedTuple):
    """What one resource of a state asks of a provider."""

    type: str
    schema_version: int
    # The names at its top level.
    attributes: frozenset[str]


@dataclass
class Binaries:
    """Resources of one type with the same attributes get the same provider, whichever state they are in."""

    pool: ProviderPool
    environment: Mapping[str, str]
    config_dir: Path | None = None
    path: Path | None = None
    version: str | None = None
    clock: Callable[[], float] = time.monotonic
    # The version that the lock file or the settings asked for when the folders were last searched.
    wanted: str | None = field(default=None, init=False)
    _found: dict[Need, tuple[float, Binary | None]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_named(self) -> bool:
        """Tells whether the user named the program itself, so that nothing is searched."""
        return self.path is not None and not self.path.is_dir()

    @property
    def install_command(self) -> str:
        return f"azdrift provider install {self.wanted or ''}".rstrip()

    def remedy(self, binary: Binary, *, starts: bool) -> str:
        """Says what to do about an installed provider that does not start or does not suit the state."""
        install = f"run `{self.install_command}`"
        if not starts:
            return (
                f"correct provider_path, or remove it and {install}"
                if self.is_named
                else f"delete it and {install}"
            )
        if self.wanted and self.wanted != binary.version:
            return install
        where = "provider_path" if self.is_named else self.wanted and "the lock file or provider_version"
        remedy = "install the version that wrote the state with `azdrift provider install VERSION`"
        return f"{remedy}, and name it in {where}" if where else remedy

    def find(self, declared: Declared) -> Binary | None:
        need = Need(declared.type, declared.schema_version or 0, frozenset(declared.attributes))
        until, binary = self._found.get(need, (0.0, None))
        if need in self._found and self.clock() < until:
            return binary
        with self._lock:
            binary = self._choose(need)
            self._found[need] = (self.clock() + _REMEMBERED_SECONDS, binary)
        return binary

    def _choose(self, need: Need) -> Binary | None:
        """Chooses the lock file's version, else the settings', else the best match for the state."""
        binaries = installed(self.config_dir, self.path, self.environment)
        lock = read_lock(self.config_dir) if self.config_dir and not self.is_named else None
        self.wanted = lock.version if lock else self.version
        # Only the first choice warns, since each type and each minute would repeat it.
        warns = not (self.is_named or any(found for _, found in self._found.values()))
        versions = filter(None, (self.wanted, self.version))
        exact = (binary for version in versions for binary in binaries if binary.version == version)
        chosen = next(exact, None) or self._best_match(binaries, need, warns)
        if chosen and self.wanted and chosen.version != self.wanted and warns:
            log.warning(
                "the wanted azurerm provider is not installed",
                using=chosen.version,
                remedy=self.install_command,
            )
        return chosen

    def _best_match(self, binaries: list[Binary], need: Need, warns: bool) -> Binary | None:
        """Chooses the provider whose schema fits best, since a state does not record its version."""
        if len(binaries) < 2:
            return next(iter(binaries), None)
        distances = {}
        for binary in sorted(binaries, key=lambda binary: version_order(binary.version), reverse=True):
            try:
                distances[binary] = _distance(self.pool.schema(binary.path, need.type), need)
            except ReadFailed as failure:
                if warns:
                    log.warning("an installed provider is unusable", reason=str(failure))
                continue
            if not any(distances[binary]):
                break
        # When none runs, any of them serves to say why.
        return min(distances, key=distances.__getitem__, default=binaries[0])


def _distance(schema: ProviderBlock | None, need: Need) -> tuple[bool, int, int]:
    """Tells whether a provider cannot read the type, then counts what it lacks and other differences."""
    if schema is None or schema.version < need.schema_version:
        return True, 0, 0
    names = schema.attributes.keys() | schema.blocks.keys()
    others = len(names - need.attributes) + schema.version - need.schema_version
    return False, len(need.attributes - names), others

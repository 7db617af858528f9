"""Chooses the installed provider that reads a resource, and remembers the choice."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from azdrift.model.declared import Declared
from azdrift.readers.provider.process.finding import Binary, Need, find_provider, read_lock
from azdrift.readers.provider.process.pool import ProviderPool

# A choice expires, so that `serve` notices a provider that is installed, upgraded or removed while it runs.
_REMEMBERED_SECONDS = 60.0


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
            binary = find_provider(
                self.pool,
                [need],
                config_dir=self.config_dir,
                path=self.path,
                version=self.version,
                environment=self.environment,
                quiet=any(found for _, found in self._found.values()),
            )
            lock = read_lock(self.config_dir) if self.config_dir and not self.is_named else None
            self.wanted = lock.version if lock else self.version
            self._found[need] = (self.clock() + _REMEMBERED_SECONDS, binary)
        return binary

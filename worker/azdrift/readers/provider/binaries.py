"""Which installed provider reads a resource."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from azdrift.model.declared import Declared
from azdrift.readers.provider.process import Binary, Need, ProviderPool, find_provider

# So that a watcher notices a provider that is installed, upgraded or removed while it runs.
_REMEMBERED_SECONDS = 60.0


@dataclass
class Binaries:
    """Resources of one shape get the same answer, whichever state they are in."""

    pool: ProviderPool
    environment: Mapping[str, str]
    config_dir: Path | None = None
    path: Path | None = None
    version: str | None = None
    clock: Callable[[], float] = time.monotonic
    _found: dict[Need, tuple[float, Binary | None]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_named(self) -> bool:
        """Whether the user named the program itself, so that nothing is searched."""
        return self.path is not None and not self.path.is_dir()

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
            self._found[need] = (self.clock() + _REMEMBERED_SECONDS, binary)
        return binary

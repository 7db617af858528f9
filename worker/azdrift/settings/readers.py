"""The one place where settings become readers, for `scan`, `coverage` and the watcher alike."""

from collections.abc import Mapping

from azdrift.readers.choice import Readers
from azdrift.settings.schema import Settings


def readers_from(settings: Settings, environment: Mapping[str, str]) -> Readers:
    """It starts nothing and contacts nobody. The caller closes what it gets."""
    return Readers(provider=None, prefer_provider=settings.prefer_provider)

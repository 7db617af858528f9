"""Turns settings into readers, for `scan`, `coverage` and the watcher alike."""

from collections.abc import Mapping

from azdrift.model.errors import InputError
from azdrift.readers.choice import PlainReader, Readers
from azdrift.readers.reader import ProviderReader
from azdrift.settings.schema import Settings


def readers_from(settings: Settings, environment: Mapping[str, str], *, once: bool = False) -> Readers:
    """Builds the readers without starting a process or calling Azure. The caller must close them.

    With `once`, each resource is read right away and a single time, so the provider's results are not cached.
    """
    config_dir, path = (
        place and place.expanduser() for place in (settings.config_dir, settings.provider_path)
    )
    if path and not path.exists():
        raise InputError(f"provider_path: {path} does not exist")
    plain = PlainReader()

    def provider() -> ProviderReader:
        from azdrift.readers.provider.binaries import Binaries
        from azdrift.readers.provider.decodings import Decodings
        from azdrift.readers.provider.process.pool import ProviderPool
        from azdrift.readers.provider.reader import AzurermReader

        pool = ProviderPool(environment, settings.provider_processes, reads_follow=once)
        binaries = Binaries(pool, environment, config_dir, path, settings.provider_version)
        return AzurermReader(binaries, plain, None if once else Decodings(), settings.read_data_plane)

    return Readers(provider, settings.prefer_provider, plain)

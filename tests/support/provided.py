"""Scans through a real provider that is started once."""

import os
from contextlib import ExitStack

from azdrift.readers.choice import Readers
from azdrift.sandbox import Sandbox
from azdrift.settings.readers import readers_from
from azdrift.settings.schema import Settings
from tests.support.provider import refresh
from tests.support.scanning import connect, scan


class Provided(ExitStack):
    def __init__(self, folder, binary):
        super().__init__()
        self.sandbox = self.enter_context(Sandbox(folder))
        self.arm, self.binary = connect(self.sandbox), binary
        self.readers = self.readers_with(provider_path=binary)

    def readers_with(self, **settings):
        readers = readers_from(Settings(**settings), {**os.environ, **self.sandbox.environment()})
        self.callback(readers.close)
        return readers

    def scan(self, *states, readers=None, prefer_provider=(), **settings):
        provider = (readers or self.readers).provider
        readers = Readers(lambda: provider, prefer_provider)
        return scan(self.sandbox, *states, arm=self.arm, readers=readers, **settings)

    def read(self, type_name, attributes):
        """What a refresh would record."""
        return refresh(self.readers.provider.binaries.pool, self.arm, self.binary, type_name, attributes).live

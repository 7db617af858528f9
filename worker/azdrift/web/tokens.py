"""Holds the API's tokens and the provider's client secret, and reads each again when its file changes.

A file that has become unreadable or invalid turns off its own token, and no other.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from azdrift.files import file_stamp
from azdrift.logs import log
from azdrift.model.errors import InputError
from azdrift.server.watcher import Watcher
from azdrift.settings.access import API_TOKEN, Rights, checked_api_token
from azdrift.settings.secrets import secret, secret_file


class ReloadedSecret:
    def __init__(self, read: Callable[[], str], file: str | Path | None) -> None:
        self._read, self._file = read, file
        self._known: tuple[object, str | None] = (self._version(), read())

    def value(self) -> str | None:
        version, (known_version, value) = self._version(), self._known
        if version != known_version:
            try:
                value = self._read()
                log.info("secret read again", file=str(self._file))
            except InputError as error:
                value = None
                log.warning("secret turned off", error=str(error))
            self._known = version, value
        return value

    def _version(self) -> object:
        return file_stamp(self._file) if self._file else None


class Tokens:
    def __init__(self, watcher: Watcher) -> None:
        """Raises InputError unless every token is valid, so that `serve` does not start with a bad one."""
        settings, environment = watcher.settings, watcher.environment
        settings.check_access(environment, secret(settings, "api_token"))
        file = None if settings.api_token else secret_file(settings, "api_token")
        unnamed = ReloadedSecret(lambda: checked_api_token(secret(settings, "api_token")), file)
        self._all = [(API_TOKEN, Rights(role="operator"), unnamed)]
        for name, entry in settings.tokens.items():
            token = ReloadedSecret(partial(entry.read, name, environment), entry.token.file)
            self._all.append((name, entry, token))

    def current(self) -> list[tuple[str, Rights, str]]:
        """Returns each name with its rights and its token. A token that two names share is neither's."""
        found = [(name, rights, token.value()) for name, rights, token in self._all]
        values = [token for _, _, token in found]
        return [(name, rights, token) for name, rights, token in found if token and values.count(token) == 1]

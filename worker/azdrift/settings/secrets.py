"""Looks after the data folder, which holds the SQLite ledger and a generated file for each unset secret."""

import base64
import os
import secrets
import tempfile
from pathlib import Path

from pydantic import SecretStr

from azdrift.logs import log
from azdrift.model.documents import naming, text_of
from azdrift.model.errors import InputError
from azdrift.settings.schema import Settings


def prepare_data_dir(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        cause = "is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{folder}: {cause}") from None
    return folder


def data_file(settings: Settings, name: str) -> Path:
    """Returns the path of a file in the data folder, unless using it would abandon one in the current folder.

    The default data folder is beside the settings file, so naming that file changes which folder is meant.
    """
    path, here = settings.data_dir / name, Settings.model_fields["data_dir"].default / name
    if "data_dir" in settings.model_fields_set or not os.path.exists(here):
        return path
    if not os.path.exists(path):
        raise InputError(
            f"{here.absolute()}: would be left behind, since the data folder is now {path.parent.absolute()},"
            " beside the settings file. Move the files there, or name the folder to use with --data-dir"
        )
    if not path.samefile(here):
        log.warning("another data folder is not used", unused=str(here.absolute()), used=str(path))
    return path


def secret(settings: Settings, name: str) -> str:
    """Returns the setting of that name, or else its file in the data folder, which is generated if absent."""
    given: SecretStr | None = getattr(settings, name)
    if given is not None:
        return given.get_secret_value()
    path = data_file(settings, secret_file(settings, name).name)
    with naming(path):
        if not path.exists():
            _create(path, _generate(name))
        # Someone may have replaced it from PowerShell, which saves UTF-16.
        value = text_of(path.read_bytes()).strip()
    if not value:
        raise InputError(f"{path}: is empty; delete it to have a new secret generated")
    return value


def secret_file(settings: Settings, name: str) -> Path:
    return settings.data_dir / name.replace("_", "-")


def _generate(name: str) -> str:
    if name == "webhook_secret":
        return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    return secrets.token_urlsafe(32)


def _create(path: Path, value: str) -> None:
    # The file is linked into place, so that processes which start together agree on one whole value.
    with tempfile.NamedTemporaryFile("w", dir=prepare_data_dir(path.parent)) as draft:
        draft.write(value + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return

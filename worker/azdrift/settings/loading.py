"""Reads the settings, and refuses bad ones with the place and the remedy."""

import difflib
import json
import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_settings import EnvSettingsSource, SettingsError

from azdrift.model.errors import InputError
from azdrift.settings.schema import IgnoreEntry, Settings, SeverityEntry

DEFAULT_FILE = Path("azdrift.toml")
MAX_FILE_BYTES = 1024 * 1024

_TABLES: dict[str, type[BaseModel]] = {"ignore": IgnoreEntry, "severity": SeverityEntry}


def load_settings(flags: Mapping[str, Any], file: Path | None = None) -> Settings:
    file = file or (Path(named) if (named := os.environ.get("AZDRIFT_SETTINGS")) else None)
    path = file or DEFAULT_FILE
    from_file = _read(path) if file or path.exists() else {}
    try:
        from_environment = EnvSettingsSource(Settings)()
    except SettingsError:
        raise InputError("AZDRIFT_IGNORE and AZDRIFT_SEVERITY must be JSON lists") from None
    given = {
        name: value for name, value in flags.items() if name in Settings.model_fields and value is not None
    }
    try:
        return Settings.model_validate(from_file | from_environment | given)
    except ValidationError as refusal:
        problem = refusal.errors(include_input=False)[0]
        name, *within = problem["loc"]
        if name in given:
            place = f"--{name}".replace("_", "-")
        elif name in from_environment:
            place = f"AZDRIFT_{name}".upper()
        else:
            place = f"{path}: {name}"
        place += "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in within)
        cause = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            known = (_TABLES[str(name)] if within else Settings).model_fields
            cause = f"is not a setting; {suggest(str(problem['loc'][-1]), known)}"
        raise InputError(f"{place}: {cause[0].lower()}{cause[1:]}") from None


def suggest(name: str, known: Iterable[str]) -> str:
    names = sorted(known)
    close = difflib.get_close_matches(name, names, n=1)
    return f"did you mean {close[0]}?" if close else f"known names: {', '.join(names)}"


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{path}: is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB")
        # PowerShell saves UTF-16, and Notepad a byte order mark.
        values = tomllib.loads(content.decode(json.detect_encoding(content)))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 or UTF-16 text") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: is not valid TOML: {error}") from None
    return _relative_to(path.parent, values)


def _relative_to(folder: Path, values: dict[str, Any]) -> dict[str, Any]:
    """A path in the file starts from the file's own folder."""

    def anchored(location: object) -> object:
        if not isinstance(location, str) or "://" in location:
            return location
        return str(folder / os.path.expanduser(location))

    if isinstance(values.get("state"), str):
        values["state"] = [values["state"]]
    if isinstance(values.get("state"), list):
        values["state"] = [anchored(location) for location in values["state"]]
    paths = ("config_dir", "data_dir", "provider_path")
    return values | {name: anchored(values[name]) for name in paths if name in values}

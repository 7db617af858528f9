"""Reads the settings, and refuses bad ones with the place and the remedy."""

import os
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from azdrift.files import read_text
from azdrift.model.documents import MAX_DEPTH, DocumentError, parse_json
from azdrift.model.errors import InputError
from azdrift.settings.schema import Settings
from azdrift.settings.values import FromFile, suggest

DEFAULT_FILE = Path("azdrift.toml")
MAX_FILE_BYTES = 1024 * 1024
# Kubernetes sets AZDRIFT_PORT to the address of a Service named azdrift, in every pod of its namespace.
_SERVICE_LINK = re.compile(r"(tcp|udp|sctp)://")
# tomllib takes quadratic time and memory for the parts of a dotted key.
_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}""")


class BadSetting(InputError):
    """One named setting is invalid, so a caller can try to load the others without it."""

    def __init__(self, message: str, name: str) -> None:
        super().__init__(message)
        self.name = name


def load_settings(
    flags: Mapping[str, Any], file: Path | None = None, *, without: Collection[str] = ()
) -> Settings:
    file = file or (Path(named) if (named := os.environ.get("AZDRIFT_SETTINGS")) else None)
    path = file or DEFAULT_FILE
    from_file = _read(path) if file or path.exists() else {}
    from_environment = _from_environment(without)
    given = {
        name: value for name, value in flags.items() if name in Settings.model_fields and value is not None
    }
    values = from_file | from_environment | given
    try:
        settings = Settings.model_validate({name: values[name] for name in values if name not in without})
    except ValidationError as refusal:
        problem = refusal.errors(include_input=False)[0]
        cause = problem["msg"].removeprefix("Value error, ")
        if not problem["loc"]:
            # A check across settings names the place itself.
            raise InputError(f"{path}: {cause}" if from_file else cause) from None
        name, *within = problem["loc"]
        if name in given:
            place = f"--{name}".replace("_", "-")
        elif name in from_environment:
            place = f"AZDRIFT_{name}".upper()
        else:
            place = f"{path}: {name}"
        place += "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in within)
        if problem["type"] == "extra_forbidden":
            known = _keys_beside(problem["loc"])
            cause = f"is not a setting; {suggest(str(problem['loc'][-1]), known)}"
        raise BadSetting(f"{place}: {cause[0].lower()}{cause[1:]}", str(name)) from None
    if "data_dir" not in settings.model_fields_set:
        # Like a path in the file, the default starts from the file's folder. It still counts as not set.
        settings.data_dir = path.parent / settings.data_dir
        settings.model_fields_set.remove("data_dir")
    return settings


def _from_environment(without: Collection[str]) -> dict[str, Any]:
    """Reads the AZDRIFT_ variables, in any letter case. An empty one is not set, and tables are JSON."""
    variables = {name.upper(): text for name, text in os.environ.items()}
    values = {}
    for name, field in Settings.model_fields.items():
        text = variables.get(variable := f"AZDRIFT_{name.upper()}")
        if not text or name in without or (name == "port" and _SERVICE_LINK.match(text)):
            continue
        try:
            values[name] = parse_json(text) if _models_in(field.annotation) else text
        except DocumentError:
            raise BadSetting(f"{variable}: must be JSON", name) from None
    return values


def _read(path: Path) -> dict[str, Any]:
    too_deep = InputError(f"{path}: is nested more than {MAX_DEPTH} levels deep")
    try:
        text = read_text(path, MAX_FILE_BYTES)
        if _DEEP_KEY.search(text):
            raise too_deep
        return {name: _from_file(path.parent, value) for name, value in tomllib.loads(text).items()}
    except DocumentError as error:
        raise InputError(f"{path}: {error}") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: is not valid TOML: {error}") from None
    except ValueError:
        raise InputError(f"{path}: is not valid TOML: it holds a number that is out of range") from None
    except RecursionError:
        raise too_deep from None


def _from_file(folder: Path, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _from_file(folder, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_from_file(folder, item) for item in value]
    if isinstance(value, str):
        value = FromFile(value)
        value.folder = folder
    return value


def _keys_beside(place: Sequence[str | int]) -> Collection[str]:
    """Returns the valid keys of the table in which an unknown key was found."""
    models: list[type[BaseModel]] = [Settings]
    for step in place[:-1]:
        inner = [model.model_fields[step].annotation for model in models if step in model.model_fields]

        models = [model for annotation in inner for model in _models_in(annotation)] or models
    return {field.alias or name for model in models for name, field in model.model_fields.items()}


def _models_in(annotation: object) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]

"""Defines the kinds of value that several settings share."""

import difflib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, SecretStr

from azdrift.receivers.setup import is_url


class Section(BaseModel):
    """Holds a group of settings, or one of their tables. Its validator is built when it is first used."""

    model_config = ConfigDict(extra="forbid", defer_build=True)


def listed(value: object) -> object:
    return [value] if isinstance(value, str | bool | int) else value


def _globs(value: object) -> object:
    items = listed(value)
    if not isinstance(items, list):
        return items
    return [str(item).lower() if isinstance(item, bool | int) else item for item in items]


def _comma_separated(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _locations(value: object) -> object:
    """Splits a flag or variable at commas. In the settings file, a comma is part of the name."""
    return [value] if isinstance(value, FromFile) else _comma_separated(value)


GlobList = Annotated[tuple[str, ...], BeforeValidator(_globs)]
Names = Annotated[tuple[str, ...], BeforeValidator(_comma_separated)]


def narrows(*conditions: tuple[str, ...]) -> bool:
    """Tells whether any of these lists of globs leaves something out. An empty list is no condition."""
    return any(globs and all(glob.strip("* ") for glob in globs) for globs in conditions)


class FromFile(str):
    """Text from the settings file, which knows the folder that a path in it starts from."""

    folder: Path


def anchored(value: object) -> object:
    """Makes a relative path from the settings file start at that file's folder."""
    if isinstance(value, FromFile) and "://" not in value:
        return str(value.folder / os.path.expanduser(value))
    return value


def anchored_secret(source: object) -> object:
    if isinstance(source, dict) and source.get("file"):
        return source | {"file": anchored(source["file"])}
    return source


Location = Annotated[str, BeforeValidator(anchored)]
Locations = Annotated[tuple[Location, ...], BeforeValidator(_locations)]
LocalPath = Annotated[Path, BeforeValidator(anchored)]


def _trimmed(value: object) -> object:
    """Drops the line break that ends a secret which came from a file. A blank secret counts as not set."""
    return (value.strip() or None) if isinstance(value, str) else value


TrimmedSecret = Annotated[SecretStr | None, BeforeValidator(_trimmed)]


def url_with(*schemes: str, needs_host: bool = True) -> AfterValidator:
    """Returns a validator that refuses a secret URL unless it has one of these schemes."""

    def checked(url: SecretStr | None) -> SecretStr | None:
        if url is not None and not is_url(url.get_secret_value(), schemes, needs_host=needs_host):
            raise ValueError(f"must be a URL that starts with {schemes[0]}://")
        return url

    return AfterValidator(checked)


def suggest(name: str, known: Iterable[str]) -> str:
    """Words the remedy for a name that is not known: the closest one, or else all of them."""
    names = sorted(known)
    close = difflib.get_close_matches(name, names, n=1)
    return f"did you mean {close[0]}?" if close else f"known names: {', '.join(names)}"

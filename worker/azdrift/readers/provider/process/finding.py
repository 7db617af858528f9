"""Finds the installed azurerm binaries, and the version that a lock file names. Nothing is downloaded."""

import os
import platform
import re
import sys
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from azdrift.model.errors import InputError
from azdrift.terraform.backends.local import data_dir_of
from azdrift.terraform.terragrunt.layout import CACHE_FOLDER, is_terragrunt

NAME = "terraform-provider-azurerm"

_PROCESSORS = {"x86_64": "amd64", "aarch64": "arm64", "i686": "386", "armv7l": "arm"}


LOCK_FILE = ".terraform.lock.hcl"
VERSION = r"\d+\.\d+\.\d+(?:-[0-9A-Za-z.]+)?"

# Strings are matched too, since a hash can hold two slashes.
_STRING_OR_COMMENT = re.compile(r'("[^"\n]*")|/\*.*?(?:\*/|\Z)|(?:#|//)[^\n]*', re.DOTALL)
_BLOCK = re.compile(r'provider\s+"([^"/]+)/hashicorp/azurerm"\s*\{([^{}]*+)\}', re.IGNORECASE)


class Binary(NamedTuple):
    path: Path
    # Providers do not tell their version, so it is known only from the name of the file or its folder.
    version: str | None


class ProviderPin(NamedTuple):
    registry: str
    version: str
    # The SHA-256 of the release's archive for each platform.
    checksums: frozenset[str]


def read_lock(config_dir: Path) -> ProviderPin | None:
    """Reads what the lock file in a Terraform folder, or the one beside a manifest, says about azurerm.

    Terraform always writes it in one plain form.
    """
    folder = config_dir.parent if config_dir.is_file() else config_dir
    try:
        text = (folder / LOCK_FILE).read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return None
    block = _BLOCK.search(_STRING_OR_COMMENT.sub(lambda match: match[1] or "", text))
    version = re.search(rf'\bversion\s*=\s*"({VERSION})"', block[2]) if block else None
    if not (block and version):
        return None
    return ProviderPin(block[1].lower(), version[1], frozenset(re.findall(r'"zh:([0-9a-f]{64})"', block[2])))


def installed(config_dir: Path | None, path: Path | None, environment: Mapping[str, str]) -> list[Binary]:
    """Returns one binary for each version, from the first place that has it.

    `path` is searched first. If it is a program, it is the only one.
    """
    if path and not path.is_dir():
        if not _runs(path):
            raise InputError(f"provider_path: {path} is neither a folder nor a program")
        return [_binary(path)]
    if config_dir and config_dir.is_file():
        config_dir = config_dir.parent
    found: dict[str | None, Binary] = {}
    for folder in _folders(config_dir, path, environment):
        # These are Terraform's layout, that of Terraform 0.12, and that of a download unpacked by hand.
        for pattern in (f"*/hashicorp/azurerm/*/{this_platform()}/", f"{this_platform()}/", ""):
            try:
                files = sorted(folder.glob(f"{pattern}{NAME}*"))
            except OSError:
                continue
            for binary in map(_binary, filter(_runs, files)):
                found.setdefault(binary.version, binary)
    return list(found.values())


def user_plugin_folder(environment: Mapping[str, str]) -> Path:
    """Returns the folder where `azdrift provider install` puts a provider.

    It is not one of Terraform's own, since Terraform takes those for mirrors and would then stop looking for
    other versions.
    """
    return _data_home(environment) / "azdrift" / "plugins"


def this_platform() -> str:
    machine = platform.machine().lower()
    return f"{platform.system().lower()}_{_PROCESSORS.get(machine, machine)}"


def version_order(version: str | None) -> tuple[int, ...]:
    numbers, _, prerelease = (version or "0").partition("-")
    return (*map(int, numbers.split(".")), not prerelease)


def _home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or os.path.expanduser("~"))


def _data_home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("XDG_DATA_HOME") or _home(environment) / ".local" / "share")


def _folders(config_dir: Path | None, path: Path | None, environment: Mapping[str, str]) -> Iterator[Path]:
    if path:
        yield path
    if config_dir:
        yield data_dir_of(config_dir, environment) / "providers"
        if is_terragrunt(config_dir):
            yield from islice(config_dir.glob(f"**/{CACHE_FOLDER}/*/*/**/.terraform/providers"), 20)
            yield Path(
                environment.get("XDG_CACHE_HOME") or _home(environment) / ".cache", "terragrunt/providers"
            )
    if cache := environment.get("TF_PLUGIN_CACHE_DIR"):
        yield Path(os.path.expanduser(cache))
    yield user_plugin_folder(environment)
    if config_dir:
        yield config_dir / "terraform.d" / "plugins"
    yield _home(environment) / ".terraform.d" / "plugins"
    yield _home(environment) / ".terraform.d" / "plugin-cache"
    yield _data_home(environment) / "terraform" / "plugins"
    for shared in (environment.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":"):
        if os.path.isabs(shared):
            yield Path(shared, "terraform", "plugins")
    if sys.platform == "darwin":
        for root in (_home(environment), Path("/")):
            yield root / "Library" / "Application Support" / "io.terraform" / "plugins"


def _runs(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK) and path.suffix != ".zip"


def _binary(path: Path) -> Binary:
    named = re.search(rf"_v({VERSION})", path.name) or re.fullmatch(f"({VERSION})", path.parent.parent.name)
    return Binary(path.absolute(), named[1] if named else None)

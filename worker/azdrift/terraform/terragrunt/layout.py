"""Tells from the names of files whether a folder is Terragrunt's, so that no other folder runs it."""

import os
import shutil
from itertools import islice
from pathlib import Path

CONFIG_NAMES = ("terragrunt.hcl", "terragrunt.hcl.json")
CACHE_FOLDER = ".terragrunt-cache"
STACK_FOLDER = ".terragrunt-stack"
MAX_FOLDERS = 20_000


def config_in(folder: str | Path) -> Path | None:
    return next((Path(folder, name) for name in CONFIG_NAMES if os.path.isfile(Path(folder, name))), None)


def is_unit(folder: str | Path) -> bool:
    """Tells whether the folder is a unit. Without Terragrunt installed, one with Terraform files is not."""
    return config_in(folder) is not None and bool(shutil.which("terragrunt") or not _has_terraform(folder))


def is_terragrunt(folder: str | Path) -> bool:
    """Tells whether the folder is a unit, or has units below it and no Terraform files of its own."""
    return is_unit(folder) or (not _has_terraform(folder) and holds_units(folder))


def holds_units(top: str | Path, *, only_below: bool = False) -> bool:
    """Tells whether the folder, or one below it, has a Terragrunt configuration."""
    for count, (_, inner, names) in enumerate(islice(os.walk(top), MAX_FOLDERS)):
        if (count or not only_below) and any(name in names for name in CONFIG_NAMES):
            return True
        inner[:] = [it for it in inner if it == STACK_FOLDER or not (it[0] == "." or it == "node_modules")]
    return False


def _has_terraform(folder: str | Path) -> bool:
    return any(any(Path(folder).glob(pattern)) for pattern in ("*.tf", "*.tofu", "*.tf.json", "*.tofu.json"))

"""Collects the values of the root module's variables, from all the places where Terraform looks for them."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from azdrift.model.documents import DocumentError, naming
from azdrift.terraform.configuration.assembly import Assembly
from azdrift.terraform.configuration.disk import Disk
from azdrift.terraform.configuration.expressions import Expression, Form
from azdrift.terraform.configuration.folders import MAX_FILE_BYTES
from azdrift.terraform.configuration.json_syntax import json_document
from azdrift.terraform.configuration.native_syntax import parse
from azdrift.terraform.evaluation.values import Value

_ENDINGS = (".tfvars", ".tfvars.json")


@dataclass(frozen=True)
class Inputs:
    """What a run of Terraform is given besides its folder."""

    # The files that `-var-file` names, in order. A relative path starts from the working directory.
    var_files: tuple[str, ...] = ()
    # None makes `terraform.workspace` unknown.
    workspace: str | None = None
    # The text of each `TF_VAR_` variable, by the name that follows the prefix.
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Values that the environment and all files override, as they do Terragrunt's inputs.
    values: Mapping[str, Value] = field(default_factory=dict, repr=False)
    # The variables that a plan recorded, which override everything.
    planned: Mapping[str, Value] = field(default_factory=dict, repr=False)
    # For a Terragrunt unit: where its code is, and what gives `values` once some of its files are replaced.
    assembly: Assembly | None = None
    unit_values: Callable[[Mapping[str, bytes]], Mapping[str, Value]] | None = field(default=None, repr=False)


def variables_in(environment: Mapping[str, str]) -> dict[str, str]:
    return {name[7:]: text for name, text in environment.items() if name.startswith("TF_VAR_")}


@dataclass(slots=True)
class VarFiles:
    # For each variable, its expression in the last file that sets it.
    settings: dict[str, Expression] = field(default_factory=dict)
    # Whether a file could not be read. Only the files after it then count.
    has_gap: bool = False
    # The variables that a file in the folder sets which Terraform loads only when asked, and was not.
    contested: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)


def read_var_files(root: Path, given: tuple[str, ...], disk: Disk) -> VarFiles:
    """Reads the var files. Raises InputError for one that was asked for and cannot be read."""
    found, names = VarFiles(), [name for name in disk.names(root) if name.endswith(_ENDINGS)]
    unasked = [name for name in names if name.removesuffix(".json") == "terraform.tfvars"]
    unasked += [name for name in names if name.removesuffix(".json").endswith(".auto.tfvars")]
    for name in unasked:
        try:
            found.settings |= _settings(disk.read_regular(root / name, MAX_FILE_BYTES), name)
        except DocumentError as error:
            found.settings, found.has_gap = {}, True
            found.warnings.append(f"{name} {error}; the variables that it may set are unknown")
    for file in given:
        path = Path(os.path.expanduser(file))
        with naming(path):
            name = Path(os.path.relpath(path, root)).as_posix()
            found.settings |= _settings(disk.read(path, MAX_FILE_BYTES), name)
    for name in () if given else sorted(set(names).difference(unasked)):
        try:
            found.contested.update(_settings(disk.read_regular(root / name, MAX_FILE_BYTES), name))
        except DocumentError:
            continue
    return found


def unasked_var_files(root: Path, given: tuple[str, ...]) -> list[Path]:
    """Returns the var files in or below the folder, or beside the given ones, that a run does not load."""
    folders = {root, *(Path(file).parent for file in given)}
    below = [path for pattern in ("*/*.tfvars*", "*/*/*.tfvars*") for path in root.glob(pattern)]
    # A folder that has code is a module or an example, with var files of its own.
    folders |= {
        folder
        for folder in {path.parent for path in below}
        if not folder.relative_to(root).parts[0].startswith(".") and not any(folder.glob("*.tf"))
    }
    # Environments can also be neighbouring folders with a var file of the same name in each.
    namesakes = [
        path for file in given[-1:] for path in Path(file).parent.parent.glob(f"*/{Path(file).name}")
    ]
    found = {path for folder in folders for path in folder.glob("*.tfvars*") if path.name.endswith(_ENDINGS)}
    found |= {path for path in namesakes if not any(path.parent.glob("*.tf"))}
    loaded = {*root.glob("terraform.tfvars*"), *root.glob("*.auto.tfvars*"), *map(Path, given)}
    return sorted(found - loaded)


def _settings(content: bytes, file: str) -> dict[str, Expression]:
    if file.endswith(".json"):
        document = json_document(content, file)
        if document.form is not Form.OBJECT:
            raise DocumentError("is not a JSON object of variables")
        return {key.detail: it for key, it in document.pairs}
    settings: dict[str, Expression] = {}
    for piece in parse(content, file):
        if piece.blocks:
            line = piece.blocks[0].span.line
            raise DocumentError(f"has a block at line {line}, where a var file holds only `name = value`")
        settings |= piece.arguments
    return settings

"""Finds the root modules in a folder, and where each keeps its states. It asks nobody but Terragrunt."""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote

from azdrift.arm.clouds import named_cloud
from azdrift.doctor.results import command
from azdrift.model.errors import InputError
from azdrift.model.invocation import DEFAULT_WORKSPACE
from azdrift.states.units import Units
from azdrift.terraform.backends.blob import is_pattern
from azdrift.terraform.backends.folder import CREDENTIALS, BackendConfig, backend_of
from azdrift.terraform.backends.local import DEFAULT_NAME, WORKSPACES_FOLDER
from azdrift.terraform.configuration.folders import is_source
from azdrift.terraform.terragrunt.layout import MAX_FOLDERS, holds_units

_PASSED_OVER = ("node_modules", WORKSPACES_FOLDER)
_PULLED = "pulled.tfstate"


@dataclass
class RootModule:
    folder: Path
    # These are paths or URLs, which hold no credential.
    states: list[str | Path] = field(default_factory=list)
    # As the `key` of `[[states]]` tables, these match all of its states.
    keys: list[str] = field(default_factory=list)
    # The user has to do this before it can be scanned.
    todo: str | None = None
    notes: list[str] = field(default_factory=list)
    # Its backend has a credential or a custom cloud, which a URL in the settings would leave behind.
    needs_backend: bool = False


def find_roots(top: Path, backend_config: Sequence[str], environment: Mapping[str, str]) -> list[RootModule]:
    if not os.path.isdir(top):
        raise InputError(f"{top}: is not a folder; name the one with your Terraform files")
    roots, of_units = _unit_roots(top, environment) if holds_units(top) else ([], set())
    unapplied: list[RootModule] = []
    for folder in _terraform_folders(top):
        if Path(os.path.abspath(folder)) in of_units:
            continue
        try:
            backend = backend_of(folder, backend_config, environment)
        except InputError as error:
            if str(error).startswith("--backend-config"):
                raise
            roots.append(RootModule(folder, todo=f"Mend {error}"))
            continue
        root = _root(backend, environment)
        # A folder with no backend and no state is usually a module that others call.
        (unapplied if backend.kind == "local" and root.todo and not backend.values else roots).append(root)
    likely = [root for root in unapplied if root.folder == top] or [
        root for root in unapplied if "modules" not in root.folder.relative_to(top).parts
    ]
    if not (roots or likely):
        raise InputError(f"{top}: holds no Terraform root module; name the folder that you apply")
    return roots or likely


def _unit_roots(top: Path, environment: Mapping[str, str]) -> tuple[list[RootModule], set[Path | None]]:
    """Returns a root module for each Terragrunt unit, and all the folders that hold the units' code."""
    units, roots, folders = Units(environment), [], set[Path | None]()
    try:
        found = units.below(Path(os.path.abspath(top)))
    except InputError as error:
        return [RootModule(top, todo=f"Mend {error}")], folders
    units.ask_ahead(found)
    for folder in found:
        shown = top / os.path.relpath(folder, top)
        folders.add(folder)
        try:
            unit = units.at(folder)
            folders.add(unit.module)
            if unit.has_code:
                roots.append(_root(replace(unit.backend(), folder=shown), environment))
        except InputError as error:
            roots.append(RootModule(shown, todo=f"Mend {error}"))
    return roots, folders


def _terraform_folders(top: Path) -> Iterator[Path]:
    for count, (folder, inner, names) in enumerate(os.walk(top)):
        if count >= MAX_FOLDERS:
            raise InputError(f"{top}: holds more than {MAX_FOLDERS} folders; name one closer to Terraform's")
        inner[:] = sorted(name for name in inner if not name.startswith(".") and name not in _PASSED_OVER)
        if any(map(is_source, names)):
            yield Path(folder)


def _root(backend: BackendConfig, environment: Mapping[str, str]) -> RootModule:
    root = RootModule(backend.folder, needs_backend=any(name in backend.values for name in CREDENTIALS))
    try:
        if backend.kind == "local":
            _local(root, backend)
        elif backend.kind == "azurerm":
            _blobs(root, backend, environment)
        elif backend.kind in ("cloud", "remote"):
            _workspaces(root, backend)
        else:
            root.states.append(backend.folder / _PULLED)
            pull = f"{_terraform(backend, 'state', 'pull')} > {command(str(backend.folder / _PULLED))}"
            root.todo = f"azdrift does not read a {backend.kind} backend. Make a copy, outside Git: {pull}"
    except InputError as error:
        root.needs_backend, root.todo = True, str(error)
    return root


def _local(root: RootModule, backend: BackendConfig) -> None:
    default = Path(replace(backend, workspace=DEFAULT_WORKSPACE).local_path())
    others = backend.workspaces_folder()
    has_others = any(others.glob(f"*/{DEFAULT_NAME}"))
    # Migrating to workspaces leaves an empty file behind.
    has_default = os.path.isfile(default) and os.path.getsize(default) > 0
    if has_others or backend.workspace != DEFAULT_WORKSPACE:
        root.states.append(others / "*" / DEFAULT_NAME)
    if has_default or not root.states:
        root.states.insert(0, default)
    if not (has_default or has_others):
        root.todo = f"There is no state yet. Make one: {_terraform(backend, 'apply')}"


def _blobs(root: RootModule, backend: BackendConfig, environment: Mapping[str, str]) -> None:
    account, container, key = replace(backend, workspace=DEFAULT_WORKSPACE).blob()
    if "metadata_host" in backend.values or environment.get("ARM_METADATA_HOSTNAME"):
        # A custom cloud's hosts are known only by asking that cloud.
        root.needs_backend = True
        return
    cloud = named_cloud(environment)
    if (named := backend.values.get("environment")) and named_cloud({"ARM_ENVIRONMENT": named}) != cloud:
        cloud = named_cloud({"ARM_ENVIRONMENT": named})
        root.notes.append(f"Its backend is in another cloud: export {command(f'ARM_ENVIRONMENT={named}')}")
    # A glob that matches nothing does no harm beside one that does, and finds later workspaces.
    names = [glob.escape(key) if is_pattern(key) else key, f"{glob.escape(key)}env:*"]
    if backend.workspace != DEFAULT_WORKSPACE:
        # The default workspace may have no blob, and a missing one is an error unless a glob names it.
        names[0] = f"{glob.escape(key)}*" if key.endswith(".tfstate") else ""
    base = f"https://{account}.blob.{cloud.storage_suffixes[0]}/{container}"
    root.states += [f"{base}/{quote(name, safe='/:*')}" for name in names if name]
    root.keys.append(f"{base.removeprefix('https://')}/{key}")


def _workspaces(root: RootModule, backend: BackendConfig) -> None:
    if "workspaces.prefix" in backend.values:
        backend = replace(backend, workspace="*")
    elif "workspaces.name" not in backend.values:
        root.notes.append("Workspaces are not found by their tags: add any others to `state` by name.")
    url = re.sub(r"%2A$", "*", backend.workspace_url())
    root.states.append(url)
    root.keys.append(url.removeprefix("https://"))


def _terraform(backend: BackendConfig, *words: str) -> str:
    if backend.working_dir:
        return command("terragrunt", "run", f"--working-dir={backend.folder}", "--", *words)
    return command("terraform", *([] if backend.folder == Path() else [f"-chdir={backend.folder}"]), *words)

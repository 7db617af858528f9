"""Finds the state of a Terraform folder: from its backend block, its `init`, and `--backend-config`."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from azdrift.model.documents import JsonObject, naming, text_of
from azdrift.model.errors import InputError
from azdrift.model.invocation import DEFAULT_WORKSPACE
from azdrift.terraform.backends.hcp_client import HCP
from azdrift.terraform.backends.local import DEFAULT_NAME, WORKSPACES_FOLDER, data_dir_of
from azdrift.terraform.backends.values import merged, read_values
from azdrift.terraform.configuration.assembly import NOT_DOWNLOADED, Assembly
from azdrift.terraform.configuration.disk import Disk
from azdrift.terraform.configuration.folders import is_source

NO_CODE = "has neither a source nor Terraform files"
_MENTION = re.compile(r"""\b(backend\s+"?\w+"?|cloud)\s*\{|"(backend|cloud)"\s*:""")
CREDENTIALS = ("access_key", "sas_token", "token")
_HOSTS = {"storage_account_name", "hostname"}
_REMEDY = "run `terraform init` there, or give --backend-config KEY=VALUE"


@dataclass(frozen=True)
class BackendConfig:
    kind: str
    folder: Path
    workspace: str
    values: Mapping[str, str] = field(repr=False)
    # Where Terragrunt runs Terraform, if that is not in `folder`.
    working_dir: Path | None = None

    def required(self, *names: str) -> list[str]:
        if missing := [name for name in names if name not in self.values]:
            raise InputError(f"{self.folder}: its {self.kind} backend lacks {', '.join(missing)}; {_REMEDY}")
        return [self.values[name] for name in names]

    def local_path(self) -> str:
        if self.workspace == DEFAULT_WORKSPACE:
            return str((self.working_dir or self.folder) / self.values.get("path", DEFAULT_NAME))
        return str(self.workspaces_folder() / self.workspace / DEFAULT_NAME)

    def workspaces_folder(self) -> Path:
        return (self.working_dir or self.folder) / self.values.get("workspace_dir", WORKSPACES_FOLDER)

    def blob(self) -> tuple[str, str, str]:
        """Returns the state's storage account, container and blob name."""
        account, container, key = self.required("storage_account_name", "container_name", "key")
        # They become part of a URL, which must stay in the account's cloud.
        self._refuse_unless("storage_account_name", r"[a-z0-9]{3,24}")
        self._refuse_unless("container_name", r"[a-z0-9][a-z0-9-]*")
        return (
            account,
            container,
            key if self.workspace == DEFAULT_WORKSPACE else f"{key}env:{self.workspace}",
        )

    def workspace_url(self) -> str:
        selected = self.workspace != DEFAULT_WORKSPACE
        if selected and "workspaces.name" not in self.values:
            [organization] = self.required("organization")
            name = self.values.get("workspaces.prefix", "") + self.workspace
        elif "organization" in self.values and "workspaces.name" not in self.values:
            raise InputError(
                f"{self.folder}: its {self.kind} backend lacks workspaces.name; set TF_WORKSPACE"
            )
        else:
            organization, name = self.required("organization", "workspaces.name")
        self._refuse_unless("hostname", r"[A-Za-z0-9.-]+(:\d+)?")
        path = f"app/{quote(organization, safe='')}/workspaces/{quote(name, safe='')}"
        return f"https://{self.values.get('hostname', HCP)}/{path}"

    def _refuse_unless(self, name: str, pattern: str) -> None:
        if name in self.values and not re.fullmatch(pattern, self.values[name]):
            raise InputError(f"{self.folder}: its backend's {name} is not a valid name")


def assembled_backend(
    unit: Path,
    assembly: Assembly,
    remote_state: tuple[str, JsonObject] | None,
    environment: Mapping[str, str],
) -> BackendConfig:
    """Returns the backend of a Terragrunt unit: its `remote_state`, over any backend block of its code."""
    disk = Disk()
    with naming(unit):
        folder, _ = assembly.lay_out(unit, (), disk)
    data_dir = data_dir_of(assembly.working_dir, environment)
    written = _written(folder, disk) if os.path.isdir(folder) else None
    if not (remote_state or written):
        raise InputError(f"{unit}: {NOT_DOWNLOADED if assembly.module is None else NO_CODE}")
    kind, values = written or ("", {})
    if remote_state:
        values = (values if kind == remote_state[0] else {}) | _flat(remote_state[1])
        kind = remote_state[0]
    elif (initialised := _initialised(data_dir / DEFAULT_NAME)) and initialised[0] == kind:
        values = initialised[1] | values
    return BackendConfig(kind, unit, selected_workspace(data_dir, environment), values, assembly.working_dir)


def backend_of(folder: Path, given: Sequence[str], environment: Mapping[str, str]) -> BackendConfig:
    data_dir = data_dir_of(folder, environment)
    written = _written(folder, Disk())
    initialised = _initialised(data_dir / DEFAULT_NAME)
    if written is None and initialised is None:
        raise InputError(f"no state to check: {folder} holds no Terraform files; name one with --state FILE")
    kind, values = written or initialised or ("", {})
    if initialised and initialised[0] == kind:
        values |= initialised[1]
    overrides = {name: value for item in given for name, value in _given(item, folder).items()}
    if any(values.get(name, overrides[name]) != overrides[name] for name in overrides.keys() & _HOSTS):
        # The credentials that the folder has are for another account.
        values = {name: value for name, value in values.items() if name not in CREDENTIALS}
    if kind == "cloud":
        variables = {
            name: environment.get(f"TF_CLOUD_{name.upper()}") for name in ("organization", "hostname")
        }
        values = _flat(variables) | values
    return BackendConfig(kind, folder, selected_workspace(data_dir, environment), values | overrides)


def _written(folder: Path, disk: Disk) -> tuple[str, dict[str, str]] | None:
    """Returns the kind and settings of the backend in a folder's code, or None if it has no code."""
    with naming(folder):
        names = list(filter(is_source, disk.names(folder))) if not os.path.isfile(folder) else []
    found: tuple[str, dict[str, str]] = ("local", {})
    # An override file's block replaces the other whole.
    for name in sorted(names, key=lambda name: re.search(r"(^|_)override\.", name) is not None):
        settings = merged(read_values(folder / name, _MENTION.search, disk).get("terraform"))
        for kind, block in merged(settings.get("backend")).items():
            found = kind, _flat(merged(block))
        if "cloud" in settings:
            found = "cloud", _flat(merged(settings["cloud"]))
    return found if names else None


def _initialised(path: Path) -> tuple[str, dict[str, str]] | None:
    """Returns the kind and settings of the backend that `terraform init` recorded, if any."""
    backend = merged(read_values(path).get("backend")) if os.path.isfile(path) else {}
    return (str(backend["type"]), _flat(merged(backend.get("config")))) if backend.get("type") else None


def _given(item: str, folder: Path) -> dict[str, str]:
    """Returns the settings in one `--backend-config`, which is either KEY=VALUE or a file."""
    name, equals, value = item.partition("=")
    if equals and re.fullmatch(r"[\w.]+", name.strip()):
        return _flat({name.strip(): value.strip().removeprefix('"').removesuffix('"')})
    # Terraform runs in the folder, so people write the path from there.
    for path in (Path(item).expanduser(), folder / item):
        if os.path.exists(path):
            return _flat(read_values(path))
    # What is neither may be a credential that lost its name.
    shown = item if re.fullmatch(r"[\w./\\~-]+\.(hcl|tfvars|tfbackend|conf|config|json)", item) else "a value"
    raise InputError(f"--backend-config: {shown} is neither KEY=VALUE nor a file")


def _flat(block: JsonObject) -> dict[str, str]:
    inner = {f"workspaces.{name}": value for name, value in merged(block.get("workspaces")).items()}
    return {name: value for name, value in (block | inner).items() if value and isinstance(value, str)}


def selected_workspace(data_dir: Path, environment: Mapping[str, str]) -> str:
    if chosen := environment.get("TF_WORKSPACE"):
        return chosen
    try:
        return text_of((data_dir / "environment").read_bytes()).strip() or DEFAULT_WORKSPACE
    except OSError:
        return DEFAULT_WORKSPACE

"""Turns the settings into backends to look in, and a key from the ledger back into its store."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from azdrift.model.errors import InputError
from azdrift.model.storage import StorageUrl, is_url, refused_url
from azdrift.settings.schema import Settings
from azdrift.states.terragrunt import TerragruntFolders
from azdrift.terraform.backends.blob import Container, StateBlob, is_pattern
from azdrift.terraform.backends.hcp import Organization, Workspace, is_workspace_url
from azdrift.terraform.backends.hcp_client import Hcp
from azdrift.terraform.backends.local import FileGlob, NamedFiles, StateFile
from azdrift.terraform.backends.stores import LISTING, Backend, HostGuard, Store, Unlisted
from azdrift.terraform.terragrunt.layout import is_terragrunt

if TYPE_CHECKING:
    from azdrift.arm.blobs import Blobs
    from azdrift.terraform.backends.folder import BackendConfig

NO_STATE = "no state to check: name one with --state FILE, or its Terraform folder with --config-dir"
_OF_THE_BACKEND = ("ARM_ACCESS_KEY", "ARM_SAS_TOKEN")


class Backends:
    """Finds the backends, and keeps their credentials. No key, name or location that it returns holds one."""

    def __init__(self, settings: Settings, environment: Mapping[str, str]) -> None:
        self._settings, self._environment = settings, environment
        self._guard = HostGuard()
        self._hcp = Hcp(environment, self._guard)
        self.terragrunt = TerragruntFolders(environment, self._of_config)
        self._configs: dict[str, str] = {}
        # The storage accounts that come with no credential of their own.
        self._bare_accounts: set[str] = set()

    @cached_property
    def all(self) -> list[Backend]:
        """The backends that the settings name. Raises InputError if they name none, or name one badly."""
        self.ask_terragrunt_ahead()
        if not self._settings.state:
            return self._of_folder()
        if self._settings.backend_config:
            raise InputError(
                "--backend-config completes the backend of --config-dir, so it cannot go with --state"
            )
        files, others = dict[str, StateFile](), dict[object, Backend]()
        for location in self._settings.state:
            if is_url(location.strip()):
                self._add_url(location.strip(), others)
            elif (file := StateFile.locate(location)).is_glob:
                others[file.key] = FileGlob(file)
            else:
                files[file.key] = file
        return [*([NamedFiles(files)] if files else []), *others.values()]

    @cached_property
    def own(self) -> list[Backend]:
        """The backends that the settings name, if any. A worker needs them only for their credentials."""
        with suppress(InputError):
            return self.all
        return []

    def ask_terragrunt_ahead(self) -> None:
        """Asks Terragrunt about the configured folders before a check needs them. Raises InputError."""
        for place in filter(os.path.isdir, self.config_locations):
            self.terragrunt.ask_ahead(place)

    @cached_property
    def config_locations(self) -> list[str]:
        """The locations of all the configurations that the settings name."""
        named = (self._settings.config_dir, *(entry.config_dir for entry in self._settings.states))
        return list(filter(None, map(self.config_location, named)))

    def store_at(self, key: str, name: str) -> Store:
        """Returns the store of a state that the index knows by this key."""
        _ = self.own  # Finding the backends records their credentials.
        if key.startswith(LISTING):
            return Unlisted(name, f"{name}: has not been listed")
        if not is_url(key):
            return replace(StateFile.locate(key), name=name)
        return Workspace.locate(key, self._hcp) if is_workspace_url(key) else self.blob_at(key)

    def environment_for(self, url: StorageUrl) -> Mapping[str, str]:
        """Return the variables for a queue or dead letters, without a key or SAS for another account."""
        _ = self.own
        if not self._bare_accounts or url.account in self._bare_accounts:
            return self._environment
        return {name: value for name, value in self._environment.items() if name not in _OF_THE_BACKEND}

    def blob_at(self, location: str) -> StateBlob:
        return StateBlob(StorageUrl.parse(location), self._blobs, self._guard)

    def config_location(self, config: str | Path | None) -> str | None:
        """Return the location of a configuration as an absolute path, or as a blob's URL."""
        if config is None:
            return None
        if (written := str(config)) not in self._configs:
            # A path keeps only one of a URL's two slashes.
            if url := re.fullmatch(r"(https?):[/\\]+(.*)", written, re.IGNORECASE | re.DOTALL):
                self._configs[written] = self._remembered(f"{url[1]}://{url[2]}").canonical
            else:
                self._configs[written] = os.path.abspath(os.path.expanduser(written))
        return self._configs[written]

    @cached_property
    def _blobs(self) -> "Blobs":
        from azdrift.arm.blobs import Blobs
        from azdrift.arm.storage import Storage

        return Blobs(Storage(self._environment))

    def _remembered(self, location: str) -> StorageUrl:
        """Keeps a URL's SAS for later calls, and returns the URL without it."""
        url = StorageUrl.parse(location)
        if not url.sas:
            self._bare_accounts.add(url.account)
        self._blobs.storage.remember(url if _is_for_one_blob(url) else replace(url, path=""))
        return replace(url, sas="")

    def _add_url(self, location: str, backends: dict[object, Backend]) -> None:
        if not location.lower().startswith("http"):
            raise refused_url(location, "is not a backend that azdrift reads; use `terraform state pull`")
        if is_workspace_url(location):
            workspace = Workspace.locate(location, self._hcp)
            self._hcp.named_hosts.add(workspace.origin.partition("://")[2])
            backend = backends.setdefault((workspace.origin, workspace.organization), Organization(workspace))
            assert isinstance(backend, Organization)
            backend.add(workspace.workspace)
        else:
            url = self._remembered(location)
            alone = _is_for_one_blob(StorageUrl.parse(location))
            backend = backends.setdefault(
                url if alone else replace(url, path=""), Container(url, self._blobs, self._guard)
            )
            assert isinstance(backend, Container)
            backend.add(url.path)

    def _of_folder(self) -> list[Backend]:
        """Returns the backends that the code in `config_dir` uses."""
        folder = self.config_location(self._settings.config_dir)
        if folder is None or is_url(folder):
            raise InputError(NO_STATE)
        written = Path(self._settings.config_dir or "").expanduser()
        from azdrift.terraform.backends.folder import backend_of

        if not is_terragrunt(folder):
            return [self._of_config(backend_of(written, self._settings.backend_config, self._environment))]
        if self._settings.backend_config:
            raise InputError(
                "--backend-config cannot go with Terragrunt, whose remote_state sets the backend"
            )
        return self.terragrunt.backends(Path(folder))

    def _of_config(self, config: "BackendConfig") -> Backend:
        if config.kind == "azurerm":
            return self._container_of(config)
        if config.kind in ("cloud", "remote"):
            workspace = Workspace.locate(config.workspace_url(), self._hcp)
            self._hcp.given[workspace.origin.partition("://")[2]] = config.values.get("token", "")
            organization = Organization(workspace)
            organization.add(workspace.workspace)
            return organization
        if config.kind != "local":
            raise InputError(
                f"{config.folder}: azdrift does not read its {config.kind} backend;"
                " give the output of `terraform state pull` as --state"
            )
        file = StateFile.locate(config.local_path())
        return NamedFiles({file.key: file})

    def _container_of(self, config: "BackendConfig") -> Container:
        from azdrift.arm.clouds import named_cloud

        account, name, path = config.blob()
        storage, values = self._blobs.storage, config.values
        if values.get("metadata_host") and not self._environment.get("ARM_METADATA_HOSTNAME"):
            raise InputError(f"{config.folder}: its backend is in a custom cloud; set ARM_METADATA_HOSTNAME")
        if "environment" in values and "metadata_host" not in values:
            try:
                cloud = named_cloud({"ARM_ENVIRONMENT": values["environment"]})
            except InputError:
                raise InputError(
                    f"{config.folder}: its backend's environment is not a cloud's name"
                ) from None
        else:
            cloud = storage.cloud
        if not cloud.storage_suffixes:
            raise InputError("ARM_METADATA_HOSTNAME: that cloud names no storage hosts; use --state URL")
        url = StorageUrl(f"https://{account}.blob.{cloud.storage_suffixes[0]}", account, name)
        storage.remember(replace(url, sas=values.get("sas_token", "")), values.get("access_key", ""))
        if not values.keys() & {"sas_token", "access_key"}:
            self._bare_accounts.add(account)
        container = Container(url, self._blobs, self._guard)
        container.add(path, literally=True)
        return container


def _is_for_one_blob(url: StorageUrl) -> bool:
    return "sr=b" in url.sas.split("&") and not is_pattern(url.path)

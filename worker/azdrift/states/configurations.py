"""Loads the Terraform configuration of each state, and loads it again when it changes."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from azdrift.compare.secrets import known_secrets
from azdrift.logs import log
from azdrift.model.declared import State
from azdrift.model.documents import naming
from azdrift.model.errors import InputError
from azdrift.model.storage import is_url
from azdrift.states.backends import Backends
from azdrift.terraform.terragrunt.layout import is_unit

if TYPE_CHECKING:
    from azdrift.terraform.configuration.lookup import Configuration
    from azdrift.terraform.evaluation.inputs import Inputs


# One pass over many states keeps each location's configuration or error here, so that it looks only once.
Looked = dict[str, "Configuration | InputError"]
# A folder's name can hold a line feed, and PostgreSQL cannot store a NUL.
_SEPARATOR = "\x1f"


class CodeLocation(NamedTuple):
    """A configuration with a state's inputs. The index stores its text, so workers evaluate the same."""

    # An absolute path, or a blob's URL.
    place: str
    # Empty if it is unknown.
    workspace: str = ""
    var_files: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "CodeLocation":
        place, workspace, *var_files = text.split(_SEPARATOR) if _SEPARATOR in text else (text, "")
        return cls(place, workspace, tuple(var_files))

    @property
    def text(self) -> str:
        return _SEPARATOR.join((self.place, self.workspace, *self.var_files)).rstrip(_SEPARATOR)

    def inputs(self, environment: Mapping[str, str]) -> "Inputs":
        from azdrift.terraform.evaluation.inputs import Inputs, variables_in

        return Inputs(self.var_files, self.workspace or None, variables_in(environment))


def var_file_in(folder: str, file: str) -> str:
    """Resolves a var file from the working directory or, as `terraform -chdir` does, from the folder."""
    here, inside = os.path.abspath(os.path.expanduser(file)), os.path.abspath(os.path.join(folder, file))
    return inside if not os.path.exists(here) and os.path.exists(inside) else here


class Configurations:
    """A cache of configurations. It holds no lock while it reads, so two threads may load the same one."""

    def __init__(self, backends: Backends, environment: Mapping[str, str]) -> None:
        self._backends, self._environment = backends, environment
        self._known: dict[str, tuple[object, Configuration]] = {}

    def at(self, location: str | None, looked: Looked | None = None) -> "Configuration | InputError | None":
        """Returns the configuration at a location, or why it cannot be read. No location gives None."""
        if not location:
            return None
        looked = {} if looked is None else looked
        if location not in looked:
            try:
                looked[location] = self._blob(location) if is_url(location) else self._folder(location)
            except InputError as error:
                looked[location] = error
        return looked[location]

    def _folder(self, location: str) -> "Configuration":
        from azdrift.terraform.configuration.disk import configuration_stamp
        from azdrift.terraform.configuration.loading import load_configuration

        parsed = CodeLocation.parse(location)
        unit = self._backends.terragrunt.units.at(Path(parsed.place)) if is_unit(parsed.place) else None
        stamp, known = self._known.get(location, (None, None))
        if known and (configuration_stamp(known.files), unit and unit.stamp) == stamp:
            return known
        inputs = parsed.inputs(self._environment)
        loaded = load_configuration(parsed.place, unit.inputs(inputs) if unit else inputs)
        return self._keep(location, (loaded.stamp, unit and unit.stamp), loaded)

    def _blob(self, location: str) -> "Configuration":
        from azdrift.terraform.configuration.manifest import MAX_MANIFEST_BYTES, read_manifest

        stamp, known = self._known.get(location, (None, None))
        url, workspace, _ = CodeLocation.parse(location)
        blob = self._backends.blob_at(url)
        sight = blob.look()
        if sight.problem:
            raise sight.problem
        if known and sight.stamp == stamp:
            return known
        with naming(blob.name):
            return self._keep(location, sight.stamp, read_manifest(blob.read(MAX_MANIFEST_BYTES), workspace))

    def _keep(self, location: str, stamp: object, configuration: "Configuration") -> "Configuration":
        self._known[location] = stamp, configuration
        for warning in configuration.warnings:
            log.warning("configuration incomplete", reason=warning)
        return configuration


def joined(state: State, configuration: "Configuration | None") -> State:
    """Return the state with this configuration in place of any other, without downloading it again."""
    content, _, before = state.digest.partition("+")
    if before == (configuration.fingerprint if configuration else ""):
        return state
    of = configuration.of if configuration else lambda _address: None
    if configuration and configuration.secrets:
        state = _with_secrets(state, configuration.secrets)
    return replace(
        state,
        digest=f"{content}+{configuration.fingerprint}" if configuration else content,
        resources={
            address: replace(item, configured=of(address)) for address, item in state.resources.items()
        },
        deposed=tuple(
            replace(item, configured=of(item.address.rpartition(" (")[0])) for item in state.deposed
        ),
    )


def _with_secrets(state: State, texts: frozenset[str]) -> State:
    """Return the state knowing these further secrets, so that their copies are hidden too."""
    items = state.resources.values()
    known = next((item.known_secrets for item in items), frozenset[str]())
    secrets = known_secrets(items, {"inputs": {"sensitive": True, "value": [*texts, *known]}})
    return replace(state, resources={item.address: replace(item, known_secrets=secrets) for item in items})

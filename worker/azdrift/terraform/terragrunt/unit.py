"""Describes a Terragrunt unit: where its code and its state are, and what Terraform is given there."""

import hashlib
import os
import re
from base64 import urlsafe_b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from azdrift.advice import hcl
from azdrift.model.documents import DocumentError, JsonObject, member
from azdrift.model.errors import InputError
from azdrift.model.invocation import DEFAULT_WORKSPACE
from azdrift.terraform.backends.folder import BackendConfig, assembled_backend
from azdrift.terraform.configuration.assembly import Assembly
from azdrift.terraform.configuration.disk import Disk, Stamp
from azdrift.terraform.configuration.folders import MAX_FILE_BYTES, is_source
from azdrift.terraform.evaluation.inputs import Inputs, variables_in
from azdrift.terraform.evaluation.values import OUTSIDE, unknown
from azdrift.terraform.terragrunt import program
from azdrift.terraform.terragrunt.files import ConfigFile, Doubt, UnitFiles
from azdrift.terraform.terragrunt.inputs import input_values
from azdrift.terraform.terragrunt.layout import CACHE_FOLDER, CONFIG_NAMES, config_in

_VERSION_FILE = ".terragrunt-source-version"


@dataclass(frozen=True, repr=False)
class Unit:
    folder: Path
    rendered: JsonObject
    written: UnitFiles
    environment: Mapping[str, str]
    # The files that Terragrunt read, their stamp from before it did, and a fingerprint of their content.
    files: tuple[Path, ...]
    stamp: Stamp
    fingerprint: str

    @property
    def module(self) -> Path | None:
        """Returns the folder of the unit's source, if that is on this machine."""
        return self._assembly().module

    @property
    def has_code(self) -> bool:
        """Tells whether the unit runs Terraform, and does not only hold settings for other units."""
        names = (*os.listdir(self.folder), *(block["path"] for block in self._generate.values()))
        return bool(member(self.rendered.get("terraform"), "source")) or any(map(is_source, names))

    def backend(self) -> BackendConfig:
        """Returns the backend that the unit uses. Raises InputError."""
        state = self.rendered.get("remote_state") or {}
        if Doubt.UNKNOWN in self.written.doubt_of_block("remote_state"):
            raise InputError(
                f"{self.folder}: its remote_state uses a dependency's outputs; name its state with --state"
            )
        given = (state["backend"], state.get("config") or {}) if state.get("backend") else None
        return assembled_backend(self.folder, self._assembly(), given, self._variables)

    def inputs(self, given: Inputs) -> Inputs:
        """Adds what Terragrunt passes to what the user gave. Terragrunt puts its own var files first."""
        var_files: list[str] = []
        set_by_flag = {}
        for extra in self._extra_arguments:
            flags = " ".join(extra.get("arguments") or ())
            var_files += re.findall(r"(?s)-var-file[= ](.+?)(?= -|\Z)", flags)
            var_files += extra.get("required_var_files") or ()
            optional = extra.get("optional_var_files") or ()
            var_files += [file for file in optional if (self.folder / file).is_file()]
            for name in re.findall(r"-var[= ]([\w-]+)=", flags):
                set_by_flag[name] = replace(unknown(), source=OUTSIDE)
        return replace(
            given,
            var_files=(*(str(self.folder / file) for file in var_files), *given.var_files),
            workspace=self._variables.get("TF_WORKSPACE") or given.workspace or DEFAULT_WORKSPACE,
            environment=variables_in(self._variables),
            planned=set_by_flag | dict(given.planned),
            assembly=self._assembly(),
            unit_values=partial(input_values, self.rendered.get("inputs") or {}, self.written),
        )

    def _assembly(self) -> Assembly:
        source = member(self.rendered.get("terraform"), "source") or "."
        address, _, query = source.partition("?")
        base, *inner = re.split(r"(?<![:/])//", address, maxsplit=1)
        is_local = "::" not in base and (base.startswith((".", "/")) or os.path.isdir(self.folder / base))
        chosen = self._variables.get("TG_DOWNLOAD_DIR") or self.rendered.get("download_dir") or CACHE_FOLDER
        # Terragrunt names a unit's folder in the cache after the unit's path.
        cache = self.folder / chosen / _hash(str(self.folder))
        if chosen == CACHE_FOLDER and not cache.exists():
            cache = next(iter(sorted(cache.parent.glob("*/"))), cache)
        version = _hash(urlencode(sorted(parse_qsl(query))))
        copy = _newest_copy(cache, None if is_local else version)
        working_dir = copy.joinpath(*inner) if copy else None
        optional = [file for it in self._extra_arguments for file in it.get("optional_var_files") or ()]
        return Assembly(
            module=Path(os.path.normpath(self.folder.joinpath(base, *inner))) if is_local else working_dir,
            is_downloaded=not is_local,
            working_dir=working_dir or self.folder,
            generated=dict(self._generated()),
            keeps={block["path"] for block in self._generate.values() if block.get("if_exists") == "skip"},
            encryption=self._variables.get("TF_ENCRYPTION", ""),
            watched=(
                *(cache.parent, cache),
                *(folder / _VERSION_FILE for folder in sorted(cache.glob("*/"))),
                *(self.folder / file for file in optional),
            ),
            fingerprint=self.fingerprint,
        )

    @property
    def _generate(self) -> dict[str, JsonObject]:
        return self.rendered.get("generate") or {}

    def _generated(self) -> Iterator[tuple[str, bytes]]:
        for name, block in self._generate.items():
            is_sure = Doubt.UNKNOWN not in self.written.doubt_of_block("generate", name)
            if is_sure and not block.get("disable") and os.path.basename(block["path"]) == block["path"]:
                yield block["path"], block["contents"].encode()
        state = self.rendered.get("remote_state") or {}
        if settings := dict(state.get("encryption") or {}):
            # This is the key provider that Terragrunt writes beside the backend.
            header = f'key_provider {hcl.quoted(settings.pop("key_provider", ""))} "default"'
            lines = hcl.block(
                header, [hcl.Argument(name, hcl.expression(it)) for name, it in settings.items()]
            )
            text = hcl.document([hcl.block("terraform", [hcl.block("encryption", [lines])])])
            yield "terragrunt_encryption.tf", text.encode()

    @property
    def _extra_arguments(self) -> list[JsonObject]:
        """Returns the extra arguments in block order, which ranks var files and which the JSON loses."""
        extras = member(self.rendered.get("terraform"), "extra_arguments") or {}
        order = [
            inner.header[-1]
            for file in (*self.written.includes, self.written.own)
            for block in file.blocks("terraform")
            for inner in block.blocks
        ]
        names = sorted(extras, key=lambda name: order.index(name) if name in order else -1)
        return [extras[name] for name in names if "apply" in (extras[name].get("commands") or ())]

    @cached_property
    def _variables(self) -> dict[str, str]:
        added = (extra.get("env_vars") or {} for extra in self._extra_arguments)
        return {**self.environment, **{name: text for one in added for name, text in one.items()}}


def find_units(top: Path, environment: Mapping[str, str]) -> list[program.ListedUnit]:
    """Lists the units in and below a folder. A `terragrunt.hcl` that others include is not a unit."""
    listed = program.find(top, environment)
    included = {file.parent for it in listed for file in it.includes if file.name in CONFIG_NAMES}
    return [it for it in listed if it.folder not in included]


def read_unit(folder: Path, environment: Mapping[str, str], listed: program.ListedUnit | None = None) -> Unit:
    """Asks Terragrunt about a unit, and about the files that it reads unless given. Raises InputError."""
    listed = listed or next((it for it in program.find(folder, environment) if it.folder == folder), None)
    config, disk = config_in(folder), Disk()
    if config is None:
        raise InputError(f"{folder}: holds no terragrunt.hcl")
    includes, reads = (listed.includes, listed.reads) if listed else ((), ())
    found: dict[Path, ConfigFile] = {}
    for path in dict.fromkeys((config, *includes, *sorted(reads))):
        name = Path(os.path.relpath(path, folder)).as_posix()
        found[path] = ConfigFile(name, b"")
        with suppress(DocumentError):
            found[path] = ConfigFile(name, disk.read_regular(path, MAX_FILE_BYTES))
    rendered = program.render(folder, environment)
    others = [it for path, it in found.items() if ".hcl" in path.name and path not in (config, *includes)]
    written = UnitFiles(found[config], [found[path] for path in includes], others)
    return Unit(folder, rendered, written, environment, disk.files, disk.stamp, disk.fingerprint)


def _newest_copy(cache: Path, version: str | None) -> Path | None:
    copies = []
    for file in cache.glob(f"*/{_VERSION_FILE}"):
        with suppress(OSError):
            if version is None or file.read_bytes().strip() == version.encode():
                copies.append((file.stat().st_mtime_ns, file.parent))
    return max(copies)[1] if copies else None


def _hash(text: str) -> str:
    """Hashes as Terragrunt does to name its folders and versions."""
    fingerprint = hashlib.sha1(os.fsencode(text), usedforsecurity=False).digest()
    return urlsafe_b64encode(fingerprint).decode().rstrip("=")

"""Finds where `terraform init` put the modules that it downloaded."""

import os
import re
from functools import cached_property
from pathlib import Path

from azdrift.model.documents import DocumentError, JsonObject, member, parse_json
from azdrift.terraform.backends.local import data_dir_of
from azdrift.terraform.configuration.declarations import Call
from azdrift.terraform.configuration.disk import Disk
from azdrift.terraform.configuration.folders import MAX_FILE_BYTES

REMEDY = "run `terraform init`, or use a manifest from `azdrift config export`"

_EXACT_VERSION = re.compile(r"\s*+=?\s*+v?(\d+\.\d+\.\d+)\s*")
_REF = re.compile(r"[?&]ref=([\w.-]+)(?:&|$)")


def is_local(source: str) -> bool:
    return source.startswith(("./", "../", ".\\", "..\\"))


class Downloads:
    def __init__(self, root: Path, disk: Disk) -> None:
        self._root, self._disk = root, disk
        # What is wrong with `modules.json`, worded to follow its name.
        self.problem: str | None = None

    def folder_of(self, calls: tuple[str, ...], call: Call) -> Path:
        """Returns a downloaded module's folder. Raises DocumentError, worded to follow the module's name."""
        record = self._records.get(".".join(calls))
        if record:
            if _is_outdated(record, call):
                raise DocumentError(f"has changed since it was downloaded; {REMEDY}")
            folder: Path = self._root / record["Dir"].replace("\\", "/")
            self._disk.watch(folder)
            if os.path.isdir(folder):
                return folder
        raise DocumentError(f"is not downloaded; {REMEDY}")

    @cached_property
    def _records(self) -> dict[str, JsonObject]:
        path = data_dir_of(self._root, os.environ) / "modules" / "modules.json"
        self._disk.watch(path)
        if not os.path.exists(path):
            return {}
        try:
            records = member(parse_json(self._disk.read_regular(path, MAX_FILE_BYTES)), "Modules")
            if not isinstance(records, list) or not all(map(_is_record, records)):
                raise DocumentError("is not a list of modules as `terraform init` writes it")
        except DocumentError as error:
            self.problem = str(error)
            return {}
        return {record["Key"]: record for record in records}


def _is_record(record: object) -> bool:
    return (
        isinstance(record, dict)
        and all(isinstance(record.get(name), str) for name in ("Key", "Dir"))
        and record["Dir"].isprintable()
    )


def _is_outdated(record: JsonObject, call: Call) -> bool:
    """Returns whether a download plainly differs from its call. Terraform rewrites the sources it records."""
    source, recorded = call.get("source", ""), str(record.get("Source"))
    if source and is_local(recorded):
        return True
    versions = (
        _EXACT_VERSION.fullmatch(call.get("version", "")),
        _EXACT_VERSION.fullmatch(str(record.get("Version"))),
    )
    refs = _REF.search(source), _REF.search(recorded)
    return any(wanted and found and wanted[1] != found[1] for wanted, found in (versions, refs))

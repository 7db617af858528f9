"""Follows module calls down from the root folder.

Messages end up in manifests and findings, so they name no path of this machine and no module's URL.
"""

import os
import posixpath
from dataclasses import dataclass
from pathlib import Path

from azdrift.model.documents import DocumentError
from azdrift.terraform.configuration.assembly import NOT_DOWNLOADED, Assembly
from azdrift.terraform.configuration.declarations import Call
from azdrift.terraform.configuration.disk import Disk
from azdrift.terraform.configuration.downloads import Downloads, is_local
from azdrift.terraform.configuration.folders import Folder, read_folder
from azdrift.terraform.configuration.lookup import Configuration, Module
from azdrift.terraform.configuration.references import module_text

MAX_MODULE_DEPTH = 32
MAX_MODULE_CALLS = 10_000
# Each call spells out the names and folders that lead to it, and the warnings about its files.
MAX_CALL_CHARACTERS = 32 * 2**20


@dataclass(frozen=True, slots=True)
class _ModuleFolder:
    path: Path
    # The path from the root folder, or from the folder of the downloaded module named in `within`.
    relative: str = "."
    within: str = ""

    def name(self, file: str = ".") -> str:
        relative = posixpath.normpath(posixpath.join(self.relative, file))
        return f"{relative} of {self.within}" if self.within else relative


def read_tree(root: Path, disk: Disk, assembly: Assembly | None = None) -> Configuration:
    """Reads a root module and all that it calls. Raises DocumentError for the root, or for too many calls."""
    start = _ModuleFolder(root)
    if assembly:
        if assembly.module is None:
            return Configuration({(): Module({}, (), NOT_DOWNLOADED)}, (NOT_DOWNLOADED,))
        start = _ModuleFolder(assembly.module, within="its source" if assembly.is_downloaded else "")
    walk = _Walk(root, disk, assembly.working_dir if assembly else root)
    walk.visit((), start, ())
    if walk.downloads.problem:
        walk.warnings.insert(0, f"modules.json {walk.downloads.problem}")
    return Configuration(walk.modules, tuple(dict.fromkeys(map(_one_line, walk.warnings))))


class _TooManyCalls(DocumentError):
    pass


class _Walk:
    def __init__(self, root: Path, disk: Disk, working_dir: Path) -> None:
        self._root, self.disk = root, disk
        self.downloads = Downloads(working_dir, disk)
        self.modules: dict[tuple[str, ...], Module] = {}
        self.warnings: list[str] = []
        self._folders: dict[str, Folder] = {}
        self._warned: set[tuple[str, str]] = set()
        self._room = MAX_CALL_CHARACTERS

    def visit(self, calls: tuple[str, ...], place: _ModuleFolder, callers: tuple[str, ...]) -> None:
        self._spend(str(place.path))
        self.disk.watch(place.path)
        real = os.path.realpath(place.path)
        if real in callers:
            raise DocumentError("calls itself")
        if len(calls) > MAX_MODULE_DEPTH:
            raise DocumentError(f"is nested more than {MAX_MODULE_DEPTH} modules deep")
        if real not in self._folders:
            try:
                self._folders[real] = read_folder(place.path, self.disk)
            except DocumentError as error:
                named = "" if place.relative == "." else f" ({place.name()})"
                raise DocumentError(f"has a folder{named} that {error}") from None
        folder = self._folders[real]
        if (real, place.name()) not in self._warned:
            self._warned.add((real, place.name()))
            self.warnings.extend(self._spend(f"{place.name(file)} {why}") for file, why in folder.problems)
        unread = ", ".join(self._spend(place.name(file)) for file in folder.unread)
        gap = _one_line(f"it may be declared in {unread}, which could not be parsed") if unread else None
        relative = Path(os.path.relpath(place.path, self._root)).as_posix()
        self.modules[calls] = Module(
            folder.resources, folder.moves, gap, folder.definitions, relative, downloaded=bool(place.within)
        )
        for name, call in sorted(folder.calls.items()):
            self._follow((*calls, name), call, place, (*callers, real))

    def _follow(
        self, calls: tuple[str, ...], call: Call, parent: _ModuleFolder, callers: tuple[str, ...]
    ) -> None:
        if len(self.modules) > MAX_MODULE_CALLS:
            raise _TooManyCalls(f"has more module calls than the limit of {MAX_MODULE_CALLS:,}")
        self._spend(f"{module_text(calls)}{call.get('source')}{call.get('version')}")
        try:
            self.visit(calls, self._place(calls, call, parent), callers)
        except _TooManyCalls:
            raise
        except DocumentError as error:
            reason = _one_line(self._spend(f"{module_text(calls)} {error}"))
            self.warnings.append(reason)
            self.modules[calls] = Module({}, (), reason)

    def _spend(self, text: str) -> str:
        self._room -= len(text)
        if self._room < 0:
            raise _TooManyCalls(
                "has module calls whose names, folders and warnings pass the limit of"
                f" {MAX_CALL_CHARACTERS // 2**20} MiB"
            )
        return text

    def _place(self, calls: tuple[str, ...], call: Call, parent: _ModuleFolder) -> _ModuleFolder:
        if (source := call.get("source")) is None:
            raise DocumentError("has no source")
        # OpenTofu allows variables in a source; only `init` knows where that one leads.
        if not is_local(source) or not source.isprintable():
            return _ModuleFolder(self.downloads.folder_of(calls, call), within=module_text(calls))
        source = source.replace("\\", "/")
        return _ModuleFolder(parent.path / source, posixpath.join(parent.relative, source), parent.within)


def _one_line(message: str) -> str:
    if message.isprintable():
        return message
    return "".join(character if character.isprintable() else "?" for character in message)

"""Reads states from local files, or from a pipe."""

import glob
import os
import re
import stat
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit
from urllib.request import url2pathname

from azdrift.model.errors import InputError
from azdrift.terraform.backends.stores import (
    MAX_STATE_BYTES,
    FoundState,
    Lock,
    Sight,
    StateListing,
    apply_lock,
    is_backup,
    key_matches,
)

STANDARD_INPUT = "-"
DEFAULT_NAME = "terraform.tfstate"
WORKSPACES_FOLDER = "terraform.tfstate.d"

_MAGIC = re.compile(r"[*?]|\[.{1,255}\]")


def data_dir_of(folder: Path, environment: Mapping[str, str]) -> Path:
    """Returns where `terraform init` keeps a folder's backend settings, modules and providers."""
    return folder / (environment.get("TF_DATA_DIR") or ".terraform")


@dataclass(frozen=True)
class StateFile:
    # Messages and findings show the name as the user wrote it.
    name: str
    path: Path
    is_remote = False

    @classmethod
    def locate(cls, location: str) -> "StateFile":
        is_url = location.lower().startswith("file://")
        path = url2pathname(urlsplit(location).path) if is_url else os.path.expanduser(location)
        # Links stay unresolved: a mounted file is replaced by pointing its link elsewhere.
        return cls(location, Path(os.path.abspath(path)))

    @cached_property
    def key(self) -> str:
        return "stdin:" if self.name == STANDARD_INPUT else self.path.as_uri()

    @property
    def can_be_watched(self) -> bool:
        return self.name != STANDARD_INPUT and not (self.path.is_fifo() or self.path.is_char_device())

    @property
    def is_glob(self) -> bool:
        # A name with brackets and no wildcard is more likely a file that is absent for a moment.
        return any(sign in self.name for sign in "*?") and not os.path.lexists(self.path)

    @property
    def shows_locks(self) -> bool:
        """Tells whether Terraform works on this very file. A copy of a state never shows an apply's lock."""
        if os.path.exists(self._lock_file) or os.path.exists(f"{self.path}.backup"):
            return True
        folder = self.path.parent
        return self.path.name == DEFAULT_NAME and (
            folder.parent.name == WORKSPACES_FOLDER or any(folder.glob("*.tf"))
        )

    def look(self) -> Sight:
        if self.name == STANDARD_INPUT:
            return Sight()
        # The lock is read first, since without one the file has all that the last apply wrote.
        lock = self._lock()
        try:
            status = os.stat(self.path)
        except OSError as error:
            missing = isinstance(error, FileNotFoundError | NotADirectoryError)
            return Sight(error.errno, lock=lock, missing=missing)
        if not stat.S_ISREG(status.st_mode):
            return Sight(lock=lock)
        stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return Sight(stamp, status.st_mtime, status.st_size, lock)

    def read(self) -> bytes:
        content = self.start(MAX_STATE_BYTES + 1)
        if len(content) > MAX_STATE_BYTES:
            raise self._too_large()
        return content

    def start(self, length: int) -> bytes:
        try:
            if self.name == STANDARD_INPUT:
                return self._take(sys.stdin.buffer, length)
            with self.path.open("rb") as stream:
                return self._take(stream, length)
        except IsADirectoryError:
            raise InputError(f"{self.name}: is a folder; name the state file in it") from None
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}") from None

    def _take(self, stream: BinaryIO, length: int) -> bytes:
        # Reading up to the limit would take that much memory, only to refuse the file.
        if length > MAX_STATE_BYTES and os.fstat(stream.fileno()).st_size > MAX_STATE_BYTES:
            raise self._too_large()
        return stream.read(length)

    def _too_large(self) -> InputError:
        return InputError(f"{self.name}: is larger than the limit of {MAX_STATE_BYTES // 2**20} MiB")

    @cached_property
    def _lock_file(self) -> str:
        return os.path.join(self.path.parent, f".{self.path.name}.lock.info")

    def _lock(self) -> Lock | None:
        try:
            with open(self._lock_file, "rb") as stream:
                return apply_lock(stream.read(65536), os.fstat(stream.fileno()).st_mtime)
        except OSError:
            return None


@dataclass(frozen=True)
class NamedFiles:
    """The backend of the files that were named one by one."""

    # The files by their keys.
    files: dict[str, StateFile]
    name = "the state files"
    is_remote = False

    def covers(self, key: str) -> bool:
        return key in self.files

    def list_states(self) -> StateListing:
        return StateListing([FoundState(file, file.look(), discovered=False) for file in self.files.values()])


class FileGlob:
    """The files that match a glob. As in a shell, only `**` spans folders, and hidden names are skipped."""

    is_remote = False

    def __init__(self, pattern: StateFile) -> None:
        self.name = pattern.name
        text = str(pattern.path) if pattern.name.lower().startswith("file://") else pattern.name
        parts = Path(text).parts
        # A folder that exists is itself, whatever is in its name.
        fixed = next(
            (
                position
                for position, part in enumerate(parts)
                if _MAGIC.search(part) and not Path(*parts[: position + 1]).expanduser().is_dir()
            ),
            len(parts) - 1,
        )
        self._written, self._pattern = Path(*parts[:fixed]), "/".join(parts[fixed:])
        self._folder = Path(os.path.abspath(os.path.expanduser(self._written)))
        self._files: dict[str, StateFile] = {}

    def covers(self, key: str) -> bool:
        if not key.startswith("file://"):
            return False
        path = StateFile.locate(key).path
        if not path.is_relative_to(self._folder) or is_backup(path.name, self._pattern):
            return False
        relative = path.relative_to(self._folder)
        same_depth = "**" in self._pattern or len(relative.parts) == self._pattern.count("/") + 1
        return same_depth and key_matches(self._pattern, relative.as_posix())

    def list_states(self) -> StateListing:
        try:
            # A glob takes a folder that it cannot read, such as a lost mount, for an empty one.
            os.scandir(self._folder).close()
        except OSError as error:
            return StateListing([], InputError(f"{self.name}: {self._written}: {error.strerror}"))
        self._files = {
            name: self._files.get(name) or StateFile(str(self._written / name), self._folder / name)
            for name in sorted(glob.iglob(self._pattern, root_dir=self._folder, recursive=True))
            if not is_backup(name, self._pattern)
        }
        found = (
            FoundState(file, file.look(), True, self._pattern.endswith(".json"))
            for file in self._files.values()
        )
        return StateListing([item for item in found if item.sight.size is not None])

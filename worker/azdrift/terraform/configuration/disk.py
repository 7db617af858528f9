"""Reads files within limits, and remembers what it looked at so that a change can be noticed."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from azdrift.files import file_stamp, read_bytes
from azdrift.model.documents import DocumentError

Stamp = tuple[tuple[int, ...], ...]


def configuration_stamp(files: Iterable[Path]) -> Stamp:
    """Returns a value that changes whenever one of the files may have changed, without reading them."""
    return tuple(map(file_stamp, files))


class Disk:
    """Reads files, raising DocumentError. It resolves no link, since a mount is updated by repointing one."""

    def __init__(self, replaced: Mapping[Path, bytes] | None = None) -> None:
        """`replaced` gives content to read in place of what is on disk, for files that need not exist."""
        self._replaced = {os.path.abspath(path): content for path, content in (replaced or {}).items()}
        self._seen: dict[Path, tuple[int, ...]] = {}
        self._read = hashlib.sha256()

    @property
    def fingerprint(self) -> str:
        """Returns a fingerprint of the names and contents of all the files that were read."""
        return self._read.hexdigest()

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(self._seen)

    @property
    def stamp(self) -> Stamp:
        return tuple(self._seen.values())

    def anew(self) -> "Disk":
        """Returns a disk with the same replaced files, whose reads leave this one's fingerprint alone."""
        return Disk({Path(path): content for path, content in self._replaced.items()})

    def replace(self, path: Path, content: bytes) -> None:
        self._replaced[os.path.abspath(path)] = content

    def watch(self, path: Path) -> None:
        # The status is taken before the read, so that a write during the read shows as a change.
        self._seen.setdefault(path.absolute(), file_stamp(path))

    def names(self, folder: Path) -> list[str]:
        """Returns the sorted names of a folder's files, without hidden files and subfolders."""
        self.watch(folder)
        here = os.path.abspath(folder)
        added = {name for parent, name in map(os.path.split, self._replaced) if parent == here}
        try:
            with os.scandir(folder) as entries:
                found = {entry.name for entry in entries if entry.name[0] != "." and not os.path.isdir(entry)}
                return sorted(found | added)
        except OSError as error:
            raise _unreadable(error) from None

    def read(self, path: Path, limit: int) -> bytes:
        self.watch(path)
        content = self._replaced.get(os.path.abspath(path))
        content = read_bytes(path, limit) if content is None else content
        self._read.update(os.fsencode(path.name) + hashlib.sha256(content).digest())
        return content

    def read_regular(self, path: Path, limit: int) -> bytes:
        """Reads a file that we found rather than were given. It refuses a pipe, which would block."""
        self.watch(path)
        if os.path.exists(path) and not os.path.isfile(path):
            raise DocumentError("is not a regular file")
        return self.read(path, limit)

    def head(self, path: Path) -> bytes:
        """Returns the first bytes of a regular file, or nothing for any other kind."""
        self.watch(path)
        try:
            if path.is_file():
                with path.open("rb") as stream:
                    return stream.read(4096)
        except OSError as error:
            raise DocumentError(f"holds {path.name}, which {_unreadable(error)}") from None
        return b""


def _unreadable(error: OSError) -> DocumentError:
    return DocumentError(f"cannot be read: {error.strerror}")

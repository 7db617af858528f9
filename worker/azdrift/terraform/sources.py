"""Where a state is kept: a local file, or a pipe."""

import os
import re
import stat
import sys
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit
from urllib.request import url2pathname

from azdrift.model.documents import DocumentError, member, parse_json
from azdrift.model.errors import InputError

MAX_STATE_BYTES = 256 * 1024 * 1024
STANDARD_INPUT = "-"

Stamp = tuple[int, ...]


@dataclass(frozen=True)
class StateFile:
    # As the user wrote it, for messages and findings.
    name: str
    path: Path

    @classmethod
    def locate(cls, location: str) -> "StateFile":
        scheme = re.match(r"([A-Za-z][\w+.-]+)://", location)
        if scheme and scheme[1].lower() != "file":
            # The rest of a URL can hold a credential.
            host = re.split(r"[/?#]", location[scheme.end() :])[0].rpartition("@")[2]
            raise InputError(
                f"{scheme[0]}{host}/…: only local states are read; save one with `terraform state pull`"
            )
        path = url2pathname(urlsplit(location).path) if scheme else os.path.expanduser(location)
        # Links stay unresolved: a mounted file is replaced by pointing its link elsewhere.
        return cls(location, Path(os.path.abspath(path)))

    @property
    def key(self) -> str:
        return "stdin:" if self.name == STANDARD_INPUT else self.path.as_uri()

    @property
    def can_be_watched(self) -> bool:
        return self.name != STANDARD_INPUT and not (self.path.is_fifo() or self.path.is_char_device())

    def stamp(self) -> Stamp:
        """Cheap, and different whenever the content may be."""
        try:
            status = self.path.stat()
        except OSError as error:
            return (error.errno or 0,)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def modified_at(self) -> float:
        try:
            return self.path.stat().st_mtime
        except OSError:
            return 0.0

    def read(self) -> bytes:
        try:
            if self.name == STANDARD_INPUT:
                return self._within_limit(sys.stdin.buffer)
            with self.path.open("rb") as stream:
                return self._within_limit(stream)
        except IsADirectoryError:
            raise InputError(f"{self.name}: is a folder; name the state file in it") from None
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}") from None

    def applying_since(self) -> float | None:
        """When the apply that holds this state's lock began. We only look: the lock is never taken."""
        lock = self.path.with_name(f".{self.path.name}.lock.info")
        try:
            written, content = lock.stat().st_mtime, lock.read_bytes()
        except OSError:
            return None
        try:
            details = parse_json(content)
        except DocumentError:
            return written  # It is being written this instant.
        if member(details, "Operation") != "OperationTypeApply":
            return None
        try:
            return datetime.fromisoformat(member(details, "Created")).timestamp()
        except (TypeError, ValueError):
            return written

    def _within_limit(self, stream: BinaryIO) -> bytes:
        status = os.fstat(stream.fileno())
        too_large = stat.S_ISREG(status.st_mode) and status.st_size > MAX_STATE_BYTES
        content = b"" if too_large else stream.read(MAX_STATE_BYTES + 1)
        if too_large or len(content) > MAX_STATE_BYTES:
            raise InputError(f"{self.name}: is larger than the limit of {MAX_STATE_BYTES // 2**20} MiB")
        return content

"""Reads the files that users name, within a limit on their size.

Failures are DocumentErrors, worded to follow the file's name.
"""

import json
import os
from pathlib import Path

from azdrift.model.documents import DocumentError


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as stream:
            # A pipe or a device states no size.
            size = os.fstat(stream.fileno()).st_size
            content = b"" if size > limit else stream.read((size or limit) + 1)
    except OSError as error:
        raise DocumentError(f"cannot be read: {error.strerror}") from None
    if max(size, len(content)) > limit:
        amount = f"{limit // 2**20} MiB" if limit >= 2**20 else f"{limit // 1024} KiB"
        raise DocumentError(f"is larger than the limit of {amount}")
    return content


def read_text(path: Path, limit: int) -> str:
    """Reads UTF-8, or the UTF-16 that PowerShell saves, with or without a byte order mark."""
    content = read_bytes(path, limit)
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise DocumentError("is not UTF-8 or UTF-16 text") from None


def file_stamp(path: str | Path) -> tuple[int, ...]:
    """Returns a value that changes whenever the file may have changed, without reading it."""
    try:
        status = os.stat(path)
    except OSError as error:
        return (error.errno or 0,)
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

"""Holds edited files in memory, and gives them back in the encoding and line endings that they had."""

import codecs
import difflib
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from azdrift.files import read_bytes
from azdrift.terraform.configuration.folders import MAX_FILE_BYTES
from azdrift.terraform.configuration.syntax_tree import normalised

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True, eq=False)
class Files:
    """Holds the user's files with the edits so far. All paths are absolute."""

    # This content stands in for the disk's. A pull request starts from its base branch this way.
    base: Mapping[Path, bytes] = field(default_factory=dict)
    # Returns why a file may not be edited, or None if it may.
    objection: Callable[[Path], str | None] = lambda _path: None
    # The edited texts are UTF-8 with `\n` line endings.
    edited: Mapping[Path, bytes] = field(default_factory=dict)

    @property
    def replaced(self) -> dict[str, bytes]:
        """The content to read in place of the disk's, by its path."""
        return {str(path): text for path, text in {**self.base, **self.edited}.items()}

    def original(self, path: Path) -> bytes:
        if path in self.base:
            return self.base[path]
        return read_bytes(path, MAX_FILE_BYTES) if path.exists() else b""

    def text(self, path: Path) -> bytes:
        return self.edited[path] if path in self.edited else normalised(self.original(path))

    def with_text(self, path: Path, text: bytes) -> "Files":
        return replace(self, edited={**self.edited, path: text})

    def content(self, path: Path) -> bytes:
        """Returns an edited file as it is to be saved. Lines that were not edited keep every byte."""
        original = self.original(path)
        mark = next(filter(original.startswith, _MARKS), b"")
        encoding = _MARKS.get(mark) or json.detect_encoding(original)
        saved = _LINE.findall(original[len(mark) :].decode(encoding, "surrogateescape"))
        endings = [line[len(line.rstrip("\r\n")) :] for line in saved]
        ending = max(("\n", "\r\n", "\r"), key=endings.count)
        before, after = (_LINE.findall(text.decode()) for text in (normalised(original), self.edited[path]))
        lines: list[str] = []
        for verb, *old, start, end in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
            was, new = "".join(saved[slice(*old)]), "".join(after[start:end]).replace("\n", ending)
            # A comment on an edited line can hold bytes of another encoding, which the parser replaced.
            for stray in re.findall("[\udc80-\udcff]+", was):
                new = re.sub("\ufffd+", stray, new, count=1)
            lines.append(was if verb == "equal" else new)
        return mark + "".join(lines).encode(encoding, "surrogateescape")

    def diff(self, path: Path, name: str, secret_lines: Callable[[bytes], Iterable[str]]) -> bytes | None:
        """Returns a unified diff with as much context as shows no secret, or None if any diff would."""
        sides = [self.original(path), self.content(path)]
        if b"\0" in sides[0]:
            # No program patches UTF-16, so this diff is only for reading.
            sides = [normalised(side) for side in sides]
        before, after = (re.findall(rb"[^\n]*\n|[^\n]+", side) for side in sides)
        hidden = {line.strip() for side in sides for line in secret_lines(normalised(side))}
        names = os.fsencode(f"a/{name}" if path.exists() else "/dev/null"), os.fsencode(f"b/{name}")
        for context in (3, 2, 1, 0):
            lines = list(difflib.diff_bytes(difflib.unified_diff, before, after, *names, n=context))
            if hidden.isdisjoint(normalised(line[1:]).decode().strip() for line in lines[2:]):
                unended = b"\n\\ No newline at end of file\n"
                return b"".join(line if line.endswith(b"\n") else line + unended for line in lines)
        return None

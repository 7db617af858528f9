"""Holds what a notice says, in no service's format. Its text is untrusted, and has no control characters."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any
from urllib.parse import quote

from azdrift.logs import printable
from azdrift.model.documents import Json


@dataclass(frozen=True)
class Room:
    """Limits a message: the items in a list, and the characters in a line and in a block of code."""

    items: int
    line: int
    code: int


@dataclass(frozen=True)
class Line:
    text: str
    # The label is always our own text, so it needs no escaping.
    label: str = ""

    def __str__(self) -> str:
        return f"{self.label}: {self.text}" if self.label else self.text


@dataclass(frozen=True)
class Snippet:
    text: str
    language: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class MessageSection:
    # The heading is our own text too.
    heading: str
    parts: Sequence[Line | Snippet]

    def paragraphs(self) -> Iterator[list[Line] | Snippet]:
        """Yields the parts, with neighbouring lines gathered in a list."""
        for kind, run in groupby(self.parts, type):
            parts: list[Any] = list(run)
            yield from [parts] if kind is Line else parts

    def as_text(self) -> str:
        return "\n".join(map(str, self.parts))


@dataclass(frozen=True)
class Message:
    title: str
    severity: str
    # This is true of a resolution or a recovery.
    is_over: bool
    sections: list[MessageSection]
    links: list[tuple[str, str]]
    why: str = ""

    @property
    def gist(self) -> str:
        """Returns one line for a lock screen or a call, where it is all that a person gets."""
        return f"{self.title}. {self.why}" if self.why else self.title

    def as_text(self) -> str:
        paragraphs = [f"{section.heading}\n{section.as_text()}".lstrip() for section in self.sections]
        paragraphs.append("\n".join(f"{label}: {url}" for label, url in self.links))
        return "\n\n".join(filter(None, paragraphs))


def cut(text: str, limit: int) -> str:
    """Cuts text to a length in UTF-16 units, which is how the strictest services count."""
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * limit:
        return text
    return units[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"


def one_line(value: Json, limit: int) -> str:
    return cut(printable(str(value)[: limit + 1]), limit)


def link(url: Json) -> str | None:
    """Quotes a web address so that it cannot end a link in any format. Returns None for anything else."""
    if not isinstance(url, str) or not re.match(r"https?://", url):
        return None
    quoted = quote(url, safe=":/?#@&=%+,;$", errors="replace")
    return quoted if len(quoted) <= 1500 else None

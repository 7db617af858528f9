"""Prints to standard output. Names and values are someone else's text, so control characters are escaped."""

import json
import os
import sys
from collections.abc import Iterable, Sequence

from azdrift.logs import printable

# A line is made of pieces of text, each with the name of its Rich style.
StyledLine = Sequence[tuple[str, str]]

BLANK: StyledLine = ()


def styled(text: str, style: str = "") -> StyledLine:
    return ((text, style),)


def print_lines(lines: Iterable[StyledLine]) -> None:
    """Prints styled lines. A pipe gets plain text without Rich, which is slow to import and to print."""
    if not (sys.stdout.isatty() or os.environ.get("FORCE_COLOR") or os.environ.get("TTY_COMPATIBLE")):
        say(*("".join(text for text, _ in line) for line in lines))
        return
    from rich.console import Console
    from rich.text import Text

    _tolerate_any_name()
    texts = (Text.assemble(*((printable(text), style) for text, style in line)) for line in lines)
    Console(soft_wrap=True).print(*texts, sep="\n")


def say(*lines: str) -> None:
    _tolerate_any_name()
    print("\n".join(map(printable, lines)), flush=True)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def _tolerate_any_name() -> None:
    """Makes standard output escape characters that a Windows code page or the C locale cannot spell."""
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")

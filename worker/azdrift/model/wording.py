"""Holds the phrases and the quoting that reports, notices and advice share."""

import json
import re
from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], limit: int) -> str:
    """Joins the first names with commas, and says how many more there are."""
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")


def backticks(text: str, at_least: int = 1) -> str:
    """Returns a Markdown fence that is longer than any run of backticks in the text."""
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall(r"`+", text))])


def toml_string(text: str) -> str:
    """Quotes text for TOML, with no control character and no half of a surrogate pair."""
    plain = json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08X}" for char in plain)

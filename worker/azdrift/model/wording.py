"""Holds the phrases for counts and lists that reports, notices and advice share."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], limit: int) -> str:
    """Joins the first names with commas, and says how many more there are."""
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")

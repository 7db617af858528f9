"""Lets people type a fixed word, such as a severity, in any case."""

from enum import StrEnum
from typing import Self


class Choice(StrEnum):
    """An enumeration that finds its members in any letter case."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return next((member for member in cls if member == lowered(value)), None)


def lowered(value: object) -> object:
    return value.lower() if isinstance(value, str) else value

"""The globs of ignore rules and severity rules: `*` and `?` are special, case is not."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache

from azdrift.model.paths import Path, spellings_above


# Room for every glob of the largest settings file, since each check goes through them in turn.
@lru_cache(maxsize=2**17)
def _compiled(pattern: str) -> re.Pattern[str]:
    # Addresses and paths are full of brackets, so they stand for themselves.
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]")), re.IGNORECASE)


def matches(patterns: Iterable[str], text: str) -> bool:
    return any(_compiled(pattern).match(text) for pattern in patterns)


def matches_path(patterns: Iterable[str], path: Path) -> bool:
    """A pattern covers all that lies below what it names, spelled `tags["env"]` or `tags.env`."""
    return any(matches(patterns, text) for text in spellings_above(path))

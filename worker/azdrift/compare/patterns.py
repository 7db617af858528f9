"""Matches the globs in rules, routes and silences. Only `*` and `?` are special, and case is ignored."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from azdrift.model.paths import Path, texts_above

# A remote state's URL. Its own name follows a blob container, or HCP Terraform's "app/ORG/workspaces".
_REMOTE = re.compile(
    r"https?://(?:[^/]*/(?P<organization>app/[^/]+/workspaces)"
    # A storage emulator has the account after the host.
    r"|(?:(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?/[^/]*|[^/]*)/(?P<container>[^/]+))/(?P<own>.*)",
    re.DOTALL,
)


# The cache has room for every glob of the largest settings file, since each check goes through them in turn.
@lru_cache(maxsize=2**17)
def _compiled(pattern: str) -> re.Pattern[str]:
    # Addresses and paths are full of brackets, so they stand for themselves.
    return re.compile(fnmatch.translate(pattern.replace("[", "[[]")), re.IGNORECASE)


def matches(patterns: Iterable[str], text: str) -> bool:
    return any(_compiled(pattern).match(text) for pattern in patterns)


def matches_path(patterns: Iterable[str], path: Path) -> bool:
    """A pattern matches the path that it names, written `tags["env"]` or `tags.env`, and all below it."""
    return any(matches(patterns, text) for text in texts_above(path))


def matches_address(patterns: Iterable[str], address: str) -> bool:
    """A pattern matches a resource with its instances, or a module with everything in it."""
    return matches((pattern + rest for pattern in patterns for rest in ("", "[*", ".*")), address)


def matches_state(patterns: Iterable[str], name: str, key: str) -> bool:
    """Matches the `name` that users see for a state. The `key` is the state's full URL.

    A pattern is tried on the whole name and on each ending of it. A wildcard never stands for a host, or
    for a folder above the name: only a pattern that spells out the full URL or path reaches those.
    """
    if not name:
        return False
    remote = _REMOTE.fullmatch(name)
    own = remote["own"] if remote else name.removeprefix("./")
    steps = (f"{remote['organization'] or remote['container']}/{own}" if remote else own).split("/")
    location = unquote(key.removeprefix("file://"))

    def fits(pattern: str) -> bool:
        if "://" in pattern:
            return matches([pattern], name) or matches([pattern], key)
        if pattern.startswith("./") and not own.startswith("/"):
            return matches([pattern[2:]], own)
        if matches([pattern], own) or (pattern.startswith("/") and matches([pattern], location)):
            return True
        ending = re.sub(r"\A(\./|\**/)+", "", pattern)
        return _matches_ending(ending, steps) or location.lower().endswith(f"/{ending.lower()}")

    return any(map(fits, patterns))


def _matches_ending(pattern: str, steps: list[str]) -> bool:
    """The pattern's first step must match one whole step, so `qa*` cannot start at a folder named `qa`."""
    first, slash, rest = pattern.partition("/")
    if not slash:
        return matches([first], steps[-1])
    return any(
        matches([first], step) and matches([rest], "/".join(steps[position + 1 :]))
        for position, step in enumerate(steps[:-1])
    )

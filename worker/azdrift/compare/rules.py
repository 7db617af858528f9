"""Holds the rules and options that a comparison is made with. `settings.rules` builds them."""

from dataclasses import dataclass

from azdrift.compare.matching import Excuse
from azdrift.compare.patterns import matches, matches_address, matches_path, matches_state
from azdrift.compare.severity import FALLBACKS, TAGS, SeverityRule
from azdrift.model.declared import Declared
from azdrift.model.paths import Path, dotted


@dataclass(frozen=True, kw_only=True)
class Ignore:
    """A user's ignore rule. Each list holds globs; an empty one sets no condition."""

    name: str
    reason: str
    states: tuple[str, ...] = ()
    addresses: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()

    def covers(self, declared: Declared, path: Path) -> bool:
        return self.covers_path(path) and self.reaches(declared)

    def covers_path(self, path: Path) -> bool:
        """The empty path is the resource itself, which only a rule without paths covers."""
        if self.paths and not matches_path(self.paths, path):
            return False
        return not self.tags or (path[:1] == ("tags",) and matches(self.tags, dotted(path[1:])))

    def reaches(self, declared: Declared) -> bool:
        return (
            (not self.states or matches_state(self.states, declared.state_name, declared.state))
            and (not self.addresses or matches_address(self.addresses, declared.address))
            and (not self.types or matches(self.types, declared.type))
        )


@dataclass(frozen=True, kw_only=True)
class Rules:
    # Built-in noise rules that are switched off, by name.
    disabled: frozenset[str] = frozenset()
    noise: tuple[Excuse, ...] = ()
    ignores: tuple[Ignore, ...] = ()
    severities: tuple[SeverityRule, ...] = (TAGS, *FALLBACKS)
    # Honour every sensitive mark of the state, even one that covers a whole block.
    strict_marks: bool = False
    # Globs for the names of the app settings whose values may be shown.
    plain_app_settings: tuple[str, ...] = ()
    # Redacting what was set aside is a fifth of a clean check, so it is skipped where nobody will read it.
    lists_set_aside: bool = True
    # Only `scan` lists where the code differs from both the state and Azure.
    lists_code_differences: bool = False

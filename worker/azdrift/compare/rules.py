"""Holds the rules and options of a comparison, and finds the rule that ignores a difference.

`settings.rules` builds them.
"""

from dataclasses import dataclass
from functools import cached_property

from azdrift.compare.matching import Excuse
from azdrift.compare.patterns import matches, matches_address, matches_path, matches_state
from azdrift.compare.schema import Attribute, Difference, Shape
from azdrift.compare.severity import FALLBACKS, TAGS, SeverityRule
from azdrift.model.declared import Declared
from azdrift.model.paths import Key, Path, PathSet, StatePath, dotted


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
        """Tells whether the rule covers a path. Only a rule without paths covers the empty one."""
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


class Ignores:
    """Finds the name and reason of the rule that ignores a difference. It does no work until asked."""

    def __init__(self, declared: Declared, rules: Rules) -> None:
        self._declared, self._rules = declared, rules
        self._by_case: dict[bool, PathSet] = {}

    def of(self, difference: Difference) -> tuple[str, str] | None:
        if self._lifecycle_covers(difference):
            return "ignore_changes", "The resource's lifecycle block lists it."
        return self.of_path(difference.path)

    def of_path(self, path: Path) -> tuple[str, str] | None:
        return next(((rule.name, rule.reason) for rule in self._reaching if rule.covers_path(path)), None)

    @cached_property
    def _reaching(self) -> list[Ignore]:
        return [rule for rule in self._rules.ignores if rule.reaches(self._declared)]

    def _lifecycle_covers(self, difference: Difference) -> bool:
        paths = self._declared.configured.ignore_changes if self._declared.configured else ()
        node, at = difference.node, difference.state_path
        if isinstance(node, Attribute) and node.derived_from:
            at = node.derived_from
        elif isinstance(node, Attribute) and node.shape is Shape.JSON and len(at) == 1:
            # A document that the state keeps as a map can be ignored key by key.
            at = tuple(step.name if isinstance(step, Key) else step for step in difference.path)
        fold_case = isinstance(node, Attribute) and node.keys_ignore_case

        def fold(path: StatePath) -> list[str]:
            return [str(step).lower() if fold_case else str(step) for step in path]

        if fold_case not in self._by_case:
            self._by_case[fold_case] = PathSet(map(fold, paths))
        return self._by_case[fold_case].covers(fold(at))

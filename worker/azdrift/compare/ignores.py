"""Applies a resource's `ignore_changes` and the user's ignore rules to its differences."""

from functools import cached_property

from azdrift.compare.rules import Ignore, Rules
from azdrift.compare.schema import Attribute, Difference, Shape
from azdrift.model.declared import Declared
from azdrift.model.paths import Key, Path, PathSet, StatePath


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

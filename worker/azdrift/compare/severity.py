"""How much a drift matters. The rules are data; for each change, the first that matches decides."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from azdrift.compare.patterns import matches, matches_path
from azdrift.compare.schema import Attribute, Block, Difference, Shape
from azdrift.compare.values import canonical, fingerprint, with_default
from azdrift.model.documents import Json, is_empty, stable_text
from azdrift.model.findings import Kind, Severity

# Each change asks every rule, and most rules are for other types.
_is_among = lru_cache(maxsize=4096)(matches)


@dataclass(frozen=True, kw_only=True)
class SeverityRule:
    """Each condition is a list of globs, of which one must match; an empty list sets no condition.

    Values are matched as text: `true`, `22`, the empty string for an absent one, and a list item by item.
    """

    name: str
    severity: Severity
    why: str
    kinds: tuple[Kind, ...] = (Kind.CHANGED,)
    types: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    declared: tuple[str, ...] = ()
    live: tuple[str, ...] = ()
    # Conditions on the live block that holds the change, or that was added: attribute glob to value globs.
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The same for the declared block.
    was: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # A regular expression whose match must be the same in the declared and the live value.
    unchanged_part: str | None = None
    # The live value sorts before the declared one, as with TLS versions.
    lowered: bool = False
    note: str | None = None

    def applies(self, resource_type: str, kind: Kind, difference: Difference | None) -> bool:
        if kind not in self.kinds or (self.types and not _is_among(self.types, resource_type)):
            return False
        if difference is None:
            return not (self.paths or self.declared or self.live or self.where or self.was)
        if self.paths and not matches_path(self.paths, difference.path):
            return False
        node, declared, live = difference.node, difference.declared, difference.live
        if isinstance(node, Attribute) and node.shape is Shape.VALUE:
            declared, live = with_default(node, declared, live), with_default(node, live, declared)
        whole = isinstance(node, Block)
        return (
            _holds(self.declared, declared)
            and _holds(self.live, live)
            and _block_holds(self.where, live if whole else difference.live_block)
            and _block_holds(self.was, declared if whole else difference.declared_block)
            and (self.unchanged_part is None or _share(self.unchanged_part, declared, live))
            and (not self.lowered or _text(live).lower() < _text(declared).lower())
        )


class Widening(SeverityRule):
    """Applies only where a set of grants gained a member, since losing one exposes nothing."""

    def applies(self, resource_type: str, kind: Kind, difference: Difference | None) -> bool:
        if difference is None or not isinstance(node := difference.node, Attribute):
            return False
        declared, live = (with_default(node, side, None) for side in (difference.declared, difference.live))
        if not isinstance(live, list):
            return False
        granted = {
            fingerprint(canonical(node, item)) for item in (declared if isinstance(declared, list) else ())
        }
        gained = [item for item in live if fingerprint(canonical(node, item)) not in granted]
        return bool(gained) and super().applies(resource_type, kind, replace(difference, live=gained))


FALLBACKS = (
    SeverityRule(name="tags", severity=Severity.LOW, why="Only tags changed.", paths=("tags",)),
    SeverityRule(name="deleted", severity=Severity.HIGH, why="The resource is gone.", kinds=(Kind.DELETED,)),
    SeverityRule(
        name="failed", severity=Severity.HIGH, why="Provisioning did not succeed.", kinds=(Kind.FAILED,)
    ),
    SeverityRule(name="changed", severity=Severity.MEDIUM, why="A declared value changed."),
)


def rate(
    rules: Sequence[SeverityRule], resource_type: str, kind: Kind, differences: Iterable[Difference]
) -> list[SeverityRule]:
    """The rules that decided, gravest first. `rules` must end with the fallbacks."""
    cases: list[tuple[Kind, Difference | None]] = [(Kind.CHANGED, found) for found in differences]
    if kind is not Kind.CHANGED:
        cases.insert(0, (kind, None))
    decided = [next(rule for rule in rules if rule.applies(resource_type, *case)) for case in cases]
    return sorted(decided, key=lambda rule: -rule.severity.rank)


def _text(value: Json) -> str:
    if is_empty(value):
        return ""
    if isinstance(value, dict):
        return "{…}"
    return value if isinstance(value, str) else stable_text(value)


def _holds(patterns: tuple[str, ...], value: Json) -> bool:
    items = value if isinstance(value, list) and value else [value]
    return not patterns or any(matches(patterns, _text(item)) for item in items)


def _block_holds(conditions: Mapping[str, tuple[str, ...]], block: Json) -> bool:
    return all(
        any(
            matches((name_pattern,), name)
            and isinstance(value, str | int | float | list | None)
            and _holds(patterns, value)
            for name, value in (block or {}).items()
        )
        for name_pattern, patterns in conditions.items()
    )


def _share(pattern: str, declared: Json, live: Json) -> bool:
    before, after = (re.search(pattern, _text(value)) for value in (declared, live))
    return before is not None and after is not None and before[0].lower() == after[0].lower()

"""Rates a drift. For each change, the first rule that matches decides."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from azdrift.compare.edits import Edit, edits_of
from azdrift.compare.matching import Globs, Match, globs_hold
from azdrift.compare.patterns import matches, matches_path
from azdrift.compare.schema import Difference
from azdrift.model.declared import Declared
from azdrift.model.documents import Json
from azdrift.model.findings import Kind, Severity


@dataclass(frozen=True, kw_only=True)
class AsReported:
    """Selects changes as users do, by optional globs on the type, path and values that a finding shows."""

    types: Globs = ()
    paths: Globs = ()
    declared: Globs = ()
    live: Globs = ()

    def holds(self, resource: Declared, edit: Edit | None) -> bool:
        if self.types and not matches(self.types, resource.type):
            return False
        if edit is None:
            return not (self.paths or self.declared or self.live)
        return (
            (not self.paths or matches_path(self.paths, edit.path))
            and globs_hold(self.declared, edit.declared)
            and globs_hold(self.live, edit.live)
        )


@dataclass(frozen=True)
class SeverityRule:
    name: str
    severity: Severity
    why: str
    # One of these must hold.
    matches: tuple[Match | AsReported, ...] = (AsReported(),)
    kinds: tuple[Kind, ...] = (Kind.CHANGED,)
    note: str | None = None
    # These two work as they do in an `Excuse`.
    evidence: str | None = None
    proves: Callable[[Edit, Json], object] = lambda _edit, evidence: evidence


def critical(name: str, why: str, *matches: Match) -> SeverityRule:
    return SeverityRule(name, Severity.CRITICAL, why, matches)


def high(name: str, why: str, *matches: Match, kind: Kind = Kind.CHANGED) -> SeverityRule:
    return SeverityRule(name, Severity.HIGH, why, matches, (kind,))


def low(
    name: str, why: str, *matches: Match, kind: Kind = Kind.CHANGED, note: str | None = None
) -> SeverityRule:
    return SeverityRule(name, Severity.LOW, why, matches, (kind,), note)


def likely(
    name: str,
    why: str,
    match: Match,
    evidence: str,
    proves: Callable[[Edit, Json], object] = SeverityRule.proves,
    note: str | None = None,
) -> SeverityRule:
    """Returns a low rule for a change whose evidence points to Azure, but does not rule a person out."""
    return SeverityRule(name, Severity.LOW, why, (match,), note=note, evidence=evidence, proves=proves)


TAGS = SeverityRule("tags", Severity.LOW, "Only tags changed.", (AsReported(paths=("tags",)),))
FALLBACKS = (
    SeverityRule("deleted", Severity.HIGH, "The resource was deleted.", kinds=(Kind.DELETED,)),
    SeverityRule("failed", Severity.HIGH, "Provisioning did not succeed.", kinds=(Kind.FAILED,)),
    SeverityRule(
        "unmanaged", Severity.MEDIUM, "It exists in Azure and in no state.", kinds=(Kind.UNMANAGED,)
    ),
    SeverityRule("changed", Severity.MEDIUM, "A declared value changed."),
)


def rate(rules: Sequence[SeverityRule], resource: Declared, what: Difference | Kind) -> SeverityRule:
    """Returns the rule that decides one difference, or a kind of drift that concerns the whole resource.

    `rules` must end with the fallbacks.
    """
    edits: Sequence[Edit | None]
    if isinstance(what, Difference):
        kind, edits, proven = Kind.CHANGED, edits_of(resource, what), what.proven
    else:
        kind, edits, proven = what, [None], ()
    return next(
        rule
        for rule in rules
        if kind in rule.kinds and (rule.evidence is None or rule.name in proven)
        if any(match.holds(resource, edit) for match in rule.matches for edit in edits)
    )

"""Lists the changes that a check found at one address, and tells what became of earlier ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from azdrift.compare.rules import Rules
from azdrift.compare.schema import Attribute, Block, Difference
from azdrift.compare.secrets import HIDDEN
from azdrift.compare.severity import rate
from azdrift.compare.values import canonical
from azdrift.lifecycle import code
from azdrift.lifecycle.change import Ownership, SeenChange, TrackedChange
from azdrift.lifecycle.evidence import Code, Fate, Values
from azdrift.lifecycle.places import NOTHING, along, is_claimed_apart, place_at
from azdrift.model.claims import Claims
from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject, stable_text
from azdrift.model.findings import Change, Drift, Kind, Verdict
from azdrift.model.fingerprints import Fingerprints
from azdrift.model.paths import Key, Path, dotted, name_of, parse_path, path_text


@dataclass(frozen=True)
class Uncompared:
    """Stands in for `Compared` where an address has no values to compare.

    Its state may have dropped it, or a plan may be about to create it.
    """

    # This is the fate of every change that is not among `changes`.
    outcome: Fate
    code: Code = Code.UNKNOWN
    changes: Mapping[str, SeenChange] = field(default_factory=dict)

    def fate(self, change: TrackedChange) -> Fate:
        return Fate.DIFFERS if change.fingerprint in self.changes else self.outcome

    def values(self, change: TrackedChange) -> Values:
        return Values(self.fate(change), code=self.code)

    def is_taken(self, change: TrackedChange) -> bool:
        return self.fate(change) is Fate.STATE_MOVED

    def rest(self, path: str) -> str:
        return ""

    def in_code(self, change: SeenChange) -> bool:
        return False

    def child_at(self, path: str) -> str | None:
        return None


@dataclass(frozen=True, kw_only=True)
class Compared:
    """Holds an address whose declared values were compared with Azure's."""

    declared: Declared
    live: JsonObject | None
    schema: Block
    verdict: Verdict
    claims: Claims
    rules: Rules
    fingerprints: Fingerprints
    # These compare the same resource as each watched plan declares it.
    plans: Sequence["Compared"] = ()
    # A resource of its own can set these ARM properties. Each is lower-cased, and ends in a dot.
    claimable: tuple[str, ...] = ()
    # A write of its Azure object can be meant for another address, such as a child's.
    shares_object: bool = False
    _rests: dict[object, str] = field(default_factory=dict, init=False)

    @cached_property
    def changes(self) -> dict[str, SeenChange]:
        """Returns what differs now, by fingerprint."""
        drift = self.verdict.drift
        # A change that only a plan shows is measured against what that plan declares.
        finders = {
            id(it): plan for plan in self.plans if plan.verdict.drift for it in plan.verdict.drift.changes
        }
        seen = (finders.get(id(it), self)._seen(it) for it in (drift.changes if drift else ()))
        whole = of_whole_resource(self.declared, drift, self.rules, self.fingerprints)
        return whole | {change.fingerprint: change for change in seen}

    def fate(self, change: TrackedChange) -> Fate:
        """Tells what has become of the two values of a change since it was first seen."""
        if change.fingerprint in self.changes:
            return Fate.DIFFERS
        if is_below(change.path or "id", self.verdict.unread):
            return Fate.UNREAD
        is_set_aside = any(aside.change.path == change.path for aside in self.verdict.set_aside)
        if not change.path:
            return Fate.SET_ASIDE if is_set_aside else Fate.AZURE_WENT_BACK
        if not self.fingerprints.made_with_this_key(change.live):
            return Fate.UNKNOWN
        declared, live = self.at(parse_path(change.place))
        if live != change.live and declared != change.taken:
            is_gone = change.ownership is Ownership.UNOWNED and live == self.fingerprint(NOTHING)
            return Fate.AZURE_WENT_BACK if declared == change.declared or is_gone else Fate.BOTH_MOVED
        if change.taken is not None or declared != change.declared or self._is_claimed_apart(change):
            return Fate.STATE_MOVED
        # Where both values had one fingerprint, the place says nothing about them.
        return Fate.SET_ASIDE if is_set_aside or declared != live else Fate.AZURE_WENT_BACK

    def values(self, change: TrackedChange) -> Values:
        fate = self.fate(change)
        if fate is Fate.DIFFERS or not change.path:
            return Values(fate)
        path = parse_path(change.path)
        ignored = code.ignores(self.declared.configured, path) or any(
            rule.covers(self.declared, path) for rule in self.rules.ignores
        )
        return Values(fate, *self.at(parse_path(change.place)), self._code(change), ignored)

    def is_taken(self, change: TrackedChange) -> bool:
        """Tells whether the state has come to hold the change's value, even if Azure has moved on since."""
        if not change.path:
            return False
        declared, _ = self.at(parse_path(change.place))
        return declared == change.live != change.declared or self.fate(change) is Fate.STATE_MOVED

    def rest(self, path: str) -> str:
        """Returns the fingerprint of the other declared attributes, or nothing where that proves nothing."""
        if self.shares_object or not path:
            return ""
        own = parse_path(path)[0]
        if own not in self._rests:
            others = {name: value for name, value in self.declared.attributes.items() if name != own}
            self._rests[own] = self.fingerprint(stable_text(others))
        return self._rests[own]

    def in_code(self, change: SeenChange) -> bool:
        return code.decides(self.schema, self.declared, parse_path(change.place))

    def child_at(self, path: str) -> str | None:
        """Returns the lower-cased ID of the child that a path lies in, such as one security rule."""
        match parse_path(path):
            case (str(name), Key(child), *_):
                node = self.schema.attributes.get(name)
                if isinstance(node, Block) and node.collection:
                    return f"{self.claims.target}/{node.collection}/{child}".lower()
        return None

    def at(self, place: Path) -> tuple[str, str]:
        """Returns the fingerprints of what is declared and what is live at a place."""
        return (
            self.fingerprint(place_at(self.schema, self.declared.attributes, place).text),
            self.fingerprint(place_at(self.schema, self.live, place).text),
        )

    def fingerprint(self, text: str) -> str:
        return self.fingerprints.of(text.encode())

    def _code(self, change: TrackedChange) -> Code:
        """Tells whether anyone meant the value. A plan or an imported child shows that as the code does."""
        place = parse_path(change.place)
        if (
            (self.declared.planned and code.plan_sets(self.declared, place))
            or self._is_claimed_apart(change)
            or any(self._plan_agrees(change, place, plan) for plan in self.plans)
        ):
            return Code.AGREES

        def is_old(text: str) -> bool:
            return self.fingerprint(text) == change.declared

        return code.says(self.schema, self.declared, change, place, is_old)

    def _plan_agrees(self, change: TrackedChange, place: Path, plan: "Compared") -> bool:
        differing = [seen.path for seen in plan.verdict.drift.changes] if plan.verdict.drift else []
        if not place or place[0] not in plan.declared.attributes or plan.live is None:
            return False
        if is_below(change.path, [*plan.verdict.unread, *differing]) or not code.plan_sets(
            plan.declared, place
        ):
            return False
        planned = place_at(self.schema, plan.declared.attributes, place)
        return planned.text == place_at(self.schema, self.declared.attributes, place).text

    def _is_claimed_apart(self, change: TrackedChange) -> bool:
        return is_claimed_apart(self.schema, parse_path(change.path), self.claims)

    def _ownership(self, found: Difference) -> Ownership:
        if found.unowned:
            return Ownership.UNOWNED
        origins = (f"{place.node.origin}." for place in along(self.schema, None, found.path))
        return Ownership.CLAIMABLE if any(it.startswith(self.claimable) for it in origins) else Ownership.OWN

    def _seen(self, change: Change) -> SeenChange:
        found: Difference = change.difference
        rule = rate(self.rules.severities, self.declared, found)
        both = [canonical(found.node, side) for side in (found.declared, found.live)]
        # The place is stored, so it comes from the redacted path. That can lead nowhere, as in a document.
        place = parse_path(change.path)
        while len(place) > 1 and any(HIDDEN in name_of(step) for step in place):
            place = place[:-1]
        declared, live = self.at(place)
        while declared == live and len(place) > 1 and isinstance(found.node, Attribute) and not found.unowned:
            place = place[:-1]
            declared, live = self.at(place)
        return SeenChange(
            path=change.path,
            shown={"declared": change.declared, "live": change.live, "source": change.source},
            severity=rule.severity,
            why=rule.why,
            note=rule.note,
            ownership=self._ownership(found),
            fingerprint=self.fingerprint(stable_text([dotted(found.path).lower(), *both])),
            place=path_text(place),
            declared=declared,
            live=live,
        )


Comparison = Compared | Uncompared


def of_whole_resource(
    declared: Declared, drift: Drift | None, rules: Rules, fingerprints: Fingerprints
) -> dict[str, SeenChange]:
    """Returns a change with no path, by fingerprint, for a resource that is deleted, failed or unmanaged."""
    if drift is None or drift.kind is Kind.CHANGED:
        return {}
    rule = rate(rules.severities, declared, drift.kind)
    change = SeenChange(
        path="",
        kind=drift.kind,
        shown={"error": drift.error},
        severity=rule.severity,
        why=rule.why,
        # What is in the way of a planned create may be the work of the plan's own apply, in any state.
        ownership=Ownership.UNOWNED if drift.kind is Kind.UNMANAGED else Ownership.OWN,
        fingerprint=fingerprints.of(stable_text([drift.kind, drift.error]).encode()),
    )
    return {change.fingerprint: change}


def is_below(path: str, others: Sequence[str]) -> bool:
    """Tells whether a path is one of the others, or lies within one."""
    return f"{path}.".startswith(tuple(other + step for other in others for step in (".", "[")))

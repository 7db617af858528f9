"""Judges one address: its differences, less the noise, redacted and rated."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from azdrift.compare.diff import Differ
from azdrift.compare.overlay import overlaid
from azdrift.compare.redact import Redactor
from azdrift.compare.rules import Rules
from azdrift.compare.schema import Attribute, Block, Difference, NoiseRule, Shape
from azdrift.compare.severity import rate
from azdrift.compare.unknown import known_only
from azdrift.compare.values import canonical
from azdrift.model.claims import Claims
from azdrift.model.declared import Configured, Declared
from azdrift.model.documents import JsonObject, stable_text
from azdrift.model.findings import Change, Drift, Kind, SetAside, Verdict
from azdrift.model.observation import Observation, Unread
from azdrift.model.paths import Key, Path, PathSet, StatePath, dotted

NEVER_RECORDED = NoiseRule(
    "never-recorded",
    "The resource is tainted, and Terraform never read this value back.",
    lambda difference, _: (
        isinstance(difference.node, Attribute)
        and difference.node.shape in (Shape.VALUE, Shape.SET)
        and difference.declared is None
        and not difference.unowned
    ),
)

# The differences are unredacted, so they go no further than this call.
Adviser = Callable[[Kind, Sequence[Difference], Redactor], JsonObject | None]


def compare(
    declared: Declared,
    observation: Observation,
    schema: Block,
    claims: Claims,
    rules: Rules,
    advise: Adviser | None = None,
) -> Verdict:
    redactor = Redactor(declared, schema, strict_marks=rules.strict_marks)
    real: list[Difference] = []
    set_aside: list[SetAside] = []
    unread: dict[str, str] = {}
    failure = observation.failure
    if observation.values is not None:
        differ = Differ(claims, declared.configured, rules.disabled)
        failures = [
            f"{redactor.path(path)}: {error}"
            for path, error in differ.failed_children(schema, declared.attributes, observation.values)
            if not _ignored(declared, path, rules)
        ]
        failure = "; ".join(filter(None, (failure, *failures))) or None
        lifecycle = _Lifecycle(declared.configured)
        differences = differ.resource(schema, declared.attributes, observation.values)
        for difference in known_only(declared, schema, differences):
            if isinstance(difference.live, Unread):
                if not difference.live.owned_elsewhere:
                    unread[redactor.path(difference.path)] = difference.live.reason
            elif excuse := _excuse(difference, declared, observation, rules, lifecycle):
                set_aside.append(SetAside(redactor.aside(difference), *excuse))
            else:
                real.append(difference)

    kind = Kind.DELETED if observation.values is None else Kind.FAILED if failure else Kind.CHANGED
    drift = None
    if kind is not Kind.CHANGED and (excuse := _ignored(declared, (), rules)):
        set_aside.append(SetAside(Change("", "provisioned", kind.value), *excuse))
    elif real or kind is not Kind.CHANGED:
        drift = _drift(declared, kind, real, failure, redactor, rules)
        if advise:
            drift = replace(drift, advice=advise(kind, real, redactor))
    return Verdict(drift=drift, partial=_partial(unread), unread=tuple(unread), set_aside=tuple(set_aside))


def _excuse(
    difference: Difference,
    declared: Declared,
    observation: Observation,
    rules: Rules,
    lifecycle: "_Lifecycle",
) -> tuple[str, str] | None:
    """The name and the reason of the rule that sets a difference aside."""
    if difference.explained_by:
        return difference.explained_by.name, difference.explained_by.reason
    for rule in (*difference.node.noise, *([NEVER_RECORDED] if declared.tainted else [])):
        if rule.name not in rules.disabled and rule.applies(difference, observation.facts):
            return rule.name, rule.reason
    if lifecycle.covers(difference):
        return "ignore_changes", "The resource's lifecycle block lists it."
    return _ignored(declared, difference.path, rules)


def _ignored(declared: Declared, path: Path, rules: Rules) -> tuple[str, str] | None:
    return next(((rule.name, rule.reason) for rule in rules.ignores if rule.covers(declared, path)), None)


class _Lifecycle:
    """A resource's `ignore_changes`."""

    def __init__(self, configured: Configured | None) -> None:
        self._paths = configured.ignore_changes if configured else ()
        self._by_case: dict[bool, PathSet] = {}

    def covers(self, difference: Difference) -> bool:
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
            self._by_case[fold_case] = PathSet(map(fold, self._paths))
        return self._by_case[fold_case].covers(fold(at))


def _drift(
    declared: Declared,
    kind: Kind,
    real: Sequence[Difference],
    failure: str | None,
    redactor: Redactor,
    rules: Rules,
) -> Drift:
    decided = rate(rules.severities, declared.type, kind, real)
    notes = [rule.note for rule in decided if rule.note]
    if declared.configured is None and any(map(_may_be_a_stale_copy, real)):
        notes.append(
            "If Terraform destroyed that child as a resource of its own, the state's copy is only stale;"
            " with --config-dir azdrift can tell."
        )
    if real and declared.configured and declared.configured.unknown:
        notes.append(f"Its ignore rules are unknown: {declared.configured.unknown}")
    changes = (replace(redactor.change(found), difference=found) for found in real)
    return Drift(
        kind=kind,
        severity=decided[0].severity,
        why=decided[0].why,
        changes=tuple(sorted(changes, key=lambda change: change.path)),
        error=redactor.text(failure) if failure else None,
        notes=tuple(dict.fromkeys(notes)),
        has_unowned_child=any(difference.unowned for difference in real),
        evidence=_evidence(kind, real, failure),
        live=overlaid(declared, real),
    )


def _may_be_a_stale_copy(difference: Difference) -> bool:
    return isinstance(difference.node, Block) and bool(difference.node.collection) and difference.live is None


def _evidence(kind: Kind, real: Iterable[Difference], failure: str | None) -> bytes:
    """Of canonical values, so that respelling a drifted value is no news."""
    changes = sorted(
        stable_text(
            [
                dotted(found.path).lower(),
                canonical(found.node, found.declared),
                canonical(found.node, found.live),
            ]
        )
        for found in real
    )
    return hashlib.sha256(stable_text([kind, failure, changes]).encode()).digest()


def _partial(unread: dict[str, str]) -> str | None:
    by_reason: dict[str, list[str]] = {}
    for path, reason in unread.items():
        by_reason.setdefault(reason, []).append(path)
    return (
        "; ".join(f"{', '.join(paths)} not compared: {reason}" for reason, paths in by_reason.items()) or None
    )

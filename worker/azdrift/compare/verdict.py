"""Gives one address its verdict: its differences, less the noise, redacted and rated."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from azdrift.compare.diff import Differ
from azdrift.compare.edits import edits_of
from azdrift.compare.overlay import overlaid
from azdrift.compare.rules import Ignores, Rules
from azdrift.compare.schema import Attribute, Block, Difference, NoiseRule, Shape
from azdrift.compare.secrets import Redactor
from azdrift.compare.severity import rate
from azdrift.compare.unknown import known_only
from azdrift.compare.values import canonical
from azdrift.model.claims import Claims
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, stable_text
from azdrift.model.errors import ReadFailed
from azdrift.model.findings import Change, Drift, Kind, SetAside, Verdict
from azdrift.model.observation import Observation, Unread
from azdrift.model.paths import dotted

# The most changes that a finding lists. `serve` follows the history of each, beside all the others.
MAX_CHANGES = 2000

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
# Returns the evidence that a rule names. If it is `Unread`, the difference is neither excused nor reported.
EvidenceLookup = Callable[[Declared, str], Json]


def compare(
    declared: Declared,
    observation: Observation,
    schema: Block,
    claims: Claims,
    rules: Rules,
    advise: Adviser | None = None,
    gather: EvidenceLookup = lambda *_: None,
) -> Verdict:
    redactor = Redactor(declared, schema, rules)
    ignores = Ignores(declared, rules)
    real: list[Difference] = []
    set_aside: list[SetAside] = []
    unread: dict[str, str] = {}
    failure = observation.failure
    outages: list[ReadFailed] = []

    def evidence_of(resource: Declared, evidence: str) -> Json:
        try:
            return gather(resource, evidence)
        except ReadFailed as outage:
            outages.append(outage)
            return Unread(f"it differs, but {evidence} could not be read: {outage}")

    if observation.values is not None:
        differ = Differ(claims, declared.configured, rules.disabled)
        failures = [
            f"{redactor.path(path)}: {error}"
            for path, error in differ.failed_children(schema, declared.attributes, observation.values)
            if not ignores.of_path(path)
        ]
        failure = "; ".join(filter(None, (failure, *failures))) or None
        differences = differ.resource(schema, declared.attributes, observation.values)
        for difference in known_only(declared, schema, differences):
            outcome = _excuse(difference, declared, observation, rules, ignores, evidence_of)
            if isinstance(outcome, Unread):
                if not outcome.owned_elsewhere:
                    unread[redactor.path(difference.path)] = outcome.reason
            elif outcome:
                if rules.lists_set_aside:
                    set_aside.append(SetAside(redactor.aside(difference), *outcome))
            else:
                real.append(_with_proofs(difference, declared, rules, evidence_of))
    # The check is tried again for its evidence, unless that would hold back another change.
    if outages and not (real or failure):
        raise outages[0]

    kind = Kind.DELETED if observation.values is None else Kind.FAILED if failure else Kind.CHANGED
    drift = None
    if kind is not Kind.CHANGED and (excuse := ignores.of_path(())):
        set_aside.append(SetAside(Change("", "provisioned", kind.value), *excuse))
    elif real or kind is not Kind.CHANGED:
        drift = _drift(declared, kind, real, failure, redactor, rules)
        if observation.values and (older := _deprecated(schema, real)):
            twins = differ.resource(Block(attributes=older), declared.attributes, observation.values)
            shown = (
                (redactor.change(twin), str(schema.attributes[str(twin.path[0])].superseded_by))
                for twin in known_only(declared, Block(attributes=older), twins)
                if not _excuse(twin, declared, observation, rules, ignores, lambda *_: None)
            )
            drift = replace(drift, deprecated=tuple(shown))
        if advise:
            drift = replace(drift, advice=advise(kind, real, redactor))
    return Verdict(drift=drift, partial=_partial(unread), unread=tuple(unread), set_aside=tuple(set_aside))


def _deprecated(schema: Block, real: Sequence[Difference]) -> dict[str, Attribute | Block]:
    """Returns the deprecated attributes whose successors have changed, ready to be compared themselves."""
    changed = {found.path[0] for found in real if found.path}
    return {
        name: replace(node, superseded_by=None)
        for name, node in schema.attributes.items()
        if node.deprecated and node.superseded_by in changed
    }


def _excuse(
    difference: Difference,
    declared: Declared,
    observation: Observation,
    rules: Rules,
    ignores: Ignores,
    gather: EvidenceLookup,
) -> tuple[str, str] | Unread | None:
    """Returns the name and reason of the rule that sets a difference aside, or why it is not compared."""
    if isinstance(difference.live, Unread):
        return difference.live
    if difference.explained_by:
        return difference.explained_by.name, difference.explained_by.reason
    for rule in (*difference.node.noise, *([NEVER_RECORDED] if declared.tainted else [])):
        if rule.name not in rules.disabled and rule.applies(difference, observation.facts):
            return rule.name, rule.reason
    edits = edits_of(declared, difference)
    # A user's ignore rule makes evidence needless, and so saves its reads.
    ignored = ignores.of(difference)
    for excuse in rules.noise:
        if excuse.name not in rules.disabled and all(excuse.match.holds(declared, edit) for edit in edits):
            if ignored and excuse.evidence:
                continue
            evidence = gather(declared, excuse.evidence) if excuse.evidence else True
            if isinstance(evidence, Unread):
                return evidence
            if evidence and all(excuse.proves(edit, evidence) for edit in edits):
                return excuse.name, excuse.reason
    return ignored


def _with_proofs(
    difference: Difference, declared: Declared, rules: Rules, gather: EvidenceLookup
) -> Difference:
    """Notes which severity rules have their evidence, so that rating the difference needs no read."""
    edits = edits_of(declared, difference)
    proven = (
        rule.name
        for rule in rules.severities
        if rule.evidence
        and all(match.holds(declared, edit) for match in rule.matches for edit in edits)
        and (evidence := gather(declared, rule.evidence))
        and not isinstance(evidence, Unread)
        and all(rule.proves(edit, evidence) for edit in edits)
    )
    return replace(difference, proven=tuple(proven))


def _drift(
    declared: Declared,
    kind: Kind,
    real: Sequence[Difference],
    failure: str | None,
    redactor: Redactor,
    rules: Rules,
) -> Drift:
    rated = [(found, rate(rules.severities, declared, found)) for found in real]
    whole = [] if kind is Kind.CHANGED else [rate(rules.severities, declared, kind)]
    decided = sorted([*whole, *(rule for _, rule in rated)], key=lambda rule: -rule.severity.rank)
    notes = [rule.note for rule in decided if rule.note]
    if declared.configured is None and any(map(_may_be_a_stale_copy, real)):
        notes.append(
            "If Terraform destroyed that child as a resource of its own, the state's copy is only stale;"
            " with --config-dir azdrift can tell."
        )
    if real and declared.configured and declared.configured.unknown:
        notes.append(f"Its ignore rules are unknown: {declared.configured.unknown}")
    if len(real) > MAX_CHANGES:
        rated = sorted(rated, key=lambda pair: -pair[1].severity.rank)[:MAX_CHANGES]
        notes.append(f"It has {len(real):,} changes, of which the {MAX_CHANGES:,} most severe are listed.")
    changes = [
        replace(redactor.change(found), difference=found, severity=rule.severity) for found, rule in rated
    ]
    notes += redactor.notes()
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
    """Hashes canonical values, so that writing a drifted value another way is no news."""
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

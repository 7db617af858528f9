"""Builds the explanation of a whole plan, as JSON that is safe to print."""

from collections import Counter
from collections.abc import Callable

from azdrift.compare.rules import Rules
from azdrift.compare.schema import Attribute, Block, Shape
from azdrift.compare.secrets import scrub
from azdrift.explain.kinds import Classifier, PlanKind
from azdrift.explain.redaction import PlanRedactor, PlanSecrets
from azdrift.explain.walk import Position, Walk
from azdrift.model.declared import Configured
from azdrift.model.documents import MAX_DEPTH, JsonObject
from azdrift.model.paths import Path, PathSet, names_in
from azdrift.readers.builtin.common import IDENTITY, LOCATION, TAGS
from azdrift.readers.fields import schema_of
from azdrift.readers.registry import TYPES
from azdrift.terraform.plans.document import Plan, PlanEntry

REAL, UNKNOWN, COSMETIC = VERDICTS = "real", "unknown", "cosmetic"

# Having a `walk` marks an azapi body as a document with its own rules, unlike those of built-in types.
_BODY = Attribute(shape=Shape.JSON, walk=lambda *_: iter(()))
_AZAPI = Block(attributes={**schema_of((LOCATION, TAGS, IDENTITY)), "body": _BODY, "payload": _BODY})
_OTHER_ACTIONS = {
    "create": "It will be created.",
    "delete": "It will be destroyed.",
    "forget": "It will leave the state, and stay as it is.",
}
_REPLACED_BECAUSE = {
    "replace_because_tainted": "it is tainted",
    "replace_by_request": "-replace asked for that",
    "replace_by_triggers": "of its replace_triggered_by",
}


def explain(plan: Plan, rules: Rules, configured: Callable[[str], Configured] | None = None) -> JsonObject:
    """Explains each planned change, with the real ones first.

    `configured` tells what the `.tf` files say about an address, which lets more values be shown.
    """
    secrets = PlanSecrets(plan)
    resources = [
        _resource(secrets, entry, rules, configured(entry.address) if configured else None)
        for entry in plan.entries
        if entry.managed and entry.action not in ("no-op", "read")
    ]
    resources.sort(key=lambda resource: VERDICTS.index(resource["verdict"]))
    notes = sorted({note for resource in resources for note in resource.pop("notes")})
    counts = Counter(resource["verdict"] for resource in resources)
    return {
        "resources": resources,
        "warnings": [plan.warning] if plan.warning else [],
        "notes": notes,
        "summary": {"resources": len(resources), **{verdict: counts[verdict] for verdict in VERDICTS}},
    }


def _resource(secrets: PlanSecrets, entry: PlanEntry, rules: Rules, code: Configured | None) -> JsonObject:
    changes, notes = ([], []) if entry.action in _OTHER_ACTIONS else _changes(secrets, entry, rules, code)
    verdict, why = _verdict(entry, changes)
    address = f"{entry.address} (deposed {entry.deposed})" if entry.deposed else entry.address
    return {
        "address": scrub(address, secrets.known) if "[" in address else address,
        "type": entry.type,
        "action": entry.action,
        "verdict": verdict,
        "why": why,
        "changes": changes,
        "notes": notes,
    }


def _changes(
    secrets: PlanSecrets, entry: PlanEntry, rules: Rules, code: Configured | None
) -> tuple[list[JsonObject], list[str]]:
    known = TYPES.get(entry.type)
    schema = known.schema if known else _AZAPI if entry.type.startswith("azapi_") else None
    classifier = Classifier(entry, known is not None, rules.disabled)
    walk = Walk(rules.strict_marks, lambda place: classifier.ruling(place).is_harmless)
    redactor = PlanRedactor(secrets, entry, walk, schema, code, rules)
    top = Position(
        (), entry.before, entry.after, schema, entry.unknown, (entry.before_marks, entry.after_marks)
    )
    forcing, changes = PathSet(map(_names, entry.replace_paths)), []
    for place in walk.member(top):
        ruling, (before, after) = classifier.ruling(place), redactor.sides(place)
        changes.append(
            {
                "path": redactor.common.path(place.path),
                "before": before,
                "after": after,
                "kind": ruling.kind.value,
                "rule": ruling.rule.name if ruling.rule else None,
                "reason": ruling.rule.reason if ruling.rule else None,
                "forces_replacement": forcing.touches(_names(place.path)),
            }
        )
    return changes, redactor.common.notes()


def _names(path: Path) -> Path:
    """Keeps only the names in a path, since Terraform numbers the block members that we name."""
    return names_in(path)[:MAX_DEPTH]


def _verdict(entry: PlanEntry, changes: list[JsonObject]) -> tuple[str, str]:
    if entry.action in _OTHER_ACTIONS:
        return REAL, _OTHER_ACTIONS[entry.action]
    if entry.action == "replace":
        return REAL, f"It will be destroyed and made anew{_cause(entry, changes)}."
    kinds = {change["kind"] for change in changes}
    if PlanKind.REAL in kinds:
        return REAL, "The update makes a real change."
    if PlanKind.UNKNOWN in kinds:
        return UNKNOWN, "Whether the update changes anything is known only after the apply."
    if any(change["kind"] != PlanKind.COMPUTED for change in changes):
        return COSMETIC, "Only respellings and Azure's defaults. An apply still writes the resource again."
    if not changes and entry.side(after=False).marks != entry.side(after=True).marks:
        return COSMETIC, "No value changes, only which of them are marked sensitive."
    return UNKNOWN, "The plan shows no value that changes. A write-only one may."


def _cause(entry: PlanEntry, changes: list[JsonObject]) -> str:
    if entry.reason in _REPLACED_BECAUSE:
        return f", because {_REPLACED_BECAUSE[entry.reason]}"
    forcing = [change for change in changes if change["forces_replacement"]]
    if not forcing:
        return ""
    needless = all(change["rule"] for change in forcing)
    paths = ", ".join(change["path"] for change in forcing[:5]) + (" and more" if forcing[5:] else "")
    return f", {'over nothing but a respelling or a default at' if needless else 'because of'} {paths}"

"""Sums up the changes that an address reports as one finding: its drift, its author and how it ended."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from azdrift.lifecycle.change import Ending, Resolution, Status, TrackedChange
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Change, Drift, Kind, Severity

ABSORBED = (
    "The state now holds Azure's value, as it does after a saved refresh, and no configuration or plan"
    " confirms it. Undo the change, put the value in the code, or accept the finding."
)
DROPPED = (
    "The state has dropped the resource, as it does after a saved refresh, and no code confirms that."
    " Apply to create it again, remove it from the code, or accept the finding."
)


def visible(changes: Sequence[TrackedChange]) -> list[TrackedChange]:
    """Leaves out an absorbed change that a later one at its path hides, and all that a deletion hides."""
    deleted = [change for change in changes if change.kind is Kind.DELETED]
    in_front = {
        it.path: it for it in sorted(changes, key=lambda it: (it.status is Status.OPEN, it.severity.rank))
    }
    shown = [change for change in changes if change.status is Status.OPEN or in_front[change.path] is change]
    return deleted or sorted(shown, key=lambda change: change.path)


def drift_of(changes: Sequence[TrackedChange], differing: Iterable[str], whole: Drift | None) -> Drift | None:
    """Builds the drift to report from the reported changes.

    `whole` is all that differs now, and `differing` has the fingerprints of its changes.
    """
    if not changes:
        return None
    shown = visible(changes)
    notes = [note for change in shown for note in (change.note, change.caveat) if note]
    notes += [ABSORBED if it.path else DROPPED for it in changes if it.status is Status.ABSORBED]
    worst = max(changes, key=lambda change: change.severity.rank)
    fingerprints = sorted(change.fingerprint for change in shown)
    if whole and fingerprints == sorted(differing):
        if worst.severity.rank > whole.severity.rank:
            whole = replace(whole, severity=worst.severity, why=worst.why)
        return replace(whole, notes=tuple(dict.fromkeys((*whole.notes, *notes))))
    itself = next((change for change in shown if not change.path), None)
    return Drift(
        kind=itself.kind if itself else Kind.CHANGED,
        severity=worst.severity,
        why=worst.why,
        changes=tuple(Change(change.path, **change.shown) for change in shown if change.path),
        error=itself.shown["error"] if itself else None,
        notes=tuple(dict.fromkeys(notes)),
        evidence=" ".join(fingerprints).encode(),
    )


def changes_json(changes: Sequence[TrackedChange]) -> list[JsonObject]:
    listed = [change for change in visible(changes) if change.path]
    return [Change(it.path, **it.shown).to_json() | {"actor": it.origin.actor} for it in listed]


def author_of(changes: Sequence[TrackedChange]) -> JsonObject | None:
    """Returns the author of the most severe change. Among equals, the latest known author counts."""
    worst = max(changes, key=lambda it: (it.severity.rank, bool(it.origin.actor), it.origin.seen_at))
    return worst.origin.actor


def deciding(endings: Iterable[Ending], earlier: Ending | None) -> Ending | None:
    """Returns the ending of the finding's most severe change. Among equals a later one counts."""
    order: list[str | None] = [*Resolution, None]
    latest = sorted(endings, key=lambda ending: order.index(ending.resolution))
    candidates = [*latest, *filter(None, [earlier])]
    worst = max(candidates, key=lambda ending: Severity(ending.severity).rank, default=None)
    # That a value was adopted unchecked is worth saying, whichever change it was.
    note = next((ending.note for ending in latest if ending.note), None)
    return worst and replace(worst, note=worst.note or note)

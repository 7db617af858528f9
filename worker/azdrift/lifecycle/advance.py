"""Moves one change to its next status, by the table in `docs/reference/lifecycle.md`."""

from dataclasses import dataclass, replace

from azdrift.lifecycle.authorship import is_contested, shown_deployer, strangers, terraform_wrote, writes
from azdrift.lifecycle.change import Resolution, Status, TrackedChange
from azdrift.lifecycle.evidence import EVENT_SECONDS, LATE_EVENT_SECONDS, Code, Evidence, Fate, Values
from azdrift.lifecycle.waiting import NO_EVENT_YET, Wait, for_apply, waits
from azdrift.model.documents import JsonObject

CODE_NOT_CHECKED = "The state took Azure's value. The code was not checked, so the next apply may undo it."
IN_DOUBT = (
    "An apply and someone else both wrote this resource between two checks, so the absorbed value may be"
    " the apply's own."
)

_RESOLUTIONS = {
    Fate.AZURE_WENT_BACK: Resolution.REVERTED,
    Fate.BOTH_MOVED: Resolution.OVERWRITTEN,
    Fate.SET_ASIDE: Resolution.IGNORED,
    Fate.UNKNOWN: None,
}


@dataclass(frozen=True)
class Transition:
    """Holds what one check makes of one change."""

    # This is the change as it is to be remembered, or None if it can be forgotten.
    change: TrackedChange | None
    wait: Wait | None = None
    # These say how it ended, who ended it if the change itself shows that, and what a reader should know.
    resolution: Resolution | None = None
    by: JsonObject | None = None
    note: str | None = None
    # This names a program that has turned out to run Terraform.
    deployer: str | None = None


def advance(change: TrackedChange, values: Values, evidence: Evidence) -> Transition:
    """Decides whether a change waits, is reported or is over, from its values now and the evidence."""
    if values.fate is Fate.UNREAD:
        return Transition(change)
    if values.fate is Fate.DIFFERS:
        return _waiting_or_open(change, evidence) if change.status is Status.WAITING else Transition(change)
    if values.fate is not Fate.STATE_MOVED:
        return Transition(None, resolution=_RESOLUTIONS[values.fate])
    taken = replace(change, taken_at=change.taken_at or evidence.now, taken=values.declared)
    if change.status in (Status.RESTORED, Status.ENDED):
        return Transition(_remembered(taken, Status.ENDED, evidence))
    if change.contradicted and values.code is Code.UNKNOWN:
        values = replace(values, code=Code.HAS_OLD_VALUE)
    step = _taken_by_state(taken, values, evidence)
    # Most values that a state takes are an apply's own work, and need no further check while it goes on.
    is_absorbed = step.change is not None and step.change.status is Status.ABSORBED
    is_doubtful = is_absorbed or (change.is_difference and strangers(change, evidence))
    matters = change.status is Status.OPEN or (not change.is_reported and is_doubtful)
    # An apply saves its refresh first, so a state can hold Azure's value just until it overwrites it.
    if matters and (wait := for_apply(evidence.state, evidence.now, evidence.apply_wait_seconds)):
        return Transition(change, wait)
    return step


def _waiting_or_open(change: TrackedChange, evidence: Evidence) -> Transition:
    reasons = list(waits(change, evidence))
    if wait := next((wait for wait in reasons if wait.lasts(evidence.now)), None):
        return Transition(change, wait)
    caveat = next((wait.caveat for wait in reasons if wait.caveat), None)
    return Transition(replace(change, status=Status.OPEN, caveat=caveat))


def _taken_by_state(change: TrackedChange, values: Values, evidence: Evidence) -> Transition:
    """Decides whether someone meant the state to take the value, or a refresh merely saved it."""
    ended, no_drift = (_remembered(change, status, evidence) for status in (Status.ENDED, Status.TAKEN))
    if values.ignored:
        return Transition(ended, resolution=Resolution.IGNORED)
    if terraform_wrote(change, values.code, evidence):
        others = strangers(change, evidence)
        by = next(actor for actor in reversed(writes(change)) if actor not in others)
        return Transition(no_drift, None, Resolution.ADOPTED, by, deployer=shown_deployer(change, evidence))
    if values.code is Code.AGREES:
        return Transition(ended, resolution=Resolution.ADOPTED)
    if change.is_reported and evidence.accepted_by:
        return Transition(ended, resolution=Resolution.ACCEPTED, by=evidence.accepted_by)

    if not (change.is_reported or writes(change)):
        # With no writer to go by, it is an apply whose event is late or lost, unless the code says otherwise.
        if values.code is Code.UNKNOWN:
            return Transition(no_drift)
        wait = Wait(NO_EVENT_YET, (change.taken_at or 0.0) + EVENT_SECONDS, timed=True)
        if wait.lasts(evidence.now):
            return Transition(no_drift, wait)
    is_unproven = change.status is Status.ABSORBED or change.expected_until is not None or evidence.set_back
    if values.code is Code.HAS_OLD_VALUE or change.is_high or is_unproven:
        contradicted = values.code is Code.HAS_OLD_VALUE
        in_doubt = not contradicted and is_contested(change, values.code, evidence)
        caveat = IN_DOUBT if in_doubt else change.caveat
        return Transition(replace(change, status=Status.ABSORBED, contradicted=contradicted, caveat=caveat))
    return Transition(no_drift, resolution=Resolution.ADOPTED, note=CODE_NOT_CHECKED)


def _remembered(change: TrackedChange, status: Status, evidence: Evidence) -> TrackedChange | None:
    """Keeps a change that is no drift only for as long as a late event could still name its writer."""
    is_recent = evidence.now < (change.taken_at or 0.0) + LATE_EVENT_SECONDS
    return replace(change, status=status) if is_recent else None

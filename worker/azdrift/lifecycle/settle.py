"""Moves on all the changes of one address, including two at one place, which bear on each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from azdrift.lifecycle.advance import Transition, advance
from azdrift.lifecycle.authorship import is_deployer, strangers, terraform_wrote, writes
from azdrift.lifecycle.change import Ending, Resolution, Status, TrackedChange
from azdrift.lifecycle.comparison import is_below
from azdrift.lifecycle.evidence import Code, Evidence, Fate, Values
from azdrift.lifecycle.tracking import AddressCheck
from azdrift.lifecycle.waiting import Wait
from azdrift.lifecycle.writers import actors_of, is_person, likeliest, suspects
from azdrift.model.findings import Kind

RESTORED = "Azure is back at what was declared. The state holds the absorbed value until its next refresh."


@dataclass
class Settled:
    """Holds what one check makes of all the changes of an address."""

    changes: list[TrackedChange] = field(default_factory=list)
    waits: list[Wait] = field(default_factory=list)
    endings: list[Ending] = field(default_factory=list)
    # These programs have turned out to run Terraform.
    deployers: set[str] = field(default_factory=set)

    @property
    def reported(self) -> list[TrackedChange]:
        return [change for change in self.changes if change.is_reported]

    @property
    def unreported(self) -> list[TrackedChange]:
        return [change for change in self.changes if not change.is_reported]


def settle(changes: Sequence[TrackedChange], check: AddressCheck, evidence: Evidence) -> Settled:
    values = {change.fingerprint: check.comparison.values(change) for change in changes}
    past = [change for change in changes if values[change.fingerprint].fate is not Fate.DIFFERS]
    steps: dict[str, Transition] = {}
    for change in changes:
        if values[change.fingerprint].fate is Fate.DIFFERS:
            undone = next((other for other in past if _restores(change, other, evidence)), None)
            if undone:
                steps[undone.fingerprint] = Transition(
                    None, None, Resolution.REVERTED, change.origin.actor, RESTORED
                )
                change = replace(change, status=Status.RESTORED)
            steps[change.fingerprint] = advance(change, values[change.fingerprint], evidence)
    differing = [
        step.change for step in steps.values() if step.change and step.change.status != Status.RESTORED
    ]
    # The state has just taken these reported changes.
    refreshed = [
        it for it in past if it.status is Status.OPEN and values[it.fingerprint].fate is Fate.STATE_MOVED
    ]
    for change in past:
        if change.fingerprint not in steps:
            steps[change.fingerprint] = _beside(
                change, values[change.fingerprint], differing, refreshed, evidence
            )

    settled = Settled()
    for change in changes:
        step = steps[change.fingerprint]
        if step.change:
            settled.changes.append(_with_author(step.change, evidence))
        if step.wait:
            settled.waits.append(step.wait)
        if step.deployer:
            settled.deployers.add(step.deployer)
        is_over = change.is_reported and not (step.change and step.change.is_reported)
        if is_over and (step.resolution or values[change.fingerprint].fate is Fate.UNKNOWN):
            settled.endings.append(_ending(change, step, changes, check))
    return settled


def _beside(
    change: TrackedChange,
    values: Values,
    differing: Sequence[TrackedChange],
    refreshed: Sequence[TrackedChange],
    evidence: Evidence,
) -> Transition:
    """Advances a change that no longer differs, unless a later change at its place decides for it."""
    successors = [other for other in differing if other.path == change.path or other.kind is Kind.DELETED]
    if values.fate is Fate.UNREAD:
        return Transition(change)
    if change.status is Status.ABSORBED:
        if successors or any(_overlap(other, change) for other in differing):
            # Undoing that further change would lead back to this one.
            return Transition(change)
        if values.fate is Fate.BOTH_MOVED and any(_overlap(other, change) for other in refreshed):
            # The state moved on only because a refresh took the further change too.
            change, values = replace(change, live=values.live), replace(values, fate=Fate.STATE_MOVED)
    elif not change.is_difference and any(other.kind is Kind.DELETED for other in successors):
        # If the resource comes back, an earlier version of the state must not show this change anew.
        return Transition(replace(change, status=Status.ENDED))
    elif successors:
        if change.is_reported and not any(other.is_reported for other in successors):
            # It stays in the finding while its successor waits.
            return Transition(change)
        if not (change.is_reported and values.declared == change.live != change.declared):
            return Transition(None)
        # The state took it before Azure moved on.
        step = advance(change, replace(values, fate=Fate.STATE_MOVED), evidence)
        return step if step.change and step.change.is_reported else Transition(None)
    return advance(change, values, evidence)


def _restores(change: TrackedChange, earlier: TrackedChange, evidence: Evidence) -> bool:
    """Tells whether Azure is back at what was declared before the state took an earlier change by hand."""
    return (
        change.status is Status.WAITING
        and (earlier.is_reported or earlier.expected_until is not None)
        and change.path == earlier.path
        and change.declared == (earlier.taken or earlier.live) != change.live == earlier.declared
        and (earlier.status is Status.ABSORBED or not terraform_wrote(earlier, Code.UNKNOWN, evidence))
    )


def _overlap(one: TrackedChange, other: TrackedChange) -> bool:
    return is_below(one.path, [other.path]) or is_below(other.path, [one.path])


def _with_author(change: TrackedChange, evidence: Evidence) -> TrackedChange:
    """Blames a reported change on someone other than the apply, even where the apply wrote last."""
    actors = writes(change)
    if not (change.is_reported and (change.lock or any(is_deployer(actor, evidence) for actor in actors))):
        return change
    people = [actor for actor in actors if is_person(actor) and not evidence.deployers]
    author = likeliest([*strangers(change, evidence), *people], change.path)
    return change.with_origin(actor=author or change.origin.actor)


def _ending(
    change: TrackedChange, step: Transition, changes: Sequence[TrackedChange], check: AddressCheck
) -> Ending:
    """Names the last to write after a change as the one who ended it.

    An earlier check may have used their event, so the writers of unreported changes count too.
    """
    actors = actors_of(suspects(check.writers, change.kind, change.path))
    actors += [actor for other in changes if not other.is_reported for actor in other.origin.writers]
    made_at = change.origin.actor["time"] if change.origin.actor else ""
    later = [actor for actor in actors if actor["time"] >= made_at and actor != change.origin.actor]
    return Ending(change.severity, step.resolution, step.by or likeliest(later, change.path), step.note)

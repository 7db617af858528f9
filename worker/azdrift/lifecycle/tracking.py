"""Matches what a check sees with what earlier checks remembered, and updates each change's origin."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from azdrift.lifecycle.attribution import attributed
from azdrift.lifecycle.authorship import expected_seconds, is_deployer, strangers, writes
from azdrift.lifecycle.change import Origin, Ownership, SeenChange, Status, TrackedChange
from azdrift.lifecycle.comparison import Comparison
from azdrift.lifecycle.evidence import Evidence, Fate
from azdrift.lifecycle.waiting import with_lock
from azdrift.lifecycle.writers import Writer, is_person
from azdrift.model.times import timestamp


@dataclass(frozen=True)
class AddressCheck:
    """Holds what one check of one address found, and who wrote since the last one."""

    comparison: Comparison
    # These compare Azure with earlier versions of the state, newest first.
    earlier: Sequence[Comparison]
    # The last check began at `last_at`, and this one at `at`.
    last_at: float | None
    at: float
    writers: Sequence[Writer]
    # The events of the writers with these numbers came before Azure was read.
    early: Collection[int]


def tracked(
    remembered: Sequence[TrackedChange], check: AddressCheck, evidence: Evidence
) -> list[TrackedChange]:
    """Returns the remembered and the new changes, with their writers and locks brought up to date."""
    comparison = check.comparison
    old = [change.not_after(evidence.now) for change in _seen_again(remembered, comparison)]
    known = {change.fingerprint for change in old}
    differing = {change.path for change in old if change.fingerprint in comparison.changes}
    left_by_azure = {
        change.path
        for change in old
        if change.is_difference
        and change.path not in differing
        and comparison.fate(change) is not Fate.STATE_MOVED
    }
    found = [(seen, comparison) for seen in comparison.changes.values() if seen.fingerprint not in known]
    found += _taken_unseen(old, check)
    new = [_first_seen(seen, source, check, len(found), left_by_azure, old) for seen, source in found]
    check = replace(check, writers=_confined(check, [*old, *new]))
    state = evidence.state
    changes = attributed(
        old,
        new,
        check.writers,
        check.early,
        applying=state.applying_since is not None or state.moved,
        some_ended=bool(left_by_azure.difference(change.path for change in new)),
    )
    changes = [_inherited(it, changes[: len(old)]) if it.fingerprint not in known else it for it in changes]
    changes = [with_lock(it, it.fingerprint in comparison.changes, evidence) for it in changes]
    changes = _narrowed(changes, check, evidence)
    taken = [it for it in changes if it.fingerprint not in comparison.changes and comparison.is_taken(it)]
    changes = [_past_deployer(it, taken, evidence) for it in changes]
    return [_with_expectation(it, old, evidence) for it in changes]


def _seen_again(remembered: Sequence[TrackedChange], comparison: Comparison) -> list[TrackedChange]:
    changes = []
    for change in remembered:
        seen = comparison.changes.get(change.fingerprint)
        if seen is None:
            changes.append(change)
        elif change.is_difference:
            changes.append(change.seen_as(seen))
        elif change.is_reported:
            # The state has let go of the value that it absorbed.
            changes.append(replace(change.seen_as(seen), status=Status.OPEN, taken=None, taken_at=None))
    return changes


def _taken_unseen(old: Sequence[TrackedChange], check: AddressCheck) -> list[tuple[SeenChange, Comparison]]:
    """Finds the values that the state took before any check saw them differ."""
    known = {(change.path, change.live) for change in old}
    paths = {seen.path for seen in check.comparison.changes.values()}
    found = []
    for version in check.earlier:
        unseen = [seen for seen in version.changes.values() if seen.path not in paths]
        found += [(seen, version) for seen in unseen if (seen.path, seen.live) not in known]
        paths.update(seen.path for seen in unseen)
    return found


def _first_seen(
    seen: SeenChange,
    source: Comparison,
    check: AddressCheck,
    group_size: int,
    left_by_azure: set[str],
    old: Sequence[TrackedChange],
) -> TrackedChange:
    # An apply may have written just to undo another change, and then the other attributes prove nothing.
    rest = source.rest(seen.path) if left_by_azure <= {seen.path, ""} else ""
    origin = Origin(unseen_at=check.last_at, seen_at=check.at, rest=rest, group_size=group_size)
    change = TrackedChange(**vars(seen), status=Status.WAITING, origin=origin, in_code=source.in_code(seen))
    if source is check.comparison:
        return change
    undoes = any(
        other.is_reported and (other.path, other.declared) == (seen.path, seen.live) for other in old
    )
    return replace(
        change, status=Status.ENDED if undoes else Status.TAKEN, taken=seen.live, taken_at=check.at
    )


def _confined(check: AddressCheck, changes: Sequence[TrackedChange]) -> list[Writer]:
    """Returns the writers, with each write of a changed child limited to that child's changes."""
    paths: dict[str | None, set[str]] = {}
    for change in changes:
        paths.setdefault(check.comparison.child_at(change.path), set()).add(change.path)
    return [
        replace(it, only_at=frozenset(paths[it.target])) if it.target in paths else it for it in check.writers
    ]


def _inherited(change: TrackedChange, old: Sequence[TrackedChange]) -> TrackedChange:
    """Keeps the earlier writers where only the state moved, since the live value is still their work."""
    for other in old:
        if change.path and other.is_difference and (other.path, other.live) == (change.path, change.live):
            origin = replace(other.origin, rest="")
            return replace(change, origin=origin, lock=other.lock, in_code=other.in_code)
    return change


def _narrowed(
    changes: Sequence[TrackedChange], check: AddressCheck, evidence: Evidence
) -> list[TrackedChange]:
    """Rules out writers, by what the state took and what it left."""
    comparison = check.comparison
    differing = {(seen.path, seen.live) for seen in comparison.changes.values()}
    left = [it for it in changes if it.is_difference and (it.path, it.live) in differing]
    taken = [it for it in changes if (it.path, it.live) not in differing and comparison.is_taken(it)]
    just_taken = {it.path for it in taken if it.is_difference or it.taken_at == check.at}
    # No refresh need take a child that nobody owns, and until an apply has ended what is left can be its own.
    state = evidence.state
    explained = {
        actors[0]["time"]
        for change in (left if taken and state.applying_since is None and not state.moved else ())
        if change.ownership is not Ownership.UNOWNED and len(actors := strangers(change, evidence)) == 1
    }

    def narrowed(change: TrackedChange) -> TrackedChange:
        origin = change.origin
        if explained and change in taken:
            change = change.with_origin(explained=sorted(explained.union(origin.explained)))
        is_decided = not change.is_difference and change.taken_at != check.at
        if is_decided or not origin.rest:
            return change
        is_alone = just_taken <= {change.path} and origin.rest == comparison.rest(change.path)
        return change if is_alone else change.with_origin(rest="")

    return list(map(narrowed, changes))


def _past_deployer(
    change: TrackedChange, taken: Sequence[TrackedChange], evidence: Evidence
) -> TrackedChange:
    """Rules out a deployer's one write if a person wrote after it, and the state has already taken it.

    A person's last write alone proves nothing, since it may have changed nothing that is compared.
    """
    origin, actors = change.origin, writes(change)
    deployed = [actor["time"] for actor in actors if is_deployer(actor, evidence)]
    if change.status is not Status.WAITING or len(deployed) != 1:
        return change
    last = max(actors, key=lambda actor: actor["time"])
    if not (is_person(last) and deployed[0] < last["time"] <= timestamp(origin.seen_at)):
        return change
    # A state takes all of one write or none of it, so this write did not also make a change that it left.
    is_recorded = any(
        actor["time"] == deployed[0]
        for other in taken
        if other.origin.seen_at == origin.seen_at and last in other.origin.writers
        for actor in other.origin.writers
    )
    return change.with_origin(explained=sorted({*origin.explained, *deployed})) if is_recorded else change


def _with_expectation(
    change: TrackedChange, old: Sequence[TrackedChange], evidence: Evidence
) -> TrackedChange:
    """Notes until when an `[[expected]]` rule covers the change."""
    seconds = expected_seconds(change, evidence)
    if not seconds:
        return replace(change, expected_until=None)
    # Changing it again does not start the time again.
    limits = [it.expected_until for it in old if it.path == change.path and it.status is not Status.ENDED]
    return replace(change, expected_until=min([change.origin.seen_at + seconds, *filter(None, limits)]))

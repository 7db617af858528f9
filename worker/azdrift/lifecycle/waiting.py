"""Tells whether a difference may be the work of an apply that its state does not show yet."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from azdrift.lifecycle.authorship import PORTAL, callers, is_deployer, strangers, writes
from azdrift.lifecycle.change import Ownership, SeenLock, Status, TrackedChange
from azdrift.lifecycle.evidence import EVENT_SECONDS, Evidence, StateLook
from azdrift.lifecycle.writers import is_person
from azdrift.model.findings import Kind
from azdrift.model.times import timestamp

APPLYING = "it differs while its state is being applied"
MOVED = "its state changed during the check"
OWNER_APPLYING = "it has a child that a state which is being applied may own"
UNREADABLE = "it differs, and its state or that state's lock cannot be read"
GRACE = "a deployer changed it, and its state may yet show that"
NO_EVENT_YET = "it differs, and an event may yet name a deployer"
EXPECTED = "it has a further change that is expected to be undone"


@dataclass(frozen=True)
class Wait:
    """Gives one reason why a change is not reported yet."""

    reason: str
    # The wait ends at this time at the latest, if that is known.
    until: float | None = None
    # Only a new state version or the time can end the wait, so that checking meanwhile is no use.
    timed: bool = False
    # The finding says this if the time runs out.
    caveat: str | None = None

    def lasts(self, now: float) -> bool:
        return self.until is None or now < self.until


def waits(change: TrackedChange, evidence: Evidence) -> Iterator[Wait]:
    """Yields every reason that a difference has to wait, including those whose time has run out."""
    state, origin, grace = evidence.state, change.origin, evidence.grace_seconds
    is_by_hand = _only_portal(change) or _deleted_by_stranger(change, evidence)
    if state.applying_since is not None and not is_by_hand:
        yield _for_lock(change, state.applying_since, APPLYING, "its state", evidence)
    if state.moved:
        yield Wait(MOVED)
    if is_by_hand:
        return
    for other in evidence.other_states if may_be_another_states(change, evidence) else ():
        if other.applying_since is None:
            yield Wait(OWNER_APPLYING)
        else:
            whose = f"{other.name}, which may own the child,"
            yield _for_lock(change, other.applying_since, OWNER_APPLYING, whose, evidence)
    if state.unreadable and not _only_strangers(change, evidence):
        caveat = "Its state or that state's lock could not be looked at, so this may be the work of an apply."
        since = (change.lock and change.lock.ended) or origin.seen_at
        yield Wait(UNREADABLE, since + grace, caveat=caveat)
    elif change.expected_until is not None:
        if evidence.announced:
            yield Wait(EXPECTED, change.expected_until, timed=True)
    elif change.lock or _only_strangers(change, evidence) or (change.is_high and strangers(change, evidence)):
        return
    elif any(is_deployer(it, evidence) and it["time"] not in origin.explained for it in callers(change)):
        caveat = f"A deployer wrote it, and its state did not follow within {grace:g} seconds."
        yield Wait(GRACE, origin.seen_at + grace, timed=True, caveat=caveat)
    elif (evidence.deployers or evidence.known_deployers) and not (origin.writers or evidence.shows_locks):
        yield Wait(NO_EVENT_YET, origin.seen_at + min(grace, EVENT_SECONDS), timed=True)


def for_apply(state: StateLook, now: float, apply_wait_seconds: float) -> Wait | None:
    """Tells whether the state is locked by an apply, or has a newer version. `scan` asks this too.

    A crashed run leaves its lock behind, so a lock older than `apply_wait_seconds` no longer counts.
    """
    if state.applying_since is not None and now < (until := state.applying_since + apply_wait_seconds):
        return Wait(APPLYING, until)
    return Wait(MOVED) if state.moved else None


def may_be_another_states(change: TrackedChange, evidence: Evidence) -> bool:
    """Tells whether the change can be the work of another state's apply.

    A declared property is seldom another state's, so a person's change to one waits for no other state.
    """
    if change.ownership is not Ownership.CLAIMABLE:
        return change.ownership is Ownership.UNOWNED and not _only_portal(change)
    actors = callers(change)
    by_person = any(map(is_person, actors)) and not any(is_deployer(actor, evidence) for actor in actors)
    return not (by_person or strangers(change, evidence) or change.expected_until is not None)


def with_lock(change: TrackedChange, differs: bool, evidence: Evidence) -> TrackedChange:
    """Notes the lock that a waiting difference is seen under, and later what became of that lock."""
    state, lock = evidence.state, change.lock
    is_waiting = differs and change.status is Status.WAITING
    if lock is None:
        # Against an older version of the state, the change could be the work of the apply before this one.
        if is_waiting and state.applying_since is not None and not state.moved:
            lock = SeenLock(state.applying_since)
        elif is_waiting and state.unreadable:
            lock = SeenLock(change.origin.seen_at, change.origin.seen_at)
    elif state.applying_since is not None and (
        state.applying_since <= max(lock.began, change.origin.seen_at) or lock.began == lock.ended
    ):
        # It is the same apply, though a backend that did not answer for a while may have hidden its lock.
        lock = lock if lock.outlasted else SeenLock(state.applying_since)
    else:
        ended = lock.ended or state.applying_since or evidence.now
        outlasted = differs and not (state.unreadable or state.moved)
        lock = SeenLock(lock.began, ended, lock.outlasted or outlasted)
    return replace(change, lock=lock)


def _for_lock(change: TrackedChange, since: float, reason: str, whose: str, evidence: Evidence) -> Wait:
    longest = evidence.apply_wait_seconds
    caveat = (
        f"The apply lock of {whose} has been held since {timestamp(since)} and may be stuck: azdrift"
        f" waits {longest:g} seconds at most. This may be the work of that apply."
    )
    # It counts from the change too, or applies that follow one another could hold it for ever.
    return Wait(reason, min(since, change.origin.seen_at) + longest, caveat=caveat)


def _only_portal(change: TrackedChange) -> bool:
    return {actor["client"] for actor in writes(change)} == {PORTAL}


def _deleted_by_stranger(change: TrackedChange, evidence: Evidence) -> bool:
    """Tells whether someone else than Terraform deleted it. A deletion has just one caller."""
    deleters = [actor for actor in writes(change) if str(actor["operation"]).lower().endswith("/delete")]
    others = strangers(change, evidence)
    return change.kind is Kind.DELETED and bool(deleters) and all(actor in others for actor in deleters)


def _only_strangers(change: TrackedChange, evidence: Evidence) -> bool:
    return bool(writes(change)) and strangers(change, evidence) == writes(change)

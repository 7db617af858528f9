"""Tells whether a change is Terraform's own work.

An event says who wrote a resource, but not which values. Where Terraform and someone else both wrote between
two checks, two facts help: Terraform writes only to change something, and a state takes all of one write or
none of it. Where neither decides, a change of high severity stays the other writer's.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from azdrift.compare.patterns import matches, matches_path
from azdrift.lifecycle.change import Status, TrackedChange
from azdrift.lifecycle.evidence import Code, Evidence
from azdrift.lifecycle.writers import is_action, is_person, is_tag_write
from azdrift.model.documents import JsonObject
from azdrift.model.paths import parse_path
from azdrift.model.times import timestamp

PORTAL = "Azure Portal"
# Terraform can borrow a person's Azure CLI login, but neither of these.
_NEVER_TERRAFORM = (PORTAL, "Azure PowerShell")
# A write that ended longer than this before a check was visible to it.
_LAG_SECONDS = 5.0


def terraform_wrote(change: TrackedChange, code: Code, evidence: Evidence) -> bool:
    """Tells whether a value that the state took came from an apply."""
    origin, lock = change.origin, change.lock
    slowest_apply = evidence.grace_seconds + 2 * evidence.apply_wait_seconds
    if (lock and lock.outlasted) or _taken_at(change, evidence) > origin.seen_at + slowest_apply:
        return False
    # An expected change is a pipeline's own script, and undoing it must not count as drift.
    if evidence.set_back or (change.expected_until is not None and not lock):
        return False
    ours = _terraforms_writes(change, code, evidence)
    others = [actor["time"] for actor in writes(change) if actor not in ours]
    unexplained = set(others).difference(origin.explained)
    if not ours or not unexplained:
        return bool(ours)
    if code is Code.HAS_OLD_VALUE or not origin.rest:
        return False
    # The apply changed nothing but this attribute, so only a later write can have put another value there.
    applied_at = max(actor["time"] for actor in ours)
    overwritten = any(applied_at <= time <= timestamp(origin.seen_at) for time in unexplained)
    return origin.group_size > 1 or not overwritten


def is_contested(change: TrackedChange, code: Code, evidence: Evidence) -> bool:
    """Tells whether an apply may have written the resource, and someone else too, between two checks."""
    actors, ours = writes(change), _terraforms_writes(change, code, evidence)
    # With no lock to go by, a person's command line is neither Terraform's nor a stranger's.
    return any(0 < len(some) < len(actors) for some in (ours, strangers(change, evidence)))


def writes(change: TrackedChange) -> list[JsonObject]:
    """Returns the change's writers, without actions and without writes that an earlier check has seen."""
    unseen_at = change.origin.unseen_at
    earliest = timestamp(unseen_at - _LAG_SECONDS) if unseen_at else ""
    return [actor for actor in change.origin.writers if not is_action(actor) and actor["time"] >= earliest]


def callers(change: TrackedChange) -> Sequence[JsonObject]:
    """Returns the writes behind a change or, if there are none, any other call that may have caused it."""
    return writes(change) or change.origin.writers


def strangers(change: TrackedChange, evidence: Evidence) -> list[JsonObject]:
    """Returns those of the change's writes that cannot be Terraform's."""
    return [actor for actor in writes(change) if _is_stranger(actor, change, evidence)]


def is_deployer(actor: JsonObject, evidence: Evidence) -> bool:
    """Tells whether the settings name a caller as a deployer, or earlier applies have shown it to be one."""
    is_known = not is_person(actor) and actor["name"] in evidence.known_deployers
    return actor["client"] not in _NEVER_TERRAFORM and (is_known or _is_named(actor, evidence.deployers))


def shown_deployer(change: TrackedChange, evidence: Evidence) -> str | None:
    """Returns the name of a program that was the only writer of a change which Terraform made.

    That program is a deployer from now on. Azure's own services and policies write in the wake of an apply,
    mostly tags, so their writes show nothing.
    """
    actors = writes(change)
    if evidence.deployers or len({actor["name"] for actor in actors}) != 1:
        return None
    actor = actors[-1]
    in_time = change.lock or actor["time"] >= timestamp(_taken_at(change, evidence) - evidence.grace_seconds)
    is_program = actor["type"] not in ("user", "system") and not is_tag_write(actor)
    return actor["name"] if in_time and is_program and not is_deployer(actor, evidence) else None


def expected_seconds(change: TrackedChange, evidence: Evidence) -> float | None:
    """Returns how long the change is expected to last, if an `[[expected]]` rule covers each writer."""
    rules = [
        rule
        for rule in evidence.expected
        if not rule.path or matches_path(rule.path, parse_path(change.path))
    ]
    allowed = [
        max((rule.seconds for rule in rules if _is_named(actor, rule.actor)), default=0.0)
        for actor in callers(change)
    ]
    return min(allowed, default=0.0) or None


def _terraforms_writes(change: TrackedChange, code: Code, evidence: Evidence) -> list[JsonObject]:
    return [actor for actor in writes(change) if _is_terraforms(actor, change, code, evidence)]


def _is_terraforms(actor: JsonObject, change: TrackedChange, code: Code, evidence: Evidence) -> bool:
    if is_deployer(actor, evidence):
        return True
    if code is Code.HAS_OLD_VALUE or _is_stranger(actor, change, evidence):
        return False
    took = _taken_at(change, evidence) - change.origin.seen_at
    if change.status is not Status.OPEN and took == 0:
        # No check came between the write and the new state, as with any quick apply.
        return True
    if not is_person(actor):
        return change.lock is not None or took <= evidence.grace_seconds
    # A lock that was stuck before the change came says nothing about a person.
    return change.lock is not None and change.origin.seen_at < change.lock.began + evidence.apply_wait_seconds


def _is_stranger(actor: JsonObject, change: TrackedChange, evidence: Evidence) -> bool:
    if evidence.deployers or actor["client"] in _NEVER_TERRAFORM:
        return not is_deployer(actor, evidence)
    return is_person(actor) and _program_held_the_lock(change, evidence)


def _program_held_the_lock(change: TrackedChange, evidence: Evidence) -> bool:
    """Tells whether a program wrote as many of the state's resources under the lock as any person did.

    Azure's own services write some in the wake of a person's apply, so one write is not enough.
    """
    if change.lock is None:
        return False
    began, ended = timestamp(change.lock.began), timestamp(change.lock.ended or evidence.now)
    written = {
        (is_person(actor), actor["name"], target)
        for target, actor in evidence.writes_in_state
        if began <= actor["time"] <= ended
        and actor["client"] not in _NEVER_TERRAFORM
        and not (is_action(actor) or is_tag_write(actor))
    }
    counts = Counter((person, name) for person, name, _ in written)
    busiest = max(counts, key=lambda caller: (counts[caller], not caller[0]), default=None)
    return busiest is not None and not busiest[0]


def _taken_at(change: TrackedChange, evidence: Evidence) -> float:
    return change.taken_at or evidence.now


def _is_named(actor: JsonObject, globs: Iterable[str]) -> bool:
    # A person's client ID is that of the tool, which everyone shares.
    names = (actor["name"], actor["id"], None if is_person(actor) else actor["client_id"])
    return any(matches(globs, name) for name in names if name)

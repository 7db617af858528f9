"""Holds back the drift that a running or finished apply may have caused.

A scan looks at its states again after it has read Azure, and only if it found something.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from azdrift.check.applies import look_again
from azdrift.lifecycle.waiting import APPLYING, for_apply
from azdrift.model.declared import Declared, State
from azdrift.model.findings import Verdict
from azdrift.readers.registry import target_of
from azdrift.scan.report import Report
from azdrift.states.cache import StateCache
from azdrift.states.configurations import Looked
from azdrift.states.sources import Source

_STUCK = "its apply lock is older than apply_wait_seconds, so it holds nothing back"
_MAY_BE_OWNED = "it has a child that a state which is unreadable or being applied may own"
_MAY_BE_MADE = "it exists already, but a state which is being applied may have made it"


@dataclass(frozen=True)
class Moving:
    """A state that may not be what Azure was compared with."""

    name: str
    reason: str
    # The subscriptions that its apply may write to. It is empty when they could be any.
    subscriptions: frozenset[str]


def moving_states(
    cache: StateCache, loaded: Mapping[str, tuple[Source, State]], report: Report, wait_seconds: float
) -> dict[str, Moving]:
    """Looks at all states again, and returns by key those that are being applied or have changed."""
    now, looked, moving = time.time(), Looked(), {}
    sources = [source for source, _ in loaded.values()]
    for source, sight in cache.look_at(sources, () if any(one.listed for one in sources) else None):
        state = loaded[source.key][1] if source.key in loaded else None
        look, copy = look_again(cache, source, sight, state.digest if state else None, now, looked)
        wait = for_apply(look, now, wait_seconds)
        is_locked = wait is not None and wait.reason == APPLYING
        stuck = f"{source.name}: {_STUCK}"
        if look.applying_since is not None and not is_locked and stuck not in report.warnings:
            report.warnings.append(stuck)
        reason = APPLYING
        if state and copy.error and not is_locked:
            reason = f"it differs, and its state could not be looked at again: {copy.error}"
        elif not wait:
            continue
        versions = (state, copy.state) if state and state.resources else ()
        items = [item for version in versions if version for item in version.resources.values()]
        moving[source.key] = Moving(source.name, reason, frozenset(filter(None, map(_subscription, items))))
    return moving


def hold_back(declared: Declared, verdict: Verdict, moving: Mapping[str, Moving], report: Report) -> Verdict:
    """Makes a resource unchecked if its drift may be the work of an apply."""
    reason = _why_held(verdict, declared, moving, report)
    return replace(verdict, drift=None, unchecked=reason) if reason else verdict


def _subscription(declared: Declared) -> str:
    target = target_of(declared)
    return target.subscription if target else ""


def _why_held(
    verdict: Verdict, declared: Declared, moving: Mapping[str, Moving], report: Report
) -> str | None:
    """Returns why a resource's drift may be the work of an apply, or None if it is to be reported."""
    if not verdict.drift:
        return None
    if declared.state in moving:
        return moving[declared.state].reason
    subscription = _subscription(declared)
    is_near = any(not one.subscriptions or subscription in one.subscriptions for one in moving.values())
    if declared.pending == "create" and is_near:
        return _MAY_BE_MADE
    return _MAY_BE_OWNED if verdict.drift.has_unowned_child and (is_near or report.unreadable) else None

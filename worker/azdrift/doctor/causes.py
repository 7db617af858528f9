"""Groups what a running watcher could not read by its cause, and gives each cause the doctor's fix."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from azdrift.check.root import UNCONFIRMED
from azdrift.doctor.identity import Identity, sign_in_fix
from azdrift.doctor.results import Check
from azdrift.doctor.rights import lacks_role, read_fix
from azdrift.doctor.states import state_failure
from azdrift.doctor.storage import StorageFixes
from azdrift.ledger.coverage import UnreadResources
from azdrift.ledger.index import LOADING, IndexedState
from azdrift.model.errors import InputError, ReadFailed
from azdrift.model.findings import NO_PROVIDER
from azdrift.model.ids import ResourceId
from azdrift.server.checker import BROKE_OFF

_SIGN_IN = re.compile(r"(signing in with|no Azure credential).*")
_PASSES = "It is checked again by itself."
_MISSING = "Put it back, or take it out of the settings. Its resources are not checked until then."


@dataclass
class Cause:
    message: str
    fix: str
    commands: list[str] = field(default_factory=list)
    # A passing cause ends without anyone doing anything, as the wait for an apply does.
    passing: bool = False
    # These are the number of resources that it leaves unchecked, and the names of their states.
    resources: int = 0
    states: list[str] = field(default_factory=list)
    # These are the names of the states that it keeps from being read.
    unreadable_states: list[str] = field(default_factory=list)


def causes(
    states: Iterable[IndexedState], unread: Iterable[UnreadResources], fixes: StorageFixes
) -> list[Cause]:
    """Returns each cause once, with those first that need a person and hide the most."""
    by_reason: dict[str, list[UnreadResources]] = defaultdict(list)
    for item in unread:
        by_reason[item.reason].append(item)
    found = []
    for state in states:
        if state.error:
            # Its resources have the state's own error as their reason.
            found.append((_of_state(state, state.error, fixes), by_reason.pop(state.error, [])))
    found += [(_of_reads(reason, items, fixes), items) for reason, items in by_reason.items()]

    merged: dict[str, Cause] = {}
    for cause, items in found:
        first = merged.setdefault(cause.message, cause)
        if first is not cause:
            first.commands += [command for command in cause.commands if command not in first.commands]
            first.unreadable_states += cause.unreadable_states
        first.resources += sum(item.addresses for item in items)
        first.states = sorted({*first.states, *(item.state_name for item in items)})
    return sorted(
        merged.values(), key=lambda it: (it.passing, not it.unreadable_states, -it.resources, it.message)
    )


def _of_state(state: IndexedState, error: str, fixes: StorageFixes) -> Cause:
    """Explains why a state cannot be read."""
    message = error.removeprefix(f"{state.name}: ")
    if error == LOADING:
        cause = Cause(message, _PASSES, passing=True)
    elif state.missing_since:
        cause = Cause(message, _MISSING)
    elif refusal := _SIGN_IN.search(message):
        cause = _of_sign_in(refusal[0])
    else:
        result = state_failure(state.name, InputError(error), fixes)
        cause = Cause(result.message, result.fix or "", list(result.commands))
    cause.unreadable_states = [state.name]
    return cause


def _of_reads(reason: str, items: Sequence[UnreadResources], fixes: StorageFixes) -> Cause:
    """Explains why resources are unchecked, from the reason that their checks stored."""
    if refusal := _SIGN_IN.search(reason):
        return _of_sign_in(refusal[0])
    if reason.startswith(NO_PROVIDER):
        fix = "Do that wherever checks run, and rescan. Until then only existence and tags are watched."
        return Cause(reason, fix, re.findall(r"`(azdrift provider install[ \d.]*)`", reason))
    if reason.endswith("lacks a role"):
        return _of_role(reason, items, fixes.identity())
    if status := re.search(r"answered (\d{3})", reason):
        return Cause(reason, read_fix(ReadFailed(reason, status=int(status[1]))))
    if reason == BROKE_OFF:
        return Cause(reason, "The log has the error under `check failed`. Please report it.")
    if all(item.waits_for_state for item in items) or reason == UNCONFIRMED:
        return Cause(reason, _PASSES, passing=True)
    return Cause(
        reason, "azdrift keeps trying. If it lasts, run this where the checks run:", ["azdrift doctor"]
    )


def _of_sign_in(reason: str) -> Cause:
    return Cause(reason, f"{sign_in_fix(ReadFailed(reason))} Restart azdrift if you change its environment.")


def _of_role(reason: str, items: Sequence[UnreadResources], identity: Identity | None) -> Cause:
    """Explains a missing role, with the commands that assign it where the unchecked resources are."""
    by_top: dict[str, set[ResourceId]] = defaultdict(set)
    for scope in _scopes({item.root for item in items}):
        by_top[ResourceId(scope.pairs[:1]).key].add(scope)
    if identity is None:
        where = ", ".join(sorted(by_top))
        return Cause(reason, f"Give the identity that the workers sign in with the Reader role on {where}.")
    results = [
        lacks_role(Check("rights"), identity, top, sorted(by_top[top], key=str)) for top in sorted(by_top)
    ]
    who = f"object {identity.object_id}" if identity.object_id else "the identity"
    fix = (
        f"azdrift signs in with {identity.arm.login.description}. Give {who} the Reader role,"
        " which can take ten minutes to work, and rescan."
    )
    return Cause(reason, fix, [command for result in results for command in result.commands])


def _scopes(roots: Iterable[str]) -> Iterator[ResourceId]:
    """Yields the group of each root, or else its subscription or management group."""
    for root in roots:
        # The search for unmanaged resources records its failures under its subscription's ID.
        if target := ResourceId.try_parse(root.replace("unmanaged:", "/subscriptions/", 1)):
            yield ResourceId(target.pairs[: 1 if target.subscription and not target.resource_group else 2])

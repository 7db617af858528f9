"""Looks for unmanaged resources once, as part of a scan."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from azdrift.arm.client import Arm
from azdrift.compare.rules import Rules
from azdrift.model.declared import State
from azdrift.model.findings import Subject, Verdict
from azdrift.settings.schema import Settings
from azdrift.unmanaged.creators import from_history, named_in
from azdrift.unmanaged.managed_ids import ManagedIds
from azdrift.unmanaged.search import Search, scopes_by_subscription
from azdrift.unmanaged.verdicts import NO_STATE, UnmanagedPolicy, id_of, waiting_for

_EVERYWHERE = "unmanaged resources"
# By a state's name, the subscriptions that its apply may write to. They are empty if they could be any.
UnsettledSubscriptions = Mapping[str, Collection[str]]


def scan_unmanaged(
    connect: Callable[[], Arm],
    states: Sequence[State],
    settings: Settings,
    rules: Rules,
    unsettled: Callable[[], UnsettledSubscriptions],
) -> list[tuple[Subject, Verdict]]:
    """Returns a verdict for each resource in no state, and for each scope that could not be searched.

    Each call of `unsettled` tells which states are unreadable or being applied at that moment.
    """
    before = unsettled()
    if names := [name for name, subscriptions in before.items() if not subscriptions]:
        return [_unchecked(_EVERYWHERE, waiting_for(names))]
    managed = ManagedIds.joined(map(ManagedIds.of, states))
    scopes = scopes_by_subscription(settings, managed)
    if not scopes:
        return [_unchecked(_EVERYWHERE, "the states name no subscription to look in; set unmanaged_scopes")]
    arm = connect()
    search, free = Search(arm), [name for name in scopes if not _reaching(before, name)]
    with ThreadPoolExecutor(settings.concurrency) as pool:
        results = dict(zip(free, pool.map(lambda it: search.run(it, scopes[it], managed), free), strict=True))
    history, problem = from_history(arm, [name for name, found in results.items() if found.unmanaged])
    # The locks and states are looked at after the lists, so an apply in between shows in one of the two.
    after = unsettled()

    policy, verdicts = UnmanagedPolicy(settings, rules, managed, time.time()), []
    for subscription in scopes:
        if names := _reaching(before, subscription) or _reaching(after, subscription):
            verdicts.append(_unchecked(f"/subscriptions/{subscription}", waiting_for(names)))
            continue
        found = replace(results[subscription], without_history=problem)
        verdicts += [_unchecked(scope, reason) for scope, reason in found.inventory.gaps()]
        verdicts += [
            policy.verdict(item, found, history.get(item.key) or named_in(item.body))
            for item in found.unmanaged
        ]
        verdicts += [policy.set_aside(*entry) for entry in found.left_out]
    return verdicts


def _reaching(unsettled: UnsettledSubscriptions, subscription: str) -> list[str]:
    return [name for name, reach in unsettled.items() if not reach or subscription in reach]


def _unchecked(scope: str, reason: str) -> tuple[Subject, Verdict]:
    return Subject(id_of(scope), "", NO_STATE, scope, "", scope), Verdict(unchecked=reason)

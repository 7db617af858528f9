"""Health checks: each one reads the ledger and yields what is wrong with the watcher right now.

To add one, write a function that yields `FailedCheck`, and call it from `troubles.TroubleReporter.changes`.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeVar

from sqlalchemy import Connection

from azdrift.arm.budget import SPENT
from azdrift.ledger import deliveries, events, index, troubles
from azdrift.ledger.findings import Finding
from azdrift.ledger.index import IndexedState
from azdrift.model.findings import Kind, Severity
from azdrift.model.ids import subscription_of
from azdrift.model.times import timestamp
from azdrift.notify.traits import traits_of_state
from azdrift.settings.matchers import Traits

STATE_UNREADABLE, STATE_WARNING = "state_unreadable", "state_warning"
SUBSCRIPTION_UNREADABLE = "subscription_unreadable"
PROVIDER_MISSING = "provider_missing"
RECEIVER_BROKEN = "receiver_broken"
EVENTS_STOPPED = "events_stopped"
# More than this many failures with one cause are reported as one trouble.
FEW = 3
# This long after a new version of a state is loaded, the resources that it touches have been checked.
STATE_CHECKED_SECONDS = 600.0
# Throttling passes by itself. It is a trouble once a root has met it this often: for half an hour at least.
THROTTLED_TRIES = 14
_THROTTLED = (SPENT, "Azure answered 429")

T = TypeVar("T")


@dataclass(frozen=True)
class FailedCheck:
    kind: str
    subject: str
    title: str
    detail: str
    remedy: str
    # A route that matches any of these takes the trouble. The first gives the trouble its severity.
    concerned: list[Traits]
    # The key tells apart failures of one kind whose subjects have the same name.
    key: str = ""
    # This is set when the ledger knows that the failure began before this check ran.
    since: float | None = None

    @property
    def id(self) -> str:
        name = "\n".join((self.kind, self.subject, self.key)).encode(errors="backslashreplace")
        return f"t_{hashlib.sha256(name).hexdigest()[:12]}"


def of_states(connection: Connection) -> Iterator[FailedCheck]:
    by_error: dict[str, list[IndexedState]] = {}
    for state in troubles.troubled_states(connection):
        if state.error and state.error != index.LOADING:
            by_error.setdefault(state.error, []).append(state)
        title, concerned = f"The state {state.name} needs a look", [traits_of_state(state, Severity.MEDIUM)]
        remedy = "Make sure that this is the state that Terraform uses, and that it alone owns its resources."
        for warnings in _grouped(state.warnings):
            key, detail = "\n".join([state.key, *warnings]), "\n".join(warnings[:10])
            yield FailedCheck(STATE_WARNING, state.name, title, detail, remedy, concerned, key)
    for error, failed in by_error.items():
        # A storage account that does not answer is one trouble, however many states it holds.
        for group in _grouped(failed):
            yield _unreadable(group, error)


def _unreadable(group: list[IndexedState], error: str) -> FailedCheck:
    subject, key = group[0].name, group[0].key
    title = f"The state {subject} cannot be read"
    if group[1:]:
        columns = zip(*(state.key.split("/") for state in group), strict=False)
        shared = [steps[0] for steps in takewhile(lambda steps: len(set(steps)) == 1, columns)]
        subject = key = "/".join([*shared, "*"])
        title = f"{len(group)} states cannot be read, among them {group[0].name}"
    remedy = "Check the location, and azdrift's access to it. No newer version is watched until then."
    concerned = [traits_of_state(state, Severity.HIGH) for state in group]
    return FailedCheck(STATE_UNREADABLE, subject, title, error, remedy, concerned, key)


def of_subscriptions(connection: Connection) -> Iterator[FailedCheck]:
    """Fails when most of a subscription cannot be read. A few forbidden resources only show in coverage."""
    failing: dict[str, Counter[str]] = {}
    roots: Counter[str] = Counter()
    for root, reason, tries, resources in troubles.failing_roots(connection):
        may_pass = reason.startswith(_THROTTLED) and tries < THROTTLED_TRIES
        if not may_pass and (subscription := subscription_of(root)):
            failing.setdefault(subscription, Counter())[reason] += resources
            roots[subscription] += 1
    unreadable = sorted(name for name in failing if roots[name] * 2 > troubles.root_count(connection, name))
    # A secret that expires is one trouble, however many subscriptions it opened.
    for group in _grouped(unreadable):
        reasons = sum((failing[name] for name in group), Counter[str]())
        subject, title = group[0], f"The subscription {group[0]} cannot be read"
        if group[1:]:
            subject, title = "*", f"{len(group)} subscriptions cannot be read, among them {group[0]}"
        commonest = min(reasons, key=lambda reason: (-reasons[reason], reason))
        remedy = "Check azdrift's credential, and its Reader role there."
        if commonest.startswith(_THROTTLED):
            remedy = "Look for what else uses up its read quota, such as a program with the same identity."
        yield FailedCheck(
            SUBSCRIPTION_UNREADABLE,
            subject,
            title,
            f"{reasons.total()} resources are unchecked: {commonest}",
            f"{remedy} Drift goes unseen meanwhile.",
            [Traits(severity=Severity.HIGH, subscriptions=group)],
        )


def of_provider(connection: Connection) -> Iterator[FailedCheck]:
    """Fails while any resource is unchecked because no installed azurerm provider can read it."""
    reasons, states = troubles.without_provider(connection)
    if states:
        commonest = sorted(reasons, key=lambda reason: (-reasons[reason], reason))[:FEW]
        yield FailedCheck(
            PROVIDER_MISSING,
            "azurerm",
            "Some resources are unchecked for want of the azurerm provider",
            "\n".join(f"{reasons[reason]} {reason}" for reason in commonest),
            "Run `azdrift provider install` wherever `serve` or a worker runs, and then `azdrift rescan`."
            " Until then, only the existence and tags of those resources are watched.",
            [traits_of_state(state, Severity.HIGH) for state in states],
        )


def _grouped(items: list[T]) -> list[list[T]]:
    return [items] if len(items) > FEW else [[item] for item in items]


def of_receivers(connection: Connection) -> Iterator[FailedCheck]:
    for name, (since, error) in deliveries.broken(connection).items():
        yield FailedCheck(
            RECEIVER_BROKEN,
            name,
            f"The receiver {name} takes no notices",
            error or "",
            f"Mend its settings, and try it with `azdrift receivers test {name}`. Its notices are kept.",
            [Traits(severity=Severity.HIGH)],
            since=since,
        )


def lacks_its_event(connection: Connection, finding: Finding, started_at: float) -> bool:
    """Returns whether a new finding must have come from a write in Azure that no event announced."""
    if finding.writers or finding.actor or finding.received_at or finding.absorbed:
        return False
    if finding.kind not in (Kind.CHANGED, Kind.DELETED):
        return False
    # Old drift shows at a first look, and when a restart or a new state changes what is compared.
    if finding.unseen_at is None or finding.unseen_at < started_at:
        return False
    state = index.all_states(connection, [finding.state]).get(finding.state)
    return not state or state.loaded_at <= max(finding.unseen_at, finding.opened_at - STATE_CHECKED_SECONDS)


def of_events(connection: Connection) -> Iterator[FailedCheck]:
    """Fails when events have stopped. A subscription that never sent one is watched by sweeps on purpose."""
    heard = events.last_heard(connection)
    for subscription, found_at in troubles.last_drift_without_event(connection).items():
        if subscription in heard and found_at > heard[subscription] + events.HEARD_PRECISION:
            yield FailedCheck(
                EVENTS_STOPPED,
                subscription,
                f"Events from the subscription {subscription} have stopped",
                f"The last came at {timestamp(heard[subscription])}, and a sweep found new drift since.",
                "Check the Event Grid subscription and its failed deliveries. Drift now waits for sweeps.",
                [Traits(severity=Severity.MEDIUM, subscriptions=[subscription])],
            )

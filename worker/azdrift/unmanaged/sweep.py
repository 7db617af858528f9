"""Keeps the findings of unmanaged resources up to date.

Azure is listed first, then the locks and the states are looked at again, so an apply at any time in
between holds new findings back. A failed list opens and resolves nothing in its scope.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from azdrift.arm.client import Arm
from azdrift.compare.rules import Rules
from azdrift.ledger import index, unmanaged
from azdrift.ledger.database import Ledger
from azdrift.ledger.findings import Finding
from azdrift.ledger.unmanaged import Sighting, SweepLease
from azdrift.lifecycle.change import Resolution
from azdrift.lifecycle.evidence import EVENT_SECONDS
from azdrift.logs import log
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Drift, Subject
from azdrift.model.fingerprints import Fingerprints
from azdrift.model.ids import ResourceId, is_within
from azdrift.notify.notifier import Notifier
from azdrift.settings.schema import Settings
from azdrift.states.cache import StateCache
from azdrift.unmanaged import creators
from azdrift.unmanaged.additions import holders, named_additions
from azdrift.unmanaged.estate import Estate, reaches
from azdrift.unmanaged.record import NOT_WATCHED, SweepRecorder
from azdrift.unmanaged.search import Found, Search, is_managed, scopes_by_subscription
from azdrift.unmanaged.verdicts import TOO_YOUNG, UnmanagedPolicy, id_of, waiting_for

RETRY_SECONDS = 30.0
# An event can come long before its resource is listed, and a list can show what was just destroyed.
LAG_SECONDS = 600.0


def start_unmanaged_sweeps(
    ledger: Ledger, settings: Settings, fingerprints: Fingerprints, notifier: Notifier, now: float
) -> None:
    """Tells the workers whether to sweep. If sweeps were switched off, their open findings are resolved."""
    with ledger.transaction() as connection:
        if unmanaged.set_wanted(connection, settings.looks_for_unmanaged):
            SweepRecorder(connection, fingerprints, notifier, now).watch_only({})


@dataclass
class _Outcome:
    """Collects what the sweep of one subscription will record."""

    subscription: str
    # The findings that were open before the sweep, by ID.
    before: dict[str, Finding]
    next_at: float
    standing: list[tuple[Subject, Drift]] = field(default_factory=list)
    # The resolution and the notes of each finding that has ended, by its ID.
    resolved: dict[str, tuple[Resolution, list[str]]] = field(default_factory=dict)
    gaps: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class UnmanagedSweep:
    """Searches each subscription when it is due, under a lease, so that one process does it."""

    ledger: Ledger
    arm: Arm
    cache: StateCache
    rules: Rules
    fingerprints: Fingerprints
    notifier: Notifier
    settings: Settings
    clock: Callable[[], float]
    wake: Callable[[], None]
    # Whether this process was searching at its last look. When it begins to, every scope is due.
    _was_searching: bool = False
    # The subscriptions with new findings that wait for the states to settle.
    _waiting: set[str] = field(default_factory=set)
    # When each ID left the states.
    _left_states: dict[str, float] = field(default_factory=dict)

    @cached_property
    def _estate(self) -> Estate:
        return Estate(self.cache)

    @cached_property
    def _search(self) -> Search:
        return Search(self.arm, self.settings.sweep_seconds, self.clock)

    def keep_up(self) -> None:
        """Sweeps each subscription that is due. Every process that runs checks calls this once a second."""
        with self.ledger.reading() as connection:
            searches = self.settings.looks_for_unmanaged or unmanaged.are_wanted(connection)
            if not searches:
                self._was_searching = False
                if not unmanaged.scheduled(connection):
                    return
        self._plan(searches)
        with self.ledger.reading() as connection:
            due = unmanaged.due(connection, self.clock())
        for subscription in due:
            self._plan(searches)
            with self.ledger.transaction() as connection:
                lease = unmanaged.take(connection, subscription, self.clock())
                scopes = unmanaged.watched(connection).get(subscription, [])
            if lease:
                self._sweep(lease, scopes)

    def _plan(self, searches: bool) -> None:
        """Updates the watched scopes from the states, and makes a subscription due when its states change."""
        estate, now = self._estate, self.clock()
        with self.ledger.reading() as connection:
            indexed, watched = index.all_states(connection), unmanaged.watched(connection)
        moved = estate.follow(indexed)
        self._left_states = {key: at for key, at in self._left_states.items() if at > now - LAG_SECONDS}
        self._left_states |= dict.fromkeys(moved - estate.managed.ids, now)
        scopes = scopes_by_subscription(self.settings, estate.managed) if searches else watched
        settled = bool(indexed) and not estate.unsettled()
        if (not settled or estate.never_read()) and not self.settings.unmanaged_scopes:
            # A state that cannot be read still has its subscriptions.
            scopes = watched | scopes
        due = {key.split("/")[2] for key in moved}
        due |= {
            subscription for subscription in self._waiting if indexed and not estate.unsettled(subscription)
        }
        if searches and not self._was_searching:
            due |= scopes.keys()
        if due or scopes != watched:
            with self.ledger.transaction() as connection:
                SweepRecorder(connection, self.fingerprints, self.notifier, now).watch_only(scopes)
                unmanaged.bring_forward(connection, sorted(due), now)
            self.wake()
        self._was_searching = searches
        self._waiting -= due

    def _sweep(self, lease: SweepLease, scopes: Sequence[str]) -> None:
        subscription = lease.subscription
        with self.ledger.reading() as connection:
            everywhere = unmanaged.open_findings(connection)
            sightings = unmanaged.sightings_in(connection, subscription)
        before = {one.id: one for one in everywhere if is_within(one.root, f"/subscriptions/{subscription}")}
        left = [Sighting(key, subscription, at) for key, at in self._left_states.items()]
        named = named_additions([*sightings.values(), *left], before.values(), scopes, self._estate.managed)
        found = self._search.run(subscription, scopes, self._estate.managed, named)
        self._search.drop_destroyed(found, self._left_states.keys())
        gaps = found.inventory.gaps()
        outcome = _Outcome(subscription, before, self.clock() + self.settings.sweep_seconds, gaps=gaps)
        self._apply_policy(found, outcome, {one.address: one.id for one in everywhere})
        self._find_resolved(found, outcome)
        # A read can trail the event that announced its resource.
        is_awaited = (named & sightings.keys()) - found.inventory.items.keys()
        if is_awaited or any(blind.transient for blind in found.inventory.blind):
            outcome.next_at = min(outcome.next_at, self.clock() + RETRY_SECONDS)
        self._hold_for_applies(outcome, sightings.values())
        self._hold_for_missing_states(outcome)
        self._record(lease, outcome)
        for scope, reason in found.inventory.gaps():
            log.warning("not searched for unmanaged resources", scope=scope, reason=reason)

    def _hold_for_applies(self, outcome: _Outcome, sightings: Iterable[Sighting]) -> None:
        """Holds back what is new while a state is unsettled, though for no longer than one apply may take.

        An apply that began later cannot have made it, and a busy subscription may never be without one.
        """
        subscription = outcome.subscription
        new = {subject.finding_id for subject, _ in outcome.standing} - outcome.before.keys()
        if not (new and (names := self._unsettled(subscription))):
            return
        if not self._unsettled(subscription, with_applies=False):
            ends = {id_of(one.target): one.time + self.settings.apply_wait_seconds for one in sightings}
            new = {one for one in new if ends.get(one, math.inf) > self.clock()}
            outcome.next_at = min([outcome.next_at, *(ends[one] for one in new & ends.keys())])
        if new:
            outcome.standing = [pair for pair in outcome.standing if pair[0].finding_id not in new]
            outcome.gaps.append((f"/subscriptions/{subscription}", waiting_for(names)))
            self._waiting.add(subscription)

    def _hold_for_missing_states(self, outcome: _Outcome) -> None:
        """Holds back what is new in the groups of a missing state that this process has never read."""
        for state in self._estate.never_read():
            with self.ledger.reading() as connection:
                groups = {_group_of(root) for root in index.roots_of(connection, state.key)}
            free = [
                (subject, drift)
                for subject, drift in outcome.standing
                if subject.finding_id in outcome.before or _group_of(subject.resource_id) not in groups
            ]
            if len(free) < len(outcome.standing):
                reason = f"nothing is called unmanaged in the resource groups of the missing {state.name}"
                outcome.gaps.append((f"/subscriptions/{outcome.subscription}", reason))
            outcome.standing = free

    def _apply_policy(self, found: Found, outcome: _Outcome, addresses: dict[str, str]) -> None:
        """Sorts what was found into what stands, what is too young to report, and what the user excludes."""
        policy = UnmanagedPolicy(self.settings, self.rules, self._estate.managed, self.clock(), addresses)
        sightings = self._sightings(found)
        policy.deployer_grace = self.settings.deployer_grace_seconds
        if self.settings.deployers and not self._estate.shows_every_lock():
            policy.event_wait = min(policy.deployer_grace, EVENT_SECONDS)
        for item in found.unmanaged:
            seen = sightings[item.key]
            creator = _creator(seen, item.body)
            if not (creator or found.inventory.searches(item.key) or id_of(item.key) in outcome.before):
                # The event that named it only changed it.
                continue
            creator = creator or creators.named_in(item.body)
            subject, verdict = policy.verdict(item, found, creator, seen.time)
            if verdict.drift:
                # Whoever owns what holds it, or else its group, is the one to ask.
                if state := self._estate.state_of([*holders(item.id), ResourceId(item.id.pairs[:2])]):
                    subject = replace(subject, owner=state.owner, labels=state.labels)
                outcome.standing.append((subject, verdict.drift))
            elif verdict.set_aside[0].rule == TOO_YOUNG:
                outcome.next_at = min(outcome.next_at, policy.old_enough_at(item, creator, seen.time))
            elif subject.finding_id in outcome.before:
                outcome.resolved[subject.finding_id] = (Resolution.IGNORED, [verdict.set_aside[0].reason])

    def _sightings(self, found: Found) -> dict[str, Sighting]:
        """Records when each unmanaged resource was first seen and who made it, which Azure soon forgets."""
        inventory, now = found.inventory, self.clock()
        with self.ledger.reading() as connection:
            known = unmanaged.sightings_in(connection, inventory.subscription)
        current = {
            item.key: known.get(item.key) or Sighting(item.key, inventory.subscription, now)
            for item in found.unmanaged
        }
        nameless = [item.key for item in found.unmanaged if not _creator(current[item.key], item.body)]
        nameless = [key for key in nameless if inventory.searches(key)]
        history, found.without_history = creators.from_history(
            self.arm, [inventory.subscription] if nameless else []
        )
        current |= {key: replace(current[key], actor=history[key]) for key in nameless if key in history}
        obsolete = [
            key
            for key, seen in known.items()
            if key not in current and seen.time < now - LAG_SECONDS and not inventory.blind
        ]
        with self.ledger.transaction() as connection:
            unmanaged.forget_sightings(connection, obsolete)
            unmanaged.save_sightings(
                connection, [one for key, one in current.items() if one != known.get(key)]
            )
        return current

    def _find_resolved(self, found: Found, outcome: _Outcome) -> None:
        """Decides which open findings have ended, and how."""
        inventory, managed = found.inventory, self._estate.managed
        left_out = {item.key: reason for item, _, reason in found.left_out}
        missing = []
        for finding in outcome.before.values():
            resource = ResourceId.parse(finding.resource_id)
            item = inventory.items.get(key := resource.key)
            if key in managed.ids or key in found.deployed or (item and is_managed(item, managed)):
                outcome.resolved[finding.id] = (Resolution.ADOPTED, [])
            elif not inventory.watches(key):
                outcome.resolved[finding.id] = (Resolution.IGNORED, [NOT_WATCHED])
            elif inventory.is_blind_to(resource) or key in found.deleting:
                continue
            elif key in left_out:
                outcome.resolved[finding.id] = (Resolution.IGNORED, [left_out[key]])
            elif item is None:
                missing.append((finding.id, resource))
        if missing:
            # One list that lacks it proves as little as one 404.
            named = {resource.key for _, resource in missing}.intersection(inventory.named)
            again = self._search.inventory(inventory.subscription, inventory.scopes, managed, named)
            inventory.blind += again.blind
            for name, resource in missing:
                if resource.key not in again.items and not again.is_blind_to(resource):
                    outcome.resolved[name] = (Resolution.REVERTED, [])

    def _unsettled(self, subscription: str, *, with_applies: bool = True) -> list[str]:
        """Names the states that are unreadable, being applied, or newer than this sweep's copies."""
        estate = self._estate
        names = estate.unsettled(subscription, with_applies=with_applies) or estate.unsettled_now(
            subscription, self.clock(), self.settings.apply_wait_seconds if with_applies else 0
        )
        with self.ledger.reading() as connection:
            latest = index.all_states(connection)
        fingerprints = {key: state.digest for key, state in estate.indexed.items()}
        moved = [one for key, one in latest.items() if one.digest != fingerprints.get(key)]
        names = names or [one.name for one in moved if reaches(one, subscription)]
        return names if latest else ["no state is indexed yet"]

    def _record(self, lease: SweepLease, outcome: _Outcome) -> None:
        with self.ledger.transaction() as connection:
            if not unmanaged.finish(connection, lease, outcome.next_at):
                return
            recorder = SweepRecorder(connection, self.fingerprints, self.notifier, self.clock())
            # The findings are read again, since a person may have acted on one meanwhile.
            before = {one.id: one for one in unmanaged.open_findings(connection, lease.subscription)}
            for subject, drift in outcome.standing:
                recorder.stands(subject, drift, before.get(subject.finding_id))
            for name in outcome.resolved.keys() & before.keys():
                recorder.resolve(before[name], *outcome.resolved[name])
            recorder.gaps(lease.subscription, outcome.gaps)
            if not (outcome.gaps or outcome.standing or before.keys() - outcome.resolved.keys()):
                unmanaged.retire(connection, lease.subscription, outcome.next_at)
        self.wake()


def _group_of(resource_id: str) -> tuple[str, ...]:
    return tuple(resource_id.lower().split("/")[:5])


def _creator(seen: Sighting, body: JsonObject) -> JsonObject | None:
    return seen.actor if seen.actor and creators.could_have_created(seen.actor, body, seen.time) else None

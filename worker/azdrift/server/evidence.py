"""Gathers the evidence that the lifecycle is given: locks, newer states, writers, deployers and acceptances.

It is asked after Azure was read, first for the lock and then for the state, so an apply shows in one of the
two. A backend is called only when a change needs it, and once in a check.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from azdrift.check.applies import look_again
from azdrift.compare.patterns import matches
from azdrift.ledger import acceptances, declarations, events, index, tracked_changes
from azdrift.ledger.database import Ledger
from azdrift.ledger.findings import Finding
from azdrift.ledger.index import IndexedClaim, IndexedState
from azdrift.lifecycle.change import Status, TrackedChange
from azdrift.lifecycle.evidence import Evidence, OtherState, StateLook
from azdrift.lifecycle.tracking import AddressCheck
from azdrift.lifecycle.waiting import may_be_another_states
from azdrift.lifecycle.writers import Writer, actors_of, is_person
from azdrift.model.documents import JsonObject
from azdrift.model.events import Actor
from azdrift.model.ids import ResourceId
from azdrift.model.times import timestamp
from azdrift.settings.applies import ApplySettings
from azdrift.states.cache import StateCache

# This many writes are enough to tell who runs an apply, however large it is.
_WRITES_SAMPLED = 200


@dataclass
class Gatherer:
    """Gathers the evidence for one check of one root."""

    ledger: Ledger
    cache: StateCache
    settings: ApplySettings
    root: str
    claims: Sequence[IndexedClaim]
    now: float
    _looks: dict[str, StateLook] = field(default_factory=dict)

    @cached_property
    def writers(self) -> list[Writer]:
        """Reads the root's writers again, since the check may have seen a write that came while it ran."""
        with self.ledger.reading() as connection:
            return events.writers_of(connection, self.root)

    def evidence(
        self,
        state: IndexedState,
        resource_type: str,
        check: AddressCheck,
        remembered: Sequence[TrackedChange],
        finding: Finding | None,
    ) -> Evidence:
        settings = self.settings
        look = StateLook() if _is_unchanged(remembered, check) else self._look(state)
        locked_at = [change.lock.began for change in remembered if change.lock]
        since = min(filter(None, [look.applying_since, *locked_at]), default=None)
        actors = [*actors_of(check.writers), *(it for change in remembered for it in change.origin.writers)]
        # Who holds a lock matters only to tell whether a person is a stranger to that apply.
        asks_who = not settings.deployers and any(map(is_person, actors))
        with self.ledger.reading() as connection:
            known = () if settings.deployers else tracked_changes.deployers_of(connection, state.key)
            writes = (
                events.writes_in_state(connection, state.key, since, _WRITES_SAMPLED)
                if since and asks_who
                else ()
            )
            acceptance = acceptances.stored(connection, finding.id) if finding else None
        return Evidence(
            now=self.now,
            apply_wait_seconds=settings.apply_wait_seconds,
            grace_seconds=settings.deployer_grace_seconds,
            deployers=settings.deployers,
            known_deployers=known,
            expected=[
                rule for rule in settings.expected if not rule.type or matches(rule.type, resource_type)
            ],
            state=look,
            shows_locks=self.cache.source_of(state).shows_locks,
            set_back=bool(state.setback),
            writes_in_state=writes,
            announced=finding is not None and (finding.expected_until or 0.0) <= self.now,
            accepted_by=_accepter(acceptance)
            if acceptance and finding and acceptance.covers(finding) and acceptance.is_final
            else None,
        )

    def with_other_states(
        self, evidence: Evidence, state: IndexedState, changes: Sequence[TrackedChange]
    ) -> Evidence:
        """Adds the subscription's other unsettled states, if a waiting change may be the work of one.

        Looking at them is slow, so it is put off until the changes and their writers are known.
        """
        if not any(it.status is Status.WAITING and may_be_another_states(it, evidence) for it in changes):
            return evidence
        return replace(evidence, other_states=[it for key, it in self._unsettled.items() if key != state.key])

    def _look(self, state: IndexedState) -> StateLook:
        if state.key not in self._looks:
            source = self.cache.source_of(state)
            self._looks[state.key], _ = look_again(
                self.cache, source, source.store.look(), state.digest, self.now
            )
        return self._looks[state.key]

    @cached_property
    def _unsettled(self) -> dict[str, OtherState]:
        """Finds the states in the subscription that are about to change, by key."""
        with self.ledger.reading() as connection:
            nearby = index.states_in(connection, ResourceId.parse(self.root).subscription)
            known = index.state_digests(connection).keys()
            if declarations.claims_on(connection, [self.root])[self.root] != list(self.claims):
                # An owner was indexed during the read, so its state no longer looks unsettled.
                return {"": OtherState("", None)}
        # A state whose backend does not answer holds nothing up, unless it was last seen being applied.
        applying = {state.key for state in nearby if state.applying}
        return {
            key: OtherState(found.name, self.now if found.error else found.since)
            for key, found in self.cache.unsettled(nearby, self.now, known=known).items()
            if not found.error or key in applying
        }


def _is_unchanged(remembered: Sequence[TrackedChange], check: AddressCheck) -> bool:
    """Tells whether the check sees just what is reported already, so that no lock can matter."""
    differences = [change for change in remembered if change.is_difference]
    return (
        not check.earlier
        and {change.fingerprint for change in differences} == check.comparison.changes.keys()
        and not any(change.status in (Status.WAITING, Status.TAKEN) for change in remembered)
        and not any(change.lock and not change.lock.outlasted for change in differences)
        and not any(change.lock and not change.lock.ended for change in remembered)
    )


def _accepter(acceptance: acceptances.Acceptance) -> JsonObject:
    time = timestamp(acceptance.accepted_at)
    return Actor(acceptance.author, "user", client="azdrift", time=time).to_json()

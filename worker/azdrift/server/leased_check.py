"""Checks a leased root and settles each of its addresses. It writes nothing, since `checker` does that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from azdrift.arm.client import Arm
from azdrift.check.impacts import Impacts
from azdrift.check.root import CONFIRM_SECONDS, CheckResult, Root, check_root, subject_of
from azdrift.compare.rules import Rules
from azdrift.compare.secrets import redacted_tags
from azdrift.ledger import index
from azdrift.ledger.database import Ledger
from azdrift.ledger.due import MOST_CHILDREN, Priority
from azdrift.ledger.index import IndexedClaim, IndexedState
from azdrift.ledger.leases import EVERYTHING, SHORTEST_PAUSE, Lease, Progress, Retry
from azdrift.ledger.tracked_changes import Memory
from azdrift.lifecycle.change import Ending, Resolution, TrackedChange
from azdrift.lifecycle.comparison import Comparison
from azdrift.lifecycle.new_key import under_this_key
from azdrift.lifecycle.settle import Settled, settle
from azdrift.lifecycle.summary import drift_of, visible
from azdrift.lifecycle.tracking import AddressCheck, tracked
from azdrift.lifecycle.waiting import Wait
from azdrift.lifecycle.writers import Writer, concerning
from azdrift.model.claims import Claim
from azdrift.model.declared import Declared
from azdrift.model.findings import Kind, Subject, Verdict
from azdrift.model.fingerprints import Fingerprints
from azdrift.model.ids import ResourceId
from azdrift.model.retries import backoff
from azdrift.readers.choice import Readers
from azdrift.readers.evidence import read_policies_ahead
from azdrift.readers.listed import ListedBody
from azdrift.readers.shared import SharedAnswers
from azdrift.readers.sources import Reading
from azdrift.server.advice import advice_for
from azdrift.server.comparisons import Comparisons
from azdrift.server.declared import RootLoader
from azdrift.server.evidence import Gatherer
from azdrift.server.parent_tags import ParentTags
from azdrift.server.record import Checked, Skipped
from azdrift.server.scheduler import KEEPS
from azdrift.server.selection import select
from azdrift.server.yielding import FEW_RESOURCES, Yielding
from azdrift.settings.schema import Settings
from azdrift.states.cache import StateCache
from azdrift.states.continuity import NOT_DECLARED
from azdrift.states.outlines import as_dropped

LONGEST_RETRY = 300.0
LONGEST_REFUSED_RETRY = 3600.0
LONGEST_STATE_WAIT = 60.0
# No sweep visits a resource that its state has dropped, so its finding is looked at this often instead.
DROPPED_SECONDS = 300.0
# A dropped resource that is known only by its outline may be of a type that no reader can check.
MOST_OUTLINE_TRIES = 10
# A running provider plans in a few milliseconds. One that needs longer is heard at a later check.
IMPACT_SECONDS = 0.1
# How long the checks of a sweep share evidence, such as the policy assignments.
EVIDENCE_SECONDS = 60.0


@dataclass
class Tools:
    """The parts that all checks in one process share."""

    ledger: Ledger
    arm: Arm
    readers: Readers
    cache: StateCache
    rules: Rules
    fingerprints: Fingerprints
    settings: Settings
    clock: Callable[[], float]
    in_background: Callable[[Callable[[], None]], None]

    @cached_property
    def impacts(self) -> Impacts:
        return Impacts(self.readers)

    @cached_property
    def shared(self) -> SharedAnswers:
        return SharedAnswers(self.clock)


@dataclass
class LeasedCheck:
    tools: Tools
    lease: Lease
    # What the ledger held before Azure was read.
    claims: Sequence[IndexedClaim]
    states: Mapping[str, IndexedState]
    early_writers: Sequence[Writer]
    memory: Memory
    # Returns once this process is checking no person's change, or has been waited for long enough.
    wait_for_people: Callable[[], None]
    listed_body: ListedBody | None

    checked: list[Checked] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    missing: set[str] = field(default_factory=set)
    _retries: list[Retry] = field(default_factory=list)
    # The finding IDs of what was due, and was not read.
    _left: list[str] = field(default_factory=list)
    _parent_tags: ParentTags = field(init=False)

    @property
    def progress(self) -> Progress | None:
        """What the next check has to read. It is None for a small root that was read in full."""
        if not self.skipped and len(self.checked) <= FEW_RESOURCES:
            return None
        unsettled = [item.subject.finding_id for item in self.checked if item.unchecked or item.verdict.drift]
        return Progress(unsettled, self._left)

    @property
    def retry(self) -> Retry | None:
        return min(self._retries, key=lambda retry: retry.after, default=None)

    @cached_property
    def plain_claims(self) -> list[Claim]:
        return [item.claim for item in self.claims]

    @property
    def used_outlines(self) -> list[IndexedClaim]:
        """The claims whose earlier outlines no later check needs."""
        needed = {item.finding_id for item in self.skipped}
        for item in self.checked:
            # A deletion can still become a finding, which then needs the resource's type and ID.
            if item.settled is None or any(change.kind is Kind.DELETED for change in item.settled.changes):
                needed.add(item.subject.finding_id)
        return [item for key, item in self._outlined.items() if key not in needed]

    def run(self) -> None:
        tools, lease = self.tools, self.lease
        root, unavailable = RootLoader(tools.cache, self.states).root(lease.root, self.claims)
        self._parent_tags = ParentTags(tools.ledger, tools.cache, root)
        for subject, target, reason in unavailable:
            self.checked.append(Checked(subject, target, Verdict(unchecked=reason)))
            # A state that is missing makes its roots due when it returns.
            if not (subject.state in self.states and self.states[subject.state].missing_since):
                self._wait(Wait(reason))
        owners = {it.finding_id: it.claim for it in self.claims if it.finding_id and not it.claim.removed}
        result = self._read(root, {key: claim.target for key, claim in owners.items()})
        self.missing = result.missing | (lease.missing & {item.finding_id for item in self.skipped})
        if result.needs_confirming:
            self._retries.append(Retry(CONFIRM_SECONDS, firm=True))
        if result.retry_after is not None:
            self._retries.append(backed_off(lease, at_least=result.retry_after))
        elif any(verdict.unchecked for key, verdict in result.verdicts.items() if key not in result.missing):
            # A missing role or an expired secret gets mended, and the event should not wait for a sweep then.
            self._retries.append(Retry(backoff(lease.retries + 4, longest=LONGEST_REFUSED_RETRY)))

        read = [declared for declared in root.resources if declared.finding_id in result.verdicts]
        settled = [self._declared_address(declared, owners[declared.finding_id], result) for declared in read]
        pairs = [(declared, item.verdict) for declared, item in zip(read, settled, strict=True)]
        verdicts, pending = tools.impacts.add(tools.arm, pairs, IMPACT_SECONDS)
        if pending:
            self._retries.append(backed_off(lease))
        self.checked += [
            replace(item, verdict=verdict) for item, verdict in zip(settled, verdicts, strict=True)
        ]
        dropped = {
            item.finding_id: item.claim for item in self.claims if item.finding_id not in ("", *owners)
        }
        self.checked += filter(None, (self._dropped_address(key, claim) for key, claim in dropped.items()))

    def _read(self, root: Root, targets: Mapping[str, str]) -> CheckResult:
        """Reads as much of what is due as it may, and notes the rest as skipped."""
        tools, lease = self.tools, self.lease
        selection = select(root, targets, lease)
        due = replace(root, resources=[*selection.named, *selection.others])
        yielding = Yielding(
            lease, selection, targets, tools.ledger, tools.arm.budget, tools.clock, self.wait_for_people
        )
        named = {item.finding_id for item in selection.named}
        # The writers tell what was named to an earlier check that was cut short. Very many are a storm.
        if len(written := {writer.target for writer in self.early_writers}) <= MOST_CHILDREN:
            named.update(key for key, target in targets.items() if target in written)

        def may_list(declared: Declared) -> bool:
            return declared.finding_id not in named and self._list_will_do(declared)

        self._read_policies_ahead(due.resources)
        result = check_root(
            self._reading,
            tools.readers,
            tools.rules,
            due,
            lease.missing,
            yielding.may_read,
            may_list,
            self.listed_body,
        )
        self.skipped = [
            Skipped(item.finding_id, self.states[item.state].name, item.address, targets[item.finding_id])
            for item in root.resources
            if item.finding_id not in result.verdicts
        ]
        self._left = [item.finding_id for item in due.resources if item.finding_id not in result.verdicts]
        return result

    def _read_policies_ahead(self, due: Sequence[Declared]) -> None:
        """Reads Azure Policy beside the resource, so that a person's changed tag need not wait for it after.

        The read is wasted on any other change, so it is spared in a burst and when the budget runs low.
        """
        lease, resource = self.lease, ResourceId.parse(self.lease.root)
        is_single = lease.priority is Priority.PERSON and lease.pause <= SHORTEST_PAUSE and not lease.retries
        tagged = next((it for it in due if "tags" in it.attributes), None)
        if not (is_single and lease.is_whole and tagged and resource.subscription):
            return
        if self.tools.arm.budget.has_room(resource.subscription, "", keeping=KEEPS[Priority.EVENT]):
            self.tools.in_background(partial(read_policies_ahead, self._reading, resource, tagged))

    def _list_will_do(self, declared: Declared) -> bool:
        """Tells whether a list may show a resource to be clean. It never ends a finding or a retry."""
        lease, key = self.lease, declared.finding_id
        return not (
            lease.priority < Priority.STORM
            or lease.owes_reads
            or (lease.retries and (key in lease.unfinished or EVERYTHING in lease.unfinished))
            or key in lease.missing
            or key in self.memory.open
            or key in self.memory.unreported
            or self.tools.cache.earlier.of(declared.state, declared.address)
        )

    def _declared_address(self, declared: Declared, claim: Claim, result: CheckResult) -> Checked:
        key, state = declared.finding_id, self.states[declared.state]
        verdict = result.verdicts[key]
        subject = subject_of(declared, state.name, state.owner, state.labels)
        if verdict.unchecked:
            return Checked(subject, claim.target, verdict)
        remembered = self.memory.changes_of(key)
        # A member that cannot be named may be one that a remembered change stands for.
        earlier = self._comparisons.earlier(
            declared, claim, self._outlined.get(key), with_nameless=not remembered
        )
        if not (verdict.drift or remembered or earlier):
            return Checked(subject, claim.target, verdict, Settled())
        subject = replace(subject, tags=self._routing_tags(declared, claim))
        comparison = self._comparisons.current(declared, claim, result)
        return self._settle(Checked(subject, claim.target, verdict), state, remembered, comparison, earlier)

    def _dropped_address(self, key: str, claim: Claim) -> Checked | None:
        """A deletion outlives its address, since a refresh drops it whatever the code says."""
        remembered = [change for change in self.memory.changes_of(key) if change.kind is Kind.DELETED]
        last = next(iter(self.tools.cache.earlier.of(claim.state, claim.address)), None)
        outlined = None if last else self._outlined.get(key)
        last = as_dropped(outlined) if outlined else last
        before = self.memory.open.get(key)
        if not (remembered or last):
            return None
        with self.tools.ledger.reading() as connection:
            state = index.all_states(connection, [claim.state]).get(claim.state)
        if state is None:
            return None
        subject = (
            before.subject
            if before
            else Subject(key, claim.state, state.name, claim.address, "", claim.target)
        )
        if last and not before:
            subject = subject_of(last, state.name, state.owner, state.labels)
            subject = replace(subject, finding_id=key, tags=self._routing_tags(last, claim))
        comparison = self._comparisons.dropped(state, claim, subject)
        earlier = self._comparisons.deletion(last, claim) if last and not remembered else []
        if earlier is None and outlined and self.lease.retries >= MOST_OUTLINE_TRIES:
            earlier = []
        if comparison is None or earlier is None:
            self._wait(
                wait := Wait("its state has dropped it, and it cannot be told yet whether that was meant")
            )
            return Checked(subject, claim.target, Verdict(unchecked=wait.reason))
        checked = self._settle(
            Checked(subject, claim.target, Verdict()), state, remembered, comparison, earlier
        )
        if checked.verdict.drift:
            self._retries.append(Retry(DROPPED_SECONDS, waits_for_state=True))
        elif before and checked.settled and before.kind != Kind.DELETED:
            checked.settled.endings.append(Ending(before.severity, Resolution.REMOVED, note=NOT_DECLARED))
        return checked

    def _routing_tags(self, declared: Declared, claim: Claim) -> dict[str, str]:
        has_own = declared.attributes.get("tags")
        return redacted_tags(declared) if has_own else self._parent_tags.of(claim.target)

    def _settle(
        self,
        item: Checked,
        state: IndexedState,
        remembered: Sequence[TrackedChange],
        comparison: Comparison,
        earlier: Sequence[Comparison],
    ) -> Checked:
        """Gathers the evidence, and has the lifecycle move each change of the address on."""
        gatherer, lease, subject = self._gatherer, self.lease, item.subject
        remembered = [under_this_key(change, comparison, self.tools.fingerprints) for change in remembered]
        writers = concerning(gatherer.writers, item.target, self.plain_claims)
        early = {writer.number for writer in self.early_writers}
        check = AddressCheck(comparison, earlier, lease.checked_at, lease.taken_at, writers, early)
        evidence = gatherer.evidence(
            state, subject.type, check, remembered, self.memory.open.get(subject.finding_id)
        )
        changes = tracked(remembered, check, evidence)
        settled = settle(changes, check, gatherer.with_other_states(evidence, state, changes))

        for wait in settled.waits:
            self._wait(wait)
        drift = drift_of(settled.reported, comparison.changes, item.verdict.drift)
        if drift and state.setback:
            drift = replace(drift, notes=(*drift.notes, state.setback))
        reported = [change for change in remembered if change.is_reported]
        if drift and not drift.advice:
            shown, before = visible(settled.reported), self.memory.open.get(subject.finding_id)
            is_same = [it.fingerprint for it in shown] == [it.fingerprint for it in visible(reported)]
            is_advised = is_same and bool(before and before.advice)
            advice = advice_for(drift.kind, shown, [comparison, *earlier], is_advised=is_advised)
            drift = replace(drift, advice=advice)
        return Checked(subject, item.target, replace(item.verdict, drift=drift), settled, reported, writers)

    def _wait(self, wait: Wait) -> None:
        left = None if wait.until is None else max(0.0, wait.until - self.tools.clock())
        # An unlock is silent, and an apply can begin and end between two of the indexer's looks.
        after = backoff(self.lease.retries + 1, longest=LONGEST_STATE_WAIT)
        if left is not None:
            after = left if wait.timed else min(after, left)
        self._retries.append(Retry(after, waits_for_state=True))

    @cached_property
    def _outlined(self) -> dict[str, IndexedClaim]:
        return {item.finding_id: item for item in self.claims if item.earlier_outline}

    @cached_property
    def _reading(self) -> Reading:
        # Evidence that was read before a write may lack the cause of that write.
        written = (writer.received_at or writer.time for writer in self.early_writers)
        oldest = max([self.tools.clock() - EVIDENCE_SECONDS, *written])
        return Reading(self.tools.arm, share=self.tools.shared.after(oldest))

    @cached_property
    def _comparisons(self) -> Comparisons:
        tools = self.tools
        return Comparisons(
            self._reading, tools.readers, tools.cache, tools.rules, tools.fingerprints, self.plain_claims
        )

    @cached_property
    def _gatherer(self) -> Gatherer:
        tools = self.tools
        return Gatherer(
            tools.ledger, tools.cache, tools.settings, self.lease.root, self.claims, tools.clock()
        )


def backed_off(lease: Lease, at_least: float = 0.0) -> Retry:
    return Retry(max(at_least, backoff(lease.retries + 1, longest=LONGEST_RETRY)))

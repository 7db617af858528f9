"""One pass over some states, with no ledger and no queue."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace

from azdrift.arm.client import Arm
from azdrift.compare.rules import Rules
from azdrift.model.claims import Claim
from azdrift.model.declared import Declared, State
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Subject, Verdict
from azdrift.model.retries import backoff
from azdrift.readers.choice import Readers
from azdrift.readers.registry import claims_in
from azdrift.watch.impacts import Impacts
from azdrift.watch.judge import CONFIRM_SECONDS, Judgement, judge, subject_of
from azdrift.watch.states import Source, StateCache

ATTEMPTS = 4
LONGEST_WAIT = 120.0
# For all of a scan's findings together.
IMPACT_SECONDS = 15.0


@dataclass
class Report:
    verdicts: list[tuple[Subject, Verdict]] = field(default_factory=list)
    # The states that could not be read: name, and the line that says why.
    unreadable: dict[str, str] = field(default_factory=dict)

    @property
    def drifted(self) -> list[tuple[Subject, Verdict]]:
        """Gravest first."""
        found = [(subject, verdict) for subject, verdict in self.verdicts if verdict.drift]
        return sorted(found, key=lambda pair: -pair[1].drift.severity.rank if pair[1].drift else 0)

    @property
    def exit_status(self) -> int:
        if self.unreadable or any(verdict.unchecked for _, verdict in self.verdicts):
            return 1
        return 2 if self.drifted else 0

    def to_json(self, *, explain: bool) -> JsonObject:
        def entry(subject: Subject, **more: object) -> JsonObject:
            return {"state": subject.state_name, "address": subject.address, **more}

        unchecked = [
            {"state": name, "address": None, "reason": reason} for name, reason in self.unreadable.items()
        ]
        unchecked += [entry(s, reason=verdict.unchecked) for s, verdict in self.verdicts if verdict.unchecked]
        partial = [entry(s, reason=verdict.partial) for s, verdict in self.verdicts if verdict.partial]
        findings = [s.to_json() | v.drift.to_json() | {"actor": None} for s, v in self.drifted if v.drift]
        report: JsonObject = {"findings": findings, "unchecked": unchecked, "partial": partial}
        if explain:
            report["set_aside"] = [
                entry(subject, **aside.change.to_json(), rule=aside.rule, reason=aside.reason)
                for subject, verdict in self.verdicts
                for aside in verdict.set_aside
            ]
        counts = {"drifted": len(findings), "unchecked": len(unchecked), "partial": len(partial)}
        return report | {"summary": {"resources": len(self.verdicts), **counts}}


@dataclass
class _Root:
    resources: dict[str, Declared] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)


@dataclass(frozen=True)
class Scanner:
    connect: Callable[[], Arm]
    readers: Readers
    rules: Rules
    concurrency: int
    apply_wait: float
    sleep: Callable[[float], None] = time.sleep

    def scan(self, sources: Sequence[Source]) -> Report:
        report = Report()
        loaded: list[tuple[Source, object, State]] = []
        cache = StateCache()
        for source in sources:
            stamp, copy = source.file.stamp(), cache.current(source)
            if copy.state:
                loaded.append((source, stamp, copy.state))
            else:
                report.unreadable[source.name] = str(copy.error)

        verdicts = self._judge_all(_roots([state for _, _, state in loaded], self.readers))

        # Live first, then the lock, then the state: an apply at any time in between shows in one of the two.
        moving = {
            state.key
            for source, stamp, state in loaded
            if source.is_being_applied(time.time(), self.apply_wait)
            or (source.file.can_be_watched and source.file.stamp() != stamp)
        }
        for _, _, state in loaded:
            for declared in state.resources.values():
                verdict = verdicts.get(declared.finding_id)
                if verdict is None:
                    self.readers.advise(declared)
                    verdict = Verdict(partial=self.readers.why_not_compared(declared))
                if verdict.drift and state.key in moving:
                    verdict = _held(verdict, "it differs while its state is being applied")
                elif verdict.drift and verdict.drift.has_unowned_child and (moving or report.unreadable):
                    verdict = _held(
                        verdict, "it has a child that a state which is unreadable or being applied may own"
                    )
                report.verdicts.append((subject_of(declared, state.name), verdict))
        return report

    def _judge_all(self, roots: list[_Root]) -> dict[str, Verdict]:
        """In rounds: a later one confirms what was missing, and retries what failed in passing."""
        verdicts: dict[str, Verdict] = {}
        missing_before: set[str] = set()
        if not roots:
            return verdicts
        arm = self.connect()

        def check(root: _Root) -> Judgement:
            return judge(arm, self.readers, list(root.resources.values()), root.claims, self.rules)

        resources = {key: declared for root in roots for key, declared in root.resources.items()}
        attempts = 0
        with ThreadPoolExecutor(self.concurrency) as pool:
            while roots:
                again, wait = [], 0.0
                for root, judgement in zip(roots, pool.map(check, roots), strict=True):
                    unconfirmed = judgement.deleted - missing_before
                    missing_before |= judgement.deleted
                    verdicts |= judgement.verdicts
                    verdicts |= dict.fromkeys(unconfirmed, Verdict(unchecked="one read did not find it"))
                    retry = judgement.retry_after
                    if unconfirmed or (retry is not None and retry <= LONGEST_WAIT):
                        again.append(root)
                        wait = max(wait, CONFIRM_SECONDS if unconfirmed else 0.0, retry or 0.0)
                # Under throttling each round gets some way; only rounds that settle nothing count.
                attempts += len(again) == len(roots) or not attempts
                if not again or attempts == ATTEMPTS:
                    break
                self.sleep(max(wait, backoff(attempts, longest=LONGEST_WAIT) / 2))
                roots = again
        with closing(Impacts(self.readers)) as impacts:
            judged = [(resources[key], verdict) for key, verdict in verdicts.items()]
            return dict(zip(verdicts, impacts.add(arm, judged, IMPACT_SECONDS)[0], strict=True))


def _roots(states: Sequence[State], readers: Readers) -> list[_Root]:
    roots: dict[str, _Root] = {}
    for state in states:
        for declared, claim in claims_in(state):
            root = roots.setdefault(claim.root, _Root())
            root.claims.append(claim)
            if declared.finding_id and not readers.why_not_compared(declared):
                root.resources[declared.finding_id] = declared
    return [root for root in roots.values() if root.resources]


def _held(verdict: Verdict, reason: str) -> Verdict:
    return replace(verdict, drift=None, unchecked=reason)

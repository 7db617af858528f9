"""Judges every resource of some states once, with no ledger."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from itertools import zip_longest

from azdrift.arm.client import Arm
from azdrift.compare.rules import Rules
from azdrift.model.claims import Claim
from azdrift.model.declared import Declared, State
from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed
from azdrift.model.findings import Verdict
from azdrift.model.ids import ResourceId
from azdrift.model.retries import backoff
from azdrift.readers.choice import Readers
from azdrift.readers.listing import FEWEST_ROOTS, LISTINGS, listed_bodies, reads_bodies
from azdrift.readers.registry import claims_in
from azdrift.readers.sources import Reading
from azdrift.watch.impacts import Impacts
from azdrift.watch.judge import CONFIRM_SECONDS, Judgement, judge

ATTEMPTS = 4
LONGEST_WAIT = 120.0
# For all of a scan's findings together.
IMPACT_SECONDS = 15.0


# Told how many roots are done, and of how many. Called from any thread.
Progress = Callable[[int, int], None]


class _Listed:
    """One lane's list. Its first pages are judged while the later ones are on their way."""

    def __init__(self, suffices: bool) -> None:
        self.suffices = suffices
        self._bodies: dict[str, JsonObject] = {}
        self._ended = False
        self._changed = threading.Condition()

    def fetch(self, arm: Arm, roots: Sequence[str]) -> None:
        """As much as can be listed. The rest is read singly."""
        try:
            # The budget waits out a 429, and being told to slow down is no reason for more calls.
            for _ in range(2):
                try:
                    for page in listed_bodies(arm, roots):
                        with self._changed:
                            self._bodies |= page
                            self._changed.notify_all()
                except ReadFailed as failure:
                    if failure.status == 429:
                        continue
                return
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def take(self, root: str) -> JsonObject | None:
        with self._changed:
            self._changed.wait_for(lambda: self._ended or root in self._bodies)
            return self._bodies.pop(root, None)


@dataclass
class _Root:
    key: str
    resources: dict[str, Declared] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    # The bodies of its lane's list, until the first round has used them.
    listed: _Listed | None = None


@dataclass(frozen=True)
class Rounds:
    connect: Callable[[], Arm]
    readers: Readers
    rules: Rules
    concurrency: int
    sleep: Callable[[float], None]
    progress: Progress

    def judge_all(self, states: Sequence[State]) -> dict[str, Verdict]:
        """In rounds: a later one confirms what was missing, and retries what failed in passing."""
        roots = _roots(states, self.readers)
        verdicts: dict[str, Verdict] = {}
        missing_before: set[str] = set()
        if not roots:
            return verdicts
        arm = self.connect()
        # Threads that only compute gain nothing by running together, and would crowd out the lists' threads.
        judging = threading.Lock()

        def check(root: _Root) -> Judgement:
            arguments = (arm, self.readers, list(root.resources.values()), root.claims, self.rules)
            listed, root.listed = root.listed, None
            if listed and (body := listed.take(root.key)):
                reading = Reading(arm, {root.key: body}, only_listed=listed.suffices)
                with judging if listed.suffices else nullcontext():
                    judgement = judge(*arguments, reading=reading)
                if not any(verdict.drift or verdict.unchecked for verdict in judgement.verdicts.values()):
                    return judgement
            return judge(*arguments)

        resources = {key: declared for root in roots for key, declared in root.resources.items()}
        attempts, done, total = 0, 0, len(roots)
        self.progress(done, total)
        with ThreadPoolExecutor(self.concurrency) as pool:
            roots = self._start_lists(pool, arm, roots)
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
                    else:
                        self.progress(done := done + 1, total)
                # Under throttling each round gets some way; only rounds that settle nothing count.
                attempts += len(again) == len(roots) or not attempts
                if not again or attempts == ATTEMPTS:
                    break
                self.sleep(max(wait, backoff(attempts, longest=LONGEST_WAIT) / 2))
                roots = again
        if done < total:
            self.progress(total, total)
        with closing(Impacts(self.readers)) as impacts:
            judged = [(resources[key], verdict) for key, verdict in verdicts.items()]
            return dict(zip(verdicts, impacts.add(arm, judged, IMPACT_SECONDS)[0], strict=True))

    def _start_lists(self, pool: ThreadPoolExecutor, arm: Arm, roots: Sequence[_Root]) -> list[_Root]:
        """Returns the roots in the order to check them: lanes in turn, so that all their quotas are used."""
        lanes: dict[tuple[str, str], list[_Root]] = {}
        for root in roots:
            resource = ResourceId.parse(root.key)
            lanes.setdefault((resource.subscription, resource.arm_type), []).append(root)
        for (subscription, arm_type), members in lanes.items():
            if subscription and arm_type in LISTINGS:
                wanted = [
                    root for root in members if any(reads_bodies(self.readers, root.resources.values()))
                ]
                if len(wanted) >= FEWEST_ROOTS:
                    listed = _Listed(LISTINGS[arm_type].suffices)
                    pool.submit(listed.fetch, arm, [root.key for root in wanted])
                    for root in wanted:
                        root.listed = listed
        in_turn = [root for turn in zip_longest(*lanes.values()) for root in turn if root]
        return sorted(in_turn, key=lambda root: root.listed is not None)


def _roots(states: Sequence[State], readers: Readers) -> list[_Root]:
    roots: dict[str, _Root] = {}
    for state in states:
        for declared, claim in claims_in(state):
            root = roots.setdefault(claim.root, _Root(claim.root))
            root.claims.append(claim)
            if declared.finding_id and not readers.why_not_compared(declared):
                root.resources[declared.finding_id] = declared
    return [root for root in roots.values() if root.resources]

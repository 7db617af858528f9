"""Runs one scan: loads the states, checks their resources, and holds back what an apply may have caused.

Imports are most of a clean scan's work, so what only a finding needs is imported when there is one.
"""

import functools
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from azdrift.arm.client import Arm
from azdrift.check.root import subject_of
from azdrift.compare.rules import Rules
from azdrift.model.declared import State
from azdrift.model.findings import Subject, Verdict
from azdrift.readers.choice import Readers
from azdrift.scan.checks import Checks, ShowProgress, roots_of
from azdrift.scan.report import Report
from azdrift.settings.schema import Settings
from azdrift.states.cache import StateCache
from azdrift.states.configurations import Looked
from azdrift.states.sources import Source
from azdrift.states.warnings import conflicts, whole_claims

# The states that could be read, by key.
Loaded = dict[str, tuple[Source, State]]


@dataclass(frozen=True)
class Scanner:
    connect: Callable[[], Arm]
    readers: Readers
    rules: Rules
    cache: StateCache
    settings: Settings
    sleep: Callable[[float], None] = time.sleep
    progress: ShowProgress = lambda _done, _total: None

    def scan(self, sources: Sequence[Source]) -> Report:
        report, connect = Report(), functools.cache(self.connect)
        loaded = self._load(sources, report)
        states = [state for _, state in loaded.values()]
        report.warnings += [f"{state.name}: {state.warning}" for state in states if state.warning]
        if len(states) > 1:
            shared = conflicts(whole_claims(states), {state.key: state.name for state in states})
            report.warnings += sorted(set().union(*shared.values()))
        verdicts = {}
        if roots := roots_of(states, self.readers):
            checks = Checks(connect(), self.readers, self.rules, roots, self.sleep, self.progress)
            verdicts = checks.run(self.settings.scan_concurrency)

        if any(verdict.drift for verdict in verdicts.values()):
            verdicts = self._without_applies(verdicts, loaded, report)
        for source, state in loaded.values():
            for declared in state.resources.values():
                verdict = verdicts.get(declared.finding_id)
                if verdict is None:
                    verdict = Verdict(partial=self.readers.why_not_compared(declared))
                    verdict = self.readers.fail_closed(declared, verdict)
                subject = subject_of(declared, state.name, source.owner, source.labels)
                report.verdicts.append((subject, verdict))
        if self.settings.looks_for_unmanaged:
            report.verdicts += self._unmanaged(connect, loaded, report)
        return report

    def _load(self, sources: Sequence[Source], report: Report) -> Loaded:
        loaded, looked = {}, Looked()
        for source in sources:
            copy = self.cache.as_listed(source, looked)
            if copy.state:
                loaded[source.key] = source, copy.state
            else:
                report.unreadable[source.name] = str(copy.error)
        blank = {
            state.name: f"{state.name}: holds no state yet" for _, state in loaded.values() if not state.size
        }
        if len(blank) == len(loaded):
            # Nothing would be compared, which is not the same as no drift.
            report.unreadable |= blank
        else:
            report.warnings += blank.values()
        return loaded

    def _without_applies(
        self, verdicts: Mapping[str, Verdict], loaded: Loaded, report: Report
    ) -> dict[str, Verdict]:
        from azdrift.scan.applies import hold_back, moving_states

        moving = moving_states(self.cache, loaded, report, self.settings.apply_wait_seconds)
        return {
            declared.finding_id: hold_back(declared, verdicts[declared.finding_id], moving, report)
            for _, state in loaded.values()
            for declared in state.resources.values()
            if declared.finding_id in verdicts
        }

    def _unmanaged(
        self, connect: Callable[[], Arm], loaded: Loaded, report: Report
    ) -> list[tuple[Subject, Verdict]]:
        from azdrift.scan.applies import moving_states
        from azdrift.unmanaged.scan import scan_unmanaged

        def unsettled() -> dict[str, frozenset[str]]:
            moving = moving_states(self.cache, loaded, report, self.settings.apply_wait_seconds).values()
            unreadable = dict.fromkeys(report.unreadable, frozenset[str]())
            return unreadable | {one.name: one.subscriptions for one in moving}

        states = [state for _, state in loaded.values()]
        return scan_unmanaged(connect, states, self.settings, self.rules, unsettled)

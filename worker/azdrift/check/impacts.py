"""Asks what the next apply would do, on threads of its own, so that a slow answer holds up no alert."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace

from azdrift.arm.client import Arm
from azdrift.logs import log
from azdrift.model.declared import Declared
from azdrift.model.errors import ReadFailed
from azdrift.model.findings import Drift, Impact, Kind, Verdict
from azdrift.readers.choice import Readers

_REMEMBERED = 4096


class Impacts:
    """Asks the provider about each drift once, and remembers the answers."""

    def __init__(self, readers: Readers) -> None:
        self._readers = readers
        self._threads = ThreadPoolExecutor(2, thread_name_prefix="impact")
        self._asked: OrderedDict[tuple[str, bytes], Future[Impact | None]] = OrderedDict()
        self._lock = threading.Lock()

    def add(
        self, arm: Arm, checked: Sequence[tuple[Declared, Verdict]], patience: float
    ) -> tuple[list[Verdict], bool]:
        """Adds to each verdict its impact, if that is known within `patience` seconds.

        Returns the verdicts, and whether any impact is still being worked out.
        """
        answers = [self._ask(arm, declared, verdict.drift) for declared, verdict in checked]
        # A question that was asked before has had its wait, and must not hold up this check too.
        wait([answer for answer, new in answers if answer and new], patience)
        verdicts, pending = [], False
        for (declared, verdict), (answer, _) in zip(checked, answers, strict=True):
            if answer and (drift := verdict.drift):
                if not answer.done():
                    pending = True
                elif impact := answer.result():
                    verdict = replace(verdict, drift=replace(drift, impact=impact))
                else:
                    with self._lock:
                        self._asked.pop((declared.finding_id, drift.evidence), None)
            verdicts.append(verdict)
        return verdicts, pending

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _ask(
        self, arm: Arm, declared: Declared, drift: Drift | None
    ) -> tuple[Future[Impact | None] | None, bool]:
        """Returns the answer to come, if there is anything to ask, and whether the question is new."""
        if not (drift and drift.kind is not Kind.DELETED and drift.live and self._readers.provider):
            return None, False
        key = (declared.finding_id, drift.evidence)
        with self._lock:
            if new := key not in self._asked:
                self._asked[key] = self._threads.submit(self._work_out, arm, declared, drift)
                if len(self._asked) > _REMEMBERED:
                    self._asked.popitem(last=False)
            return self._asked[key], new

    def _work_out(self, arm: Arm, declared: Declared, drift: Drift) -> Impact | None:
        assert self._readers.provider
        try:
            return self._readers.provider.impact(arm, declared, drift.live)
        except Exception as error:
            # Only our own messages are free of values.
            reason = str(error) if isinstance(error, ReadFailed) else type(error).__name__
            log.info("the impact is unknown", address=declared.address, reason=reason)
            return None

"""Deliveries that share a commit."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from azdrift.events.deliveries import Delivery, parse_delivery
from azdrift.server.ingest.intake import MOST_EVENTS, Intake
from tests.support.estate import GROUP
from tests.support.events import event


class SlowLedger:
    """Each commit waits for the test's word. It knows the resources whose names begin with `known`."""

    def __init__(self, pool):
        self.intake, self.commits, self._pool = Intake(self._commit), [], pool
        self._began, self._may_end = threading.Semaphore(0), threading.Semaphore(0)

    def deliver(self, *names):
        """Returns once the delivery is being committed, or waits for that."""
        body = json.dumps([event(f"{GROUP}-{name}") for name in names]).encode()
        waiting, is_first = len(self.intake._waiting), not self.commits
        answer = self._pool.submit(self.intake.take, parse_delivery(body, 0.0))
        if is_first:
            assert self._began.acquire(timeout=30)
        while not is_first and len(self.intake._waiting) == waiting:
            assert not answer.done()
        return answer

    def end_one_and_begin_the_next(self):
        self._may_end.release()
        assert self._began.acquire(timeout=30)

    def end_all(self):
        self._may_end.release(100)

    def _commit(self, delivery):
        if not delivery.writes:
            return []
        names = [write.root.rpartition("-")[2] for write in delivery.writes]
        self.commits.append(names)
        self._began.release()
        assert self._may_end.acquire(timeout=30)
        if "poison" in names:
            raise ValueError
        return [write for write, name in zip(delivery.writes, names, strict=True) if name.startswith("known")]


@pytest.fixture
def ledger():
    with ThreadPoolExecutor(8) as pool:
        ledger = SlowLedger(pool)
        yield ledger
        ledger.end_all()


def test_deliveries_that_arrive_during_a_commit_share_the_next_and_are_answered_after_it(ledger):
    first, *others = (
        ledger.deliver(*names) for names in (["a"], ["known1", "b", "known2"], ["c"], ["known3"])
    )
    ledger.end_one_and_begin_the_next()
    assert first.result() == 0
    assert not any(answer.done() for answer in others)
    ledger.end_all()
    assert [answer.result() for answer in others] == [2, 0, 1]
    assert ledger.commits == [["a"], ["known1", "b", "known2", "c", "known3"]]


@pytest.mark.parametrize(
    "names", [("a", "poison", "known"), ("a", "known", "poison"), ("poison", "a", "known")]
)
def test_a_delivery_never_fails_for_the_fault_of_another(ledger, names):
    answers = {name: ledger.deliver(name) for name in names}
    ledger.end_all()
    assert (answers["a"].result(), answers["known"].result()) == (0, 1)
    assert isinstance(answers["poison"].exception(), ValueError)


def test_a_commit_holds_only_so_many_events_unless_one_delivery_has_more(ledger):
    sizes = (1, MOST_EVENTS - 1, 1, 1, MOST_EVENTS + 1)
    answers = [ledger.deliver(*["known"] * size) for size in sizes]
    ledger.end_all()
    assert tuple(answer.result() for answer in answers) == sizes
    assert list(map(len, ledger.commits)) == [1, MOST_EVENTS, 1, MOST_EVENTS + 1]


def test_a_handshake_does_not_wait_for_the_ledger(ledger):
    busy = ledger.deliver("a")
    assert ledger.intake.take(Delivery(validation_code="c0de")) == 0
    assert not busy.done()

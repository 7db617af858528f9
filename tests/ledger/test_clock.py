"""A clock that steps, or differs between hosts, stops no work."""

import time

import pytest
from sqlalchemy import update

from azdrift.ledger import buckets, due, rate_limits, timers, unmanaged
from azdrift.ledger.clock import Clock
from azdrift.ledger.tables.work import roots
from tests.support.estate import INLINE_GROUP

HOUR, YEAR = 3600, 365 * 24 * 3600


@pytest.fixture
def clock(bench):
    clock = Clock(lambda: bench.now)
    clock.keep(bench.watcher.ledger)
    return clock


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(("forward", "back"), [(0, 20), (0, HOUR), (YEAR, YEAR)])
def test_checks_notices_and_sweeps_go_on_after_a_step_back(bench, clock, forward, back, restart):
    ledger, watcher = bench.watcher.ledger, bench.watcher
    bench.work(after=forward)
    bench.change(INLINE_GROUP, "/tags/env", "one")
    bench.edit(INLINE_GROUP, "/properties/securityRules/0/properties/sourceAddressPrefix", "203.0.113.9")
    bench.announce(INLINE_GROUP)
    # A worker has died with a lease, and both Azure and the receiver have asked for a pause.
    with ledger.transaction() as connection:
        connection.execute(update(roots).values(lease_token="dead", lease_until=bench.now + 5))
        rate_limits.pause(connection, "webhook", bench.now + 5)
    watcher.arm.budget.pause(INLINE_GROUP.split("/")[2], 5)
    clock.keep(ledger)
    sent = len(bench.receiver.notices)

    bench.now -= back
    (Clock(lambda: bench.now) if restart else clock).keep(ledger)
    assert bench.work(after=4) == 0
    assert bench.work(after=15) == 1
    assert len(bench.receiver.notices) == sent + 1
    assert bench.work(after=watcher.settings.sweep_seconds) > 1


def test_a_rescan_after_a_step_back_is_not_done_before_its_checks(bench, clock):
    bench.now -= HOUR
    clock.keep(bench.watcher.ledger)
    rescan = bench.http.post("/api/v1/rescans", json={}).json()
    assert rescan["status"] == "running"
    assert bench.work()
    assert bench.http.get(f"/api/v1/rescans/{rescan['id']}").json()["status"] == "done"


def test_the_sweep_for_unmanaged_resources_goes_on_after_a_step_back(bench, clock):
    ledger = bench.watcher.ledger
    with ledger.transaction() as connection:
        unmanaged.watch(connection, {"ours": []}, bench.now)
        unmanaged.finish(connection, unmanaged.take(connection, "ours", bench.now), bench.now + 300)
    bench.now -= HOUR
    clock.keep(ledger)
    with ledger.reading() as connection:
        assert unmanaged.due(connection, bench.now + 301) == ["ours"]


def test_a_step_forward_and_back_between_two_looks_is_noticed(bench, clock):
    bench.now += YEAR
    with bench.watcher.ledger.transaction() as connection:
        due.mark(connection, [INLINE_GROUP.lower()], clock(), due.Priority.EVENT)
    bench.now -= YEAR
    clock.keep(bench.watcher.ledger)
    bench.now += 1
    assert bench.watcher.scheduler.work_next()


def test_a_deadline_that_was_in_hand_during_the_step_is_moved_too(bench, clock):
    ledger, before = bench.watcher.ledger, bench.now
    bench.now -= YEAR
    clock.keep(ledger)
    bench.watcher.arm.budget.pause("late", before - bench.now)
    bench.now += 30
    clock.keep(ledger)
    with ledger.reading() as connection:
        assert buckets.in_use(connection, bench.now) == {}


def test_hosts_on_postgresql_use_its_time_and_move_deadlines_when_it_steps(idle, postgres_url):
    ledger = idle.another_process(database_url=postgres_url).ledger
    for skew in (HOUR, -HOUR):
        clock = Clock(lambda skew=skew: time.time() + skew)
        clock.keep(ledger)
        assert clock() == pytest.approx(time.time(), abs=10)
    with ledger.transaction() as connection:
        timers.set_due(connection, "clock", time.time() + HOUR)
        timers.set_due(connection, "sweep", time.time() + HOUR + 100)
    clock.keep(ledger)
    with ledger.reading() as connection:
        assert timers.due_at(connection, "sweep") == pytest.approx(time.time() + 100, abs=10)

"""Sweeps list short partitions, and hand a listed body to the check that makes the further calls."""

import pytest

from azdrift.ledger import progress
from azdrift.sandbox.messages import Response
from tests.check.sweeping import LIST, Swept, answer_lists_with, names_read, retagged
from tests.support.fleet import Fleet

ACCOUNTS = "storageAccounts"


def test_short_lists_are_used_after_the_first_sweep_and_share_one_audit(idle):
    fleet = Fleet()
    for subscription in range(3):
        fleet.add("security_group", 2, subscription=subscription, first=2 * subscription)
    swept = Swept(idle, fleet)
    for _ in range(2):
        swept.sweep()
        read = names_read(swept.sandbox)
        assert (read.count(LIST), len(read), swept.drifted()) == (3, 3 + 1, [])


def test_a_first_sweep_trusts_no_short_list(idle):
    fleet = Fleet().add("security_group", 2)
    stale, fleet.bodies = fleet.bodies, [retagged(fleet.bodies[0]), fleet.bodies[1]]
    answer_lists_with(idle.sandbox, lambda _: Response(body={"value": stale}))
    assert Swept(idle, fleet).drifted() == [fleet.ids[0]]


def test_a_short_list_that_lags_is_found_out(idle):
    fleet = Fleet().add("security_group", 3)
    swept = Swept(idle, fleet)
    answer_lists_with(swept.sandbox, lambda _: Response(body={"value": fleet.bodies}))
    swept.sandbox.load(map(retagged, fleet.bodies))
    swept.sweep()
    assert sorted(swept.drifted()) == fleet.ids


def test_a_short_list_that_saves_nothing_is_tried_once_a_day(idle):
    swept = Swept(idle, Fleet().add("security_group", 2))
    swept.sandbox.faults.fail(f"{LIST}?", 403)
    for _ in range(3):
        swept.sweep()
    read = names_read(swept.sandbox)
    assert (read.count(LIST), len(read)) == (1, 1 + 3 * 2)
    swept.work(after=24 * 3600)
    swept.sweep()
    assert names_read(swept.sandbox).count(LIST) == 1


@pytest.fixture
def accounts(idle):
    """Six storage accounts, each of which also needs reads of its services."""
    return Swept(idle, Fleet().add("storage", 6))


def list_accounts(swept):
    """Starts a sweep, and stops it between the list and the accounts' own checks."""
    swept.bench.now += 3600
    swept.watcher.keep_up()
    assert swept.watcher.scheduler.work_next()
    assert names_read(swept.sandbox) == [ACCOUNTS]


def own_reads(swept):
    return [name for name in names_read(swept.sandbox) if name.startswith("stshopdata")]


def test_a_listed_body_spares_a_root_with_parts_its_own_read_unless_it_differs(accounts):
    accounts.bench.edit(accounts.ids[2], "/tags", {"env": "test"})
    accounts.sweep()
    assert (own_reads(accounts), accounts.drifted()) == (["stshopdata2"], [accounts.ids[2]])


def test_a_check_from_a_listed_body_counts_from_the_time_of_the_list(accounts):
    list_accounts(accounts)
    listed_at = accounts.bench.now
    accounts.work(after=10)
    [checks] = accounts.ask(progress.checks_by_state).values()
    assert checks.oldest == listed_at


def test_an_event_after_the_list_is_not_answered_by_the_listed_body(accounts):
    list_accounts(accounts)
    accounts.bench.edit(accounts.ids[2], "/tags", {"env": "test"})
    accounts.bench.announce(accounts.ids[2])
    accounts.work()
    assert (own_reads(accounts), accounts.drifted()) == (["stshopdata2"], [accounts.ids[2]])


def test_a_listed_body_is_not_used_once_it_is_old(accounts):
    list_accounts(accounts)
    accounts.work(after=301)
    assert len(own_reads(accounts)) == 6


def test_roots_with_parts_have_their_own_reads_once_a_day(accounts):
    accounts.sweep()
    assert own_reads(accounts) == []
    accounts.work(after=24 * 3600)
    assert len(own_reads(accounts)) == 6


def test_a_partition_too_small_for_a_list_is_checked_in_its_turn(idle):
    fleet = Fleet().add("security_group", 1).add("automation", 5)
    swept = Swept(idle, fleet)
    idle.now += 3600
    swept.watcher.keep_up()
    for _ in range(2):
        assert swept.watcher.scheduler.work_next()
        idle.now += 2
    assert "nsg-inline0" in names_read(swept.sandbox)

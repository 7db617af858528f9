"""Sweeps list short partitions, and hand a listed body to the check that makes the further calls."""

import pytest
from sqlalchemy import select, update

from azdrift.ledger import partitions, progress
from azdrift.ledger.due import Priority, partition_of
from azdrift.ledger.partitions import Partition
from azdrift.ledger.tables.work import roots
from azdrift.sandbox.messages import Response
from tests.check.sweeping import LIST, Swept, answer_lists_with, names_read, retagged
from tests.support.estate import GROUP, state_of
from tests.support.fleet import Fleet

ACCOUNTS, AUDITED = "storageAccounts", "stshopdata5"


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
    assert names_read(swept.sandbox) == [ACCOUNTS, AUDITED]


def own_reads(swept):
    return [name for name in names_read(swept.sandbox) if name.startswith("stshopdata")]


def test_a_listed_body_spares_a_root_with_parts_its_own_read_unless_it_differs(accounts):
    accounts.bench.edit(accounts.ids[2], "/tags", {"env": "test"})
    accounts.sweep()
    assert (own_reads(accounts), accounts.drifted()) == (["stshopdata2", AUDITED], [accounts.ids[2]])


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


def test_a_listed_body_is_not_used_after_a_later_list_has_answered_an_event(accounts):
    list_accounts(accounts)
    accounts.bench.now += 1
    accounts.bench.edit(accounts.ids[2], "/tags", {"env": "test"})
    accounts.bench.announce(accounts.ids[2])
    # Another process takes the event into a list, which finds the change and leaves the root to its check.
    with accounts.watcher.ledger.transaction() as connection:
        connection.execute(update(roots).values(priority=Priority.STORM, needs_read=False))
        storm = Partition(Priority.STORM, partition_of(accounts.ids[2].lower()))
        lease = partitions.lease_for_list(connection, storm, accounts.bench.now, 1, 1)
        partitions.release(connection, lease, lease.roots, needs_read=True)
    accounts.work()
    assert accounts.drifted() == [accounts.ids[2]]


def test_a_listed_body_is_not_used_once_it_is_old(accounts):
    list_accounts(accounts)
    accounts.work(after=301)
    assert len(own_reads(accounts)) == 6


def test_roots_with_parts_have_their_own_reads_once_a_day(accounts):
    accounts.sweep()
    assert own_reads(accounts) == [AUDITED]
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


def test_a_list_does_not_restart_a_check_that_was_cut_short(idle):
    networks = [f"{GROUP}/providers/Microsoft.Network/virtualNetworks/net{number}" for number in range(5)]
    parts = [f"{network}/parts/{network[-1]}-{number:02}" for network in networks for number in range(12)]
    declared = {"type": "Microsoft.Network/any@2024-05-01", "body": {"properties": {}}}
    idle.sandbox.load([{"id": each, "properties": {}} for each in networks + parts], replace=True)
    idle.save(state_of(*((f"azapi_resource.p{n}", declared | {"id": id}) for n, id in enumerate(parts))))
    idle.start()

    def be_slow(_request):
        idle.now += 1

    idle.sandbox.routes.append(be_slow)
    for network in networks:
        idle.announce(network)
    for _ in networks:
        assert idle.watcher.scheduler.work_next()
    idle.sandbox.routes.remove(be_slow)
    first = idle.read()
    assert len(first) == len(networks)

    idle.work(after=10)
    assert sorted(first + idle.read()) == [part.rpartition("/")[2] for part in parts]


def test_daily_reads_stay_owed_after_a_check_that_broke_off(accounts, monkeypatch):
    def owing(connection):
        return connection.scalars(select(roots.c.owes_reads)).all()

    with monkeypatch.context() as patch:
        patch.setattr("azdrift.server.leased_check.check_root", lambda *_: 1 / 0)
        accounts.work(after=24 * 3600)
    assert accounts.ask(owing) == [True] * 6
    accounts.work(after=60)
    assert accounts.ask(owing) == [False] * 6

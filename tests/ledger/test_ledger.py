"""What must hold on both databases, with real concurrency."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from azdrift.arm.budget import Budget
from azdrift.events.deliveries import parse_delivery
from azdrift.ledger import due, events, lanes, upkeep
from azdrift.ledger.buckets import LedgerBuckets
from azdrift.ledger.database import Ledger
from azdrift.ledger.tables import metadata
from azdrift.model.errors import InputError, ReadFailed
from azdrift.watch.events.ingest import ingest
from tests.support.events import event
from tests.support.servers import free_port


@pytest.fixture(params=["sqlite", "postgresql"])
def connect(request, tmp_path):
    """Each call opens the same ledger as another process would."""
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    opened = []

    def another():
        opened.append(
            ledger := Ledger.on_postgresql(url) if url else Ledger.in_file(tmp_path / "ledger.sqlite")
        )
        return ledger

    yield another
    for ledger in opened:
        ledger.close()


def together(action, ledgers):
    with ThreadPoolExecutor(len(ledgers)) as pool:
        return list(pool.map(action, ledgers))


def test_the_migrations_build_exactly_the_tables(connect):
    with connect().reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_each_root_goes_to_one_worker(connect):
    ledgers, roots = (
        [connect() for _ in range(4)],
        [f"/subscriptions/s/resourcegroups/{number:03}" for number in range(60)],
    )
    lane = lanes.Lane(due.Priority.SWEEP, due.lane_of(roots[0]))
    with ledgers[0].transaction() as connection:
        due.add(connection, roots)

    def mark_and_drain(ledger):
        with ledger.transaction() as connection:
            due.mark(connection, roots, 1.0, lane.priority)
        taken = []
        while True:
            with ledger.transaction() as connection:
                lease = lanes.take(connection, lane, 1.0, needs_read=False)
            if lease is None:
                return taken
            taken.append(lease.root)

    # The last round collects any root that all had skipped while it was being marked.
    rounds = [*together(mark_and_drain, ledgers), mark_and_drain(ledgers[0])]
    assert sorted(root for taken in rounds for root in taken) == roots


def test_servers_that_get_one_event_at_once_record_one_writer(connect):
    ledgers, root = [connect() for _ in range(4)], "/subscriptions/s/resourcegroups/g"
    with ledgers[0].transaction() as connection:
        due.add(connection, [root])
    odd = event(root, by="a\0b\ud800") | {"id": "c\0d"}
    delivery = parse_delivery(json.dumps([odd, odd, *(event(root) for _ in range(600))]).encode(), 1.0)

    assert together(lambda ledger: len(ingest(ledger, delivery, 2.0)), ledgers) == [602] * 4
    with ledgers[0].reading() as connection:
        first, *others = events.writers_of(connection, root)
    assert len(others) == 600
    assert (first.event_id, first.actor["name"]) == ("c\N{REPLACEMENT CHARACTER}d", "a\0b\ud800")
    assert (first.succeeded, first.tags_only, first.received_at) == (True, False, 2.0)


def test_a_timer_fires_for_one_process(connect):
    ledgers = [connect() for _ in range(4)]
    with ledgers[0].transaction() as connection:
        upkeep.set_timer(connection, "sweep", 1.0)

    def take(ledger):
        with ledger.transaction() as connection:
            return upkeep.take_timer(connection, "sweep", 1.0, 60.0)

    assert sorted(together(take, ledgers)) == [False, False, False, True]


def test_workers_share_one_budget_for_each_subscription(connect):
    def spend(ledger, subscription="a"):
        budget = Budget(LedgerBuckets(ledger), reads_per_second=2, patience=0, clock=lambda: 1000.0)
        for reads in range(100):
            try:
                budget.take(subscription)
            except ReadFailed:
                return reads
        return 100

    ledgers = [connect() for _ in range(4)]
    assert sum(together(spend, ledgers)) == spend(ledgers[0], "b") == 21


def test_a_ledger_of_a_later_release_is_refused_and_left_alone(connect):
    ledger = connect()
    with ledger.transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="written by a later azdrift"):
        connect()
    with ledger.reading() as connection:
        assert connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == "9999"


def test_a_file_that_is_no_ledger_is_named_and_left_alone(tmp_path):
    path = tmp_path / "ledger.sqlite"
    path.write_text("my notes\n" * 100)
    with pytest.raises(InputError, match=r"ledger\.sqlite: file is not a database"):
        Ledger.in_file(path)
    assert path.read_text() == "my notes\n" * 100


def test_a_database_that_is_down_is_named_without_its_password():
    with pytest.raises(InputError, match=r"PostgreSQL database drift: .*refused") as refusal:
        Ledger.on_postgresql(f"postgres://me:CANARY@127.0.0.1:{free_port()}/drift")
    assert "CANARY" not in str(refusal.value)


def test_an_unescaped_at_sign_does_not_put_the_password_in_the_error():
    with pytest.raises(InputError, match=r"^database_url: write an @ within the password as %40$"):
        Ledger.on_postgresql("postgresql://me:P@CANARY@127.0.0.1/drift")

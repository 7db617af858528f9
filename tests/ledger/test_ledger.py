"""What must hold on both databases, with real concurrency."""

import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy.event import listen

from azdrift.arm.budget import Budget
from azdrift.events.deliveries import parse_delivery
from azdrift.ledger import due, events, partitions, timers
from azdrift.ledger.buckets import LedgerBuckets
from azdrift.ledger.database import Ledger
from azdrift.model.errors import InputError, ReadFailed
from azdrift.server.ingest.events import ingest
from tests.support.events import event
from tests.support.servers import free_port


def together(action, ledgers):
    with ThreadPoolExecutor(len(ledgers)) as pool:
        return list(pool.map(action, ledgers))


def test_the_roots_in_a_scope_are_found_by_an_index_in_any_language(connect):
    group = "/subscriptions/s/resourcegroups/g"
    inside = [group, f"{group}/providers/a/b/c", f"{group}/providers/a/b/é", f"{group}/~"]
    beside = [group[:-1], *(f"{group}{end}/providers/a/b/c" for end in "-_.%~+&0(é")]
    statements = []
    with connect().transaction() as connection:
        explain = "EXPLAIN QUERY PLAN"
        if connection.dialect.name == "postgresql":
            explain = "EXPLAIN"
            connection.exec_driver_sql('ALTER TABLE roots ALTER root TYPE text COLLATE "en-US-x-icu"')
        due.add(connection, [*inside, *beside, *(f"{group[:-1]}{number}" for number in range(2000))])
        listen(connection, "before_cursor_execute", lambda *call: statements.append(call[2:4]))
        assert sorted(due.within(connection, group)) == sorted(inside)
        plan = connection.exec_driver_sql(f"{explain} {statements[0][0]}", statements[0][1]).all()
        assert not re.search("Seq Scan|SCAN", str(plan)), plan
        assert len(due.within(connection, "")) == len(inside) + len(beside) + 2000


def test_each_root_goes_to_one_worker(connect):
    ledgers, roots = (
        [connect() for _ in range(4)],
        [f"/subscriptions/s/resourcegroups/{number:03}" for number in range(60)],
    )
    partition = partitions.Partition(due.Priority.SWEEP, due.partition_of(roots[0]))
    with ledgers[0].transaction() as connection:
        due.add(connection, roots)

    def mark_and_drain(ledger):
        with ledger.transaction() as connection:
            due.mark(connection, roots, 1.0, partition.priority)
        taken = []
        while True:
            with ledger.transaction() as connection:
                lease = partitions.take(connection, partition, 1.0, needs_read=False)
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
        timers.set_due(connection, "sweep", 1.0)

    def take(ledger):
        with ledger.transaction() as connection:
            return timers.take(connection, "sweep", 1.0, 60.0)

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


def test_every_new_ledger_has_its_indexes_in_one_order(tmp_path):
    with closing(Ledger.in_file(tmp_path / "ledger.sqlite")) as ledger, ledger.reading() as connection:
        made = "SELECT tbl_name, name FROM sqlite_master WHERE type = 'index' AND sql NOT NULL ORDER BY rowid"
        indexes = connection.exec_driver_sql(made).all()
    assert indexes == sorted(indexes) != []


def test_another_programs_table_is_not_taken_for_ours(tmp_path):
    with closing(sqlite3.connect(tmp_path / "ledger.sqlite")) as theirs:
        theirs.execute("CREATE TABLE events (title)")
        with pytest.raises(InputError, match="table events already exists"):
            Ledger.in_file(tmp_path / "ledger.sqlite")
        assert theirs.execute("SELECT name FROM sqlite_master").fetchall() == [("events",)]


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

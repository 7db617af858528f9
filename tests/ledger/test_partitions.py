"""Finding the partitions that have work, which a sweep does again after each list."""

import random

import pytest
from sqlalchemy import insert
from sqlalchemy.event import listen

from azdrift.ledger import partitions
from azdrift.ledger.due import Priority
from azdrift.ledger.tables.work import roots

NOW = 100.0


def add(connection, names, partition, priority, due_at, needs_read=False):
    row = {"partition": partition, "priority": int(priority), "due_at": due_at, "needs_read": needs_read}
    connection.execute(insert(roots), [row | {"root": str(name)} for name in names])


@pytest.mark.parametrize("priorities", [partitions.URGENT, partitions.BULK])
def test_a_partition_has_work_if_any_of_its_roots_is_due(connect, priorities):
    chance, expected = random.Random(1), set()
    names = ["", " ", "é x", "E x", *(f"s{number % 7} t/{number}" for number in range(40))]
    with connect().transaction() as connection:
        assert partitions.with_work(connection, NOW, priorities) == []
        for number in range(400):
            partition = partitions.Partition(chance.choice(list(Priority)), chance.choice(names))
            due_at = chance.choice([None, NOW - 1, NOW, NOW + 1, NOW + 2])
            add(
                connection,
                [number],
                partition.name,
                partition.priority,
                due_at,
                needs_read=chance.random() < 0.5,
            )
            if partition.priority in priorities and due_at is not None and due_at <= NOW:
                expected.add(partition)
        assert sorted(partitions.with_work(connection, NOW, priorities)) == sorted(expected)


def work_of_finding_them(connection):
    """SQLite's instructions, or PostgreSQL's pages."""
    if connection.dialect.name == "sqlite":
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
        partitions.with_work(connection, NOW, partitions.BULK)
        connection.connection.set_progress_handler(None, 1)
        return len(steps)
    sent = []
    listen(connection, "before_cursor_execute", lambda *call: sent.append(call[2:4]), once=True)
    partitions.with_work(connection, NOW, partitions.BULK)
    statement, parameters = sent[0]
    (report,) = connection.exec_driver_sql(
        f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {statement}", parameters
    ).scalar_one()
    return report["Plan"]["Shared Hit Blocks"] + report["Plan"]["Shared Read Blocks"]


@pytest.mark.parametrize("is_analysed", [False, True])
def test_finding_them_does_not_grow_with_the_roots_of_a_partition(connect, is_analysed):
    work = []
    with connect().transaction() as connection:
        for numbers in (range(200), range(200, 5000)):
            for partition, due_at in (("a", NOW), ("b", NOW + 1), ("c", None), ("d", NOW - 1)):
                names = [f"/subscriptions/{partition}/resourcegroups/{number}" for number in numbers]
                add(connection, names, partition, Priority.SWEEP, due_at)
            if is_analysed:
                connection.exec_driver_sql("ANALYZE")
            work.append(work_of_finding_them(connection))
    assert 0 < work[1] < 2 * work[0]

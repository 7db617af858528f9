"""A worker that freezes while it holds rows that every other needs."""

from contextlib import closing

import pytest
from psycopg.adapt import Dumper
from sqlalchemy.exc import DBAPIError

from azdrift.ledger import due
from azdrift.ledger.database import Ledger


def test_one_that_freezes_between_the_rows_of_a_statement_loses_its_locks(postgres_url):
    taken = []

    class Freezing(Dumper):
        """The driver calls this once it has sent the row before."""

        def dump(self, _value):
            with other.transaction() as connection:
                connection.exec_driver_sql("SET LOCAL lock_timeout = '20s'")
                taken.extend(connection.exec_driver_sql("SELECT full_at FROM budgets FOR UPDATE").scalars())
            return b"2"

    def freeze(ledger):
        with ledger.transaction() as connection:
            connection.connection.adapters.register_dumper(complex, Freezing)
            connection.exec_driver_sql("SELECT 1 FROM budgets FOR UPDATE")
            timeout = "idle_in_transaction_session_timeout"
            assert connection.exec_driver_sql(f"SHOW {timeout}").scalar() == "1min"
            connection.exec_driver_sql(f"SET {timeout} = '1s'")
            connection.exec_driver_sql("UPDATE budgets SET full_at = %s", [(1.0,), (1j,)])

    with (
        closing(Ledger.on_postgresql(postgres_url)) as frozen,
        closing(Ledger.on_postgresql(postgres_url)) as other,
    ):
        with frozen.transaction() as connection:
            connection.exec_driver_sql("INSERT INTO budgets VALUES ('s', 0)")
        with pytest.raises(DBAPIError):
            freeze(frozen)
    assert taken == [0.0]


def test_many_rows_are_still_added_in_one_statement(postgres_url):
    with closing(Ledger.on_postgresql(postgres_url)) as ledger, ledger.transaction() as connection:
        due.add(connection, [f"/subscriptions/s/resourcegroups/{number}" for number in range(300)])
        # `cmin` numbers the statements of a transaction.
        added = connection.exec_driver_sql("SELECT count(*), count(DISTINCT cmin::text) FROM roots").one()
    assert added == (300, 1)

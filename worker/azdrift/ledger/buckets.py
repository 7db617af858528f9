"""Stores the token buckets of the read budget, which all workers share."""

from collections.abc import Callable, Mapping, Sequence

from sqlalchemy import Connection, bindparam, select

from azdrift.ledger.database import Ledger
from azdrift.ledger.statements import add_new, upsert
from azdrift.ledger.tables.work import budgets

_READ = select(budgets).where(budgets.c.subscription.in_(bindparam("keys", expanding=True)))
_LOCK = select(budgets.c.full_at).where(budgets.c.subscription == bindparam("key")).with_for_update()


class LedgerBuckets:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._write = upsert(ledger.engine, budgets, lambda new: {"full_at": new.full_at})

    def update(
        self, keys: Sequence[str], change: Callable[[Mapping[str, float]], Mapping[str, float]]
    ) -> Mapping[str, float]:
        with self._ledger.transaction(durable=False) as connection:
            # The subscription's own row stands for all of its buckets. SQLite has locked everything.
            if connection.dialect.name != "sqlite":
                while connection.scalar(_LOCK, {"key": keys[0]}) is None:
                    add_new(connection, budgets, [{"subscription": keys[0], "full_at": 0.0}])
            full_at = dict.fromkeys(keys, 0.0)
            full_at.update(connection.execute(_READ, {"keys": keys}).all())
            changed = change(full_at)
            if changed:
                rows = [{"subscription": key, "full_at": moment} for key, moment in changed.items()]
                connection.execute(self._write, rows)
        return {**full_at, **changed}


def in_use(connection: Connection, now: float) -> dict[str, float]:
    """Returns the buckets that are not full, and when they will be."""
    return dict(connection.execute(select(budgets).where(budgets.c.full_at > now)).all())

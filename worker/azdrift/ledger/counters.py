"""Counters that all processes share. Counting is in memory, so a crash loses what was not yet flushed."""

import json
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass

from sqlalchemy import Connection, select

from azdrift.ledger.statements import upsert
from azdrift.ledger.tables.work import counters

FLUSH_SECONDS = 2.0


@dataclass(frozen=True)
class Count:
    name: str
    labels: dict[str, str]
    value: float


class Counters:
    def __init__(self, transaction: Callable[[], AbstractContextManager[Connection]]) -> None:
        self._transaction = transaction
        self._pending: Counter[tuple[str, tuple[tuple[str, str], ...]]] = Counter()
        self._lock = threading.Lock()

    def count(self, name: str, labels: Mapping[str, str] | None = None, amount: int = 1) -> None:
        """Adds to a counter. Each set of labels gets a permanent row, so keep their values few."""
        with self._lock:
            self._pending[name, tuple(sorted((labels or {}).items()))] += amount

    def flush(self, now: float) -> None:
        with self._lock:
            pending, self._pending = self._pending, Counter()
        # The rows are sorted, so that all processes lock them in one order.
        rows = [
            {"name": name, "labels": json.dumps(dict(labels)), "value": amount, "updated_at": now}
            for (name, labels), amount in sorted(pending.items())
            if amount
        ]
        if not rows:
            return
        try:
            with self._transaction() as connection:
                add = upsert(
                    connection,
                    counters,
                    lambda new: {"value": counters.c.value + new.value, "updated_at": new.updated_at},
                )
                connection.execute(add, rows)
        except Exception:
            with self._lock:
                self._pending.update(pending)
            raise


def all_counts(connection: Connection) -> list[Count]:
    rows = connection.execute(select(counters).order_by(counters.c.name, counters.c.labels))
    return [Count(row.name, json.loads(row.labels), row.value) for row in rows]

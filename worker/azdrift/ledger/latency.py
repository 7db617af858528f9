"""Counts how long after its event each notice arrived, in counters that add up to a histogram."""

from sqlalchemy import Connection, bindparam, select

from azdrift.ledger.counters import Counters
from azdrift.ledger.deliveries import Notice
from azdrift.ledger.tables.findings import findings

# These are the upper bounds of the histogram's buckets, in seconds.
BOUNDS = (0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 15.0, 60.0, 300.0, 3600.0, float("inf"))

_RECEIVED = select(findings.c.received_at).where(
    findings.c.id == bindparam("about"), findings.c.updated_at == bindparam("made")
)


def count_delivery(counters: Counters, connection: Connection, notice: Notice, now: float) -> None:
    """Counts a delivery. A notice that was held back waited on purpose, so its latency is left out."""
    counters.count("deliveries", {"receiver": notice.receiver})
    received_at = connection.scalar(_RECEIVED, {"about": notice.finding_id, "made": notice.created_at})
    if received_at is not None:
        seconds = max(0.0, now - received_at)
        counters.count("latency", {"bound": str(next(bound for bound in BOUNDS if seconds <= bound))})
        counters.count("latency_milliseconds", amount=round(seconds * 1000))

"""Defines the ledger's tables as they are after the latest migration.

Every change here needs a new revision in `ledger/migrations`. Times are seconds since the epoch.
"""

from azdrift.ledger.tables import access, findings, index, notify, outbox, work
from azdrift.ledger.tables.columns import metadata

__all__ = [
    "access",
    "findings",
    "index",
    "metadata",
    "notify",
    "outbox",
    "work",
]

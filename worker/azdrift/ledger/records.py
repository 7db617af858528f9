"""Turns the ledger's records into the JSON that the API shows."""

from azdrift.model.documents import JsonObject
from azdrift.model.times import timestamp_or_none


def shown(record: object, *names: str) -> JsonObject:
    """Returns the named fields of a record, or all of them. A time is known by its name."""
    values = {name: getattr(record, name) for name in names or vars(record)}
    times = [name for name in values if name.rpartition("_")[2] in ("at", "since", "until")]
    return values | {name: timestamp_or_none(values[name]) for name in times}

"""Whether memory and the ledger stop growing while the changes go on."""

import time
from dataclasses import dataclass
from statistics import median

import psutil

from azdrift.ledger.tables import metadata
from tests.faults.rig import CLUSTER

MOST_MEGABYTES = 1024
# From the middle third of the stretch to the last.
MEGABYTES_SLACK = 8
ROWS_FACTOR, ROWS_SLACK = 1.3, 25


@dataclass(frozen=True)
class Sample:
    megabytes: dict
    rows: dict
    ledger_megabytes: float


def watch(rig, seconds):
    counting = " UNION ALL ".join(f"SELECT '{table}', count(*) FROM {table}" for table in metadata.tables)
    size = "pg_database_size('postgres')"
    if rig.setup != CLUSTER:
        size = "page_count * page_size FROM pragma_page_count, pragma_page_size"
    samples, end = [], time.monotonic() + seconds
    while time.monotonic() < end and not rig.stopping.wait(1):
        memory = {
            f"{child.role} {number}": psutil.Process(child.process.pid).memory_info().rss / 2**20
            for number, child in enumerate(sorted(rig.alive, key=lambda child: child.role))
        }
        samples.append(Sample(memory, dict(rig.rows(counting)), rig.rows(f"SELECT {size}")[0][0] / 2**20))
    return samples


def thirds(samples, measure):
    """The median in each third of the stretch."""
    size = len(samples) // 3
    return [median(map(measure, samples[start : start + size])) for start in (0, size, 2 * size)]


def violations(samples):
    for name in samples[0].megabytes:
        _, middle, last = thirds(samples, lambda sample, name=name: sample.megabytes[name])
        if last > min(middle + MEGABYTES_SLACK, MOST_MEGABYTES):
            yield f"the memory of {name} went from {middle:.0f} MB to {last:.0f} MB"
    for table in samples[0].rows:
        _, middle, last = thirds(samples, lambda sample, table=table: sample.rows[table])
        counts = [sample.rows[table] for sample in samples[len(samples) // 3 :]]
        # One that is never pruned keeps the rows of the rounds before, beside which its growth looks small.
        factor = 1 if counts == sorted(counts) else ROWS_FACTOR
        if last > middle * factor + ROWS_SLACK:
            yield f"the table {table} went from {middle:.0f} rows to {last:.0f}"


def figures(samples):
    measures = {f"{name}, MB": lambda it, name=name: it.megabytes[name] for name in samples[0].megabytes}
    measures |= {
        "ledger, rows": lambda it: sum(it.rows.values()),
        "ledger, MB": lambda it: it.ledger_megabytes,
    }
    for name, measure in measures.items():
        yield f"{name}: {', '.join(f'{round(value, 1):g}' for value in thirds(samples, measure))}"

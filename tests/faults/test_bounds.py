"""The soak's judgement of growth, on made-up samples."""

import pytest

from tests.faults.bounds import Sample, violations


def judged(rows=lambda second: 0, megabytes=lambda second: 160):
    return list(violations([Sample({"serve": megabytes(at)}, {"events": rows(at)}, 1) for at in range(120)]))


@pytest.mark.parametrize(
    "rows",
    [lambda at: 5000 + at, lambda at: 3 * at - 4 * (at % 5)],
    ids=["never pruned, and large already", "pruned too little"],
)
def test_a_table_that_keeps_growing_fails(rows):
    (violation,) = judged(rows)
    assert violation.startswith("the table events went from")


def test_a_table_that_levels_off_passes():
    assert judged(lambda at: min(at, 30) * 10 + at % 5 * 10) == []


def test_memory_must_level_off():
    assert judged(megabytes=lambda at: 160 + min(at, 50)) == []
    assert judged(megabytes=lambda at: 160 + at) == ["the memory of serve went from 220 MB to 260 MB"]


def test_steady_growth_is_told_from_a_level_that_is_reached():
    def growing_until(level):
        return judged(lambda at: min(at, level) * 3, lambda at: 100 + min(at, level) / 3)

    assert growing_until(30) == []
    memory, rows = growing_until(120)
    assert "memory of serve" in memory
    assert "table events" in rows

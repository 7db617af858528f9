"""Works out how completely each state was watched in a period, and where the gaps were."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from azdrift.ledger import watching
from azdrift.ledger.watching import Coverage, Uptime
from azdrift.server.audit.recorder import SILENT_SECONDS

NOT_RECORDED = "The ledger has no record of this time, so it does not count as watched."
NOT_RUNNING = "azdrift was not running, or was stuck waiting for its states or its ledger."
STALLED = "Work was due, and no worker did any."


@dataclass(frozen=True)
class Unwatched:
    """A time in which a state was not fully watched. If it names no state, nothing was watched."""

    start: float
    end: float
    cause: str
    state: str | None = None
    # The most resources that were unchecked at once.
    unchecked: int = 0


@dataclass(frozen=True)
class WatchedState:
    # Its last coverage within the period.
    last: Coverage
    start: float
    end: float
    # The share of its resources' time, from `start` to `end`, in which they were watched.
    share: float


@dataclass(frozen=True)
class WatchRecord:
    states: list[WatchedState]
    gaps: list[Unwatched]
    # How long the watcher was running and doing its work.
    seconds: float


def watching_during(
    connection: Connection, since: float, until: float, pruned_before: float, now: float
) -> WatchRecord:
    """Returns each state's watched share of the period, and the gaps in watching."""
    stretches = watching.all_uptime(connection)
    if stretches and now - stretches[-1].seen_at <= SILENT_SECONDS:
        stretches[-1] = replace(stretches[-1], seen_at=now)
    recorded_from = min(until, max(since, pruned_before, stretches[0].started_at if stretches else until))
    outages = [Unwatched(since, recorded_from, NOT_RECORDED), *_outages(stretches, recorded_from, until)]
    outages = [gap for gap in outages if gap.start < gap.end]

    def seconds_up(start: float, end: float) -> float:
        down = (min(end, gap.end) - max(start, gap.start) for gap in outages)
        return end - start - sum(seconds for seconds in down if seconds > 0)

    rows = watching.coverage_during(connection, recorded_from, until) if recorded_from < until else []
    if until == now:
        rows += watching.unlogged_coverage(connection, now)
    by_state = defaultdict[str, list[Coverage]](list)
    for row in rows:
        by_state[row.state].append(replace(row, at=max(row.at, recorded_from)))

    states, gaps = [], list(outages)
    for log in by_state.values():
        ends = [*(row.at for row in log[1:]), until]
        spans = [(row, end) for row, end in zip(log, ends, strict=True) if row.resources is not None]
        if spans:
            watched = sum(_checked_share(row) * seconds_up(row.at, end) for row, end in spans)
            start, (last, end) = spans[0][0].at, spans[-1]
            states.append(WatchedState(last, start, end, watched / (end - start) if end > start else 0.0))
            gaps += _gaps_of_state(spans)
    states.sort(key=lambda state: state.last.name)
    return WatchRecord(states, sorted(gaps, key=lambda gap: gap.start), seconds_up(since, until))


def _outages(stretches: Sequence[Uptime], since: float, until: float) -> Iterator[Unwatched]:
    reached = since
    for stretch in stretches:
        start, end = min(until, max(reached, stretch.started_at)), min(until, stretch.seen_at)
        yield Unwatched(reached, start, NOT_RUNNING)
        if stretch.stalled:
            yield Unwatched(start, end, STALLED)
        reached = max(reached, end)
    yield Unwatched(reached, until, NOT_RUNNING)


def _checked_share(row: Coverage) -> float:
    return 1 - row.unchecked / row.resources if row.resources else float(row.cause is None)


def _gaps_of_state(spans: Sequence[tuple[Coverage, float]]) -> list[Unwatched]:
    """Joins the rows that follow each other and have the same cause."""
    gaps: list[Unwatched] = []
    for row, end in spans:
        if gaps and (gaps[-1].end, gaps[-1].cause) == (row.at, row.cause):
            gaps[-1] = replace(gaps[-1], end=end, unchecked=max(gaps[-1].unchecked, row.unchecked))
        elif row.cause:
            gaps.append(Unwatched(row.at, end, row.cause, row.name, row.unchecked))
    return gaps

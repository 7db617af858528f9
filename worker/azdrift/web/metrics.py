"""Serves `/metrics`. The counts come from the ledger, so one scrape of `serve` covers every worker."""

from collections.abc import Iterator, Mapping
from itertools import accumulate

from fastapi import APIRouter, Depends, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Gauge, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString
from sqlalchemy import Connection

from azdrift.ledger import counters, deliveries, index, progress, search, troubles
from azdrift.model.findings import Severity
from azdrift.server import health
from azdrift.web.access import authenticated
from azdrift.web.api.inputs import Watching

router = APIRouter(include_in_schema=False, dependencies=[Depends(authenticated)])

# Each counter has the name of its label, and its help text.
_COUNTERS = {
    "checks": ("outcome", "Checks that ended."),
    "arm_calls": ("status", "Calls to ARM."),
    "arm_throttles": ("subscription", "Calls that ARM answered with 429."),
    "deliveries": ("receiver", "Notices delivered."),
    "delivery_failures": ("receiver", "Attempts to deliver that failed."),
}


@router.get("/metrics")
def show_metrics(request: Request, watcher: Watching) -> Response:
    registry, puller = CollectorRegistry(), request.app.state.puller
    Gauge("azdrift_event_queue_unreadable", "1 while the event queue cannot be read.", registry=registry).set(
        bool(puller and puller.error)
    )
    with watcher.ledger.reading() as connection:
        registry.register(_FromLedger(connection, watcher.clock()))
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class _FromLedger(Collector):
    def __init__(self, connection: Connection, now: float) -> None:
        self._connection, self._now = connection, now

    def collect(self) -> Iterator[Metric]:
        receivers = deliveries.health(self._connection)
        watched = health.subscriptions(self._connection, self._now)
        known = {
            "outcome": ["clean", "drifted", "unchecked"],
            "receiver": [one.receiver for one in receivers],
            "subscription": list(watched),
        }
        yield from _counted(counters.all_counts(self._connection), known)
        yield from _measured(self._connection, self._now)
        yield from _of_subscriptions(watched)
        yield from _of_receivers(receivers, self._now)


def _counted(counts: list[counters.Count], known: Mapping[str, list[str]]) -> Iterator[Metric]:
    """Yields the counters. Known labels start at 0, since Prometheus sees no rise in a series born as 1."""

    def values(name: str, label: str = "") -> dict[str, float]:
        return {count.labels.get(label, ""): count.value for count in counts if count.name == name}

    for name, (label, meaning) in _COUNTERS.items():
        family = CounterMetricFamily(f"azdrift_{name}", meaning, labels=[label])
        for key, value in (dict.fromkeys(known.get(label, ()), 0.0) | values(name, label)).items():
            family.add_metric([key], value)
        yield family
    each = values("latency", "bound")
    within = accumulate(each.get(str(bound), 0.0) for bound in deliveries.LATENCY_BOUNDS)
    yield HistogramMetricFamily(
        "azdrift_event_to_notice_seconds",
        "From an event's arrival to the delivery of its notice.",
        buckets=list(zip(map(floatToGoString, deliveries.LATENCY_BOUNDS), within, strict=True)),
        sum_value=sum(values("latency_milliseconds").values()) / 1000,
    )


def _measured(connection: Connection, now: float) -> Iterator[Metric]:
    backlog = progress.backlog(connection, now)
    states = index.all_states(connection).values()
    for name, meaning, value in (
        ("backlog_roots", "Roots that are due.", backlog.roots),
        ("backlog_age_seconds", "How long the oldest has been due.", backlog.oldest_seconds),
        ("last_check_timestamp_seconds", "When a check last ended.", progress.last_progress(connection) or 0),
        ("stalled", "1 while work is due and no worker does any.", health.is_stalled(connection, now)),
        ("states", "States that are watched.", len(states)),
        ("states_unreadable", "States that cannot be read.", sum(bool(state.error) for state in states)),
        ("troubles", "Troubles that the watcher has reported.", len(troubles.current_troubles(connection))),
    ):
        yield GaugeMetricFamily(f"azdrift_{name}", meaning, value=float(value))

    found = dict.fromkeys(map(str, Severity), 0) | search.open_by(connection, "severity")
    yield _gauge("open_findings", "Findings that are open.", "severity", found)


def _of_subscriptions(watched: Mapping[str, tuple[float | None, float]]) -> Iterator[Metric]:
    heard = {name: at for name, (at, _) in watched.items() if at}
    yield _gauge("last_event_timestamp_seconds", "When an event last came.", "subscription", heard)
    left = {name: part for name, (_, part) in watched.items()}
    yield _gauge("budget_left_ratio", "The part of the read budget that is left.", "subscription", left)


def _of_receivers(receivers: list[deliveries.Health], now: float) -> Iterator[Metric]:
    ages = {one.receiver: now - (one.oldest_at or now) for one in receivers}
    yield _gauge("notice_age_seconds", "How long the oldest notice has waited.", "receiver", ages)
    lost = {one.receiver: one.undelivered for one in receivers}
    yield _gauge("notices_undelivered", "Notices that were given up on.", "receiver", lost)


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"azdrift_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family

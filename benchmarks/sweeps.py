"""Measures sweeps of large estates, and what a process costs."""

import statistics
import time
from functools import partial

from benchmarks.stage import QUOTAS_OFF, Row, Stage, peak_megabytes, program, timed
from benchmarks.usage import cpu_seconds
from tests.support import programs
from tests.support.events import event
from tests.support.fleet import LISTED, Fleet
from tests.support.processes import run
from tests.support.servers import Postgres, Redis


def _fill(stage, states, subscriptions, kinds):
    """Adds states, each with a resource group of its own and the given number of each kind of resource."""
    for number in range(states):
        fleet = Fleet()
        for kind, count in kinds.items():
            fleet.add(
                kind, count, group=f"rg-{number}", subscription=number % subscriptions, first=number * count
            )
        stage.add(fleet)


def calls(quick):
    with Stage() as stage:
        _fill(stage, 4 if quick else 10, 1, dict.fromkeys(LISTED, 25))
        stage.serve()
        stage.settle_clean()
        each = len(stage.sandbox.requests) / stage.resources
    measure = f"ARM calls in a sweep of {stage.resources:,} listable resources"
    yield Row(measure, "at most 0.05 each", f"{each:.3f} each", each <= 0.05)


def quotas(quick):
    states, subscriptions = (20, 4) if quick else (200, 40)
    with Stage(limits=True) as stage:
        singles = {"automation": 20, "plan": 15, "scale_set": 10, "storage": 5}
        _fill(stage, states, subscriptions, dict.fromkeys(LISTED, 25) | singles)
        service = stage.serve()
        before = cpu_seconds(service)
        seconds = timed(stage.settle_clean)
        made, refused, cpu = len(stage.sandbox.requests), stage.refusals(), cpu_seconds(service) - before
    yield Row(
        f"Sweep of {stage.resources:,} in {subscriptions} subscriptions, a third read singly, with limits",
        "3 minutes, no 429",
        f"{seconds:.0f} s ({cpu:.0f} s of CPU), {made:,} calls, {refused} refused",
        seconds <= 180 and not refused,
    )


def _first_sweep(states):
    """Returns the resources, seconds and peak memory of a first sweep, and how responsive `serve` was."""
    with Stage() as stage:
        _fill(stage, states, max(1, states // 25), dict.fromkeys(LISTED, 25))
        start = time.perf_counter()
        service = stage.serve()
        reading = time.perf_counter() - start
        stage.settle_clean()
        seconds, size = time.perf_counter() - start, peak_megabytes(service)
        groups = [name for name in stage.ids if "/networkSecurityGroups/" in name]
        notice = statistics.median(map(stage.seconds_to_notice, groups[:: len(groups) // 10]))
        deletions = [event(name, kind="DeleteSuccess") for name in groups[-100:]]
        taken = timed(partial(stage.post, deletions))
    return stage.resources, seconds, size, f"{reading:.0f} s; {notice * 1000:.0f} ms; {taken * 1000:.0f} ms"


def scale(quick):
    states = 10 if quick else 100
    # A short run can fall wholly within a fast or a slow spell of a shared machine.
    runs = [_first_sweep(states * times) for times in (1, 10, 1)]
    many, long, large, responses = runs.pop(1)
    few, short, small = (statistics.median(one[column] for one in runs) for column in range(3))
    sizes = f"{few:,.0f} to {many:,} resources"
    figure = f"{long / short:.1f} times ({short:.0f} s to {long:.0f} s)"
    yield Row(f"Start and first sweep, {sizes}", "at most 10 times", figure, long / short <= 10)
    figure = f"{large / small:.1f} times ({small:.0f} MB to {large:.0f} MB)"
    yield Row(f"Peak memory, {sizes}", "at most 10 times; under 1 GB", figure, large < min(1000, small * 10))
    measure = f"With {many:,}: until it has read the states; event to webhook; taking 100 delete events"
    yield Row(measure, "none", responses)


def workers(quick):
    window = 3 if quick else 10

    def checks_a_second(stage):
        # This waits until every process has signed in and loaded the states.
        time.sleep(5)
        before, start = stage.backlog(), time.perf_counter()
        time.sleep(window)
        after = stage.backlog()
        assert after, "the sweep ended within the measurement"
        return (before - after) / (time.perf_counter() - start)

    with Stage(latency=0.25) as stage:
        _fill(stage, 30, 1, {"automation": 100})
        stage.serve(**QUOTAS_OFF)
        alone = checks_a_second(stage)
    with (
        Redis(program(programs.REDIS)) as redis,
        Postgres(program(programs.POSTGRES)) as postgres,
        postgres.database() as url,
        Stage(latency=0.25) as stage,
    ):
        _fill(stage, 30, 1, {"automation": 100})
        shared = QUOTAS_OFF | {"redis_url": redis.url, "database_url": url, "digest_key": "benchmark" * 4}
        for worker in [stage.start("worker", **shared) for _ in range(4)]:
            worker.wait_for("worker started")
        stage.serve(**shared)
        four = checks_a_second(stage)
    figure = f"{four / alone:.1f} times ({alone:.0f} to {four:.0f} a second)"
    yield Row("Checks, one process to four workers", "3 times", figure, four / alone >= 3)


def idle(quick):
    seconds = statistics.median(timed(lambda: run("--help", check=True)) for _ in range(5))
    yield Row("`azdrift --help`", "under 0.3 s", f"{seconds:.2f} s", seconds < 0.3)
    with Stage() as stage:
        _fill(stage, 10, 1, dict.fromkeys(LISTED, 25))
        service = stage.serve()
        stage.settle_clean()
        time.sleep(2)
        before = cpu_seconds(service)
        window = timed(lambda: time.sleep(5 if quick else 15))
        load, size = (cpu_seconds(service) - before) / window, peak_megabytes(service)
    measure = f"An idle `serve` with {stage.resources:,} resources"
    yield Row(
        measure, "under 200 MB and 5% of a core", f"{size:.0f} MB, {load:.1%}", size < 200 and load < 0.05
    )

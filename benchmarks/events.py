"""Measures the intake of many events, and how long a single change waits among them."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

from benchmarks.stage import Row, Stage, by_pipeline, p99, timed
from tests.support.fleet import Fleet

BATCH = 100


def _batches(ids, events, size=BATCH):
    targets = cycle(ids)
    return [json.dumps(list(map(by_pipeline, islice(targets, size)))).encode() for _ in range(events // size)]


def _portal_changes(stage, ids, during):
    times = []
    for resource in ids:
        times.append(stage.seconds_to_notice(resource))
        time.sleep(0.2)
    assert stage.backlog(), f"the {during} ended before the changes did"
    slow = p99(times)
    figure = f"{slow * 1000:.0f} ms, and {stage.refusals()} refused calls"
    return Row(f"Portal change during a {during}: p99", "under 2 s", figure, slow < 2)


def contention(quick):
    count, changes = (400, 10) if quick else (1000, 50)
    with Stage(limits=True) as stage:
        # No list answers for these, so the sweep takes all the budget that it may.
        stage.add(Fleet().add("automation", count))
        stage.add(Fleet().add("security_group", changes))
        stage.serve()
        time.sleep(3)
        yield _portal_changes(stage, stage.ids[-changes:], "sweep")
    with Stage(limits=True) as stage:
        stage.add(Fleet().add("security_group", count + changes))
        stage.serve()
        stage.settle()
        stormed, over = stage.ids[:count], threading.Event()
        for resource in stormed[::2]:
            stage.drift(resource)

        def storm():
            while not over.wait(0.2):
                stage.post(list(map(by_pipeline, islice(targets, BATCH))))

        targets = cycle(stormed)
        with ThreadPoolExecutor(1) as pool:
            posting = pool.submit(storm)
            try:
                time.sleep(3)
                row = _portal_changes(stage, stage.ids[count:], "storm")
            finally:
                over.set()
            posting.result()
        yield row


def intake(quick):
    count, events = (200, 3000) if quick else (3000, 30_000)
    with Stage() as stage:
        stage.add(Fleet().add("security_group", count))
        stage.serve()
        stage.settle()
        batches = _batches(stage.ids, events)
        stage.sandbox.clear_requests()
        with ThreadPoolExecutor(4) as pool:
            rate = events / timed(lambda: list(pool.map(stage.post, batches)))
        stage.settle()
        calls = len(stage.sandbox.requests)
        singles = _batches(stage.ids, events // 10, size=1)
        with ThreadPoolExecutor(16) as pool:
            singly = len(singles) / timed(lambda: list(pool.map(stage.post, singles)))
    yield Row("Intake in batches of 100, committed", "2,000 a second", f"{rate:,.0f} a second", rate >= 2000)
    yield Row(f"ARM calls for those {events:,} events on {count:,} resources", "none", f"{calls:,}")
    yield Row("Intake of one event a request, committed", "none", f"{singly:,.0f} a second")


def burst(quick):
    events = 2000 if quick else 10_000
    with Stage() as stage:
        stage.add(Fleet().add("security_group", 10))
        stage.serve()
        stage.settle()
        stage.sandbox.clear_requests()
        for batch in _batches(stage.ids, events):
            stage.post(batch)
        stage.settle()
        reads = len(stage.sandbox.requests)
    yield Row(f"{events:,} events on 10 resources", "at most 100 reads", f"{reads} reads", reads <= 100)

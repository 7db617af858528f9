"""Measures large DNS zones, which are single roots with hundreds of children that the provider reads."""

import time

from benchmarks import estates
from benchmarks.stage import Row, Stage, p99, program
from tests.support import programs
from tests.support.fleet import Fleet

_TTL = ("/properties/TTL", 60)
_OPENED = (
    "/properties/securityRules/-",
    {
        "name": "ssh",
        "properties": {
            "priority": 4000,
            "direction": "Inbound",
            "access": "Allow",
            "protocol": "Tcp",
            "sourceAddressPrefix": "*",
            "sourcePortRange": "*",
            "destinationAddressPrefix": "*",
            "destinationPortRange": "22",
        },
    },
)


def zone(quick):
    records = 50 if quick else 400
    with Stage() as stage:
        stage.add(estates.zones(stage.sandbox, 1, records))
        stage.sandbox.clear_requests()
        stage.serve(provider_path=program(programs.PROVIDER))
        stage.settle_clean()
        swept = len(stage.sandbox.requests)
        stage.sandbox.clear_requests()
        seconds = stage.seconds_to_notice(stage.ids[records // 2], *_TTL)
        stage.settle()
        calls = len(stage.sandbox.requests)
    figure = f"{calls} calls, and {seconds * 1000:.0f} ms to the webhook"
    yield Row(f"An event for one of {records} DNS records", "at most 5 calls", figure, calls <= 5)
    yield Row("A sweep of that zone", "at most 10 calls", f"{swept} calls", swept <= 10)


def yielding(quick):
    count, records, changes = (8, 300, 4) if quick else (40, 400, 25)
    with Stage(limits=True) as stage:
        stage.add(estates.zones(stage.sandbox, count, records))
        stage.add(Fleet().add("security_group", changes))
        stage.sandbox.clear_requests()
        stage.serve(provider_path=program(programs.PROVIDER))
        critical, within = [], []
        for number, group in enumerate(stage.ids[-changes:]):
            busy = stage.wait(lambda: _zone_last_read(stage), pause=0.2)
            critical.append(stage.seconds_to_notice(group, *_OPENED))
            within.append(stage.seconds_to_notice(f"{busy}/A/host{number}", *_TTL))
            time.sleep(0.2)
        assert stage.backlog(), "the sweep ended before the changes did"
    during = f"during a sweep of {count} zones of {records} records"
    for measure, times in (
        (f"Critical portal change {during}", critical),
        ("A record of such a zone", within),
    ):
        yield Row(f"{measure}: p99", "under 2 s", f"{p99(times) * 1000:.0f} ms", p99(times) < 2)


def _zone_last_read(stage):
    paths = (request.path for request in reversed(stage.sandbox.requests) if "/dnsZones/" in request.path)
    return next(("/".join(path.split("/")[:9]) for path in paths), None)

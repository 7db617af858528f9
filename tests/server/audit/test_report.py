"""The audit report, and exports of a period."""

import json
import re
from html import unescape

import pytest

from azdrift.model.times import timestamp
from azdrift.server.audit.coverage import NOT_RECORDED, NOT_RUNNING, STALLED, watching_during
from tests.support import estate
from tests.support.bench import small_state
from tests.support.estate import INLINE_GROUP, NETWORK

DAY = 86400
RULE = "/properties/securityRules/1/properties/sourceAddressPrefix"
HOSTILE = "<script>alert(1)</script><img src=x>\N{RIGHT-TO-LEFT OVERRIDE}"


def run(bench, seconds):
    for _ in range(seconds // 10):
        bench.work(after=10)


def period(**times):
    return {name: timestamp(time) for name, time in times.items()}


def report(bench, **times):
    response = bench.http.get("/api/v1/report", params=period(**times))
    assert response.status_code == 200, response.text
    estate.assert_no_secret(response.text)
    return response.text


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def watching(bench, since):
    with bench.watcher.ledger.reading() as connection:
        return watching_during(connection, since, bench.now, 0.0, bench.now)


def test_an_incident_has_its_author_its_times_and_the_decisions_about_it(bench):
    bench.change(INLINE_GROUP, "/tags/env", HOSTILE, at=bench.now - 42)
    [finding] = bench.findings()
    silence = {"matcher": {"type": "azurerm_subnet"}, "reason": "Network move", "seconds": 600}
    assert bench.http.post("/api/v1/silences", json=silence).is_success
    bench.http.post(f"/api/v1/findings/{finding['id']}/acceptance", json={"reason": "<b>Agreed</b>"})
    run(bench, 80)
    bench.change(INLINE_GROUP, "/tags/env", "prod")

    html = report(bench)
    assert not re.search("<script|<img|<link|<b>|\N{RIGHT-TO-LEFT OVERRIDE}", html)
    for expected in (
        "Author alex@example.com",
        "Time to notice 42 s",
        "Time to resolution 1 min 30 s",
        "reverted, by alex@example.com",
        "by api-token: <b>Agreed</b>",
        'api-token Network move type = ["azurerm_subnet"]',
        "<script>alert(1)</script>",
    ):
        assert expected in words(html)


def test_an_incident_keeps_its_most_severe_change_after_that_was_undone(bench):
    bench.change(INLINE_GROUP, RULE, "*")
    bench.change(INLINE_GROUP, "/tags/env", "test")
    bench.sandbox.load(estate.load("azure.json"))
    bench.change(INLINE_GROUP, "/tags/env", "test")
    assert bench.findings()[0]["severity"] == "low"
    text = words(report(bench))
    assert "Critical: azurerm_network_security_group.inline" in text
    assert "source_address_prefix" in text


def test_time_before_the_record_and_between_two_runs_is_not_watched(bench):
    started = bench.now - 10
    run(bench, 60)
    stopped = bench.now
    bench.now += 30
    bench.start()
    found = watching(bench, started - 100)
    outages = [(gap.start, gap.end, gap.cause) for gap in found.gaps if gap.state is None]
    assert outages == [(started - 100, started, NOT_RECORDED), (stopped, stopped + 30, NOT_RUNNING)]
    assert found.seconds == pytest.approx(80)


def test_stalled_workers_are_a_gap(bench):
    since = bench.now
    bench.announce(INLINE_GROUP)
    for _ in range(12):
        bench.now += 10
        bench.watcher.keep_up()
    [gap] = [gap for gap in watching(bench, since).gaps if gap.state is None]
    assert (gap.cause, gap.end - gap.start) == (STALLED, pytest.approx(120, abs=10))


def test_refused_reads_and_an_unreadable_state_lower_the_share_that_was_watched(bench):
    run(bench, 10)
    since = bench.now
    assert watching(bench, since).gaps == []
    bench.state_file.write_text("{")
    run(bench, 50)
    bench.save(small_state())
    run(bench, 50)
    found = watching(bench, since)
    [gap], [state] = found.gaps, found.states
    assert (gap.end - gap.start, gap.unchecked) == (pytest.approx(50), state.last.resources)
    assert state.share == pytest.approx(0.5)

    bench.sandbox.faults.fail("nsg-inline", 403)
    bench.announce(INLINE_GROUP)
    run(bench, 30)
    assert "403" in watching(bench, since).gaps[-1].cause
    assert "403" in words(report(bench))


def test_a_period_has_what_was_open_in_it(bench):
    bench.change(INLINE_GROUP, "/tags/env", "test")
    bench.change(INLINE_GROUP, "/tags/env", "prod")
    middle = bench.now - 1
    bench.change(NETWORK, "/tags", {"by": "hand"})

    def exported(**times):
        response = bench.http.get("/api/v1/exports/findings", params={"status": "all"} | period(**times))
        return [json.loads(line)["resource_id"] for line in response.text.splitlines()]

    assert (exported(until=middle), exported(since=middle)) == ([INLINE_GROUP], [NETWORK])
    assert exported(since=bench.now) == [NETWORK]
    assert "vnet-shop" not in report(bench, until=middle)
    assert "nsg-inline" not in report(bench, since=middle)


def test_it_says_where_history_was_pruned_even_after_the_setting_is_gone(bench):
    since = bench.now
    bench.change(INLINE_GROUP, "/tags/env", "test")
    bench.change(INLINE_GROUP, "/tags/env", "prod")
    assert "pruned" not in report(bench, since=since)
    bench.now += 3 * DAY
    bench.start(history_days=1).start()
    text = words(report(bench, since=since))
    assert "has been pruned" in text
    assert "No incident is on record" in text
    assert "pruned" not in report(bench, since=bench.now - DAY / 2)


@pytest.mark.parametrize(
    "query",
    [
        {"since": "2027-02-01", "until": "2027-01-01"},
        {"since": "9999-01-01"},
        {"since": "May"},
        {"until": "0001-01-01"},
    ],
)
def test_a_period_that_is_empty_or_unreadable_is_refused(bench, query):
    response = bench.http.get("/api/v1/report", params=query)
    assert (response.status_code, "since" in response.json()["error"]) == (400, True)


def test_findings_that_reach_nobody_are_shown_until_a_route_takes_them(bench):
    def unrouted():
        page = bench.http.get("/api/v1/findings", params={"standing": "unrouted", "details": True}).json()
        assert bench.http.get("/api/v1/health").json()["unrouted"] == page["total"]
        return [(finding["resource_id"], finding["standing"]["unrouted"]) for finding in page["findings"]]

    routes = [{"receivers": "webhook", "severity": "critical"}]
    bench.start(routes=routes)
    bench.change(INLINE_GROUP, RULE, "*")
    bench.change(NETWORK, "/tags", {"by": "hand"})
    assert unrouted() == [(NETWORK, True)]
    bench.start(routes=[*routes, {"receivers": "webhook", "fallback": True}])
    assert unrouted() == []


def test_the_record_is_kept_and_pruned_on_either_database(either):
    since = either.now
    either.change(INLINE_GROUP, "/tags/env", "test")
    either.now += 2 * DAY
    either.start(history_days=1)
    text = words(report(either, since=since))
    assert all(
        part in text for part in ("has been pruned", NOT_RUNNING, "Low: azurerm_network_security_group")
    )

"""What the page and the command line do through the API."""

import csv
import io
import json

import pytest

from azdrift.server import exports
from azdrift.web.api import shapes
from tests.support.estate import INLINE_GROUP, SPLIT_GROUP

SOURCE = "/properties/securityRules/0/properties/sourceAddressPrefix"


def get(bench, path, **query):
    response = bench.http.get(f"/api/v1/{path}", params=query)
    assert response.status_code == 200, response.text
    return response.json()


def post(bench, path, status=200, **body):
    response = bench.http.post(f"/api/v1/{path}", json=body)
    assert response.status_code == status, response.text
    return response.json()


def drift(bench):
    """The IDs of a severe finding, and of a later and milder one."""
    bench.change(SPLIT_GROUP, SOURCE, "*", by="zoë@example.com")
    bench.change(INLINE_GROUP, "/tags/cost", "100%_ours")
    mild, severe = (finding["id"] for finding in bench.findings())
    return severe, mild


def listed(bench, **query):
    """Every page, one finding at a time."""
    page, found = {"next": None}, []
    while not found or page["next"]:
        page = get(
            bench, "findings", limit=1, details=True, **query, **({"cursor": page["next"]} if found else {})
        )
        found += page["findings"]
        if not found:
            break
    assert page["total"] == len(found)
    return [finding["id"] for finding in found]


def test_findings_are_filtered_searched_sorted_and_paged(either):
    severe, mild = drift(either)
    subscription = INLINE_GROUP.split("/")[2]
    for query, expected in [
        ({}, [mild, severe]),
        ({"sort": "oldest"}, [severe, mild]),
        ({"sort": "severity"}, [severe, mild]),
        ({"sort": "updated", "subscription": subscription.upper()}, [mild, severe]),
        ({"subscription": subscription[:-1]}, []),
        ({"severity": ["high", "critical"]}, [severe]),
        ({"kind": "deleted"}, []),
        ({"state": str(either.state_file), "type": "azurerm_network_security_group"}, [mild]),
        ({"search": "zoë SOURCE_address"}, [severe]),
        ({"search": "%_"}, [mild]),
        ({"search": "live"}, []),
        ({"search": "client"}, []),
        ({"search": "' OR 1=1 --"}, []),
        ({"status": "resolved"}, []),
    ]:
        assert listed(either, **query) == expected, query
    assert either.http.get("/api/v1/findings?search=%00").status_code == 400


def test_a_silence_and_an_acceptance_show_and_can_be_taken_back(either):
    severe, mild = drift(either)
    silence = post(either, "silences", 201, matcher={"finding": mild}, reason="Known.", seconds=3600)
    assert (
        "changed since"
        in post(either, f"findings/{severe}/acceptance", 400, reason="Ok.", sequence=7)["error"]
    )
    post(either, f"findings/{severe}/acceptance", reason="Ok.", sequence=1)
    either.work(after=1)
    assert [listed(either, standing=name) for name in ("active", "silenced", "accepted")] == [
        [],
        [mild],
        [severe],
    ]
    assert get(either, "silences")["silences"] == [silence]
    both = post(either, "silences", 201, matcher={"finding": severe}, reason="Too.", seconds=3600)
    either.work(after=1)
    assert listed(either, standing="silenced") == [mild, severe]

    either.http.delete(f"/api/v1/silences/{both['id']}")
    either.http.delete(f"/api/v1/silences/{silence['id']}")
    shown = shapes.FindingInFull(**either.http.delete(f"/api/v1/findings/{severe}/acceptance").json())
    assert [(entry.event, entry.author) for entry in shown.history][1:] == [
        ("accepted", "api-token"),
        ("unaccepted", "api-token"),
    ]
    assert [notice.status for notice in shown.notices] == ["delivered"]
    assert listed(either, standing="active") == [mild, severe]


def test_a_baseline_can_be_tried_first(bench):
    drift(bench)
    tries = [
        post(bench, "acceptances", matcher={}, reason="Old.", dry_run=dry) for dry in (True, False, False)
    ]
    assert [answer["accepted"] for answer in tries] == [2, 2, 0]


def test_a_baseline_accepts_only_what_is_still_as_it_was_shown(either):
    severe, mild = drift(either)
    tried = shapes.Accepted(**post(either, "acceptances", matcher={}, reason="Old.", dry_run=True))
    shown = {finding.id: finding.sequence for finding in tried.findings}
    either.change(INLINE_GROUP, SOURCE.replace("/0/", "/1/"), "*")
    assert post(either, "acceptances", findings={}, reason="Old.")["accepted"] == 0
    answer = post(either, "acceptances", findings=shown | {"f_none": 1}, reason="Old.")
    assert (answer["accepted"], set(answer["skipped"])) == (1, {mild, "f_none"})
    assert listed(either, standing="accepted") == [severe]
    assert "either matcher or findings" in post(either, "acceptances", 400, reason="Old.")["error"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"matcher": {"type": "a"}, "reason": "r"}, "needs an end"),
        ({"matcher": {}, "reason": "r", "seconds": 9}, "would silence everything"),
        ({"matcher": {"typ": "a"}, "reason": "r", "seconds": 9}, "did you mean type"),
        ({"matcher": {"type": "a"}, "seconds": 9}, "reason"),
    ],
)
def test_a_bad_silence_is_refused_with_the_cause(bench, body, cause):
    assert cause in post(bench, "silences", 400, **body)["error"]


def test_the_summary_counts_each_day(either):
    drift(either)
    either.now += 24 * 3600
    either.change(
        INLINE_GROUP,
        "/tags",
        {k: v for k, v in either.sandbox.get(INLINE_GROUP)["tags"].items() if k != "cost"},
    )
    summary = shapes.Summary(**get(either, "summary", days=4))
    assert (summary.open, summary.kind) == (1, {"changed": 1})
    assert (summary.days[0].open, summary.days[-1].open, summary.days[-1].resolved) == (0, 1, 1)
    assert sum(day.opened for day in summary.days) == 2


def test_the_summary_follows_filters_and_acceptance(either):
    severe, _ = drift(either)
    post(either, f"findings/{severe}/acceptance", reason="Ok.")
    summary = shapes.Summary(**get(either, "summary", severity="Low"))
    assert (summary.open, summary.days[-1].accepted) == (1, 0)
    assert (summary.severity, summary.accepted) == ({"critical": 1, "low": 1}, {"critical": 1})
    assert shapes.Summary(**get(either, "summary")).days[-1].accepted == 1
    assert get(either, "summary", status="resolved")["type"] == {}


def test_each_opening_is_shown_with_its_own_history(either):
    tags = either.sandbox.get(INLINE_GROUP)["tags"]
    for value in (tags | {"cost": "first"}, tags, tags | {"cost": "second"}):
        either.change(INLINE_GROUP, "/tags", value)
    [old] = either.findings("resolved")
    shown = shapes.FindingInFull(**get(either, f"findings/{old['id']}", opening=old["opening"]))
    assert (shown.changes[0].live, [entry.event for entry in shown.history]) == (
        "first",
        ["opened", "resolved"],
    )
    assert [notice.opening for notice in shown.notices] == [old["opening"]] * 2
    assert [one.resolution for one in shown.openings] == [None, "reverted"]
    assert either.http.get(f"/api/v1/findings/{old['id']}?opening=99").status_code == 404


@pytest.mark.parametrize(
    ("query", "error"),
    [
        ("findings?severity=severe", "severity: must be 'low', 'medium', 'high' or 'critical'"),
        ("findings?limit=x", "limit: must be a whole number"),
        ("findings?search=%00", "search: has a character that is not allowed"),
        ("exports/history?since=soon", "since: must be a date or a time"),
    ],
)
def test_a_bad_value_is_refused_in_plain_words(bench, query, error):
    assert bench.http.get(f"/api/v1/{query}").json()["error"].startswith(error)


def test_a_rescan_has_progress_and_ends_even_if_a_read_fails(either):
    rescan = post(either, "rescans", 202, state="shop.tfstate")
    assert (rescan["status"], rescan["checked"], rescan["roots"] > 3) == ("running", 0, True)
    either.sandbox.faults.fail("/virtualNetworks", 403)
    either.work(after=1)
    done = shapes.Rescan(**get(either, f"rescans/{rescan['id']}"))
    assert (done.status, done.checked, done.retrying) == ("done", done.roots - 1, 1)
    [state] = shapes.States(**get(either, "states")).states
    assert state.unchecked == len(get(either, "coverage", state=state.state)["unchecked"]) == 4


def test_an_undelivered_notice_shows_and_is_tried_again(bench):
    bench.receiver.script = [(410, {})]
    bench.change(SPLIT_GROUP, SOURCE, "*")
    [lost] = get(bench, "notices", status="undelivered")["notices"]
    assert lost["address"] == bench.findings()[0]["address"]
    assert shapes.Health(**get(bench, "health")).receivers[0]["undelivered"] == 1
    assert post(bench, f"notices/{lost['id']}/retries", 202) == {"retried": 1, "sending": 1, "held": []}
    bench.work()
    assert [notice["status"] for notice in get(bench, "notices")["notices"]] == ["delivered", "retried"]
    post(bench, f"notices/{lost['id']}/retries", 409)


def test_a_date_without_hyphens_is_not_taken_for_seconds(bench):
    drift(bench)
    history = "/api/v1/exports/history?since="
    assert [len(bench.http.get(history + day).text.splitlines()) for day in ("20200101", "29990101")] == [
        2,
        0,
    ]
    assert bench.http.get(history + "2027").status_code == 400


def test_exports_are_whole_and_their_cells_stay_text(either, monkeypatch):
    monkeypatch.setattr(exports, "PAGE", 1)
    severe, mild = drift(either)
    reasons = {severe: '=HYPERLINK("http://example.com")', mild: "\N{FULLWIDTH PLUS SIGN}1,\n2"}
    for finding, reason in reasons.items():
        post(either, f"findings/{finding}/acceptance", reason=reason)

    def rows(name):
        content = either.http.get(f"/api/v1/exports/{name}?format=csv").content
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))

    as_text = [f"'{reason}" for reason in reasons.values()]
    assert [row["standing.accepted.reason"] for row in rows("findings")] == as_text
    assert [row["reason"] for row in rows("history") if row["event"] == "accepted"] == as_text
    lines = either.http.get("/api/v1/exports/findings").text.splitlines()
    assert [json.loads(line)["standing"]["accepted"]["reason"] for line in lines] == [*reasons.values()]

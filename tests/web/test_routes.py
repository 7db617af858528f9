"""The HTTP routes, as their callers see them."""

import json
import stat

import pytest
from sqlalchemy import select
from starlette.testclient import TestClient

from azdrift.events.deliveries import MAX_BYTES, MAX_EVENTS
from azdrift.ledger.tables.work import events, roots
from tests.support import estate
from tests.support.bench import API_TOKEN, EVENT_SECRET
from tests.support.estate import GROUP, INLINE_GROUP, NETWORK, SUBSCRIPTION
from tests.support.events import as_cloud_event, event

EVENTS = f"/events?code={EVENT_SECRET}"


def test_both_schemas_are_taken_singly_and_in_batches(bench):
    one = event(INLINE_GROUP)
    for payload in (one, [one], as_cloud_event(one), [as_cloud_event(one)]):
        assert bench.post(payload)["accepted"] == 1
        assert bench.work(after=1) == 1


def test_the_event_grid_handshake_returns_the_code(bench):
    validation = {
        "eventType": "Microsoft.EventGrid.SubscriptionValidationEvent",
        "data": {"validationCode": "c0de"},
    }
    assert bench.post([validation]) == {"validationResponse": "c0de"}


def test_the_cloud_events_handshake_allows_the_origin(bench):
    response = bench.http.options(EVENTS, headers={"WebHook-Request-Origin": "eventgrid.azure.net"})
    assert response.status_code == 200
    assert response.headers["WebHook-Allowed-Origin"] == "eventgrid.azure.net"
    assert (response.headers["WebHook-Allowed-Rate"], response.headers["Allow"]) == ("*", "POST")


def test_each_route_takes_its_own_secret_and_no_other(bench):
    http = TestClient(bench.http.app)
    routes = [("POST", "/events"), ("OPTIONS", "/events")]
    routes += [("GET", "/api/v1/findings"), ("GET", "/api/v1/coverage"), ("POST", "/api/v1/rescans")]
    for method, path in routes:
        right, other = (EVENT_SECRET, API_TOKEN) if path == "/events" else (API_TOKEN, EVENT_SECRET)
        for wrong in ("", other, right[:-1], right + "x", "é"):
            headers = {"Authorization": f"Bearer {wrong}".encode()}
            assert http.request(method, path, params={"code": wrong}, headers=headers).status_code == 401
        assert http.request(method, path).status_code == 401
        assert http.request(
            method, path, content="{}", headers={"Authorization": f"bearer {right}"}
        ).is_success
    assert http.get("/api/v1/findings", params={"code": API_TOKEN}).status_code == 401
    assert [http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_secrets_that_are_not_set_are_generated_once_for_their_owner_alone(idle):
    idle.start(event_secret=None, api_token=" ")
    files = [
        idle.folder / "data" / name for name in ("event-secret", "api-token", "digest-key", "webhook-secret")
    ]
    values = [path.read_text().strip() for path in files]
    assert [stat.S_IMODE(path.stat().st_mode) for path in files] == [0o600] * 4
    assert len(set(values)) == 4
    http = idle.start(event_secret=None, api_token=None).http
    assert http.get("/api/v1/findings").status_code == 401
    assert http.get("/api/v1/findings", headers={"Authorization": f"Bearer {values[1]}"}).status_code == 200


def test_a_bad_event_is_recorded_and_does_not_cost_the_others(either):
    nameless = event("CANARY is no ID") | {"id": "x\x00"}
    answer = either.post(
        [event(INLINE_GROUP), 7, nameless, {"id": "y"}, event(NETWORK) | {"eventTime": "soon"}]
    )
    assert (answer["accepted"], answer["rejected"]) == (2, 3)
    assert [error["index"] for error in answer["errors"]] == [1, 2, 3]
    assert either.work() == 2
    with either.watcher.ledger.reading() as connection:
        problems = set(connection.scalars(select(events.c.problem).where(events.c.problem.is_not(None))))
    assert problems == {error["reason"] for error in answer["errors"]}
    assert "CANARY" not in str(problems)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "is empty"),
        (b'[{"id": "1"', 400, "is truncated"),
        (b"<xml/>", 400, "is not valid JSON"),
        (b"7", 400, "neither an event nor a list"),
        (b"[" * 100_000, 400, "levels deep"),
        (json.dumps([{}] * (MAX_EVENTS + 1)).encode(), 413, "limit"),
        (b" " * (MAX_BYTES + 1), 413, "limit"),
        (iter([b" " * MAX_BYTES, b"[]"]), 413, "limit"),
    ],
    ids=["empty", "cut", "xml", "number", "deep", "many", "large", "large in chunks"],
)
def test_an_unusable_body_is_refused_with_its_cause(bench, body, status, cause):
    response = bench.http.post(EVENTS, content=body)
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_a_fault_of_ours_is_503_and_the_retry_is_taken(bench):
    def rename(old, new):
        with bench.watcher.ledger.transaction() as connection:
            connection.exec_driver_sql(f"ALTER TABLE {old} RENAME TO {new}")

    delivery = [event(INLINE_GROUP)]
    rename("writers", "away")
    assert bench.http.post(EVENTS, json=delivery).status_code == 503
    rename("away", "writers")
    assert bench.work() == 0
    bench.edit(INLINE_GROUP, "/tags/env", "test")
    bench.post(delivery)
    bench.work()
    assert bench.findings()[0]["actor"]["name"] == "alex@example.com"

    rename("roots", "away")
    assert [bench.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]


@pytest.mark.parametrize("sort", ["newest", "oldest", "severity", "updated", "address"])
def test_a_finding_that_resolves_between_two_pages_hides_no_other(either, sandbox, sort):
    for resource in (estate.INLINE_GROUP, estate.SPLIT_GROUP, GROUP, estate.NETWORK):
        either.change(resource, "/tags/extra", "1")
    every = either.http.get("/api/v1/findings", params={"sort": sort}).json()["findings"]
    first = either.http.get("/api/v1/findings", params={"sort": sort, "limit": 2}).json()
    ended = first["findings"][1]["resource_id"]
    tags = {name: value for name, value in sandbox.get(ended)["tags"].items() if name != "extra"}
    either.change(ended, "/tags", tags)
    rest = either.http.get("/api/v1/findings", params={"sort": sort, "cursor": first["next"]}).json()
    paged = [finding["id"] for finding in first["findings"] + rest["findings"]]
    assert (len(either.findings()), paged) == (3, [finding["id"] for finding in every])


def test_findings_come_in_pages(either, sandbox):
    sandbox.delete(GROUP)
    either.announce(GROUP, kind="DeleteSuccess")
    either.work()
    either.work(after=1)
    pages = [either.http.get("/api/v1/findings?limit=4").json()]
    while pages[-1]["next"]:
        pages.append(
            either.http.get("/api/v1/findings", params={"limit": 4, "cursor": pages[-1]["next"]}).json()
        )
    assert [len(page["findings"]) for page in pages] == [4, 4, 4]
    assert [finding for page in pages for finding in page["findings"]] == either.findings()
    for query in ("limit=0", "cursor=x", "status=closed", f"cursor={10**30}"):
        response = either.http.get(f"/api/v1/findings?{query}")
        assert (response.status_code, response.json()["error"].partition(":")[0]) == (
            400,
            query.partition("=")[0],
        )


@pytest.mark.parametrize(
    ("body", "status", "checks"),
    [
        ({}, 202, 6),
        (None, 202, 6),
        ({"resource_id": f"{NETWORK}/subnets/snet-app".upper()}, 202, 1),
        ({"resource_id": GROUP}, 202, 1),
        ({"scope": GROUP}, 202, 6),
        ({"scope": SUBSCRIPTION + "/"}, 202, 6),
        ({"state": "shop.tfstate"}, 202, 6),
        ({"state": "other.tfstate"}, 404, 0),
        ({"scope": GROUP + "-2"}, 404, 0),
        ({"resource_id": "nsg-inline"}, 400, 0),
        ({"resourceId": INLINE_GROUP}, 400, 0),
        ({"scope": GROUP, "state": "shop.tfstate"}, 400, 0),
        ([], 400, 0),
    ],
)
def test_a_rescan_checks_what_it_names(bench, body, status, checks):
    bench.now += 1
    assert bench.http.post("/api/v1/rescans", json=body).status_code == status
    bench.work()
    with bench.watcher.ledger.reading() as connection:
        assert connection.scalars(select(roots.c.checked_at)).all().count(bench.now) == checks

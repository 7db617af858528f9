"""Real processes: an event becomes an alert."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select
from standardwebhooks import Webhook

from azdrift.ledger.database import Ledger
from azdrift.ledger.tables import metadata
from azdrift.sandbox import Caller
from tests.support.deployment import EVENT_SECRET
from tests.support.estate import FABRIC, FOLDER, INLINE_GROUP, assert_no_secret, with_value
from tests.support.events import batch
from tests.support.processes import children, eventually, is_running

ADDRESS = "azurerm_windows_virtual_machine_scale_set.fabric"
SETTINGS = "/properties/virtualMachineProfile/extensionProfile/extensions/0/properties/settings/configuration"
CLI = "04b07795-8ddb-461a-bbee-02f9e1bf7b46"


def leases(deployment):
    with closing(sqlite3.connect(deployment.folder / ".azdrift/ledger.sqlite")) as connection:
        return connection.execute("SELECT root FROM roots WHERE lease_token IS NOT NULL").fetchall()


def stored(deployment):
    if url := deployment.environment.get("AZDRIFT_DATABASE_URL"):
        ledger = Ledger.on_postgresql(url)
    else:
        ledger = Ledger.in_file(deployment.folder / ".azdrift/ledger.sqlite")
    with ledger.reading() as connection:
        rows = [tuple(row) for table in metadata.sorted_tables for row in connection.execute(select(table))]
    ledger.close()
    return repr(rows)


@pytest.mark.parametrize(("layout", "schema"), [("single", "eventgrid"), ("distributed", "cloudevents")])
def test_a_change_is_announced_once_then_its_update_and_its_resolution(
    layout, schema, request, sandbox, receiver
):
    watcher = request.getfixturevalue(layout).start_on_the_estate("--config-dir", FOLDER, schema=schema)
    watcher.wait_for_checks(FABRIC)
    original = sandbox.get(FABRIC)
    drifted = with_value(original, f"{SETTINGS}/script", "other.ps1")

    sandbox.put(drifted)
    opened = watcher.wait_for_notices(1)["data"]
    [change] = opened["changes"]
    assert change["path"] == 'extension["DSC"].settings.configuration.script'
    assert (change["declared"], change["live"], change["actor"]) == ("node.ps1", "other.ps1", opened["actor"])
    assert (opened["actor"]["name"], opened["actor"]["client"]) == ("alex@example.com", "Azure Portal")
    assert watcher.api.get("/findings").json() == {"findings": [opened], "next": None}

    sandbox.put(drifted)
    watcher.wait_for_checks(FABRIC, 2)
    url = "https://files.example.test/dsc.zip?sp=r&sig=CANARY-another"
    sandbox.put(with_value(drifted, f"{SETTINGS}/url", url), Caller("sam@example.com", CLI))
    assert watcher.wait_for_notices(2)["data"]["actor"]["client"] == "Azure CLI"
    sandbox.put(original)
    watcher.wait_for_notices(3)

    assert receiver.summary == [("opened", ADDRESS), ("updated", ADDRESS), ("resolved", ADDRESS)]
    assert [notice["data"]["sequence"] for notice in receiver.notices] == [1, 2, 3]
    for post in receiver.posts:
        assert Webhook(watcher.webhook_secret).verify(post.body, post.headers)["data"]["id"] == opened["id"]
    assert watcher.api.get("/findings").json()["findings"] == []
    [record] = watcher.records("finding opened")
    assert record["resource"] == FABRIC.lower()
    assert record["event_id"] in [accepted["event_id"] for accepted in watcher.records("event accepted")]
    assert [service.stop() for service in watcher.services] == [0] * len(watcher.services)
    assert all(line.startswith("{") for line in watcher.log.splitlines()), watcher.log
    assert_no_secret(watcher.log + stored(watcher) + repr(receiver.notices))


def test_a_killed_watcher_still_acts_on_what_it_acknowledged(single, sandbox, receiver):
    watcher = single.start_on_the_estate()
    watcher.wait_for_checks(INLINE_GROUP)
    sandbox.faults.fail("nsg-inline", 503)
    sandbox.put(with_value(sandbox.get(INLINE_GROUP), "/tags/env", "test"))
    sandbox.flush_events()
    second = watcher.launch("serve", "--state", "shop.tfstate", "--port", "0")
    assert (second.process.wait(), "another `azdrift serve` uses it" in second.log) == (1, True)
    watcher.server.process.kill()
    sandbox.faults.clear()

    # A sweep would find the change too, but only the acknowledged event knows who made it.
    notice = watcher.start("--state", "shop.tfstate").wait_for_notices(1)

    assert notice["data"]["actor"]["name"] == "alex@example.com"


def test_sigterm_does_not_wait_for_a_slow_azure(single, sandbox):
    watcher = single.start_on_the_estate()
    watcher.wait_for_checks(FABRIC)
    sandbox.faults.latency = 25
    watcher.api.post("/rescans", json={})
    # One thread is left to events.
    eventually(lambda: len(leases(watcher)) == 7)
    assert watcher.server.stop() == 0
    assert watcher.records("stopping with work unfinished; it stays due")
    assert leases(watcher) == []


def test_losing_redis_loses_nothing(distributed, redis_server, sandbox, receiver):
    watcher = distributed.start_on_the_estate(workers=2)
    watcher.wait_for_checks(INLINE_GROUP)
    redis_server.stop()

    sandbox.put(with_value(sandbox.get(INLINE_GROUP), "/tags/env", "test"))
    sandbox.flush_events()
    assert sandbox.dead_letters == []
    redis_server.start()
    redis_server.flush()

    assert watcher.wait_for_notices(1)["data"]["actor"]["name"] == "alex@example.com"
    assert receiver.summary == [("opened", "azurerm_network_security_group.inline")]


def test_with_redis_only_workers_check_and_wake_ups_do_not_pile_up(distributed, redis_server, sandbox):
    watcher = distributed.start_on_the_estate(workers=0)
    queue = redis_server.client()
    eventually(lambda: queue.llen("azdrift"))
    for _ in range(50):
        assert watcher.api.post("/rescans", json={}).status_code == 202
    assert sandbox.requests == []
    assert queue.llen("azdrift") < 30

    watcher.launch("worker")
    watcher.wait_for_checks(FABRIC)


def test_serve_takes_large_batches_through_a_process_that_does_not_outlive_it(single):
    watcher = single.start_on_the_estate()

    def post(body):
        return watcher.api.post(f"{watcher.server.url}/events?code={EVENT_SECRET}", content=body).json()

    assert post(batch(INLINE_GROUP, 1))["accepted"] == 1
    assert not children(watcher.server.process.pid)
    assert [post(batch(INLINE_GROUP, size))["accepted"] for size in (50, 60, 70)] == [50, 60, 70]
    assert "is truncated" in post(batch(INLINE_GROUP, 50)[:-30])["error"]
    [child] = children(watcher.server.process.pid)
    assert "the batch parser failed" not in watcher.log
    watcher.server.process.kill()
    eventually(lambda: not is_running(child.pid))

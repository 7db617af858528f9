"""What the next apply would do."""

import itertools
import json
import threading
import time
from contextlib import closing

import pytest

from azdrift.cli.report import finding_lines
from azdrift.ledger import findings
from azdrift.readers.choice import Readers
from azdrift.server.watcher import Watcher
from azdrift.settings.schema import Settings
from tests.support import estate
from tests.support.processes import eventually

UPDATE = {"action": "update", "attributes": []}
RULE = "/properties/securityRules/0/properties"


def replacing(*attributes):
    return {"action": "replace", "attributes": list(attributes)}


@pytest.mark.parametrize(
    ("name", "values", "impact"),
    [
        ("container_registry", {"/properties/adminUserEnabled": True}, UPDATE),
        (
            "kubernetes_cluster",
            {"/properties/dnsPrefix": "other", "/tags": {"a": "b"}},
            replacing("dns_prefix"),
        ),
        (
            "private_endpoint",
            {"/properties/privateLinkServiceConnections/0/properties/groupIds": ["other"]},
            replacing("private_service_connection.subresource_names"),
        ),
        ("monitor_action_group", {"/properties/emailReceivers": []}, UPDATE),
    ],
)
def test_a_finding_says_what_the_next_apply_would_do(applied, name, values, impact):
    applied.change(name, values)

    assert applied.finding(name)["impact"] == impact


def test_nothing_is_promised_of_a_value_that_the_code_leaves_to_azure(applied):
    applied.change("kubernetes_cluster", {"/properties/nodeResourceGroup": "other"})

    assert applied.finding("kubernetes_cluster", config_dir=applied.folder)["impact"] is None


def drifted(sandbox, arm_id, values):
    sandbox.load(estate.load("azure.json"), replace=True)
    body = sandbox.get(arm_id)
    for pointer, value in values.items():
        body = estate.with_value(body, pointer, value)
    sandbox.load([body])


@pytest.mark.parametrize(
    ("arm_id", "values", "impact", "words"),
    [
        (
            estate.INLINE_GROUP,
            {"/location": "northeurope"},
            replacing("location"),
            "REPLACE it, because of location",
        ),
        # Its location is only respelled, which must not count.
        (estate.INLINE_GROUP, {f"{RULE}/priority": 999, "/location": "West Europe"}, UPDATE, "in place"),
        (estate.FABRIC, {"/sku/name": "Standard_D8s_v5"}, UPDATE, "in place"),
    ],
)
def test_that_holds_for_built_in_types_too(provided, arm_id, values, impact, words):
    drifted(provided.sandbox, arm_id, values)

    (finding,) = provided.scan(estate.load("state.json"))["findings"]

    assert finding["impact"] == impact
    assert any(words in text for line in finding_lines(finding) for text, _ in line)
    assert {request.method for request in provided.sandbox.requests} <= {"GET", "POST"}


class Held:
    """The real provider, whose plans wait until they are let go."""

    def __init__(self, provider):
        self._provider, self.go = provider, threading.Event()

    def __getattr__(self, name):
        return getattr(self._provider, name)

    def impact(self, *arguments):
        self.go.wait(60)
        return self._provider.impact(*arguments)


@pytest.mark.parametrize(
    ("values", "impact", "notices"),
    [
        ({"/location": "northeurope"}, replacing("location"), [None, replacing("location")]),
        ({f"{RULE}/priority": 999}, UPDATE, [None]),
    ],
)
def test_an_alert_does_not_wait_and_only_a_replacement_earns_another(
    provided, receiver, tmp_path, values, impact, notices
):
    drifted(provided.sandbox, estate.INLINE_GROUP, values)
    state = estate.load("state.json")
    state["resources"] = [
        item for item in state["resources"] if item["name"] == "inline" and "security_group" in item["type"]
    ]
    (tmp_path / "shop.tfstate").write_text(json.dumps(state))
    settings = Settings(
        state=[str(tmp_path / "shop.tfstate")], data_dir=tmp_path / "data", webhook=receiver.url
    )
    now = itertools.count(time.time(), 0.2)
    watcher = Watcher(settings, provided.sandbox.environment(), clock=now.__next__)
    held = Held(provided.readers.provider)
    watcher.readers = Readers(lambda: held)

    def work():
        watcher.scheduler.work_next()
        while watcher.deliverer.deliver_next():
            pass
        with watcher.ledger.reading() as connection:
            return [finding.to_json()["impact"] for finding in findings.all_open(connection)]

    with closing(watcher.ledger):
        watcher.prepare_to_serve()
        watcher.keep_up()
        eventually(lambda: work() == [None])
        assert len(receiver.notices) == 1

        held.go.set()
        eventually(lambda: work() == [impact])

    assert [notice["data"]["impact"] for notice in receiver.notices] == notices

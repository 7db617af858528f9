"""App Configuration's keys and flags are read by azdrift, so that the provider needs no token for ARM."""

import json
from dataclasses import replace

import pytest

from azdrift.arm.clouds import Cloud
from azdrift.readers.choice import Readers
from azdrift.sandbox.messages import Response
from tests.support.estate import GROUP, state_of
from tests.support.scanning import changes

STORE = f"{GROUP}/providers/Microsoft.AppConfiguration/configurationStores/shop"
KEY = {"key": "app/colour", "label": "prod", "type": "kv", "value": "blue", "locked": False}
FLAG = {
    "name": "beta",
    "label": "prod",
    "enabled": False,
    "percentage_filter_value": 10,
    "targeting_filter": [{"default_rollout_percentage": 5, "users": ["ann"], "groups": []}],
}


def flag(enabled=False, users=("ann",)):
    audience = {"DefaultRolloutPercentage": 5, "Users": users, "Groups": []}
    filters = [
        {"name": "Microsoft.Percentage", "parameters": {"Value": 10}},
        {"name": "Microsoft.Targeting", "parameters": {"Audience": audience}},
    ]
    return {
        "value": json.dumps({"id": "beta", "enabled": enabled, "conditions": {"client_filters": filters}})
    }


@pytest.fixture
def scanned(provided, monkeypatch):
    sandbox = provided.sandbox
    # The sandbox stands in for the store too.
    monkeypatch.setattr(Cloud, "serves", lambda _cloud, url: url.startswith(sandbox.url))
    readers = Readers(lambda: replace(provided.readers.provider, read_data_plane=True))
    monkeypatch.setattr(readers.provider.binaries.pool, "read", None)

    def scan(kind, attributes, answer):
        def store(request):
            return answer if request.path.startswith("/kv/") else None

        own = {"id": f"{sandbox.url}/kv/app%2Fcolour?label=prod", "configuration_store_id": STORE}
        sandbox.load([{"id": STORE}], replace=True)
        monkeypatch.setattr(sandbox, "routes", [store])
        return provided.scan(
            state_of((f"azurerm_app_configuration_{kind}.it", own | attributes)), readers=readers
        )

    return scan


@pytest.mark.parametrize(
    ("kind", "attributes", "body", "expected"),
    [
        ("key", KEY, {"value": "blue"}, []),
        ("key", KEY, {"value": "red", "locked": True}, ["locked", "value"]),
        ("feature", FLAG, flag(), []),
        ("feature", FLAG, flag(True, ["ann", "bob"]), ["enabled", 'targeting_filter["*"].users']),
    ],
)
def test_what_changed_is_reported(scanned, kind, attributes, body, expected):
    report = scanned(kind, attributes, Response(body=body))

    assert report["unchecked"] == report["partial"] == []
    assert [path for _, path in changes(report)] == expected


def test_a_missing_key_is_deleted_and_a_refused_one_unchecked(scanned):
    assert [found["kind"] for found in scanned("key", KEY, Response(404))["findings"]] == ["deleted"]
    assert "403" in scanned("key", KEY, Response(403))["unchecked"][0]["reason"]

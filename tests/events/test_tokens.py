"""Entra tokens on the webhook, against a stand-in for Entra's key list."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from starlette.testclient import TestClient

from azdrift.arm.clouds import Cloud
from azdrift.events import tokens
from azdrift.model.errors import InputError
from azdrift.server.watcher import Watcher
from azdrift.settings.schema import EVENT_GRID, Settings
from azdrift.web.app import create_app

TENANT, AUDIENCE = "11111111-2222-3333-4444-555555555555", "api://azdrift"
KEYS = {name: rsa.generate_private_key(65537, 2048) for name in ("old", "new")}


class Entra(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), KeyList)
        self.url, self.published, self.asked = f"http://127.0.0.1:{self.server_port}", ["old"], []


class KeyList(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(200 if self.server.published else 500)
        self.end_headers()
        to_jwk = jwt.algorithms.RSAAlgorithm.to_jwk
        keys = [to_jwk(KEYS[name].public_key(), True) | {"kid": name} for name in self.server.published]
        self.wfile.write(json.dumps({"keys": keys}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def entra(monkeypatch):
    with Entra() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr("azdrift.arm.clouds.named_cloud", lambda _: Cloud("", "", server.url))
        yield server
        server.shutdown()


@pytest.fixture
def deliver(entra, tmp_path):
    settings = Settings(data_dir=tmp_path, event_audience=[AUDIENCE], event_secret="secret")
    watcher = Watcher(settings, {"ARM_TENANT_ID": TENANT})
    http = TestClient(create_app(watcher))
    yield lambda token: http.post("/events", content="[]", headers={"Authorization": f"Bearer {token}"})
    watcher.ledger.close()


def claims(**changed):
    usual = {"iss": f"https://sts.windows.net/{TENANT}/", "aud": AUDIENCE, "appid": EVENT_GRID}
    return {key: value for key, value in (usual | {"exp": time.time() + 600} | changed).items() if value}


def token(kid="old", key=None, **changed):
    return jwt.encode(claims(**changed), KEYS[key or kid], "RS256", {"kid": kid})


def test_both_versions_of_a_token_and_the_secret_are_taken(deliver, entra):
    second = token(iss=f"{entra.url}/{TENANT}/v2.0", appid=None, azp=EVENT_GRID)
    assert [deliver(given).status_code for given in (token(), second, "secret")] == [200] * 3
    assert entra.asked == [f"/{TENANT}/discovery/v2.0/keys"]


def test_a_token_that_is_wrong_in_any_one_way_is_refused_with_the_cause(deliver):
    wrong = {
        token(key="new"): "signature",
        token(iss="https://sts.windows.net/99999999-2222-3333-4444-555555555555/"): "another tenant",
        token(iss="https://sts.windows.net/"): "another tenant",
        token(aud="api://other"): "audience",
        token(exp=time.time() - 600): "expired",
        token(exp=None): "not an Entra",
        token(nbf=time.time() + 600): "not valid yet",
        token(appid="04b07795-8ddb-461a-bbee-02f9e1bf7b46"): "Event Grid",
        jwt.encode(claims(), None, "none", {"kid": "old"}): "not an Entra",
        jwt.encode(claims(), "k" * 32, "HS256", {"kid": "old"}): "not an Entra",
        "a.b.c": "not an Entra",
        "a" * 20_000: "too long",
    }
    for given, cause in wrong.items():
        response = deliver(given)
        assert (response.status_code, cause in response.json()["error"]) == (401, True), cause


def test_keys_that_cannot_be_fetched_make_event_grid_try_again(deliver, entra):
    entra.published = []
    assert [deliver(token()).status_code for _ in range(3)] == [503] * 3
    assert len(entra.asked) == 1


def test_a_new_key_is_fetched_and_a_withdrawn_one_stops_working(deliver, entra, monkeypatch):
    assert deliver(token()).status_code == 200
    entra.published = ["new"]
    assert deliver(token("new")).status_code == 503
    monkeypatch.setattr(tokens, "REFETCH_SECONDS", 0)
    assert deliver(token("new")).status_code == 200
    assert deliver(token("old")).status_code == 401


def test_an_audience_needs_a_tenant(tmp_path):
    with pytest.raises(InputError, match="event_tenant or ARM_TENANT_ID"):
        create_app(Watcher(Settings(data_dir=tmp_path, event_audience=[AUDIENCE]), {}))

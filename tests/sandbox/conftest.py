import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from azdrift.sandbox import Sandbox
from tests.sandbox.estate import BODIES, Client


@pytest.fixture
def sandbox(tmp_path):
    with Sandbox(tmp_path, BODIES) as running:
        yield running


@pytest.fixture
def arm(sandbox):
    with Client(sandbox) as client:
        yield client


class Listener(BaseHTTPRequestHandler):
    """Agrees to handshakes, after any `refusals`, and answers events with `statuses` and then 200."""

    def do_OPTIONS(self):
        self.greet(b"")

    def do_POST(self):
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["aeg-event-type"] == "SubscriptionValidation":
            self.greet(json.dumps({"validationResponse": payload[0]["data"]["validationCode"]}).encode())
            return
        inbox = self.server.inbox
        inbox.deliveries.append(SimpleNamespace(path=self.path, headers=self.headers, payload=payload))
        self.reply(inbox.statuses.pop(0) if inbox.statuses else 200)
        inbox.delivered.set()

    def greet(self, content):
        inbox = self.server.inbox
        if inbox.refusals:
            self.reply(inbox.refusals.pop(0))
        else:
            self.reply(200, content, {"WebHook-Allowed-Origin": "*"})

    def reply(self, status, content=b"", headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture
def inbox():
    with HTTPServer(("127.0.0.1", 0), Listener) as server:
        url = f"http://127.0.0.1:{server.server_port}/events?code=hush"
        server.inbox = SimpleNamespace(
            url=url, deliveries=[], statuses=[], refusals=[], delivered=threading.Event()
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.inbox
        server.shutdown()

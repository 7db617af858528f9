"""What the demo runs on: the sandbox, a real `azdrift serve`, and a webhook receiver."""

import json
import os
import queue
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from azdrift.model.documents import JsonObject
from azdrift.model.errors import InputError
from azdrift.sandbox import Sandbox, demo_estate

TIME_LIMIT_SECONDS = 50.0
# With these, the demo could reach a real tenant, ledger or receiver.
_NOT_INHERITED = ("ARM_", "AZURE_", "AZDRIFT_", "IDENTITY_", "MSI_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


@dataclass(frozen=True)
class Stage:
    sandbox: Sandbox
    # The watcher's log records and the notices that its webhook posts, as they come.
    happenings: "queue.Queue[JsonObject]"
    deadline: float

    def wait_for(self, name: str) -> JsonObject:
        """The next log record with that event, or notice of that type."""
        while True:
            try:
                happening = self.happenings.get(timeout=max(0.0, self.deadline - time.monotonic()))
            except queue.Empty:
                raise InputError(f'the demo ran out of time before "{name}"') from None
            if name == happening.get("event", happening.get("type")):
                return happening
            if "event" not in happening:
                raise InputError(f'the demo expected "{name}", and got: {json.dumps(happening)[:500]}')


@contextmanager
def stage() -> Iterator[Stage]:
    happenings: queue.Queue[JsonObject] = queue.Queue()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="azdrift-demo-")))
        (folder / "shop.tfstate").write_text(json.dumps(demo_estate.state()))
        sandbox = stack.enter_context(Sandbox(folder / "sandbox", [demo_estate.scale_set()]))
        webhook = stack.enter_context(_receiver(happenings))
        event_secret = secrets.token_urlsafe()
        environment = {
            name: value for name, value in os.environ.items() if not name.upper().startswith(_NOT_INHERITED)
        }
        environment |= sandbox.environment() | {
            "AZDRIFT_EVENT_SECRET": event_secret,
            "AZDRIFT_LOG_LEVEL": "debug",
        }
        stack.enter_context(_watcher(folder, webhook, environment, happenings))
        ready = Stage(sandbox, happenings, time.monotonic() + TIME_LIMIT_SECONDS)
        sandbox.subscribe(f"{ready.wait_for('listening')['url']}/events?code={event_secret}")
        yield ready


@contextmanager
def _receiver(happenings: "queue.Queue[JsonObject]") -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            happenings.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/alerts"
        finally:
            server.shutdown()


@contextmanager
def _watcher(
    folder: Path, webhook: str, environment: dict[str, str], happenings: "queue.Queue[JsonObject]"
) -> Iterator[None]:
    command = [
        sys.executable,
        "-m",
        "azdrift",
        "serve",
        "--state",
        "shop.tfstate",
        "--port",
        "0",
        "--webhook",
        webhook,
    ]
    process = subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True)

    def relay_log() -> None:
        last = ""
        for last in process.stderr or ():
            if last.startswith("{"):
                happenings.put(json.loads(last))
        happenings.put({"the watcher stopped": last.strip()})

    threading.Thread(target=relay_log, daemon=True).start()
    try:
        yield
    finally:
        process.kill()
        process.wait()

"""Starts what the demo runs on: the sandbox, a real `azdrift serve`, and a webhook receiver."""

import json
import os
import queue
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from azdrift.model.documents import JsonObject
from azdrift.model.errors import InputError
from azdrift.sandbox import Sandbox, demo_estate

TIME_LIMIT_SECONDS = 120.0
STOPPED = "the watcher stopped"
# With these environment variables, the demo could reach a real tenant, ledger or receiver.
_NOT_INHERITED = ("ARM_", "AZURE_", "AZDRIFT_", "IDENTITY_", "MSI_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
_SHOP_CODE = '\n[[states]]\nkey = "shop.tfstate"\nconfig_dir = "shop"\n'


@dataclass(frozen=True)
class Stage:
    sandbox: Sandbox
    # This receives the watcher's log records and the notices that it posts, in the order that they come.
    happenings: "queue.Queue[JsonObject]"
    deadline: float
    folder: Path
    url: str = ""

    def wait_for(self, name: str) -> JsonObject:
        """Waits for the next log record with that event, or notice of that type, and returns it."""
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
def stage(
    states: Mapping[str, JsonObject], bodies: Sequence[JsonObject], settings: str = ""
) -> Iterator[Stage]:
    """Starts the sandbox and a watcher on states given by file name. Settings may use DEMO_RECEIVER."""
    happenings: queue.Queue[JsonObject] = queue.Queue()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="azdrift-demo-")))
        for name, state in states.items():
            (folder / name).write_text(json.dumps(state))
        (folder / "shop").mkdir()
        (folder / "shop" / "main.tf").write_text(demo_estate.CODE)
        (folder / "azdrift.toml").write_text(settings + _SHOP_CODE)
        sandbox = stack.enter_context(Sandbox(folder / "sandbox", bodies))
        webhook = stack.enter_context(_receiver(happenings))
        options = [f"--state={name}" for name in states] + ([] if settings else ["--webhook", webhook])
        event_secret = secrets.token_urlsafe()
        environment = {
            name: value for name, value in os.environ.items() if not name.upper().startswith(_NOT_INHERITED)
        }
        environment |= sandbox.environment() | {
            "AZDRIFT_EVENT_SECRET": event_secret,
            "AZDRIFT_LOG_LEVEL": "debug",
            "DEMO_RECEIVER": webhook,
        }
        stack.enter_context(_watcher(folder, options, environment, happenings))
        ready = Stage(sandbox, happenings, time.monotonic() + TIME_LIMIT_SECONDS, folder)
        url = ready.wait_for("listening")["url"]
        sandbox.subscribe(f"{url}/events?code={event_secret}")
        yield replace(ready, url=url)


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
    folder: Path, options: list[str], environment: dict[str, str], happenings: "queue.Queue[JsonObject]"
) -> Iterator[None]:
    command = [sys.executable, "-m", "azdrift", "serve", "--port", "0", *options]
    process = subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True)

    def relay_log() -> None:
        last = ""
        for last in process.stderr or ():
            if last.startswith("{"):
                happenings.put(json.loads(last))
        happenings.put({STOPPED: last.strip()})

    threading.Thread(target=relay_log, daemon=True).start()
    try:
        yield
    finally:
        process.kill()
        process.wait()

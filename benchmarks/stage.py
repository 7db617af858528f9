"""Sets up what the benchmarks share: a sandbox, states on disk, real azdrift processes and real Terraform."""

import json
import os
import statistics
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import httpx
import psutil

from azdrift.ledger import findings, progress
from azdrift.ledger.database import Ledger
from azdrift.sandbox import Sandbox
from azdrift.sandbox.callers import Caller
from azdrift.sandbox.events import operation_name, resource_event
from azdrift.sandbox.paths import ArmPath
from tests.support import programs
from tests.support.environment import without_provider
from tests.support.estate import with_value
from tests.support.events import event
from tests.support.processes import Service
from tests.support.receiver import Receiver
from tests.support.terraform import Terraform, make_plugin_dir

LATENCY = 0.05
PAGE_SIZE = 100
QUOTAS_OFF = {"reads_per_second": 1e6}
_SECRET = "benchmark-secret-of-ample-length"
_PATIENCE_SECONDS = 600


class Row(NamedTuple):
    measure: str
    target: str
    figure: str
    # None where there is no target.
    met: bool | None = None


class Unavailable(Exception):
    def __init__(self, reason, *, is_optional=False):
        super().__init__(reason)
        # A plain clone lacks what it needs, and that does not fail the run.
        self.is_optional = is_optional


def program(wanted):
    if found := wanted.find():
        return found
    raise Unavailable(f"needs {wanted.description}, which `make test` installs")


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def p99(values):
    return statistics.quantiles(values, n=100, method="inclusive")[98]


def peak_megabytes(service):
    """Returns a process's peak memory, or its present size where the system keeps no peak."""
    status = Path(f"/proc/{service.process.pid}/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    return psutil.Process(service.process.pid).memory_info().rss / 1e6


def by_pipeline(target):
    """Returns an event that a service principal caused, as large as Azure's: 2,700 bytes and 28 claims."""
    path, claims = ArmPath.parse(target), Caller(None, "44444444-4444-4444-4444-444444444444").claims()
    claims |= {f"claim{number}": f"{number:032}" for number in range(28 - len(claims))}
    url = f"https://management.azure.com{target}?api-version=2024-05-01"
    return resource_event("PUT", path, operation_name(path, "write"), claims, url).payload("eventgrid")[0]


class Stage(ExitStack):
    def __init__(self, *, limits=False, latency=LATENCY):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.sandbox = self.enter_context(Sandbox(self.folder))
        self.receiver = self.enter_context(Receiver())
        self.sandbox.faults.latency, self.sandbox.faults.page_size = latency, PAGE_SIZE
        if limits:
            self.sandbox.faults.enforce_limits()
        self.states, self.ids, self.resources = [], [], 0

    def add(self, fleet):
        self.sandbox.load(fleet.bodies)
        self.states.append(self.folder / f"{len(self.states)}.tfstate")
        self.states[-1].write_text(json.dumps(fleet.state).replace("{{endpoint}}", self.sandbox.url))
        self.ids += fleet.ids
        self.resources += fleet.size

    def environment(self, **settings):
        settings = {"event_secret": _SECRET, "api_token": _SECRET, "webhook": self.receiver.url} | settings
        variables = {f"AZDRIFT_{name.upper()}": str(value) for name, value in settings.items()}
        return self.sandbox.environment() | without_provider() | variables

    def start(self, *arguments, **settings):
        return self.enter_context(Service(self.folder, *arguments, environment=self.environment(**settings)))

    def serve(self, **settings):
        """Starts `serve`, and returns once it has indexed the states and begun its first sweep."""
        data = self.folder / "data"
        service = self.start("serve", "--port", 0, "--data-dir", data, "--state", *self.states, **settings)
        self.wait(lambda: service.records("states indexed") or service.process.poll() is not None, pause=0.2)
        self.http = self.enter_context(httpx.Client(base_url=service.url, timeout=60, trust_env=False))
        self.http.headers["Authorization"] = f"Bearer {_SECRET}"
        url = settings.get("database_url")
        ledger = Ledger.on_postgresql(url) if url else Ledger.in_file(data / "ledger.sqlite")
        self.ledger = self.enter_context(closing(ledger))
        return service

    def backlog(self):
        with self.ledger.reading() as connection:
            backlog = progress.backlog(connection, time.time())
        return backlog.roots + backlog.postponed

    def settle(self):
        self.wait(lambda: not self.backlog(), pause=0.5)

    def settle_clean(self):
        """Waits until nothing is due, and makes sure that every resource was checked and found clean."""
        self.settle()
        with self.ledger.reading() as connection:
            unchecked = [gap for gap in findings.all_gaps(connection) if gap.kind == "unchecked"]
            assert not unchecked, unchecked[0]
            assert not findings.where(connection)

    def post(self, events):
        self.http.post(
            "/events", content=events if isinstance(events, bytes) else json.dumps(events)
        ).raise_for_status()

    def rescan(self):
        self.http.post("/api/v1/rescans", json={}).raise_for_status()

    def drift(self, resource, pointer="/tags/env", value="changed"):
        self.sandbox.put(with_value(self.sandbox.get(resource), pointer, value))

    def seconds_to_notice(self, resource, *change):
        """Changes a resource, and returns the time from posting its event until the webhook has arrived."""
        self.drift(resource, *change)
        posts, seen, wanted = self.receiver.posts, len(self.receiver.posts), f'"{resource}"'.encode()
        start = time.perf_counter()
        self.post([event(resource)])
        return (
            self.wait(lambda: next((p for p in posts[seen:] if wanted in p.body), None), pause=0.02).at
            - start
        )

    def refusals(self):
        return sum(request.status == 429 for request in self.sandbox.requests)

    def terraform(self, configuration=""):
        """Returns an initialised Terraform that works on a copy of the first state."""
        folder = self.folder / "terraform"
        folder.mkdir()
        (folder / "terraform.tfstate").write_bytes(self.states[0].read_bytes())
        provider = (
            'provider "azurerm" {\n  features {\n    storage { data_plane_available = false }\n  }\n}\n'
        )
        (folder / "main.tf").write_text(provider + configuration)
        terraform = Terraform(program(programs.TERRAFORM), folder, self.sandbox.environment())
        self.callback(terraform.close)
        plugins = make_plugin_dir(self.folder / "plugins", program(programs.PROVIDER))
        terraform.run("init", f"-plugin-dir={os.fspath(plugins)}")
        return terraform

    def wait(self, condition, pause):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (outcome := condition()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"nothing happened within {_PATIENCE_SECONDS} seconds")
            time.sleep(pause)
        return outcome

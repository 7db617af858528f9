"""A watcher within the test's process, on a clock that the test moves. Nothing runs until it is told to."""

import json
import tempfile
import time
from functools import cache
from pathlib import Path

from starlette.testclient import TestClient

from azdrift.ledger.database import Ledger
from azdrift.server.watcher import LEDGER_FILE, Watcher
from azdrift.settings.schema import Settings
from azdrift.web.app import create_app
from tests.support import estate
from tests.support.events import event

EVENT_SECRET, API_TOKEN = "event+secret/1=", "api-token-of-the-bench"
DEPLOYER, AZURE_CLI = "dddddddd-0000-0000-0000-000000000001", "04b07795-8ddb-461a-bbee-02f9e1bf7b46"
# The tests of the watcher need few roots, and each costs a read at every sweep.
WATCHED = ("network_security", "subnet", "virtual_network", "scale_set", "azurerm_resource_group")


def small_state():
    state = estate.load("state.json")
    kept = [item for item in state["resources"] if any(word in item["type"] for word in WATCHED)]
    return state | {"resources": [item for item in kept if "deployment" not in item["type"]]}


@cache
def empty_ledger():
    """Migrating takes longer than most tests."""
    with tempfile.TemporaryDirectory() as folder:
        Ledger.in_file(Path(folder, LEDGER_FILE)).close()
        return Path(folder, LEDGER_FILE).read_bytes()


class Bench:
    def __init__(self, folder, sandbox, receiver, database_url=None):
        self.folder, self.sandbox, self.receiver = folder, sandbox, receiver
        self.now = time.time()
        self.state_file = folder / "shop.tfstate"
        self.settings = {
            "state": [str(self.state_file)],
            "data_dir": folder / "data",
            "database_url": database_url,
            "webhook": receiver.url,
            "event_secret": EVENT_SECRET,
            "api_token": API_TOKEN,
            "reads_per_second": 1e6,
        }
        self._watchers = []
        if not database_url:
            (folder / "data").mkdir(mode=0o700, exist_ok=True)
            (folder / "data" / LEDGER_FILE).write_bytes(empty_ledger())
        sandbox.load(estate.load("azure.json"))
        self.save(small_state())

    def close(self):
        for watcher in self._watchers:
            watcher.election.resign()
            watcher.ledger.close()

    def another_process(self, **settings):
        chosen = Settings(**self.settings | settings)
        self._watchers.append(Watcher(chosen, self.sandbox.environment(), clock=lambda: self.now))
        return self._watchers[-1]

    def start(self, **settings):
        """Start, or start again, and run the first sweep."""
        for earlier in self._watchers:
            earlier.election.resign()
        self.watcher = self.another_process(**settings)
        self.watcher.prepare_to_serve()
        self.watcher.keep_up()
        self.http = TestClient(create_app(self.watcher), headers={"Authorization": f"Bearer {API_TOKEN}"})
        self.work()
        self.now += 10
        self.sandbox.clear_requests()
        return self

    def save(self, state, path=None):
        (path or self.state_file).write_text(json.dumps(state))

    def lock(self, operation="OperationTypeApply", path=None):
        path = path or self.state_file
        lock = path.with_name(f".{path.name}.lock.info")
        lock.write_text(json.dumps({"Operation": operation, "Created": event("", at=self.now)["eventTime"]}))
        return lock

    def post(self, payload):
        response = self.http.post("/events", content=json.dumps(payload), params={"code": EVENT_SECRET})
        assert response.status_code == 200, response.text
        return response.json()

    def announce(self, target, client=None, **options):
        """By a person in the portal or through `client`; `by="terraform"` is a service principal."""
        item = event(target, **{"at": self.now} | options)
        if options.get("by") == "terraform":
            item["data"]["claims"] = {"idtyp": "app", "appid": DEPLOYER}
        elif client:
            item["data"]["claims"]["appid"] = client
        return self.post([item])

    def edit(self, resource, pointer, value):
        """Change Azure, with no event."""
        self.sandbox.put(estate.with_value(self.sandbox.get(resource), pointer, value))

    def change(self, resource, pointer, value, **options):
        self.edit(resource, pointer, value)
        self.announce(resource, **options)
        self.work(after=0)
        self.now += 10

    def work(self, after=0):
        """Do all that is due after so many seconds; returns the number of checks and lists."""
        self.now += after
        self.watcher.keep_up()
        checks = sum(1 for _ in iter(self.watcher.scheduler.work_next, False))
        while self.watcher.deliverer.deliver_next():
            pass
        return checks

    def findings(self, status="open"):
        return self.http.get("/api/v1/findings", params={"status": status}).json()["findings"]

    def coverage(self):
        return self.http.get("/api/v1/coverage").json()

    def read(self):
        """The names of the resources read since the last call."""
        names = sorted(request.path.rpartition("/")[2] for request in self.sandbox.requests)
        self.sandbox.clear_requests()
        return names

"""Everything that one run starts: azdrift's processes, their stores, and the services around them."""

import base64
import json
import os
import sys
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import redis
from sqlalchemy import NullPool, create_engine, text
from sqlalchemy.exc import OperationalError

from azdrift.sandbox import Sandbox
from tests.faults.courier import Courier
from tests.faults.disk import Disk
from tests.faults.model import Estate
from tests.faults.services import Arm, Proxy
from tests.support import programs
from tests.support.environment import without_provider
from tests.support.processes import Service
from tests.support.requirements import require
from tests.support.servers import Postgres, Redis
from tests.support.services import Webhook
from tests.support.trackers import GitHub

SINGLE, CLUSTER = "single", "cluster"
EVENT_SECRET, API_TOKEN = "CANARY-event-secret", "CANARY-api-token-for-faults"
SIGNING_KEY = base64.b64encode(b"CANARY-signing-key").decode()


class Stuck(Exception):
    """Something that must happen did not."""


class Child(Service):
    def __init__(self, rig, role):
        # ARM tells the processes apart by it.
        self.client_id, self.role, self.killed = str(uuid.uuid4()), role, False
        launcher = (sys.executable, "-m", "tests.faults.launcher", rig.timing.name, ",".join(rig.breaks))
        arguments = ("serve", "--port", "0") if role == "serve" else ("worker",)
        environment = rig.environment | {"ARM_CLIENT_ID": self.client_id}
        super().__init__(rig.home, *arguments, environment=environment, program=launcher)

    def records(self, *events, start=0):
        """A kill or a full disk can cut a line short."""
        found = []
        for line in self.log_file.read_bytes()[start:].splitlines():
            with suppress(ValueError):
                found.append(json.loads(line))
        return [it for it in found if isinstance(it, dict) and (not events or it.get("event") in events)]

    @property
    def url(self):
        """It does not wait for the states to be indexed, which a full disk prevents."""
        return self.wait_for("listening")["url"]

    def has_port(self, port):
        with suppress(psutil.Error):
            return any(
                it.laddr.port == port for it in psutil.Process(self.process.pid).net_connections("tcp")
            )
        return False

    def kill(self):
        self.killed = True
        self.__exit__()


class Rig:
    def __init__(
        self, folder, setup, timing, azurite, breaks=(), *, disk_megabytes=32, mount=True, queue=False
    ):
        self.folder, self.setup, self.timing, self.breaks = folder, setup, timing, breaks
        self._azurite, self._disk_options = azurite, {"megabytes": disk_megabytes, "mount": mount}
        self.has_queue = queue
        self.children, self.journal, self.redis_traffic = [], [], set()
        self.stopping, self._started_at = threading.Event(), 0.0

    def __enter__(self):
        with ExitStack() as self._stack:
            self._start_services()
            (self._start_stores if self.setup == CLUSTER else self._make_disk)()
            self._configure()
            self._stack.callback(self._stop_children)
            for role in ("serve", "worker", "worker") if self.setup == CLUSTER else ("serve",):
                self.children.append(Child(self, role))
            for child in self.children:
                self._await_start(child)
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._stack.close()

    def note(self, line):
        now = time.time()
        self.journal.append(f"{time.strftime('%H:%M:%S', time.gmtime(now))}.{int(now % 1 * 1000):03} {line}")

    @property
    def alive(self):
        return [child for child in self.children if not child.killed]

    @property
    def server(self):
        return next(child for child in reversed(self.children) if child.role == "serve")

    def replace(self, child):
        """As a supervisor would."""
        self.children.append(Child(self, child.role))
        self._await_start(self.children[-1])

    def until(self, condition, what):
        """`what` says what is awaited; it may be a function."""
        began = time.monotonic()
        while not (outcome := condition()):
            for child in self.children:
                if child.process.poll() is not None and not child.killed:
                    raise Stuck(f"{child.role} ended by itself:\n{child.log[-3000:]}")
            # A busy machine is slow to replace a process, and that is no fault of what waits meanwhile.
            deadline = max(began, self._started_at) + self.timing.patience
            if self.stopping.wait(0.1) or time.monotonic() > deadline:
                raise Stuck(f"it never happened: {what() if callable(what) else what}")
        return outcome

    def rows(self, query, **parameters):
        """Straight from the ledger. It waits for one that is down."""

        def ask():
            with suppress(OperationalError), self.ledger.connect() as connection:
                return [connection.execute(text(query), parameters).all()]

        return self.until(ask, f"the ledger answers {query}")[0]

    def backlog(self):
        """The checks and notices that are owed; none while the ledger is down."""
        query = " + ".join(
            f"(SELECT count(*) FROM {name} WHERE due_at IS NOT NULL)" for name in ("roots", "notices")
        )
        with suppress(OperationalError), self.ledger.connect() as connection:
            return connection.scalar(text(f"SELECT {query}"))
        return 0

    def longest_wait(self):
        """The seconds for which the oldest check has been due; none while the ledger is down."""
        with suppress(OperationalError), self.ledger.connect() as connection:
            return time.time() - (connection.scalar(text("SELECT min(due_at) FROM roots")) or time.time())
        return 0

    def findings(self):
        """Open and resolved, as the API gives them."""
        found, query = [], {"status": "all", "limit": 500}
        with self.server.api(API_TOKEN) as api:
            while query.get("cursor", True):
                page = api.get("/findings", params=query).raise_for_status().json()
                found, query["cursor"] = found + page["findings"], page["next"]
        return found

    def _start_services(self):
        enter, timeouts = self._stack.enter_context, self.timing.timeouts
        self.sandbox = enter(Sandbox(self.folder / "sandbox"))
        self.webhook, self.tracker, container = enter(Webhook()), enter(GitHub()), self._azurite.container()
        self.saboteurs = {
            "arm": enter(Arm(self.sandbox, timeouts["arm"])),
            "states": enter(Proxy(container.url, timeouts["states"])),
            "webhook": enter(Proxy(self.webhook.secret(), timeouts["webhook"])),
            "tickets": enter(Proxy(self.tracker.url, timeouts["tickets"])),
        }
        queue = self._azurite.queue() if self.has_queue else None
        self.courier = enter(Courier(EVENT_SECRET, self.note, queue))
        self.estate = Estate(self.sandbox, container, self.courier, self.note)
        self.environment = self.sandbox.environment() | without_provider() | self.tracker.environment
        self.environment |= self._azurite.environment()
        if queue:
            self.saboteurs["queue"] = enter(Proxy(queue.url, timeouts["states"]))
            self.environment["AZDRIFT_EVENT_QUEUE"] = self.saboteurs["queue"].url
        self.secrets = ["CANARY", SIGNING_KEY, self._azurite.key]

    def _start_stores(self):
        # Its own, since they are crashed, and searched byte by byte.
        self.redis = self._stack.enter_context(Redis(require(programs.REDIS)))
        self.postgres = self._stack.enter_context(Postgres(require(programs.POSTGRES)))
        url = self.postgres.url("postgres").replace("postgres@", "postgres:CANARY-database@")
        self.environment |= {"AZDRIFT_REDIS_URL": self.redis.url, "AZDRIFT_DATABASE_URL": url}
        self.ledger = create_engine(url.replace("postgresql", "postgresql+psycopg", 1), max_overflow=-1)
        self._stack.callback(self.ledger.dispose)
        self.home, self.ledger_folder = self.folder / "home", self.postgres.folder / "data" / "pg_wal"
        self.home.mkdir()
        threading.Thread(target=self._listen_to_redis, daemon=True).start()

    def _make_disk(self):
        # The log is on it too, as it is on most hosts.
        self.disk = self._stack.enter_context(Disk(self.folder / "home", **self._disk_options))
        self.home, self.ledger_folder = self.disk.folder, self.disk.folder / ".azdrift"
        # Read-only, or closing it after a kill would do the product's recovery for it.
        url = f"sqlite:///file:{self.ledger_folder}/ledger.sqlite?mode=ro&uri=true"
        self.ledger = create_engine(url, poolclass=NullPool)

    def _configure(self):
        self.environment |= {
            "PYTHONPATH": os.pathsep.join([os.environ["PYTHONPATH"], str(Path(__file__).parents[2])]),
            "ARM_CLIENT_SECRET": "CANARY-client-secret",
            "AZDRIFT_EVENT_SECRET": EVENT_SECRET,
            "AZDRIFT_API_TOKEN": API_TOKEN,
            "AZDRIFT_DIGEST_KEY": "CANARY-digest-key",
            "AZDRIFT_WEBHOOK": self.saboteurs["webhook"].url,
            "AZDRIFT_WEBHOOK_SECRET": f"whsec_{SIGNING_KEY}",
        }
        (self.home / "azdrift.toml").write_text(f"""
            state = ["{self.saboteurs["states"].url}/*.tfstate"]
            state_poll_seconds = {self.timing.sweep / 4}
            sweep_seconds = {self.timing.sweep}
            flap_seconds = {self.timing.sweep}
            # A change that follows a deployer's write can wait this long, and the round must outlast it.
            deployer_grace_seconds = {self.timing.patience / 3}
            reads_per_second = 1000
            concurrency = 4
            # Or a storm's findings would share one ticket.
            storm_limit = 1000
            log_level = "debug"

            [receivers.tickets]
            type = "github"
            url = "{self.saboteurs["tickets"].url}"
            repository = "{self.tracker.settings["repository"]}"
            token = {{ env = "{self.tracker.variable}" }}
            per_minute = 60000
        """)

    def _await_start(self, child):
        greeting = "listening" if child.role == "serve" else "worker started"
        (record,) = self.until(lambda: child.records(greeting), f"{child.role} starts")
        self._started_at = time.monotonic()
        if child.role == "serve":
            self.courier.url = record["url"]

    def _stop_children(self):
        for child in self.children:
            child.kill()
            # The disk goes with the run.
            (self.folder / child.log_file.name).write_bytes(child.log_file.read_bytes())

    def _listen_to_redis(self):
        """A message lives for a moment only, so every command is read as it passes."""
        while not self.stopping.wait(0.02):
            with (
                suppress(redis.RedisError, OSError),
                self.redis.client() as client,
                client.monitor() as monitor,
            ):
                for command in monitor.listen():
                    self.redis_traffic.add(command["command"])

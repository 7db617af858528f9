"""Runs `serve` and its workers as real processes."""

import json

from tests.support import estate
from tests.support.environment import without_provider
from tests.support.processes import Service, eventually

EVENT_SECRET, API_TOKEN = "CANARY-event-secret", "CANARY-api-token"
WEBHOOK_SECRET = "whsec_Q0FOQVJZLWtleQ=="


class Deployment:
    """A running watcher, subscribed to the sandbox and posting to the receiver."""

    webhook_secret = WEBHOOK_SECRET

    def __init__(self, stack, folder, sandbox, receiver, urls):
        self._stack, self.folder, self.sandbox, self.receiver = stack, folder, sandbox, receiver
        self.environment = sandbox.environment() | without_provider() | urls
        self.environment |= {
            "AZDRIFT_EVENT_SECRET": EVENT_SECRET,
            "AZDRIFT_API_TOKEN": API_TOKEN,
            "AZDRIFT_WEBHOOK": receiver.url,
            "AZDRIFT_WEBHOOK_SECRET": WEBHOOK_SECRET,
            "AZDRIFT_LOG_LEVEL": "debug",
            "AZDRIFT_READS_PER_SECOND": "1000",
        }
        self.services = []

    def launch(self, *arguments):
        self.services.append(
            self._stack.enter_context(Service(self.folder, *arguments, environment=self.environment))
        )
        return self.services[-1]

    def start(self, *arguments, workers=None, schema="eventgrid"):
        self.server = self.launch("serve", "--port", "0", *arguments)
        workers = "AZDRIFT_REDIS_URL" in self.environment if workers is None else workers
        self.workers = [self.launch("worker") for _ in range(workers)]
        self.api = self._stack.enter_context(self.server.api(API_TOKEN))
        self.sandbox.unsubscribe()
        self.sandbox.subscribe(f"{self.server.url}/events?code={EVENT_SECRET}", schema)
        return self

    def start_on_the_estate(self, *arguments, **options):
        self.sandbox.load(estate.load("azure.json"))
        (self.folder / "shop.tfstate").write_text(json.dumps(estate.load("state.json")))
        return self.start("--state", "shop.tfstate", *arguments, **options)

    @property
    def log(self):
        return "".join(service.log for service in self.services)

    def records(self, event):
        return [record for service in self.services for record in service.records(event)]

    def wait_for_checks(self, resource, count=1):
        """Until that many checks of a root have found nothing new."""

        def done():
            return sum(
                record["resource"] == resource.lower() for record in self.records("checked; nothing new")
            )

        eventually(lambda: done() >= count, lambda: self.log)

    def wait_for_notices(self, count):
        eventually(lambda: len(self.receiver.notices) >= count, lambda: self.log)
        return self.receiver.notices[count - 1]

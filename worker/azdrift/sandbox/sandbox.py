"""Joins the sandbox's parts: the server, the resources, the faults and the event subscriptions."""

import json
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from azdrift.sandbox.callers import PORTAL, TENANT_ID, Caller, make_token, read_token
from azdrift.sandbox.delivery import Courier, EventEndpoint
from azdrift.sandbox.events import SandboxEvent, Schema
from azdrift.sandbox.faults import Faults
from azdrift.sandbox.login import LoginService
from azdrift.sandbox.manager import ResourceManager
from azdrift.sandbox.messages import ArmError, Incoming, JsonBody, Response
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.server import Server
from azdrift.sandbox.services.vaults import answer_data_plane

_REMEMBERED = 100_000
_PORTAL_USER = Caller()


class SeenRequest(NamedTuple):
    method: str
    path: str
    query: dict[str, str]
    status: int


class Sandbox:
    """A stand-in for Azure. It takes its port when it is made, and answers requests inside a `with` block."""

    subscription_id = "00000000-0000-0000-0000-000000000000"
    tenant_id = TENANT_ID
    client_id = "22222222-2222-2222-2222-222222222222"
    client_secret = "sandbox-secret"

    def __init__(self, directory: Path, bodies: Iterable[JsonBody] = (), port: int = 0) -> None:
        self._server = Server(port)
        self.port = self._server.server_address[1]
        self.url = f"https://localhost:{self.port}"
        # The file is named for the port, so that sandboxes can share a directory.
        self.ca_file = directory.resolve() / f"sandbox-ca-{self.port}.pem"
        # A test's own routes are tried before ARM's. One that returns None passes the request on.
        self.routes: list[Callable[[Incoming], Response | None]] = []
        self.faults = Faults()
        self._requests: deque[SeenRequest] = deque(maxlen=_REMEMBERED)
        self._dead_letters: deque[SandboxEvent] = deque(maxlen=1000)
        self._couriers: list[Courier] = []
        self._stopping = threading.Event()
        self._login = LoginService(self.url, self.faults)
        self._manager = ResourceManager(self.url, self.faults, self._publish)
        try:
            self.load(bodies)
            directory.mkdir(parents=True, exist_ok=True)
            self.ca_file.write_bytes(self._server.authority_pem)
        except BaseException:
            self._server.stop()
            raise

    def __enter__(self) -> Self:
        self._server.start(self._answer)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._server.stop()
        self.unsubscribe()
        self.ca_file.unlink(missing_ok=True)

    def environment(self) -> dict[str, str]:
        """Returns the variables that point Terraform and azdrift here, and nowhere else."""
        variables = {
            "ARM_METADATA_HOSTNAME": f"localhost:{self.port}",
            "ARM_SUBSCRIPTION_ID": self.subscription_id,
            "ARM_TENANT_ID": self.tenant_id,
            "ARM_CLIENT_ID": self.client_id,
            "ARM_CLIENT_SECRET": self.client_secret,
            "ARM_USE_CLI": "false",
            "ARM_USE_MSI": "false",
            "ARM_USE_OIDC": "false",
            "ARM_RESOURCE_PROVIDER_REGISTRATIONS": "none",
            "ARM_PROVIDER_ENHANCED_VALIDATION": "false",
            "CHECKPOINT_DISABLE": "1",
            "SSL_CERT_FILE": str(self.ca_file),
            "REQUESTS_CA_BUNDLE": str(self.ca_file),
        }
        if any(os.environ.get(name) or os.environ.get(name.upper()) for name in ("https_proxy", "all_proxy")):
            # Go never sends loopback traffic to a proxy, but Python does.
            exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
            variables["no_proxy"] = f"localhost,127.0.0.1,{exempt}".rstrip(",")
        return variables

    def token(self, caller: Caller = _PORTAL_USER) -> str:
        """Returns a bearer token, for calling ARM over HTTP as that caller."""
        return make_token(caller.claims())

    @property
    def requests(self) -> list[SeenRequest]:
        """The latest ARM requests, oldest first."""
        return list(self._requests)

    @property
    def token_requests(self) -> list[dict[str, str]]:
        return list(self._login.forms)

    @property
    def dead_letters(self) -> list[SandboxEvent]:
        """The latest events that were given up on."""
        return list(self._dead_letters)

    def clear_requests(self) -> None:
        self._requests.clear()
        self._login.forms.clear()

    def load(self, bodies: Iterable[JsonBody], replace: bool = False) -> None:
        """Stores bodies as they are, with no events. `replace` first forgets bodies, faults and requests."""
        copies = json.loads(json.dumps(list(bodies)).replace("{{endpoint}}", self.url))
        check_bodies(copies)
        if replace:
            self.faults.clear()
            self.clear_requests()
            self._dead_letters.clear()
        self._manager.load(copies, replace)

    def get(self, id: str) -> JsonBody | None:
        return deepcopy(self._manager.get(ArmPath.parse(id)))

    def put(self, body: JsonBody, caller: Caller = _PORTAL_USER) -> JsonBody:
        """Writes as a PUT would, except that no parent is needed and a given provisioning state is kept."""
        check_bodies([body])
        return deepcopy(self._manager.put(ArmPath.parse(body["id"]), body, caller.claims(), keep_state=True))

    def delete(self, id: str, caller: Caller = _PORTAL_USER) -> bool:
        """Deletes a resource or group with all that is under it. Returns False if there was none."""
        return self._manager.delete(ArmPath.parse(id), caller.claims())

    def subscribe(self, url: str, schema: Schema = "eventgrid") -> None:
        """Sends later events to a URL. Raises ValueError unless it is on loopback, or HandshakeError."""
        webhook = EventEndpoint(url, schema)
        webhook.shake_hands(f"/subscriptions/{self.subscription_id}")
        self._couriers.append(Courier(webhook, self._dead_letters))

    def unsubscribe(self) -> None:
        """Ends every subscription, dropping the events that still wait."""
        couriers, self._couriers = self._couriers, []
        for courier in couriers:
            courier.stop()

    def flush_events(self, timeout: float = 30) -> None:
        """Waits until each event so far is delivered or among the dead letters. Raises TimeoutError."""
        for courier in self._couriers:
            courier.flush(timeout)

    def _publish(self, event: SandboxEvent) -> None:
        for courier in self._couriers:
            courier.send(event)

    def _answer(self, request: Incoming) -> Response:
        if response := self._login.answer(request) or answer_data_plane(request):
            return response
        limits = self.faults.limit_headers(request)
        try:
            claims = _authenticate(request)
            if "Retry-After" in limits:
                raise ArmError(429, "TooManyRequests", "A limit on reads was exceeded.")
            response = (
                self.faults.refusal(request, in_portal=claims.get("appid") == PORTAL)
                or next(filter(None, (route(request) for route in self.routes)), None)
                or self._manager.answer(request, claims)
            )
        except ArmError as error:
            response = error.response()
        self._requests.append(SeenRequest(request.method, request.path, request.query, response.status))
        # The delay follows the read, so a slow answer can be out of date on arrival, as a real one can.
        self._stopping.wait(self.faults.latency)
        return replace(response, headers=self.faults.quota_headers(request) | limits | response.headers)


def check_bodies(bodies: Iterable[object]) -> None:
    for number, body in enumerate(bodies, 1):
        if not isinstance(body, dict):
            raise ValueError(f"body {number} is not a JSON object")
        id = body.get("id")
        if not (isinstance(id, str) and id.startswith("/") and len(ArmPath.parse(id).segments) >= 2):
            raise ValueError(f'body {number} has no ARM ID as its "id"')


def _authenticate(request: Incoming) -> JsonBody:
    scheme, _, token = request.authorization.partition(" ")
    if scheme.lower() != "bearer" or not token.strip():
        raise ArmError(401, "AuthenticationFailed", "The request has no bearer token.")
    return read_token(token)

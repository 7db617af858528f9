"""Adds to the sandbox what only tests need: a record of what it saw, routes of their own, and more faults."""

import sched
import threading
from collections import deque
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

from azdrift import sandbox
from azdrift.sandbox import delivery, faults, login, manager, reads
from azdrift.sandbox.callers import Caller, make_token
from azdrift.sandbox.messages import ArmError, Response
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.sandbox import check_bodies
from azdrift.sandbox.store import BodyStore

_PORTAL_USER = Caller()


class SeenRequest(NamedTuple):
    method: str
    path: str
    query: dict[str, str]
    status: int


class Sandbox(sandbox.Sandbox):
    def __init__(self, directory, bodies=(), port=0):
        super().__init__(directory, port=port)
        # These are tried before ARM's routes. One that returns None passes the request on.
        self.routes = []
        self.faults = Faults()
        self._requests = deque(maxlen=100_000)
        self._login = _Login(self.url, self.faults)
        self._manager = _Manager(self)
        self.load(bodies)

    @property
    def requests(self):
        """The latest ARM requests, oldest first."""
        return list(self._requests)

    @property
    def token_requests(self):
        return list(self._login.forms)

    def clear_requests(self):
        self._requests.clear()
        self._login.forms.clear()

    def token(self, caller=_PORTAL_USER):
        """Returns a bearer token, for calling ARM over HTTP as that caller."""
        return make_token(caller.claims())

    def get(self, id):
        with self._manager._lock:
            return deepcopy(reads.find(self._manager._store, ArmPath.parse(id)))

    def load(self, bodies, replace=False):
        """`replace` first forgets bodies, faults and requests. No request finds the sandbox empty."""
        if not replace:
            return super().load(bodies)
        bodies = list(bodies)
        check_bodies(bodies)
        self.faults.clear()
        self.clear_requests()
        with self._manager._lock:
            self._manager._store = BodyStore(self.url)
            return super().load(bodies)

    def subscribe(self, url, schema="eventgrid"):
        webhook = _Endpoint(url, schema)
        webhook.shake_hands(f"/subscriptions/{self.subscription_id}")
        self._couriers.append(_Courier(webhook))

    def flush_events(self, timeout=30):
        """Waits until each event so far is delivered or given up on. Raises TimeoutError."""
        for courier in self._couriers:
            courier.flush(timeout)

    @property
    def dead_letters(self):
        """The events whose last attempt failed. After a flush, they are those that were given up on."""
        return [event for courier in self._couriers for event in courier._webhook.failed.values()]

    def _answer_as_arm(self, request):
        response = super()._answer_as_arm(request)
        self._requests.append(SeenRequest(request.method, request.path, request.query, response.status))
        return response


@dataclass
class _FailureRule(faults.FailureRule):
    method: str | None

    def applies_to(self, request):
        return self.method in (None, request.method) and super().applies_to(request)


class Faults(faults.Faults):
    # If this is set, every credential is refused at sign-in.
    refuse_tokens = False

    def clear(self):
        with self._lock:
            self.latency, self.page_size = 0.0, None
            self.reader_only = self.refuse_tokens = False
            self._failures, self._bucket, self._limits = [], None, None

    def fail(self, path_contains, status, code=None, times=None, method=None, retry_after=None, body=None):
        usual = faults.failure(status)
        if body is None:
            body = ArmError(status, code or usual.code, str(usual)).response().body
        response = Response(status, body, {} if retry_after is None else {"Retry-After": str(retry_after)})
        with self._lock:
            self._failures.append(
                _FailureRule(path_contains.lower(), times, response, method and method.upper())
            )


class _Login(login.LoginService):
    def __init__(self, url, faults):
        super().__init__(url)
        self._faults, self.forms = faults, deque(maxlen=1000)

    def _token(self, tenant, form):
        self.forms.append(form)
        if self._faults.refuse_tokens:
            reason = "AADSTS7000215: The sandbox was told to refuse this credential."
            return Response(401, {"error": "invalid_client", "error_description": reason})
        return super()._token(tenant, form)


class _Manager(manager.ResourceManager):
    def __init__(self, sandbox):
        super().__init__(sandbox.url, sandbox.faults, sandbox._publish)
        self._sandbox = sandbox

    def answer(self, request, claims):
        answers = (route(request) for route in self._sandbox.routes)
        return next(filter(None, answers), None) or super().answer(request, claims)


class _Endpoint(delivery.EventEndpoint):
    def __init__(self, url, schema):
        super().__init__(url, schema)
        self.failed = {}

    def deliver(self, event, attempt):
        status = super().deliver(event, attempt)
        self.failed.pop(event.id, None)
        if status not in range(200, 205):
            self.failed[event.id] = event
        return status


class _Attempts(sched.scheduler):
    """Counts the attempts that wait or are under way. Each enters its retry before it ends."""

    def __init__(self):
        super().__init__()
        self.unfinished, self.changed = 0, threading.Condition()

    def enter(self, delay, priority, action, argument):
        self._count(1)
        super().enter(delay, priority, self._attempt, (action, argument))

    def _attempt(self, action, argument):
        action(*argument)
        self._count(-1)

    def _count(self, step):
        with self.changed:
            self.unfinished += step
            self.changed.notify_all()


class _Courier(delivery.Courier):
    def __init__(self, webhook):
        super().__init__(webhook)
        self._attempts = _Attempts()

    def flush(self, timeout):
        attempts = self._attempts
        with attempts.changed:
            if not attempts.changed.wait_for(lambda: not attempts.unfinished, timeout):
                raise TimeoutError(f"{self._webhook.name} has yet to take {attempts.unfinished} event(s)")

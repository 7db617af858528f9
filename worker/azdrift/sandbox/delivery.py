"""Plays Event Grid's side of a webhook: the handshake, and then delivery at least once."""

import http.client
import ipaddress
import json
import sched
import threading
import uuid
from collections import deque
from urllib.parse import urlsplit

from azdrift.sandbox.events import SandboxEvent, Schema, validation_event
from azdrift.sandbox.trees import dig

_ORIGIN = "eventgrid.azure.net"
_NEVER_RETRIED = {400, 401, 403, 413}
_MAX_ATTEMPTS = 30
_WAITS = (0.05, 0.1, 0.25, 0.5, 1.0, 2.0)  # Event Grid's run from ten seconds to twelve hours
_REPLY_SECONDS = 30


class HandshakeError(Exception):
    """The endpoint did not agree to take events."""


class EventEndpoint:
    """One endpoint on this machine. Messages never quote its query string, which may hold a secret."""

    def __init__(self, url: str, schema: Schema) -> None:
        parts = urlsplit(url)
        self._host, self._port = parts.hostname or "", parts.port
        if parts.scheme not in ("http", "https") or not _is_loopback(self._host):
            raise ValueError("the event URL must be http or https, on localhost or a loopback address")
        self._secure = parts.scheme == "https"
        self._target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        if not (self._target.isascii() and self._target.isprintable()) or " " in self._target:
            raise ValueError("spaces and other special characters in the event URL must be percent-encoded")
        self._schema = schema
        self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    def shake_hands(self, topic: str) -> None:
        try:
            status, agreed = self._ask_origin() if self._schema == "cloudevents" else self._ask_code(topic)
        except (OSError, http.client.HTTPException) as error:
            raise HandshakeError(f"{self.name} did not answer the handshake: {error}") from error
        if status != 200:
            raise HandshakeError(f"{self.name} refused the handshake with status {status}")
        if not agreed:
            raise HandshakeError(f"{self.name} answered the handshake without agreeing to it")

    def deliver(self, event: SandboxEvent, attempt: int) -> int | None:
        """Posts an event, and returns the reply's status, or None if no reply came."""
        try:
            return self._post(event, "Notification", attempt)[0].status
        except (OSError, http.client.HTTPException):
            return None

    def _ask_origin(self) -> tuple[int, bool]:
        reply, _ = self._send("OPTIONS", {"WebHook-Request-Origin": _ORIGIN})
        return reply.status, reply.getheader("WebHook-Allowed-Origin") in (_ORIGIN, "*")

    def _ask_code(self, topic: str) -> tuple[int, bool]:
        code = str(uuid.uuid4())
        reply, content = self._post(validation_event(topic, code), "SubscriptionValidation", 0)
        try:
            return reply.status, dig(json.loads(content), "validationResponse") == code
        except ValueError:
            return reply.status, False

    def _post(self, event: SandboxEvent, kind: str, attempt: int) -> tuple[http.client.HTTPResponse, bytes]:
        media = "cloudevents+json" if self._schema == "cloudevents" else "json"
        headers = {
            "Content-Type": f"application/{media}; charset=utf-8",
            "aeg-event-type": kind,
            "aeg-subscription-name": "SANDBOX",
            "aeg-delivery-count": str(attempt),
        }
        return self._send("POST", headers, json.dumps(event.payload(self._schema)).encode())

    def _send(
        self, method: str, headers: dict[str, str], content: bytes | None = None
    ) -> tuple[http.client.HTTPResponse, bytes]:
        # http.client follows no redirect and uses no proxy, so an event cannot leave the machine.
        connect = http.client.HTTPSConnection if self._secure else http.client.HTTPConnection
        connection = connect(self._host, self._port, timeout=_REPLY_SECONDS)
        try:
            connection.request(method, self._target, content, headers)
            reply = connection.getresponse()
            return reply, reply.read()
        finally:
            connection.close()


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Courier:
    """Delivers to one webhook from a thread of its own. An event that failed does not hold up later ones."""

    def __init__(self, webhook: EventEndpoint, dead_letters: deque[SandboxEvent]) -> None:
        self._webhook = webhook
        self._dead_letters = dead_letters
        self._attempts = sched.scheduler()
        self._poked, self._settled = threading.Event(), threading.Condition()
        self._unsettled = 0
        self._stopped = False
        threading.Thread(target=self._run, name="sandbox-events", daemon=True).start()

    def send(self, event: SandboxEvent) -> None:
        with self._settled:
            self._unsettled += 1
        self._attempts.enter(0, 0, self._deliver, (event, 0))
        self._poked.set()

    def flush(self, timeout: float) -> None:
        with self._settled:
            if not self._settled.wait_for(lambda: self._stopped or not self._unsettled, timeout):
                raise TimeoutError(f"{self._webhook.name} has yet to take {self._unsettled} event(s)")

    def stop(self) -> None:
        """Drops the events that wait. A delivery under way is not waited for."""
        with self._settled:
            self._stopped = True
            self._settled.notify_all()
        self._poked.set()

    def _run(self) -> None:
        while not self._stopped:
            self._poked.wait(self._attempts.run(blocking=False))
            self._poked.clear()

    def _deliver(self, event: SandboxEvent, attempt: int) -> None:
        if self._stopped:
            return
        status = self._webhook.deliver(event, attempt)
        if status is None or not 200 <= status <= 204:
            if status not in _NEVER_RETRIED and attempt + 1 < _MAX_ATTEMPTS:
                wait = _WAITS[min(attempt, len(_WAITS) - 1)]
                self._attempts.enter(wait, 0, self._deliver, (event, attempt + 1))
                return
            self._dead_letters.append(event)
        with self._settled:
            self._unsettled -= 1
            self._settled.notify_all()

"""Stands between azdrift and each service that it calls, and spoils the answers on demand."""

import http.client
import json
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from urllib.parse import urlsplit

from azdrift.sandbox.callers import read_token
from azdrift.sandbox.messages import Response

# What a gateway says can quote a secret, so each spoilt answer does.
_ERROR = json.dumps({"error": {"code": "Spoilt", "message": "password=CANARY-answer"}}).encode()


@dataclass(frozen=True)
class Spoilt:
    # None is no answer until the caller has given up; 0 is bytes that are not HTTP.
    status: int | None
    body: bytes = _ERROR
    headers: dict = field(default_factory=dict)
    # The service does what was asked, and only its answer is lost.
    done: bool = False


ANSWERS = {
    "403": [Spoilt(403)],
    "429": [Spoilt(429, headers={"Retry-After": "1"})],
    "5xx": [Spoilt(500), Spoilt(502, b"<html>CANARY-answer</html>", done=True), Spoilt(503, b"")],
    # A 200 is a receiver's word that it has the notice, so those did get it.
    "garbage": [
        Spoilt(200, b"<html><body>Sign in, CANARY-answer</body></html>", done=True),
        Spoilt(200, b'{"value": [{"id": "CANARY-answer', done=True),
        Spoilt(200, b'{"message": "CANARY-answer"}', done=True),
        Spoilt(200, b"\xff\xfe\x00CANARY-answer\x80", done=True),
        Spoilt(0, b"CANARY-answer\r\n\r\n"),
    ],
    "nothing": [Spoilt(None), Spoilt(None, done=True)],
}


@dataclass
class Trap:
    """Springs once, at the first request that it wants, between the service's work and its answer."""

    wants: object
    action: object
    sprung: threading.Event = field(default_factory=threading.Event)


class Saboteur:
    def __init__(self, timeout):
        self.strikes = 0
        self._timeout, self._answers, self._trap = timeout, None, None
        self._lock, self._stopped = threading.Lock(), threading.Event()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stopped.set()

    @contextmanager
    def answering(self, mode, chance):
        self._answers = cycle(chance.sample(ANSWERS[mode], len(ANSWERS[mode])))
        try:
            yield
        finally:
            self._answers = None

    def set_trap(self, wants, action):
        self._trap = trap = Trap(wants, action)
        return trap

    def _fate_of(self, line):
        """The trap that the request springs, or else how its answer is spoilt."""
        with self._lock:
            if self._trap and self._trap.wants(line):
                trap, self._trap = self._trap, None
                return trap, None
            answers = self._answers
            self.strikes += answers is not None
            return None, answers and next(answers)

    def _hang(self):
        self._stopped.wait(self._timeout + 1)


class Arm(Saboteur):
    """A route of the sandbox. A trap's action is given the caller's client ID."""

    def __init__(self, sandbox, timeout):
        super().__init__(timeout)
        self._sandbox = sandbox
        sandbox.routes.append(self._route)

    def _route(self, request):
        trap, spoilt = self._fate_of(f"{request.method} {request.path.lower()}")
        if trap:
            body = self._sandbox.get(request.path)
            trap.action(read_token(request.authorization)["appid"])
            trap.sprung.set()
            return Response(200, body)
        if spoilt is None:
            return None
        if spoilt.status is None:
            self._hang()
            return Response(504)
        # A status of 0 makes a first line that no client takes for HTTP.
        return Response(spoilt.status, spoilt.body, spoilt.headers)


class Proxy(Saboteur):
    """In front of a plain HTTP server. A trap's action is given the caller's port."""

    def __init__(self, url, timeout):
        super().__init__(timeout)
        self._target, proxy = urlsplit(url).netloc, self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def serve(self):
                proxy._serve(self)

            do_GET = do_HEAD = do_POST = do_PATCH = do_DELETE = serve

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(128)
        # Callers are killed in mid-request.
        self._server.handle_error = lambda *_: None
        self.url = url.replace(self._target, f"127.0.0.1:{self._server.server_port}")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        super().__exit__()
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, handler):
        length = int(handler.headers.get("Content-Length", 0))
        content = handler.rfile.read(length)
        if len(content) < length:
            raise ConnectionAbortedError
        trap, spoilt = self._fate_of(f"{handler.command} {handler.path}")
        if spoilt is None or spoilt.done:
            status, headers, body = self._forward(handler, content)
        if trap:
            trap.action(handler.client_address[1])
            trap.sprung.set()
        if spoilt and not spoilt.status:
            handler.close_connection = True
            self._hang() if spoilt.status is None else handler.wfile.write(spoilt.body)
            return
        if spoilt:
            status, body = spoilt.status, spoilt.body
            headers = [*spoilt.headers.items(), ("Content-Length", len(body))]
        handler.send_response_only(status)
        for name, value in headers:
            handler.send_header(name, value)
        handler.end_headers()
        if handler.command != "HEAD":
            handler.wfile.write(body)

    def _forward(self, handler, content):
        with closing(http.client.HTTPConnection(self._target, timeout=60)) as connection:
            connection.request(handler.command, handler.path, content or None, dict(handler.headers))
            answer = connection.getresponse()
            body = answer.read()
        ours = ("connection", "keep-alive", "transfer-encoding")
        headers = [(name, value) for name, value in answer.getheaders() if name.lower() not in ours]
        if answer.getheader("Content-Length") is None:
            headers.append(("Content-Length", len(body)))
        return answer.status, headers, body

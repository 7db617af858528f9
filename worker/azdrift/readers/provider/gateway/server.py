"""Serves the provider over HTTP: a cloud whose ARM is the gateway, a token for it, and the calls to ARM."""

import base64
import hmac
import io
import json
import secrets
import socket
import ssl
import struct
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qs

import trustme

from azdrift.arm.client import Arm
from azdrift.arm.relay import Answer, Request
from azdrift.model.documents import JsonObject, member
from azdrift.model.errors import ReadFailed
from azdrift.readers.provider.gateway.attribution import ANY_SUBSCRIPTION, Attribution
from azdrift.readers.provider.gateway.exchange import NO_KEYS, STOPPED
from azdrift.readers.provider.gateway.tokens import Lending, real_token

_TLS_HANDSHAKE = b"\x16"
_LARGEST_REQUEST = 2**20
_PATIENCE_SECONDS = 10
_FINISHED = "/operations/finished"
# azurerm 3 asks for its ARM and Graph tokens under these names, whatever the cloud.
_FIXED_AUDIENCES = ("https://management.azure.com", "https://graph.microsoft.com")
_UNAUTHORIZED = Answer(401, b"{}")


class Gateway(TCPServer):
    """Serves one provider process. Only the cloud's description needs TLS, so calls go without its cost."""

    request_queue_size = 256

    def __init__(self, arm: Arm, lending: Lending, authority: trustme.CA) -> None:
        self.arm, self.lending, self.attribution = arm, lending, Attribution()
        self.description = {} if lending is Lending.ALL else arm.cloud_description()
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(self.tls)
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"http://{self.host}"
        # The provider is told this password over its private socket.
        self.token_path = f"/{secrets.token_urlsafe(32)}"
        # The provider wants a JWT with these claims, and checks no signature.
        claims = json.dumps(dict.fromkeys(("tid", "oid", "appid"), ANY_SUBSCRIPTION)).encode()
        self.token = f"e30.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.{secrets.token_hex(32)}"
        self._idle, self._is_closed, self._lock = 0, False, threading.Lock()
        self._add_thread()

    def close(self) -> None:
        with self._lock:
            self._is_closed, waiting = True, self._idle
        for _ in range(waiting):
            # Only a connection wakes a thread that is waiting for one on every system.
            with suppress(OSError):
                socket.create_connection(self.socket.getsockname(), timeout=1).close()
        self.server_close()

    def _add_thread(self) -> None:
        self._idle += 1
        threading.Thread(target=self._take_calls, name="gateway", daemon=True).start()

    def _take_calls(self) -> None:
        """Serves one connection after another, since a new thread for each call would cost too much."""
        while not self._is_closed:
            try:
                connection, address = self.get_request()
            except OSError:
                # The process may be out of file descriptors for a moment.
                time.sleep(0.1)
                continue
            with self._lock:
                self._idle -= 1
                if not (self._idle or self._is_closed):
                    self._add_thread()
            # Nothing is logged, since the read that made the request fails and is reported.
            with connection, suppress(Exception):
                self.finish_request(connection, address)
            with self._lock:
                self._idle += 1

    def finish_request(self, request: Any, client_address: Any) -> None:
        # The kernel keeps this time limit. Python's own would double the system calls of each request, and
        # each of those makes the thread queue for the interpreter again.
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            request.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", _PATIENCE_SECONDS, 0))
        if request.recv(1, socket.MSG_PEEK) != _TLS_HANDSHAKE:
            super().finish_request(request, client_address)
            return
        request.settimeout(_PATIENCE_SECONDS)
        with self.tls.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, client_address)

    def answer(self, method: str, target: str, authorization: str, content: bytes) -> Answer:
        path, _, query = target.partition("?")
        if path == "/metadata/endpoints":
            return _json(self._cloud())
        if hmac.compare_digest(path.encode(), self.token_path.encode()):
            return self._token(parse_qs(query).get("resource", [""])[0])
        if not hmac.compare_digest(authorization.encode(), f"Bearer {self.token}".encode()):
            return _UNAUTHORIZED
        if path == _FINISHED:
            return _json({"status": "Succeeded"})
        request = Request(method, path, query, content)
        with self.attribution.caller_of(request) as exchange:
            if exchange is None:
                return STOPPED
            path, query = (part.replace(ANY_SUBSCRIPTION, exchange.subscription) for part in (path, query))
            answer = exchange.answer(request._replace(path=path, query=query))
        return self._as_from_here(answer) if "/caches/" in request.key else answer

    def _cloud(self) -> JsonObject:
        """Describes the gateway as a cloud, with the real host names that the provider puts in values."""
        login = {"loginEndpoint": self.url, "tenant": "common", "identityProvider": "AAD"}
        return self.description | {
            "name": self.arm.cloud().name,
            "resourceManager": self.url,
            "microsoftGraphResourceId": self.url,
            "authentication": login | {"audiences": [self.url]},
        }

    def _token(self, resource: str) -> Answer:
        if self.lending is not Lending.ALL and resource.rstrip("/") in (self.url, *_FIXED_AUDIENCES):
            return _json({"access_token": self.token, "token_type": "Bearer", "expires_in": "31536000"})
        try:
            return _json(real_token(self.arm, resource, self.lending))
        except ReadFailed:
            return STOPPED

    def _as_from_here(self, answer: Answer) -> Answer:
        """Replaces ARM's address with the gateway's in the body of an API Management cache.

        The provider finds the cache's Redis by taking the address that it knows for ARM off a URL.
        """
        if not member(member(answer.body, "properties"), "resourceId"):
            return answer
        real = self.arm.cloud().resource_manager.encode()
        return answer._replace(content=answer.content.replace(real, self.url.encode()))


class _Input(io.RawIOBase):
    """Raises when the kernel's time limit ends. A socket's own file would take that for the request's end."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._connection.recv_into(buffer)


class _Handler(BaseHTTPRequestHandler):
    server: Gateway

    def setup(self) -> None:
        self.rfile, self.wfile = io.BufferedReader(_Input(self.request)), self.request.makefile("wb")

    def _serve(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        if not 0 <= length <= _LARGEST_REQUEST or len(content := self.rfile.read(length)) < length:
            return
        answer = self.server.answer(self.command, self.path, self.headers.get("Authorization", ""), content)
        self.send_response_only(answer.status)
        self.send_header("Content-Type", answer.content_type)
        self.send_header("Content-Length", str(len(answer.content)))
        if answer is NO_KEYS:
            # Where it expects an operation and is given none to poll, the provider sleeps for ten seconds.
            self.send_header("Azure-AsyncOperation", f"{self.server.url}{_FINISHED}")
            self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(answer.content)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, format: str, *args: Any) -> None:
        """Says nothing, since a path can be the password."""


def _json(body: JsonObject) -> Answer:
    return Answer(200, json.dumps(body).encode())

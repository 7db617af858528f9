"""Serves HTTPS on 127.0.0.1, with a certificate from an authority that is made for the occasion."""

import contextlib
import socket
import socketserver
import ssl
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl, unquote

import trustme

from azdrift.sandbox.messages import ArmError, Incoming, Response
from azdrift.sandbox.paths import ArmPath

# ARM has the same limit.
MAX_REQUEST_BYTES = 4 * 1024 * 1024


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    # A full backlog would cost the client a second.
    request_queue_size = 256
    answer: Callable[[Incoming], Response]

    def __init__(self, port: int) -> None:
        authority = trustme.CA(organization_name="azdrift sandbox")
        self.authority_pem = authority.cert_pem.bytes()
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("localhost", "127.0.0.1").configure_cert(self._tls)
        self._connections: set[socket.socket] = set()
        self._thread = threading.Thread(target=self.serve_forever, args=(0.05,), name="sandbox", daemon=True)
        super().__init__(("127.0.0.1", port), _ArmHandler)

    def start(self, answer: Callable[[Incoming], Response]) -> None:
        self.answer = answer
        self._thread.start()

    def stop(self) -> None:
        if self._thread.is_alive():
            self.shutdown()
        self.server_close()
        for connection in self._connections.copy():
            with contextlib.suppress(OSError):
                # SSLSocket.shutdown would take the TLS state away from the thread that is reading.
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def get_request(self) -> tuple[socket.socket, Any]:
        plain, address = super().get_request()
        # The handshake happens at the first read, so that a silent client holds up only its own thread.
        connection = self._tls.wrap_socket(plain, server_side=True, do_handshake_on_connect=False)
        self._connections.add(connection)
        return connection, address

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Says nothing, since a client only hung up, or distrusts the certificate and reports that itself."""


class _ArmHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    # The provider abandons a connection after each call, and each holds a thread.
    timeout = 3
    server: Server

    def _serve(self) -> None:
        try:
            request = self._read()
        except ArmError as error:
            # The unread body would be taken for the next request.
            self.close_connection = True
            self._write(error.response())
            return
        try:
            response = self.server.answer(request)
        except Exception as error:
            # The sandbox has no log of its own, so it tells the caller.
            response = ArmError(500, "SandboxError", repr(error)).response()
        self._write(response)

    do_GET = do_HEAD = do_PUT = do_PATCH = do_POST = do_DELETE = _serve

    def _read(self) -> Incoming:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not length.isdecimal():
            raise ArmError(411, "LengthRequired", "The request needs a Content-Length.")
        if int(length) > MAX_REQUEST_BYTES:
            raise ArmError(413, "RequestEntityTooLarge", f"The limit is {MAX_REQUEST_BYTES} bytes.")
        path, _, query = self.path.partition("?")
        return Incoming(
            method=self.command,
            path=str(ArmPath.parse(unquote(path))),
            query=dict(parse_qsl(query)),
            authorization=self.headers.get("Authorization", ""),
            content=self.rfile.read(int(length)),
            correlation_id=self.headers.get("x-ms-correlation-request-id", ""),
        )

    def _write(self, response: Response) -> None:
        content = b"" if response.status == 204 else response.content()
        self.send_response(response.status)
        if content:
            self.send_header("Content-Type", "application/json; charset=utf-8")
        if self.close_connection:
            self.send_header("Connection", "close")
        for name, value in {**response.headers, "Content-Length": str(len(content))}.items():
            self.send_header(name, value)
        self.end_headers()
        if content and self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Says nothing, since `Sandbox.requests` is the access log."""

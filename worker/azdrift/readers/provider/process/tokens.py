"""Lends azdrift's own identity to its providers, through a token endpoint on loopback.

So the child holds no credential and never looks for one, and every login works with every version of it:
3.x knows no workload identity, and none takes a PEM certificate or rereads a rotated token file.
"""

import hmac
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs

from azdrift.model.errors import ReadFailed

if TYPE_CHECKING:
    from azdrift.arm.client import Arm


class TokenEndpoint(ThreadingTCPServer):
    """Answers as a managed identity would. The path is its password, and is told over the private socket."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, arm: "Arm") -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.arm = arm
        self.path = f"/{secrets.token_urlsafe(32)}"
        self.url = f"http://127.0.0.1:{self.server_address[1]}{self.path}"
        threading.Thread(target=self.serve_forever, args=(0.1,), name="provider-tokens", daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Say nothing: the read that needed the token fails, and is reported."""


class _Handler(BaseHTTPRequestHandler):
    server: TokenEndpoint
    timeout = 10

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        resource = parse_qs(query).get("resource", [""])[0]
        if not (hmac.compare_digest(path.encode(), self.server.path.encode()) and resource):
            self._answer(404, {})
            return
        try:
            token = self.server.arm.token(resource)
        except ReadFailed:
            # The provider would retry a 5xx for minutes.
            self._answer(400, {})
            return
        self._answer(
            200,
            {
                "access_token": token.token,
                "token_type": "Bearer",
                "resource": resource,
                "expires_in": str(int(token.expires_on - time.time())),
                "expires_on": str(token.expires_on),
            },
        )

    def _answer(self, status: int, body: dict[str, str]) -> None:
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Say nothing: the path is a secret."""

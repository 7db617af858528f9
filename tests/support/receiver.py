"""A webhook receiver on loopback."""

import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Posted:
    path: str
    headers: dict
    body: bytes
    status: int
    at: float

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    def __init__(self):
        self.posts = []
        # (status, headers) for the next requests; after these, 204.
        self.script = []
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                status, headers = receiver.script.pop(0) if receiver.script else (204, {})
                lowered = {name.lower(): value for name, value in self.headers.items()}
                receiver.posts.append(Posted(self.path, lowered, body, status, time.perf_counter()))
                self.send_response(status)
                for name, value in {**headers, "Content-Length": "0"}.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        # The path is a credential, as it is for most real receivers.
        self.url = f"http://127.0.0.1:{self._server.server_port}/hook/CANARY-path"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def notices(self):
        """The payloads that were accepted."""
        return [post.json for post in self.posts if post.status < 300]

    @property
    def summary(self):
        return [
            (notice["type"].removeprefix("finding."), notice["data"]["address"]) for notice in self.notices
        ]

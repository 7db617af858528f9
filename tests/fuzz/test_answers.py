"""An answer that is vast, endless, slow or a gzip bomb costs only its own request."""

import gzip
import ssl
import threading
import time
import zlib
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

import pytest
from azure.core.exceptions import AzureError
from azure.core.rest import HttpRequest

from azdrift.arm import transport
from azdrift.arm.blobs import Blobs
from azdrift.arm.queues import Queue
from azdrift.arm.storage import Storage
from azdrift.events.tokens import TokenVerifier
from azdrift.http_client import network_problem
from azdrift.model.errors import InputError
from azdrift.model.storage import StorageUrl
from azdrift.receivers import SendFailed
from azdrift.receivers.client import Client
from azdrift.terraform.backends import hcp_client
from azdrift.terraform.backends.stores import HostGuard
from tests.fuzz.capped import MIB, capped

SAS = "?sv=2021-02-12&sig=a"


@cache
def bomb():
    """The start of a gzip stream, and a part that can follow again and again: 1 MiB from 1 KiB."""
    packer = zlib.compressobj(9, wbits=31)
    return [packer.compress(b" " * MIB) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2)]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.ports.add(self.client_address[1])
        self.send_response(206 if "x-ms-range" in self.headers else 200)
        self.send_header("Content-Range", "bytes 0-99/100")
        self.send_header("x-ms-blob-type", "BlockBlob")
        with suppress(OSError):
            (self._whole if isinstance(self.server.kind, tuple) else self._swelling)(self.server.kind)

    def _whole(self, kind):
        headers, content = kind
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def _swelling(self, kind):
        start, part = bomb()
        encoding, first, again = {
            "endless": ("", b"", b" " * MIB),
            "trickle": ("", b"", b" "),
            "bomb": ("gzip", start, part * 64),
            # Empty blocks.
            "nothing": ("gzip", start[:10], b"\0\0\0\xff\xff" * 1000),
            "double bomb": ("gzip, gzip", gzip.compress(start + part * 1024), b" "),
        }[kind]
        self._whole(({"Content-Encoding": encoding, "Connection": "close"}, first))
        while True:
            self.wfile.write(again)
            time.sleep(0.01 if len(again) < MIB else 0)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.ports = set()
        threading.Thread(target=running.serve_forever, args=(0.02,), daemon=True).start()
        yield running
        running.shutdown()


def by_sdk(origin):
    client = transport.transport(ssl.create_default_context())
    return lambda: client.send(HttpRequest("GET", origin)).content


def by_host(origin):
    host = transport.azure_host(origin, ssl.create_default_context())
    return lambda: host.fetch("GET", origin, {}).content


def sdk(origin):
    try:
        transport.transport(ssl.create_default_context(), 1).send(HttpRequest("GET", origin))
    except AzureError as error:
        raise InputError(network_problem(error)) from None


def arm(origin):
    try:
        with patch.object(transport, "READ_SECONDS", 1):
            by_host(origin)()
    except AzureError as error:
        raise InputError(network_problem(error)) from None


def blob(origin):
    Blobs(Storage({})).read(StorageUrl.parse(f"{origin}/account/states/a{SAS}"), 256 * MIB)


def blob_list(origin):
    Blobs(Storage({})).under(StorageUrl.parse(f"{origin}/account/states{SAS}"))


def queue(origin):
    Queue(Storage({}), StorageUrl.parse(f"{origin}/account/events{SAS}")).receive()


def hcp(origin):
    hcp_client.PATIENCE_SECONDS = 1
    hcp_client.Hcp({"TF_TOKEN_127_0_0_1": "a"}, HostGuard()).download(origin, "/state", "a")


def receiver(origin):
    Client("Jira", ssl.create_default_context(), timeout=1).request("GET", origin)


def signing_keys(origin):
    if not TokenVerifier(lambda: origin, "tenant", (), "", ssl.create_default_context())._fetch():
        raise InputError("no keys")


def refusal(client, origin):
    with pytest.raises((InputError, SendFailed)) as refused:
        client(origin)
    return str(refused.value)


@pytest.mark.parametrize(
    ("client", "kind", "cause"),
    [
        (arm, "endless", "more than 64 MiB"),
        (arm, "bomb", "more than 64 MiB"),
        (arm, "double bomb", "more than 64 MiB"),
        (arm, "nothing", "did not answer in time"),
        (arm, "trickle", "did not answer in time"),
        (sdk, "endless", "more than 64 MiB"),
        (sdk, "bomb", "more than 64 MiB"),
        (sdk, "double bomb", "more than 64 MiB"),
        (sdk, "nothing", "did not answer in time"),
        (sdk, "trickle", "did not answer in time"),
        (blob, "bomb", "more than 256 MiB"),
        (blob_list, "endless", "more than 64 MiB"),
        (queue, "bomb", "more than 64 MiB"),
        (hcp, "bomb", "larger than the limit of 256 MiB"),
        (hcp, "double bomb", "larger than the limit of 256 MiB"),
        (hcp, "trickle", "did not answer in time"),
        (receiver, "double bomb", "could not be reached"),
        (signing_keys, "bomb", "no keys"),
    ],
)
def test_it_is_refused_under_the_caps(server, client, kind, cause):
    server.kind = kind
    assert cause in capped(refusal, client, f"http://127.0.0.1:{server.server_port}", memory=450 * MIB)


CONTENT = bytes(range(256)) * (2 * MIB // 256)


@pytest.mark.parametrize("connect", [by_host, by_sdk])
@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("identity", bytes),
        ("gzip", gzip.compress),
        ("gzip", lambda content: gzip.compress(content[:MIB]) + gzip.compress(content[MIB:])),
        ("deflate", zlib.compress),
        ("deflate", lambda content: zlib.compress(content, wbits=-zlib.MAX_WBITS)),
    ],
)
def test_an_honest_answer_is_read_whole_and_keeps_its_connection(server, encoding, pack, chunked, connect):
    packed = pack(CONTENT)
    framing = {"Transfer-Encoding": "chunked"} if chunked else {"Content-Length": len(packed)}
    framed = b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed) if chunked else packed
    server.kind, server.ports = ({"Content-Encoding": encoding, **framing}, framed), set()
    get = connect(f"http://127.0.0.1:{server.server_port}")
    assert get() == get() == CONTENT
    assert len(server.ports) == 1


@pytest.mark.parametrize("client", [arm, sdk])
def test_an_answer_that_is_cut_short_is_no_answer(server, client):
    server.kind = {"Content-Length": 100, "Connection": "close"}, b"{}"
    assert refusal(client, f"http://127.0.0.1:{server.server_port}") == "the connection failed"

"""The one HTTP transport that the ARM client, the compute SDK and the credentials share."""

import ssl
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import requests
from azure.core.exceptions import AzureError
from azure.core.pipeline.transport import RequestsTransport
from requests.adapters import HTTPAdapter

from azdrift.model.bodies import ACCEPTED, SLOWEST_BYTES_PER_SECOND, BadBody, parts

CONNECT_SECONDS = 10
READ_SECONDS = 30
# Once unpacked. ARM's largest is a page of a list, at about 8 MiB.
MAX_ANSWER_BYTES = 64 * 2**20
_PART_BYTES = 64 * 1024


class _BadAnswer(AzureError):
    """Its message is ours."""


class _Raw:
    def __init__(self, response: Any, *, unpack: bool) -> None:
        self._response, self.headers = response, response.headers if unpack else {}

    def iter_raw(self) -> Iterator[bytes]:
        # `read1` gives what has come, where `read` would wait out a trickle.
        return iter(lambda: self._response.read1(_PART_BYTES, decode_content=False), b"")


class _LimitedAdapter(HTTPAdapter):
    """The SDKs read an answer whole, so a vast or endless one is stopped beneath them."""

    def __init__(self, seconds: float, download_bytes: int) -> None:
        self._seconds, self._download_bytes = seconds, download_bytes
        super().__init__(pool_maxsize=64)

    def build_response(self, req: Any, resp: Any) -> Any:
        is_download = resp.status in (200, 206) and "x-ms-range" in req.headers
        limit = self._download_bytes if is_download else MAX_ANSWER_BYTES

        def stream(_amount: int | None = None, decode_content: bool | None = None) -> Iterator[bytes]:
            raw = _Raw(resp, unpack=bool(decode_content))
            try:
                yield from filter(None, parts(raw, limit, self._seconds, SLOWEST_BYTES_PER_SECOND))
            except BadBody as error:
                raise _BadAnswer(f"it {error}") from None
            finally:
                # Only one that was not read to its end still has a connection to lose.
                resp.close()
                resp.release_conn()

        resp.stream = stream
        return super().build_response(req, resp)


class _ContextAdapter(_LimitedAdapter):
    """requests takes one CA file and reloads it for each connection; this takes a ready context."""

    def __init__(self, context: ssl.SSLContext, seconds: float, download_bytes: int) -> None:
        self._context = context
        super().__init__(seconds, download_bytes)

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, _ = super().build_connection_pool_key_attributes(request, True, cert)
        return host, {"ssl_context": self._context, "cert_reqs": "CERT_REQUIRED"}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        conn.cert_reqs = "CERT_REQUIRED"


class _Session(requests.Session):
    """requests searches the environment for proxies at every call, which costs a third of the call."""

    def __init__(self) -> None:
        super().__init__()
        self._by_origin: dict[object, Any] = {}
        # With no `auth`, each call looks for a .netrc, whose password would replace the bearer token.
        self.auth = lambda request: request
        self.headers.update(ACCEPTED)

    def merge_environment_settings(self, url: Any, proxies: Any, stream: Any, verify: Any, cert: Any) -> Any:
        key = (urlsplit(url)[:2], repr((proxies, stream, verify, cert)))
        if key not in self._by_origin:
            self._by_origin[key] = super().merge_environment_settings(url, proxies, stream, verify, cert)
        return self._by_origin[key]


def transport(
    context: ssl.SSLContext, patience: float | None = None, download_bytes: int = MAX_ANSWER_BYTES
) -> RequestsTransport:
    session, limits = _Session(), (patience or READ_SECONDS, download_bytes)
    session.mount("https://", _ContextAdapter(context, *limits))
    session.mount("http://", _LimitedAdapter(*limits))
    return RequestsTransport(
        session=session,
        session_owner=False,
        connection_timeout=patience or CONNECT_SECONDS,
        read_timeout=patience or READ_SECONDS,
    )


def network_problem(error: AzureError) -> str:
    """The cause in our own words, since the library's message can quote a URL or a body."""
    if isinstance(error, _BadAnswer):
        return error.message
    message = str(error).lower()
    for sign, cause in (
        ("certificate", "its certificate is not trusted; set SSL_CERT_FILE to its authority"),
        ("timed out", "it did not answer in time"),
        ("refused", "the connection was refused"),
        ("resolve", "its name does not resolve"),
        ("proxy", "the proxy did not connect"),
    ):
        if sign in message:
            return cause
    return "the connection failed"

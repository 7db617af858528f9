"""Makes every HTTP call of azdrift: to Azure, state backends, receivers, registries and its own server.

It follows no redirect, reads no `.netrc`, and stops an answer that is too large or too slow, however it is
compressed. Its errors never quote a URL or a body, since either can hold a credential.
"""

import io
import math
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit, urlunsplit
from urllib.request import getproxies

import requests
import urllib3
from azure.core.exceptions import AzureError
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth
from requests.utils import get_auth_from_url, get_environ_proxies

_PART_BYTES = 16 * 1024
_HEADERS = {"User-Agent": "azdrift", "Accept-Encoding": "gzip", "Accept": "*/*"}
_TOO_SLOW = "it did not answer in time"
_UNTRUSTED = "its certificate is not trusted; set SSL_CERT_FILE to its authority"
_CAUSES = {
    "certificate verify failed": _UNTRUSTED,
    "unable to connect to proxy": "the proxy did not connect",
    "timed out": _TOO_SLOW,
    "connection refused": "the connection was refused",
    "failed to resolve": "its name does not resolve",
}


class Limits(NamedTuple):
    """Bounds the size of an answer's body, once it is unpacked, and the time that it takes to arrive."""

    size: float = math.inf
    seconds: float = math.inf
    # A large body gets one more second for each of this many bytes.
    bytes_per_second: float = 16 * 1024
    # The answer to a request for a range of a blob may be this large, even if `size` is smaller.
    range_size: float = 0


class HttpFailed(AzureError):
    """No usable answer came. It is an AzureError so that it passes through the Azure SDKs as their own do."""

    def __init__(self, cause: str, *, unsent: bool = False) -> None:
        super().__init__(cause)
        self.timed_out = cause == _TOO_SLOW
        # This is true only if the request cannot have reached the server.
        self.unsent = unsent


class AnswerTooLarge(HttpFailed):
    pass


class Session(requests.Session):
    def __init__(self, tls: ssl.SSLContext, limits: Limits) -> None:
        super().__init__()
        self.headers.update(_HEADERS)
        # Any `auth` keeps requests from replacing our token with a password from `.netrc`.
        self.auth = _login_from_url
        # requests would search the whole environment for proxies at every call.
        self.trust_env = bool(getproxies())
        for scheme in ("https://", "http://"):
            self.mount(scheme, _Adapter(tls, limits))

    def get_redirect_target(self, resp: requests.Response) -> None:
        return None

    @contextmanager
    def answer(self, method: str, url: str, **options: Any) -> Iterator[requests.Response]:
        """Sends a request, and yields the answer with its body unread. Raises HttpFailed."""
        try:
            with self.request(method, url, stream=True, **options) as response:
                yield response
        except (requests.exceptions.InvalidURL, urllib3.exceptions.LocationValueError, UnicodeError):
            raise HttpFailed("the URL or a header is not valid text", unsent=True) from None
        except requests.RequestException as error:
            cause = network_problem(error)
            # urllib3 wraps what fails while it connects. A TLS error can also come later.
            connecting = any(isinstance(inner, urllib3.exceptions.MaxRetryError) for inner in error.args)
            unsent = cause == _UNTRUSTED if isinstance(error, requests.exceptions.SSLError) else connecting
            raise HttpFailed(cause, unsent=unsent) from None


class Fetched(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes


class Host:
    """Calls one HTTPS host through urllib3 alone, with the same proxy, authorities and limits as a Session.

    A scan makes thousands of calls to ARM, and requests and the SDK's pipeline add much work to each.
    """

    def __init__(self, url: str, tls: ssl.SSLContext, limits: Limits, connect_seconds: float) -> None:
        self._limits, self._timeout = limits, urllib3.Timeout(connect=connect_seconds, read=limits.seconds)
        try:
            request = requests.Request("GET", url).prepare()
            self._pool: Any = _Adapter(tls, limits).get_connection_with_tls_context(
                request, True, get_environ_proxies(url)
            )
        except (ValueError, TypeError):
            raise HttpFailed("its URL, or the proxy's, is not valid", unsent=True) from None

    def fetch(self, method: str, url: str, headers: Mapping[str, str], body: bytes = b"") -> Fetched:
        """Asks this host for a URL's path and query, and reads the answer. Raises HttpFailed."""
        try:
            parts = urlsplit(url)
            response = self._pool.urlopen(
                method,
                urlunsplit(("", "", f"/{parts.path.lstrip('/')}", parts.query, "")),
                body or None,
                {**_HEADERS, **headers},
                timeout=self._timeout,
                retries=False,
                redirect=False,
                preload_content=False,
                decode_content=False,
            )
            content = b"".join(_Body(response, self._limits).parts(unpack=True))
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            raise HttpFailed(network_problem(error)) from None
        return Fetched(response.status, response.headers, content)


def network_problem(error: Exception) -> str:
    """Describes why a connection failed, without the library's message, which can quote a URL or a body."""
    if isinstance(error, HttpFailed):
        return error.message
    message = str(error).lower()
    return next((cause for sign, cause in _CAUSES.items() if sign in message), "the connection failed")


def _login_from_url(request: requests.PreparedRequest) -> requests.PreparedRequest:
    login = get_auth_from_url(request.url or "")
    return HTTPBasicAuth(*(part.encode() for part in login))(request) if any(login) else request


class _Adapter(HTTPAdapter):
    """Applies our certificate authorities and limits beneath requests, so that the SDKs get them too."""

    def __init__(self, tls: ssl.SSLContext, limits: Limits) -> None:
        self._tls, self._limits = tls, limits
        super().__init__(pool_maxsize=64)

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, _ = super().build_connection_pool_key_attributes(request, True, cert)
        return host, {"ssl_context": self._tls, "cert_reqs": "CERT_REQUIRED"}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        conn.cert_reqs = "CERT_REQUIRED"

    def build_response(self, req: Any, resp: Any) -> Any:
        limits = self._limits
        if resp.status in (200, 206) and "x-ms-range" in req.headers:
            limits = limits._replace(size=max(limits.size, limits.range_size))
        resp.stream = lambda _amount=None, decode_content=False: _Body(resp, limits).parts(decode_content)
        return super().build_response(req, resp)


class _Body(io.RawIOBase):
    """Checks the time limit at each read of the socket.

    It sits below urllib3's decoder, which would wait for a trickling answer without ever returning.
    """

    def __init__(self, response: urllib3.HTTPResponse, limits: Limits) -> None:
        self._response, self._limits = response, limits
        self._started, self._size = time.monotonic(), 0

    def read(self, size: int = -1, /) -> bytes:
        if (
            time.monotonic() - self._started
            > self._limits.seconds + self._size / self._limits.bytes_per_second
        ):
            raise HttpFailed(_TOO_SLOW)
        return self._response.read1(_PART_BYTES, decode_content=False)

    def parts(self, unpack: bool) -> Iterator[bytes]:
        headers = {"Content-Encoding": self._response.headers.get("Content-Encoding", "")}
        decoder = urllib3.HTTPResponse(self, headers, preload_content=False)
        try:
            for part in decoder.stream(_PART_BYTES, decode_content=unpack):
                self._size += len(part)
                if self._size > self._limits.size:
                    raise AnswerTooLarge(f"it sent more than {self._limits.size // 2**20} MiB")
                yield part
        finally:
            # A connection that was read to its end is already back in the pool, and stays open.
            self._response.close()
            self._response.release_conn()

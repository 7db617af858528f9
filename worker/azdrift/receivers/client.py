"""One request, within limits of time and size. Redirects are never followed."""

import json
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress

import httpx

from azdrift.model.bodies import ACCEPTED, BadBody, BodyTooSlow, parts
from azdrift.model.documents import Json
from azdrift.receivers import SendFailed
from azdrift.receivers.answers import Answer

TIMEOUT_SECONDS = 15.0
CONNECT_SECONDS = 5.0
# A page of 100 GitHub issues of the greatest length.
MAX_ANSWER_BYTES = 16 * 2**20
_UNSENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


class Client:
    def __init__(self, service: str, tls: ssl.SSLContext, timeout: float = TIMEOUT_SECONDS) -> None:
        self._service, self.timeout = service, timeout
        self._http = httpx.Client(
            verify=tls,
            timeout=httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
            headers={"User-Agent": "azdrift", **ACCEPTED},
        )

    def request(
        self,
        method: str,
        url: str,
        body: Json = None,
        *,
        headers: Mapping[str, str] | None = None,
        query: Mapping[str, str] | None = None,
        needs_body: bool = True,
    ) -> Answer:
        """A body that is text is sent as it is. Raises SendFailed only where no answer came."""
        content = body if body is None or isinstance(body, str) else compact(body)
        sent = {**({} if body is None else {"Content-Type": "application/json"}), **(headers or {})}
        deadline = time.monotonic() + self.timeout
        try:
            with self._http.stream(method, url, content=content, headers=sent, params=query) as response:
                answered = b""
                if needs_body:
                    answered = _read(response, deadline)
                elif response.status_code == 204 or len(response.headers.get("Content-Length", "long")) <= 3:
                    # Only a connection that was read to its end is used again.
                    with suppress(httpx.HTTPError):
                        _read(response, deadline)
                return Answer(self._service, response.status_code, response.headers, answered)
        except (httpx.InvalidURL, UnicodeError):
            raise SendFailed(f"the URL of {self._service} is not valid", parks=True) from None
        except httpx.HTTPError as error:
            untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            cause = "its certificate is not trusted" if untrusted else type(error).__name__
            unsent = isinstance(error, _UNSENT)
            raise SendFailed(
                f"{self._service} could not be reached: {cause}", parks=unsent, may_have_arrived=not unsent
            ) from None


def compact(document: Json) -> str:
    return json.dumps(document, separators=(",", ":"))


def _read(response: httpx.Response, deadline: float) -> bytes:
    try:
        return b"".join(parts(response, MAX_ANSWER_BYTES, deadline - time.monotonic()))
    except BadBody as error:
        raise (httpx.ReadTimeout if isinstance(error, BodyTooSlow) else httpx.ReadError)(str(error)) from None

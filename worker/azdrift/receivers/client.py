"""Makes a receiver's requests, within limits of time and size. Redirects are never followed."""

import base64
import json
import math
import ssl
from collections.abc import Mapping
from contextlib import suppress

from azdrift.model.documents import Json
from azdrift.receivers import SendFailed
from azdrift.receivers.answers import Reply

TIMEOUT_SECONDS = 15.0
CONNECT_SECONDS = 5.0
# This leaves room for a page of 100 GitHub issues of the greatest length.
MAX_ANSWER_BYTES = 16 * 2**20


class Client:
    def __init__(self, service: str, tls: ssl.SSLContext, timeout: float = TIMEOUT_SECONDS) -> None:
        # Loading the settings imports this module, and should not wait for an HTTP library.
        from azdrift.http_client import Limits, Session

        self._service, self.timeout = service, timeout
        self._http = Session(tls, Limits(MAX_ANSWER_BYTES, timeout, bytes_per_second=math.inf))

    def request(
        self,
        method: str,
        url: str,
        body: Json = None,
        *,
        headers: Mapping[str, str] | None = None,
        query: Mapping[str, str] | None = None,
        needs_body: bool = True,
    ) -> Reply:
        """Sends a body as JSON, or as it is if it is text. Raises SendFailed only where no answer came."""
        from azdrift.http_client import HttpFailed

        content = body if body is None or isinstance(body, str) else compact(body)
        sent = {**({} if body is None else {"Content-Type": "application/json"}), **(headers or {})}
        timeout = min(self.timeout, CONNECT_SECONDS), self.timeout
        data = content and content.encode(errors="replace")
        try:
            with self._http.answer(
                method, url, data=data, headers=sent, params=query, timeout=timeout
            ) as response:
                if not needs_body and (
                    response.status_code == 204 or len(response.headers.get("Content-Length", "long")) <= 3
                ):
                    # Only a connection that was read to its end is used again.
                    with suppress(HttpFailed, OSError):
                        list(response)
                answered = response.content if needs_body else b""
                return Reply(self._service, response.status_code, response.headers, answered)
        except HttpFailed as failure:
            raise SendFailed(
                f"{self._service} could not be reached: {failure}",
                parks=failure.unsent,
                may_have_arrived=not failure.unsent,
            ) from None


def basic_authorization(user: str, token: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{token}".encode()).decode()


def compact(document: Json) -> str:
    return json.dumps(document, separators=(",", ":"))

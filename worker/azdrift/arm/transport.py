"""Builds the HTTP transport that the ARM client, the Azure SDKs and the credentials use."""

import ssl
from typing import Any

import requests
from azure.core.pipeline.transport import RequestsTransport
from requests.utils import get_environ_proxies

from azdrift.http_client import Limits, Session

CONNECT_SECONDS = 10
READ_SECONDS = 30
# ARM's largest answer is a page of a list, at about 8 MiB.
MAX_ANSWER_BYTES = 64 * 2**20


class _LeanSession(Session):
    def request(self, method: Any, url: Any, **options: Any) -> requests.Response:  # type: ignore[override]
        """Sends a request without cookies, hooks or logins, which Azure does not need.

        A scan makes thousands of calls, and requests spends much of the processor time of each on these.
        """
        prepared = requests.PreparedRequest()
        prepared.prepare_method(method)
        prepared.prepare_url(url, options.get("params"))
        headers = {**self.headers, **(options.get("headers") or {})}
        prepared.prepare_headers({name: value for name, value in headers.items() if value is not None})
        prepared.prepare_body(options.get("data"), options.get("files"), options.get("json"))
        proxies = get_environ_proxies(url) if self.trust_env else {}
        response = self.get_adapter(url).send(prepared, timeout=options.get("timeout"), proxies=proxies)
        if not options.get("stream"):
            # The SDK expects the errors of reading the body from this call.
            _ = response.content
        return response


def transport(
    context: ssl.SSLContext, patience: float | None = None, download_bytes: int = 0
) -> RequestsTransport:
    limits = Limits(MAX_ANSWER_BYTES, patience or READ_SECONDS, range_size=download_bytes)
    return RequestsTransport(
        session=_LeanSession(context, limits),
        session_owner=False,
        connection_timeout=patience or CONNECT_SECONDS,
        read_timeout=limits.seconds,
    )

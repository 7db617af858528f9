"""Builds the connections to Azure: one for the ARM client, and a transport for the SDKs and credentials."""

import ssl
from http.cookiejar import DefaultCookiePolicy

from azure.core.pipeline.transport import RequestsTransport

from azdrift.http_client import Host, Limits, Session

CONNECT_SECONDS = 10
READ_SECONDS = 30
# ARM's largest answer is a page of a list, at about 8 MiB.
MAX_ANSWER_BYTES = 64 * 2**20


def azure_host(url: str, context: ssl.SSLContext) -> Host:
    return Host(url, context, Limits(MAX_ANSWER_BYTES, READ_SECONDS), CONNECT_SECONDS)


def transport(
    context: ssl.SSLContext, patience: float | None = None, download_bytes: int = 0
) -> RequestsTransport:
    limits = Limits(MAX_ANSWER_BYTES, patience or READ_SECONDS, range_size=download_bytes)
    session = Session(context, limits)
    # All threads share the session, and Azure needs no cookie.
    session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=()))
    return RequestsTransport(
        session=session,
        session_owner=False,
        connection_timeout=patience or CONNECT_SECONDS,
        read_timeout=limits.seconds,
    )

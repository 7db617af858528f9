"""Posts a notice as JSON, signed as Standard Webhooks."""

import json
import ssl
from datetime import UTC, datetime

import httpx
from standardwebhooks import Webhook

from azdrift.model.documents import JsonObject
from azdrift.model.errors import InputError
from azdrift.model.retries import retry_after
from azdrift.receivers import SendFailed

TIMEOUT_SECONDS = 15.0


class WebhookReceiver:
    def __init__(self, url: str, secret: str, tls: ssl.SSLContext, timeout: float = TIMEOUT_SECONDS) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL:
            raise InputError("webhook: is not a valid URL") from None
        try:
            self._signer = Webhook(secret)
        except Exception:  # the library's own errors share no base class
            raise InputError("webhook_secret: must be whsec_ and base64") from None
        self._client = httpx.Client(verify=tls, timeout=timeout, headers={"User-Agent": "azdrift"})

    def send(self, notice_id: str, payload: JsonObject) -> None:
        body = json.dumps(payload, separators=(",", ":"))
        now = datetime.now(UTC).replace(microsecond=0)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": notice_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(notice_id, now, body),
        }
        try:
            # Streamed, so that an endless answer is never read.
            with self._client.stream("POST", self._url, content=body, headers=headers) as response:
                if not response.is_success:
                    raise SendFailed(
                        f"the webhook answered {response.status_code}",
                        retry_after=retry_after(response.headers.get("Retry-After")),
                        final=response.status_code == 410,
                    )
        except httpx.HTTPError as error:
            untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            cause = "its certificate is not trusted" if untrusted else type(error).__name__
            raise SendFailed(f"the webhook could not be reached: {cause}") from None

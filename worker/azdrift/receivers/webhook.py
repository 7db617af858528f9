"""Posts a notice as JSON, signed as Standard Webhooks."""

from datetime import UTC, datetime

from pydantic import SecretStr, field_validator

from azdrift.model.documents import JsonObject
from azdrift.model.errors import InputError
from azdrift.receivers import Sender, SendFailed
from azdrift.receivers.client import Client, compact
from azdrift.receivers.setup import Secret, Setup, Supplies, is_web_url

# Express, for one, refuses a JSON body over 100 KB unless told otherwise.
MAX_BYTES = 100_000


class WebhookSetup(Setup):
    service = "the webhook"
    threads = 4

    # Requests are signed, so the URL need not be a secret.
    url: Secret | SecretStr
    secret: Secret | None = None

    @field_validator("url", mode="plain")
    @classmethod
    def _plain_or_secret(cls, url: object) -> Secret | SecretStr:
        if not isinstance(url, str):
            return Secret.model_validate(url)
        if not is_web_url(url):
            raise ValueError("must be a URL that starts with https://")
        return SecretStr(url)

    def build(self, supplies: Supplies) -> "Webhook":
        url = supplies.url("url", self.url) if isinstance(self.url, Secret) else self.url.get_secret_value()
        secret = supplies.token("secret", self.secret) if self.secret else supplies.signing_secret()
        return Webhook(supplies.client, url, secret)


class Webhook(Sender):
    def __init__(self, client: Client, url: str, secret: str) -> None:
        import standardwebhooks

        try:
            self._signer = standardwebhooks.Webhook(secret)
        except Exception:  # the library's own errors share no base class
            raise InputError("secret: must be whsec_ and base64") from None
        self._client, self._url = client, url

    def send(self, notice_id: str, payload: JsonObject) -> None:
        body = _body(payload)
        now = datetime.now(UTC).replace(microsecond=0)
        headers = {
            "webhook-id": notice_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(notice_id, now, body),
        }
        answer = self._client.request("POST", self._url, body, headers=headers, needs_body=False)
        if not answer.succeeded:
            # Anything can be behind the URL, so a status tells nothing of how other notices would fare.
            raise SendFailed(
                f"the webhook answered {answer.status}",
                retry_after=answer.retry_after,
                final=answer.status == 410,
                parks=answer.status == 429,
            )


def _body(payload: JsonObject) -> str:
    """Returns the JSON to post. If it is too large, whole changes are left out and none is cut."""
    body, changes = compact(payload), payload["data"].get("changes")
    if len(body) <= MAX_BYTES or not changes:
        return body
    data = payload["data"] | {"changes": [], "changes_left_out": len(changes)}
    cut = payload | {"data": data}
    room = MAX_BYTES - len(compact(cut))
    for change in changes:
        if (size := len(compact(change)) + 1) <= room:
            data["changes"].append(change)
            data["changes_left_out"] -= 1
            room -= size
    return compact(cut)

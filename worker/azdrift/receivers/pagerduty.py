"""Raises a PagerDuty alert for each finding, or for each summary of a storm, through Events API v2."""

import hashlib
import json
from dataclasses import dataclass

from azdrift.model.documents import JsonObject
from azdrift.model.errors import InputError
from azdrift.model.retries import Pace
from azdrift.receivers import Sender, SendFailed
from azdrift.receivers.client import Client
from azdrift.receivers.message import Message, one_line
from azdrift.receivers.setup import BaseUrl, Secret, Setup, Supplies
from azdrift.receivers.wording import fitted, is_over

MAX_BYTES = 400_000
_SEVERITIES = {"critical": "critical", "high": "error", "medium": "warning", "low": "info"}


class PagerDutySetup(Setup):
    service = "PagerDuty"
    # PagerDuty takes about 120 events a minute for each key.
    usual_pace = Pace(0.6, burst=20)
    kind = "pager"

    routing_key: Secret
    url: BaseUrl = "https://events.pagerduty.com"

    def build(self, supplies: Supplies) -> "PagerDuty":
        key = supplies.token("routing_key", self.routing_key)
        if len(key) != 32:
            raise InputError("routing_key: must be the 32 characters of an Events API v2 integration key")
        return PagerDuty(supplies.client, self.url.removesuffix("/v2/enqueue") + "/v2/enqueue", key)


@dataclass(repr=False)
class PagerDuty(Sender):
    client: Client
    url: str
    routing_key: str

    def send(self, notice_id: str, payload: JsonObject) -> None:
        data = payload["data"]
        event: JsonObject = {"event_action": "resolve"}
        if not is_over(payload):
            event = fitted(payload, _trigger, lambda body: len(json.dumps(body)) <= MAX_BYTES)
            event["payload"]["source"] = one_line(data.get("resource_id") or "azdrift", 255)
        key = "azdrift-" + hashlib.sha256(data["id"].encode(errors="replace")).hexdigest()[:32]
        event |= {"routing_key": self.routing_key, "dedup_key": key}
        answer = self.client.request("POST", self.url, event)
        if answer.status == 400 and b"routing key" in answer.body.lower().replace(b"_", b" "):
            raise SendFailed("PagerDuty answered 400: the routing key is not valid", parks=True)
        answer.checked()


def _trigger(message: Message) -> JsonObject:
    details = {section.heading or "About": section.as_text() for section in message.sections}
    return {
        "event_action": "trigger",
        "client": "azdrift",
        "payload": {
            "summary": message.gist,
            "severity": _SEVERITIES[message.severity],
            "custom_details": details,
        },
        "links": [{"href": url, "text": label} for label, url in message.links],
    }

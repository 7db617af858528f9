"""The events that ARM publishes for a subscription, in both of Event Grid's schemas."""

import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from azdrift.sandbox.callers import TENANT_ID, event_claims
from azdrift.sandbox.messages import JsonBody
from azdrift.sandbox.paths import ArmPath

Schema = Literal["eventgrid", "cloudevents"]

_KINDS = {"PUT": "Write", "PATCH": "Write", "DELETE": "Delete", "POST": "Action"}
_OUTCOMES = {"Failed": "Failure", "Canceled": "Cancel"}


@dataclass(frozen=True)
class SandboxEvent:
    type: str
    topic: str
    subject: str
    data: JsonBody
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    # Azure writes seven digits of a second, one more than Python does.
    time: str = field(default_factory=lambda: datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%f0Z"))

    def payload(self, schema: Schema) -> JsonBody | list[JsonBody]:
        common = {"id": self.id, "subject": self.subject, "data": self.data}
        if schema == "cloudevents":
            return {
                **common,
                "specversion": "1.0",
                "type": self.type,
                "source": self.topic,
                "time": self.time,
            }
        versions = {"dataVersion": "2", "metadataVersion": "1"}
        return [{**common, **versions, "eventType": self.type, "topic": self.topic, "eventTime": self.time}]


def operation_name(path: ArmPath, verb: str) -> str:
    return f"{'Microsoft.Resources/subscriptions/resourceGroups' if path.is_group else path.type}/{verb}"


def resource_event(
    method: str,
    path: ArmPath,
    operation: str,
    claims: JsonBody,
    url: str,
    status: str = "Succeeded",
    correlation_id: str = "",
) -> SandboxEvent:
    return SandboxEvent(
        type=f"Microsoft.Resources.Resource{_KINDS[method]}{_OUTCOMES.get(status, 'Success')}",
        topic=f"/subscriptions/{path.subscription_id}",
        subject=str(path),
        data={
            "authorization": {"scope": str(path), "action": operation, "evidence": {"role": "Contributor"}},
            "claims": event_claims(claims),
            "correlationId": correlation_id or str(uuid.uuid4()),
            "httpRequest": {
                "clientRequestId": str(uuid.uuid4()),
                "clientIpAddress": "127.0.0.1",
                "method": method,
                "url": url,
            },
            "operationName": operation,
            "resourceProvider": operation.partition("/")[0],
            "resourceUri": str(path),
            "status": status if status in _OUTCOMES else "Succeeded",
            "subscriptionId": path.subscription_id,
            "tenantId": claims.get("tid", TENANT_ID),
        },
    )


def validation_event(topic: str, code: str) -> SandboxEvent:
    return SandboxEvent(
        "Microsoft.EventGrid.SubscriptionValidationEvent", topic, "", {"validationCode": code}
    )

"""Event Grid payloads."""

import json
import uuid
from datetime import UTC, datetime

PORTAL = "c44b4083-3bb0-49c1-b47d-974e53cbdf3c"
UPN = "http://schemas.xmlsoap.org/ws/2005/05/identity/claims/upn"


def event(
    target, *, by="alex@example.com", at=None, kind="WriteSuccess", operation="Microsoft.Network/things/write"
):
    moment = datetime.fromtimestamp(at, UTC) if at else datetime.now(UTC)
    return {
        "id": str(uuid.uuid4()),
        "topic": "/subscriptions/00000000-0000-0000-0000-000000000000",
        "subject": target,
        "eventType": f"Microsoft.Resources.Resource{kind}",
        "eventTime": moment.isoformat(),
        "dataVersion": "2",
        "data": {"resourceUri": target, "operationName": operation, "claims": {UPN: by, "appid": PORTAL}},
    }


def batch(target, size):
    return json.dumps([event(target) for _ in range(size)]).encode()


def as_cloud_event(item):
    renamed = {"topic": "source", "eventType": "type", "eventTime": "time"}
    return {renamed.get(key, key): value for key, value in item.items() if key != "dataVersion"} | {
        "specversion": "1.0"
    }

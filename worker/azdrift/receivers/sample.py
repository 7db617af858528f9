"""Makes and sends the sample notice of `azdrift receivers test`."""

import secrets
from collections.abc import Iterator

from azdrift.model import notices
from azdrift.model.documents import JsonObject
from azdrift.model.times import timestamp
from azdrift.receivers import Receiver, Sender
from azdrift.receivers.wording import remark_on

_ADDRESS = "azurerm_resource_group.azdrift_test"
_APPLY = f"terraform apply -target={_ADDRESS}"
_ADVICE: JsonObject = {
    "revert": {
        "command": _APPLY,
        "commands": [{"command": _APPLY, "purpose": "Revert it", "severity": None, "undoes": []}],
        "warnings": [],
        "steps": [],
        "also_reverts": [],
    },
    "adopt": {
        "command": None,
        "commands": [],
        "hcl": 'tags = {\n  env = "test"\n}',
        "ignore_changes": 'ignore_changes = [tags["env"]]',
        "steps": [],
    },
}


def sample(now: float, *, resolved: bool = False, finding_id: str = "f_sample") -> JsonObject:
    """Returns a payload with every key of a real notice that a program may rely on."""
    time = timestamp(now)
    actor = dict.fromkeys(("id", "client_id", "ip_address", "operation", "correlation_id"))
    actor |= {"name": "azdrift receivers test", "type": "user", "client": "the command line", "time": time}
    finding = {
        "id": finding_id,
        "state": "sample.tfstate",
        "address": _ADDRESS,
        "type": "azurerm_resource_group",
        "resource_id": "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/azdrift-test",
        "kind": "changed",
        "severity": "low",
        "why": "This is a test. Nothing has drifted.",
        "changes": [{"path": 'tags["env"]', "declared": "prod", "live": "test", "source": None}],
        "error": None,
        "notes": [],
        "impact": None,
        "actor": actor,
        "writers": [actor],
        "status": "resolved" if resolved else "open",
        "sequence": 2 if resolved else 1,
        "opened_at": time,
        "updated_at": time,
        "resolved_at": time if resolved else None,
        "resolved_by": None,
        "resolution": "The test is over." if resolved else None,
        "owner": None,
        "labels": {},
        "tags": {"env": "prod"},
        "absorbed": False,
        "expected_until": None,
        "advice": _ADVICE,
        "flapping": False,
        "links": {"portal": None, "finding": None},
    }
    return {"type": notices.RESOLVED if resolved else notices.OPENED, "timestamp": time, "data": finding}


def send_sample(receiver: Receiver, now: float, *, then_resolve: bool) -> Iterator[str]:
    """Yields a description of each step once it has succeeded, or raises SendFailed."""
    unique = secrets.token_hex(8)
    opened, resolved = (sample(now, resolved=it, finding_id=f"f_sample_{unique}") for it in (False, True))
    if isinstance(receiver, Sender):
        receiver.send(f"msg_sample_{unique}", opened)
        yield "sent a sample"
        if then_resolve:
            receiver.send(f"msg_sample_{unique}_2", resolved)
            yield "resolved it"
        return
    filed = receiver.create(f"azdrift-{unique}", opened)
    yield f"created {filed.url or filed.key}"
    receiver.comment(filed.key, remark_on(resolved))
    receiver.close(filed.key)
    yield "commented on it and closed it"

"""Reads from Azure's response headers how much is left of its quotas."""

import re
from collections.abc import Mapping, Sequence

_REMAINING = "x-ms-ratelimit-remaining-"
_POLICY = re.compile(r"(\w{1,80});\s?(\d{1,9})")


def remaining_in(
    headers: Mapping[str, str], subscription: str, path: str, services: Sequence[str]
) -> dict[tuple[str, str], int]:
    """Returns the reads left, by the key of our bucket and the name of Azure's counter.

    `services` holds the keys of the services' buckets that the call drew on, the widest first.
    """
    service = services[0] if services else subscription
    # Each resource type counts its own requests, in a header of the same name.
    arm_type = "/".join(path.lower().partition("/providers/")[2].split("/")[:2])
    names = {
        (subscription, "reads"): "subscription-reads",
        # This counter covers all identities together.
        (subscription, "global"): "subscription-global-reads",
        (service, arm_type): "subscription-resource-requests",
        (service, f"{arm_type} lists"): "subscription-resource-entities-read",
    }
    if not subscription:
        names[subscription, "tenant"] = "tenant-reads"
    said = {counter: _number(headers, _REMAINING + name) for counter, name in names.items()}
    if services:
        for policy, count in _POLICY.findall(headers.get(f"{_REMAINING}resource", "")[:2000]):
            said[services[-1 if policy.endswith("Resource") else 0], policy] = int(count)
    return {counter: count for counter, count in said.items() if count is not None}


def extra_charge(headers: Mapping[str, str]) -> int:
    """Returns how many reads beyond the first Compute charged for one call."""
    return min(100, max(0, (_number(headers, "x-ms-request-charge") or 1) - 1))


def _number(headers: Mapping[str, str], name: str) -> int | None:
    value = headers.get(name, "").strip()
    return int(value) if value.isascii() and value.isdecimal() and len(value) < 10 else None

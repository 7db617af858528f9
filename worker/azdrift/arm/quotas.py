"""Knows Azure's limits on reads: what they are, which a call counts against, and how much is left."""

import re
import threading
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

_REMAINING = "x-ms-ratelimit-remaining-"
_POLICY = re.compile(r"(\w{1,80});\s?(\d{1,9})")

# A read reaches Azure a little after its turn.
_WINDOW_MARGIN = 2.0


@dataclass(frozen=True, slots=True)
class Quota:
    """Describes a limit as a token bucket."""

    name: str
    size: float
    per_second: float
    # Azure counts it in a window, which is `seconds_to_fill` long and holds twice `size`.
    is_window: bool = False

    @classmethod
    def in_window(cls, name: str, reads: float, seconds: float) -> "Quota":
        """Makes a bucket that never exceeds a windowed quota: half is there at once, and half trickles in."""
        return cls(name, reads / 2, reads / 2 / seconds, is_window=True)

    @property
    def seconds_to_fill(self) -> float:
        return self.size / self.per_second


ARM = Quota("arm", 250, 25)
# The US Government and China clouds count by the hour.
HOURLY = Quota.in_window("hourly", 12_000, 3600)
# Each machine or scale set has this quota, and shares it with its extensions.
MACHINE = Quota("machine", 36, 12 / 60)

_COMPUTE_LISTS = Quota("compute-lists", 900, 300 / 60)
_MACHINES = {
    "virtualmachines": Quota("machines", 24_000, 8000 / 60),
    "virtualmachinescalesets": Quota("scale-sets", 2400, 800 / 60),
}
_NETWORK = Quota.in_window("network", 10_000, 300)
STORAGE = Quota.in_window("storage", 800, 300)
_STORAGE_LISTS = Quota.in_window("storage-lists", 100, 300)

SERVICES = (HOURLY, _COMPUTE_LISTS, *_MACHINES.values(), _NETWORK, STORAGE, _STORAGE_LISTS)

_TYPE = re.compile(r".*/providers/([^/]+)/([^/]+)(/.+)?", re.DOTALL)


class Windows:
    """Keeps exactly to quotas of the form "so many reads in five minutes".

    A token bucket can safely spend only half of such a quota at once, and half in each window after that. A
    process that shares its budget with no other can remember when it made each read, and so spend all of its
    share in every window.
    """

    def __init__(self) -> None:
        self._turns: defaultdict[str, deque[float]] = defaultdict(deque)
        self._lock = threading.Lock()

    def turn(self, key: str, reads: float, seconds: float, earliest: float) -> float:
        """Books the first moment from `earliest` that leaves at most `reads` in any span of `seconds`."""
        with self._lock:
            turns = self._turns[key]
            moment = (
                max(earliest, turns.popleft() + seconds + _WINDOW_MARGIN)
                if len(turns) + 1 > max(1, reads)
                else earliest
            )
            turns.append(moment)
            return moment


def service_quota(arm_type: str, *, listing: bool = False) -> Quota | None:
    """Returns a service's own limit on reads of a lower-cased ARM type, which applies besides ARM's."""
    namespace, _, rest = arm_type.partition("/")
    if namespace == "microsoft.network":
        return _NETWORK
    if namespace == "microsoft.storage":
        return _STORAGE_LISTS if listing else STORAGE
    if namespace == "microsoft.compute":
        return _COMPUTE_LISTS if listing else _MACHINES.get(rest.partition("/")[0])
    return None


@lru_cache(maxsize=256)
def service_buckets(subscription: str, path: str) -> dict[str, Quota]:
    """Returns the services' quotas that a read of this path counts against, by key, the widest first."""
    match = _TYPE.fullmatch(path.lower())
    quota = match and service_quota(f"{match[1]}/{match[2]}", listing=not match[3])
    if not (match and quota):
        return {}
    buckets = {key_of(subscription, quota): quota}
    if quota in _MACHINES.values():
        machine = f"{match.string[: match.end(2)]}/{match[3].split('/')[1]}"
        buckets[key_of(machine, MACHINE)] = MACHINE
    return buckets


def key_of(owner: str, quota: Quota) -> str:
    return owner if quota is ARM else f"{owner} {quota.name}"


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

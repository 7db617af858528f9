"""Lists Azure's documented limits on reads, and finds those that a call counts against."""

import re
from dataclasses import dataclass
from functools import lru_cache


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

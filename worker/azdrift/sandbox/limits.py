"""Azure's documented limits on reads, as if every resource were in one region and every caller were one."""

import math
from collections import deque
from dataclasses import dataclass, field

from azdrift.sandbox.paths import ArmPath

_HEADER = "x-ms-ratelimit-remaining-"
# Compute allows a subscription so many reads at once, and so many more each minute.
_COMPUTE = {"virtualmachines": (24_000, 8000), "virtualmachinescalesets": (2400, 800)}


@dataclass
class Bucket:
    burst: int
    per_second: float
    tokens: float
    filled_at: float

    def wait(self, now: float) -> float:
        """Refills the bucket, and returns the seconds until it has a token."""
        self.tokens = min(self.burst, self.tokens + (now - self.filled_at) * self.per_second)
        self.filled_at = now
        return max(0.0, (1 - self.tokens) / self.per_second)

    def spend(self, now: float) -> None:
        self.tokens -= 1


@dataclass
class _FiveMinutes:
    """A quota of so many reads in five minutes. Its window slides, which is the strictest reading."""

    reads: int
    times: deque[float] = field(default_factory=deque)

    def wait(self, now: float) -> float:
        while self.times and self.times[0] <= now - 300:
            self.times.popleft()
        return self.times[0] + 300 - now if len(self.times) >= self.reads else 0.0

    def spend(self, now: float) -> None:
        self.times.append(now)


class ReadLimits:
    def __init__(self) -> None:
        self._buckets: dict[tuple[str, str], Bucket] = {}
        self._windows: dict[tuple[str, str], _FiveMinutes] = {}

    def admit(self, path: ArmPath, now: float) -> dict[str, str]:
        """Counts a read, and returns its answer's headers. With `Retry-After` among them, it is refused."""
        subscription = path.subscription_id.lower()

        def bucket(owner: str, name: str, burst: int, per_minute: float) -> Bucket:
            return self._buckets.setdefault((owner, name), Bucket(burst, per_minute / 60, burst, now))

        def window(name: str, reads: int) -> _FiveMinutes:
            return self._windows.setdefault((subscription, name), _FiveMinutes(reads))

        arm = bucket(subscription, "arm", 250, 25 * 60)
        namespace, kind, *below = path.type.lower().split("/") if "/" in path.type else ("", "")
        is_list = not below and not path.is_id
        policies: dict[str, Bucket] = {}
        windows = []
        if namespace == "microsoft.network":
            windows.append(window("network", 10_000))
        elif namespace == "microsoft.storage":
            windows.append(window("storage lists", 100) if is_list else window("storage", 800))
        elif namespace == "microsoft.compute" and is_list:
            policies["HighCostGetSubscriptionMaximum"] = bucket(subscription, "compute lists", 900, 300)
        elif namespace == "microsoft.compute" and kind in _COMPUTE:
            policies["LowCostGetSubscriptionMaximum"] = bucket(subscription, kind, *_COMPUTE[kind])
            policies["LowCostGetResource"] = bucket(ArmPath(path.segments[:8]).key, "own", 36, 12)

        # ARM counts a read before the service can refuse it.
        if not (wait := arm.wait(now)):
            arm.spend(now)
            limits: list[Bucket | _FiveMinutes] = [*policies.values(), *windows]
            if not (wait := max((limit.wait(now) for limit in limits), default=0.0)):
                for limit in limits:
                    limit.spend(now)
        headers = {f"{_HEADER}{'subscription' if subscription else 'tenant'}-reads": str(int(arm.tokens))}
        if policies:
            headers[f"{_HEADER}resource"] = ",".join(
                f"Microsoft.Compute/{name};{int(policy.tokens)}" for name, policy in policies.items()
            )
        return headers | ({"Retry-After": str(math.ceil(wait))} if wait else {})

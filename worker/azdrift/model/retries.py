"""Works out how long to wait: before trying again, and between two writes to a service."""

import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

_LONGEST_RETRY_AFTER = 3600.0


@dataclass(frozen=True, slots=True)
class Pace:
    """A token bucket: any T seconds hold at most `burst + T / interval` writes, at least `gap` apart."""

    interval: float = 0.0
    burst: int = 1
    gap: float = 0.0

    def spend(self, full_at: float, now: float, writes: int = 1) -> tuple[float, float]:
        """Counts writes, and returns when the bucket is full again and when the next write may start."""
        full_at = max(full_at, now) + writes * self.interval
        return full_at, max(full_at - (self.burst - 1) * self.interval, now + self.gap)


def backoff(failures: int, *, longest: float) -> float:
    """Returns a wait that starts at one second and doubles with each failure in a row, up to `longest`."""
    return min(longest, 2.0 ** min(max(failures, 1) - 1, 20))


def retry_after(header: str | None) -> float:
    """Returns the seconds that a `Retry-After` header asks for, as a number or a date, or else 0."""
    try:
        text = (header or "0").strip()
        seconds = (
            float(text)
            if text.replace(".", "", 1).isdigit()
            else parsedate_to_datetime(text).timestamp() - time.time()
        )
    except (ValueError, OverflowError):
        return 0.0
    return min(max(seconds, 0.0), _LONGEST_RETRY_AFTER)

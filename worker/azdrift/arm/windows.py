"""Keeps exactly to quotas of the form "so many reads in five minutes".

A token bucket can safely spend only half of such a quota at once, and half in each window after that. A
process that shares its budget with no other can remember when it made each read, and so spend all of its
share in every window.
"""

import threading
from collections import defaultdict, deque

# A read reaches Azure a little after its turn.
_MARGIN = 2.0


class Windows:
    def __init__(self) -> None:
        self._turns: defaultdict[str, deque[float]] = defaultdict(deque)
        self._lock = threading.Lock()

    def turn(self, key: str, reads: float, seconds: float, earliest: float) -> float:
        """Books the first moment from `earliest` that leaves at most `reads` in any span of `seconds`."""
        with self._lock:
            turns = self._turns[key]
            moment = (
                max(earliest, turns.popleft() + seconds + _MARGIN)
                if len(turns) + 1 > max(1, reads)
                else earliest
            )
            turns.append(moment)
            return moment

"""Quotas of the form "so many in five minutes", kept exactly.

A bucket can spend only half of such a quota at once, and half in each window after that. A process that
budgets alone can remember when it made each read, and so spend all of its share in every window.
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
        """Books the first moment from `earliest` at which no `seconds` hold more than `reads`."""
        with self._lock:
            turns = self._turns[key]
            moment = (
                max(earliest, turns.popleft() + seconds + _MARGIN)
                if len(turns) + 1 > max(1, reads)
                else earliest
            )
            turns.append(moment)
            return moment

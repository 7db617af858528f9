"""Commits deliveries in groups: those that arrive during one commit share the next.

- `take` returns only once its own delivery is committed.
- A delivery never fails for another's fault.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from azdrift.events.deliveries import Delivery
from azdrift.model.events import Write

# A commit takes at most this many events, unless one delivery has more. Other work waits meanwhile.
MOST_EVENTS = 1000


@dataclass
class _Waiting:
    delivery: Delivery
    is_taken: bool = False
    # How many of its events were accepted. It is None until the delivery is committed.
    accepted: int | None = None


class Intake:
    def __init__(self, commit: Callable[[Delivery], Sequence[Write]]) -> None:
        """`commit` returns the events that concern a declared resource."""
        self._commit = commit
        self._waiting: list[_Waiting] = []
        self._committing = False
        self._changed = threading.Condition()

    def take(self, delivery: Delivery) -> int:
        """Commits a delivery, and returns how many of its events concern a declared resource."""
        own = _Waiting(delivery)
        if not _size(own):
            # A delivery with nothing to store, such as a handshake, need not wait for the ledger.
            return len(self._commit(delivery))
        with self._changed:
            self._waiting.append(own)
            self._changed.wait_for(lambda: own.is_taken or (not self._committing and self._waiting[0] is own))
            group = [] if own.is_taken else self._next_group()
        if group:
            self._commit_together(group)
        return len(self._commit(delivery)) if own.accepted is None else own.accepted

    def _next_group(self) -> list[_Waiting]:
        group = [self._waiting.pop(0)]
        size = _size(group[0])
        while self._waiting and (size := size + _size(self._waiting[0])) <= MOST_EVENTS:
            group.append(self._waiting.pop(0))
        self._committing = True
        return group

    def _commit_together(self, group: Sequence[_Waiting]) -> None:
        try:
            together = Delivery.joined([member.delivery for member in group])
            accepted = {write.fingerprint for write in self._commit(together)}
            for member in group:
                member.accepted = sum(write.fingerprint in accepted for write in member.delivery.writes)
        except Exception:
            # Each member of a group tries again alone, and so meets only an error that is its own.
            if len(group) == 1:
                raise
        finally:
            with self._changed:
                self._committing = False
                for member in group:
                    member.is_taken = True
                self._changed.notify_all()


def _size(waiting: _Waiting) -> int:
    return len(waiting.delivery.writes) + len(waiting.delivery.rejected)

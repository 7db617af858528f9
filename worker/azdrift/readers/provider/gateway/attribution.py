"""Tells which of a process's reads made a request, since the request itself does not say.

Nearly every request is about the root of one read. For any other, the gateway waits: a read makes one call at
a time, so each read that makes another call or ends is ruled out, until one is left.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from azdrift.arm.relay import Request
from azdrift.model.ids import ResourceId
from azdrift.readers.provider.gateway.exchange import Exchange

# The provider is configured with this subscription. The gateway replaces it with the resource's own.
ANY_SUBSCRIPTION = "a2d71f70-0000-4000-8000-617a64726966"
# A read that is silent for this long may be waiting, within the provider, for the read that made the request.
_PATIENCE_SECONDS = 2.0


@dataclass(eq=False)
class Visit:
    """One read that the provider is working on."""

    exchange: Exchange
    # How many of its calls are being answered.
    waiting: int = 0
    # Set when a request could have been another read's, and was refused. The read has to be repeated.
    is_confused: bool = False
    place: str = field(init=False)

    def __post_init__(self) -> None:
        self.place = _place(self.exchange.target)


class Attribution:
    def __init__(self) -> None:
        self._visits: set[Visit] = set()
        # The possible callers of each request that is not attributed yet.
        self._open: dict[object, set[Visit]] = {}
        self._changed = threading.Condition()

    @contextmanager
    def visit(self, exchange: Exchange) -> Iterator[Visit]:
        visit = Visit(exchange)
        with self._changed:
            self._visits.add(visit)
        try:
            yield visit
        finally:
            with self._changed:
                self._visits.remove(visit)
                self._rule_out(visit)

    @contextmanager
    def caller_of(self, request: Request) -> Iterator[Exchange | None]:
        """Yields the exchange that is to answer, or None if that cannot be told."""
        with self._changed:
            if visit := self._last_left(self._candidates(request)):
                visit.waiting += 1
                self._rule_out(visit)
        try:
            yield visit.exchange if visit else None
        finally:
            if visit:
                with self._changed:
                    visit.waiting -= 1

    def _candidates(self, request: Request) -> set[Visit]:
        idle = {visit for visit in self._visits if not visit.waiting}
        if not (resource := ResourceId.try_parse(request.key)):
            return idle
        place, subscription = _place(resource), resource.subscription
        near = {
            visit
            for visit in self._visits
            if visit.place == place and subscription in ("", ANY_SUBSCRIPTION, visit.exchange.subscription)
        }
        return near & idle or idle or near

    def _last_left(self, candidates: set[Visit]) -> Visit | None:
        """Waits until one candidate is left. If that cannot happen, marks them all as confused."""
        ticket, deadline = object(), time.monotonic() + _PATIENCE_SECONDS
        self._open[ticket] = candidates
        while len(candidates) > 1:
            # If each of them is waiting for one of these requests, none will ever be ruled out.
            rivals = [others for others in self._open.values() if others and others <= candidates]
            if len(rivals) >= len(candidates) or not self._changed.wait(deadline - time.monotonic()):
                for visit in candidates:
                    visit.is_confused = True
                for others in rivals:
                    others.clear()
                self._changed.notify_all()
        del self._open[ticket]
        return next(iter(candidates), None)

    def _rule_out(self, visit: Visit) -> None:
        for candidates in self._open.values():
            candidates.discard(visit)
        self._changed.notify_all()


def _place(resource: ResourceId) -> str:
    """Returns a resource's root without its subscription."""
    return resource.root.removeprefix(f"/subscriptions/{resource.subscription}")

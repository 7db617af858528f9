"""Logs and slows down callers who present wrong tokens or event secrets.

Only wrong ones ever come here, so a right one works even from an address that is throttled.
"""

import asyncio
import time
from collections import Counter

from fastapi import Request
from starlette.exceptions import HTTPException

from azdrift.logs import log

WINDOW_SECONDS = 60
WRONG_PER_WINDOW = 20
DELAY_SECONDS = 0.25
# Callers beyond this number share one count, which bounds both the memory and the log.
_MOST_CALLERS = 100


class WrongSecret(HTTPException):
    """A caller presented a token or an event secret, and it is not one of ours."""

    def __init__(self, reason: str) -> None:
        super().__init__(401, reason, {"WWW-Authenticate": "Bearer"})


class Throttle:
    def __init__(self) -> None:
        self._wrong: Counter[tuple[str, str]] = Counter()
        self._window_ends = 0.0

    async def refusal(self, request: Request, error: WrongSecret) -> HTTPException:
        """Returns the 401 itself, or a delayed 429 once the caller has been wrong too often."""
        if (now := time.monotonic()) >= self._window_ends:
            self._wrong, self._window_ends = Counter(), now + WINDOW_SECONDS
        kind = "event secret" if request.scope["path"] == "/events" else "token"
        address = request.client.host if request.client else "unknown"
        caller = (kind, address)
        if caller not in self._wrong and len(self._wrong) >= _MOST_CALLERS:
            caller = (kind, "others")
        self._wrong[caller] += 1
        if self._wrong[caller] <= WRONG_PER_WINDOW:
            log.warning(f"wrong {kind} refused", address=address, reason=error.detail)
            return error
        if self._wrong[caller] == WRONG_PER_WINDOW + 1:
            log.warning(f"throttling wrong {kind}s", address=caller[1])
        await asyncio.sleep(DELAY_SECONDS)
        return HTTPException(429, f"too many wrong {kind}s", {"Retry-After": str(WINDOW_SECONDS)})

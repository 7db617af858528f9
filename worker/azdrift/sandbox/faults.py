"""The ways in which the sandbox can be slow, stingy or broken. They apply to HTTP requests only."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from azdrift.sandbox.limits import Bucket, ReadLimits
from azdrift.sandbox.messages import ArmError, Incoming, Response
from azdrift.sandbox.paths import ArmPath

_USUAL_CODES = {
    401: "ExpiredAuthenticationToken",
    403: "AuthorizationFailed",
    404: "ResourceNotFound",
    409: "Conflict",
    429: "TooManyRequests",
    502: "BadGateway",
    503: "ServiceUnavailable",
    504: "GatewayTimeout",
}


@dataclass
class _FailureRule:
    path_contains: str
    method: str | None
    times: int | None
    response: Response

    def applies_to(self, request: Incoming) -> bool:
        target = f"{request.path}?{urlencode(request.query, safe='$')}".lower()
        return self.times != 0 and self.method in (None, request.method) and self.path_contains in target


class Faults:
    latency: float  # seconds added to each ARM request
    page_size: int | None  # most members in one page of a list
    reader_only: bool  # refuse what the Reader role may not do
    refuse_tokens: bool  # refuse every credential at sign-in

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        with self._lock:
            self.latency = 0.0
            self.page_size = None
            self.reader_only = False
            self.refuse_tokens = False
            self._failures: list[_FailureRule] = []
            self._bucket: Bucket | None = None
            self._limits: ReadLimits | None = None

    def enforce_limits(self) -> None:
        """Answers 429 beyond the reads that ARM, Compute, Network and Storage allow each subscription."""
        with self._lock:
            self._limits = ReadLimits()

    def limit_headers(self, request: Incoming) -> dict[str, str]:
        """Counts a read against those limits. With `Retry-After` among the headers, it is over one."""
        with self._lock:
            if self._limits is None or request.method not in ("GET", "HEAD"):
                return {}
            return self._limits.admit(ArmPath.parse(request.path), self._clock())

    def throttle(self, burst: int, per_second: float) -> None:
        """Answers 429 whenever one token bucket, shared by all callers, is empty."""
        with self._lock:
            self._bucket = Bucket(burst, per_second, burst, self._clock())

    def fail(
        self,
        path_contains: str,
        status: int,
        code: str | None = None,
        times: int | None = None,
        method: str | None = None,
        retry_after: float | str | None = None,
        body: object = None,
    ) -> None:
        """Fails requests whose path or query holds the text, in any case. The earliest rule wins."""
        code = code or _USUAL_CODES.get(status, "InternalServerError" if status >= 500 else "BadRequest")
        if body is None:
            body = ArmError(status, code, "The sandbox was told to fail this request.").response().body
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        response = Response(status, body, headers)
        with self._lock:
            self._failures.append(
                _FailureRule(path_contains.lower(), method and method.upper(), times, response)
            )

    def refusal(self, request: Incoming, *, in_portal: bool = False) -> Response | None:
        """Returns the error that a fault calls for, or None if the request may go on."""
        with self._lock:
            if self._bucket and (wait := self._bucket.wait(self._clock())):
                response = ArmError(429, "TooManyRequests", "The request budget is spent.").response()
                return replace(response, headers={"Retry-After": str(math.ceil(wait))})
            if self._bucket:
                self._bucket.spend(self._clock())
            for failure in self._failures:
                if failure.applies_to(request):
                    if failure.times is not None:
                        failure.times -= 1
                    return failure.response
        # A portal user has their own rights. Otherwise nobody could cause the drift that a Reader is to see.
        if self.reader_only and not in_portal and request.method not in ("GET", "HEAD"):
            reason = f"The Reader role does not allow {request.method} on '{request.path}'."
            return ArmError(403, "AuthorizationFailed", reason).response()
        return None

    def quota_headers(self, request: Incoming) -> dict[str, str]:
        bucket = self._bucket
        if bucket is None:
            return {}
        kind = {"GET": "reads", "HEAD": "reads", "DELETE": "deletes"}.get(request.method, "writes")
        return {f"x-ms-ratelimit-remaining-subscription-{kind}": str(int(bucket.tokens))}

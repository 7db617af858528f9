"""Parses large batches of events in a second process, which the intake benchmark needs.

Parsing is half the work of taking an event, and the threads of one process cannot share that work out. The
process only saves time: a batch that it does not answer is parsed here. It starts with the first batch, and
ends when batches stop coming or `serve` is gone.
"""

import inspect
import math
import os
import pickle
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

from azdrift.events.deliveries import Delivery, parse_delivery
from azdrift.logs import log
from azdrift.model.documents import DocumentError
from azdrift.model.events import Write
from azdrift.tuning import tune_interpreter

# Event Grid waits 30 seconds for an answer.
PATIENCE_SECONDS = 10.0
IDLE_SECONDS = 300.0
RETRY_SECONDS = 60.0


class BatchParser:
    def __init__(self) -> None:
        # A request that is cancelled leaves its thread running, so the caller's own lock is not enough.
        self._lock = threading.Lock()
        self._child: _Child | None = None
        self._failed_at = -math.inf
        self._code = _code_on_disk()

    def parse(self, body: bytes, now: float) -> Delivery:
        """Parses a request's body. Raises DocumentError when the body as a whole is unusable."""
        with self._lock:
            answer = self._ask(body, now)
            if answer is None:
                self._start()
        if isinstance(answer, DocumentError):
            raise answer
        return parse_delivery(body, now) if answer is None else answer

    def _ask(self, body: bytes, now: float) -> Delivery | DocumentError | None:
        if self._child:
            try:
                return self._child.parse(body, now)
            except Exception as error:
                # It is never asked again, since a late answer would pass for that of the next batch.
                if self._child.end():
                    self._fail(type(error).__name__)
                self._child = None
        return None

    def _start(self) -> None:
        if time.monotonic() < self._failed_at + RETRY_SECONDS:
            return
        try:
            # A process that ran another release could give answers that this one would misread.
            if _code_on_disk() == self._code:
                self._child = _Child()
            else:
                self._fail("azdrift was upgraded while it ran; restart it")
        except OSError as error:
            self._fail(error.strerror)

    def _fail(self, cause: str | None) -> None:
        self._failed_at = time.monotonic()
        log.warning("the batch parser failed; batches are parsed without it", error=cause)


def _code_on_disk() -> list[float]:
    """Returns when the files that define an answer were last written."""
    return [os.path.getmtime(inspect.getfile(part)) for part in (Delivery, Write)]


class _Child:
    """The second process.

    It is no ProcessPoolExecutor, whose workers import from the current folder and outlive a killed parent.
    """

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(PATIENCE_SECONDS)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(IDLE_SECONDS)],
                # It must find the same azdrift as this process did.
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                # A traceback could quote an event.
                stderr=subprocess.DEVNULL,
                # Ctrl-C must leave it to finish the batches in hand.
                start_new_session=True,
            )

    def parse(self, body: bytes, now: float) -> Delivery | DocumentError:
        self._socket.sendall(pickle.dumps((body, now)))
        with self._socket.makefile("rb") as answers:
            answer: Delivery | DocumentError = pickle.load(answers)
        return answer

    def end(self) -> int:
        """Returns the exit status, which is 0 if it had already ended because it was idle."""
        self._socket.close()
        self._process.kill()
        return self._process.wait()


def _answer_batches(idle_seconds: float) -> None:
    tune_interpreter()
    parent = socket.socket(fileno=sys.stdin.fileno())
    parent.settimeout(idle_seconds)
    with parent.makefile("rb") as batches, suppress(EOFError, TimeoutError):
        while True:
            try:
                parent.sendall(pickle.dumps(parse_delivery(*pickle.load(batches))))
            except DocumentError as error:
                parent.sendall(pickle.dumps(error))


if __name__ == "__main__":
    _answer_batches(float(sys.argv[1]))

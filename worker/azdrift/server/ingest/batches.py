"""Parses large batches of events in a second process, which the intake benchmark needs.

Parsing is half the work of taking an event, and the threads of one process cannot share that work out. The
process only saves time: a batch that it does not answer is parsed here. It starts with the first batch, and
ends when batches stop coming or `serve` is gone.
"""

import os
import pickle
import socket
import subprocess
import sys
import threading
from contextlib import suppress

from azdrift.events.deliveries import Delivery, parse_delivery
from azdrift.logs import log
from azdrift.model.documents import DocumentError
from azdrift.tuning import tune_interpreter

# Event Grid waits 30 seconds for an answer.
PATIENCE_SECONDS = 10.0
IDLE_SECONDS = 300.0


class BatchParser:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: _Child | None = None

    def parse(self, body: bytes, now: float) -> Delivery:
        """Does what `parse_delivery` does."""
        with self._lock:
            answer = self._ask(body, now)
        if isinstance(answer, DocumentError):
            raise answer
        return answer or parse_delivery(body, now)

    def _ask(self, body: bytes, now: float) -> Delivery | DocumentError | None:
        if self._child:
            try:
                return self._child.parse(body, now)
            except Exception:
                # It is never asked again, since a late answer would pass for that of the next batch.
                if status := self._child.end():
                    log.warning("the batch parser failed", status=status)
                self._child = None
        try:
            # This batch does not wait for it to start.
            self._child = _Child()
        except OSError as error:
            log.warning("the batch parser cannot start", error=error.strerror)
        return None


class _Child:
    """Stands in for a process pool, whose workers import from the current folder and outlive a crash."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(PATIENCE_SECONDS)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(IDLE_SECONDS)],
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
        """Returns the exit status, which is 0 if it had ended for want of work."""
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

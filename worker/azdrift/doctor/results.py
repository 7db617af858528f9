"""Defines a check's result, and runs checks side by side so that one which hangs holds up no other."""

import shlex
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from azdrift.logs import describe
from azdrift.model.errors import InputError, ReadFailed

T = TypeVar("T")
R = TypeVar("R")

AT_ONCE = 64
_MOST_WAITS = 20


class CheckStatus(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    # The check does not apply, or something that it needs has failed.
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Result:
    check: str
    subject: str
    status: CheckStatus
    message: str
    fix: str | None = None
    # These are quoted for a POSIX shell.
    commands: tuple[str, ...] = ()


@dataclass(frozen=True)
class Check:
    """Makes the results of one check on one subject."""

    name: str
    subject: str = ""

    def ok(self, message: str) -> Result:
        return Result(self.name, self.subject, CheckStatus.OK, message)

    def skipped(self, message: str) -> Result:
        return Result(self.name, self.subject, CheckStatus.SKIPPED, message)

    def warning(self, message: str, fix: str, *commands: str) -> Result:
        return Result(self.name, self.subject, CheckStatus.WARNING, message, fix, commands)

    def failed(self, cause: str | Exception, fix: str, *commands: str) -> Result:
        message = safe_message(cause).removeprefix(f"{self.subject}: ")
        return Result(self.name, self.subject, CheckStatus.FAILED, message, fix, commands)


class NoAnswer(ReadFailed):
    """The work was given up, since it did not end in time."""


def safe_message(cause: str | Exception) -> str:
    """Describes a cause safely. Only azdrift's own errors are quoted, since others may hold a secret."""
    return str(cause) if isinstance(cause, str | InputError | ReadFailed) else describe(cause)


def command(*words: str) -> str:
    return shlex.join(words)


def attempt_each(
    work: Callable[[T], R], items: Iterable[T], timeout: float, at_once: int = AT_ONCE
) -> list[R | Exception]:
    """Returns each item's answer or error. Once none has ended for `timeout` seconds, the rest are given up.

    It uses daemon threads, since a pool's threads would keep the process from ending.
    """
    waiting = deque(enumerate(items))
    hung = NoAnswer(f"it did not answer in time ({timeout:g} s)", transient=True)
    answers: list[R | Exception] = [hung] * len(waiting)
    ended = threading.Semaphore(0)

    def drain() -> None:
        while True:
            try:
                position, item = waiting.popleft()
            except IndexError:
                return
            try:
                answers[position] = work(item)
            except Exception as error:
                answers[position] = error
            ended.release()

    for _ in range(min(at_once, len(answers))):
        threading.Thread(target=drain, daemon=True).start()
    if not all(_wait(ended, timeout) for _ in answers):
        waiting.clear()
    return list(answers)


def _wait(ended: threading.Semaphore, timeout: float) -> bool:
    """Waits for one item to end. Time in which this process is busy itself does not count as a hang."""
    for _ in range(_MOST_WAITS):
        used = time.process_time()
        if ended.acquire(timeout=timeout):
            return True
        if time.process_time() - used < timeout / 4:
            break
    return False


def in_background(work: Callable[[], T]) -> Future[T]:
    """Runs the work on a daemon thread, so that Ctrl-C ends the command at once."""
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def attempt(work: Callable[[], R], timeout: float) -> R | Exception:
    """Returns the answer or the error of one piece of work, and gives it up after `timeout` seconds."""
    return attempt_each(lambda _: work(), [None], timeout)[0]

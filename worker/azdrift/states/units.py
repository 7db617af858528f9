"""Caches what Terragrunt says of units and repositories, and asks again when a file that it read changes.

Only the first answer about a unit is waited for. After that the last one serves while Terragrunt is
asked again in the background, so a slow or broken Terragrunt holds up no check.
"""

import threading
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

from azdrift.logs import log
from azdrift.model.errors import InputError
from azdrift.terraform.configuration.disk import Stamp, configuration_stamp
from azdrift.terraform.terragrunt.layout import config_in
from azdrift.terraform.terragrunt.program import ListedUnit
from azdrift.terraform.terragrunt.unit import Unit, find_units, read_unit

# A failure can have a cause outside the files, such as a `run_cmd` that needs the network.
RETRY_SECONDS = 60.0
PROCESSES = 4


@dataclass
class _Known:
    """The latest question to Terragrunt about one unit."""

    answer: "Future[Unit | InputError]"
    asked_at: float
    # The files that the question was about, and their stamp before it was asked.
    files: tuple[Path, ...]
    stamp: Stamp
    # The last good answer, or the last failure if there has been none.
    last: Unit | InputError | None


class Units:
    """Keeps what Terragrunt said of each unit, by its absolute folder. Threads may share it."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._known: dict[Path, _Known] = {}
        self._listed: dict[Path, list[ListedUnit]] = {}
        self._unlisted: dict[Path, tuple[float, InputError]] = {}
        self._lock = threading.Lock()
        self._processes = threading.Semaphore(PROCESSES)

    def below(self, top: Path) -> list[Path]:
        """Returns the units in and below a folder, as they were when first asked for. Raises InputError."""
        if top not in self._listed:
            failed_at, failure = self._unlisted.get(top, (0.0, None))
            if failure and time.monotonic() - failed_at < RETRY_SECONDS:
                raise failure.with_traceback(None)
            try:
                self._listed[top] = find_units(top, self._environment)
            except InputError as error:
                self._unlisted[top] = time.monotonic(), error
                raise
        return [it.folder for it in self._listed[top]]

    def ask_ahead(self, folders: Iterable[Path]) -> None:
        for folder in folders:
            self._current(folder)

    def at(self, folder: Path) -> Unit:
        """Returns the unit in a folder. Raises InputError if Terragrunt has never answered about it."""
        known = self._current(folder)
        answer = known.last or known.answer.result()
        if isinstance(answer, InputError):
            raise answer.with_traceback(None)
        return answer

    def _current(self, folder: Path) -> _Known:
        with self._lock:
            known = self._known.get(folder)
            if known and not self._is_outdated(known):
                return known
            last = known.last if known else None
            files = last.files if isinstance(last, Unit) else tuple(filter(None, [config_in(folder)]))
            # An edit can change which files a unit reads, so a repository's listing serves only at first.
            listings = () if known else self._listed.copy().values()
            listed = next((it for one in listings for it in one if it.folder == folder), None)
            known = _Known(Future(), time.monotonic(), files, configuration_stamp(files), last)
            self._known[folder] = known
        asking = (folder, listed, known)
        threading.Thread(target=self._ask, args=asking, name="terragrunt", daemon=True).start()
        return known

    def _is_outdated(self, known: _Known) -> bool:
        if not known.answer.done():
            return False
        has_failed = isinstance(known.answer.result(), InputError)
        is_due = has_failed and time.monotonic() - known.asked_at > RETRY_SECONDS
        return is_due or configuration_stamp(known.files) != known.stamp

    def _ask(self, folder: Path, listed: ListedUnit | None, known: _Known) -> None:
        answer: Unit | InputError
        try:
            with self._processes:
                answer = read_unit(folder, self._environment, listed)
            known.files, known.stamp, known.last = answer.files, answer.stamp, answer
        except InputError as error:
            answer = error
        except Exception as error:
            # Someone may be waiting for the answer. The error's own message may quote a secret.
            answer = InputError(f"{folder}: reading Terragrunt's answer ended in a {type(error).__name__}")
        if isinstance(answer, InputError) and isinstance(known.last, Unit):
            log.warning("kept the last answer of terragrunt", reason=str(answer))
        else:
            known.last = answer
        known.answer.set_result(answer)

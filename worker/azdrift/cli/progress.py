"""Shows how far a scan is, in one line of a terminal. A pipe or a log file gets nothing."""

import os
import threading
from typing import Self, TextIO

_BAR = 20


class ProgressLine:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._active = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._lock = threading.Lock()
        self._shown = ""

    def __enter__(self) -> Self:
        self._write("Reading states")
        return self

    def __exit__(self, *_: object) -> None:
        self._write("")
        self._active = False

    def show(self, done: int, total: int) -> None:
        """Updates the progress bar. Any thread may call it."""
        if self._active and total:
            bar = "#" * (_BAR * done // total)
            self._write(f"Checking [{bar:<{_BAR}}] {100 * done // total:>3}% of {total}")

    def _write(self, text: str) -> None:
        with self._lock:
            if self._active and text != self._shown:
                # The cursor goes back to the start, so that a log line overwrites this one.
                self._stream.write(f"{text:<{len(self._shown)}}\r")
                self._stream.flush()
                self._shown = text

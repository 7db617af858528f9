"""Sets up logging so that no secret can ride along in a library's message or a traceback.

An exception is logged as its type and its frames, without values. Libraries that log URLs or bodies are
silenced, control characters are escaped, and a full disk loses log lines instead of stopping work.

structlog is imported with the first line, since it takes up to 90 ms to load and most commands log nothing.
"""

import logging
import sys
import threading
import traceback
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TextIO, cast

from azdrift.compare.secrets import scrub
from azdrift.model.errors import InputError, ReadFailed

if TYPE_CHECKING:
    from structlog.typing import FilteringBoundLogger

EventDict = MutableMapping[str, Any]

# These log URLs, which can be credentials, and response bodies. We report their failures ourselves.
_SILENCED = ("authlib", "azure", "msal", "urllib3", "uvicorn.access", "sqlalchemy", "psycopg")


class _Lossy:
    """Drops what it cannot write to a stream, so that logging on a full disk does not end a thread."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()


class _Logger:
    def __getattr__(self, name: str) -> Any:
        import structlog

        _set_up()
        return getattr(structlog.get_logger(), name)


class _LibraryFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _set_up().format(record)


# Every module logs through this, so that no line is written before the set-up below has run.
log = cast("FilteringBoundLogger", _Logger())
_set_up: Callable[[], logging.Formatter] = logging.Formatter


def configure_logs(level: str = "info", style: str = "auto") -> None:
    global _set_up
    stream = cast(TextIO, _Lossy(sys.stderr))
    _set_up = cache(partial(_set_up_structlog, level, style, stream, sys.stderr.isatty()))
    if "structlog" in sys.modules:
        _set_up()
    handler = logging.StreamHandler(stream)
    handler.setFormatter(_LibraryFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in _SILENCED:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    # Python's own hook would print the message of an exception that ends a thread.
    if threading.excepthook is threading.__excepthook__:
        threading.excepthook = lambda ended: log.error("thread failed", exc_info=ended.exc_value)


def _set_up_structlog(level: str, style: str, stream: TextIO, on_terminal: bool) -> logging.Formatter:
    """Configures our own lines, and returns the formatter for those of libraries."""
    import structlog

    renderer: Any = (
        structlog.dev.ConsoleRenderer(colors=on_terminal)
        if style == "console" or (style == "auto" and on_terminal)
        else structlog.processors.JSONRenderer()
    )
    shared: list[Any] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        _exception_without_values,
        _printable,
    ]
    structlog.configure(
        processors=[*shared, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(stream),
    )
    return structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=[_scrubbed, *shared])


def printable(text: str) -> str:
    """Escapes control characters, so that other people's text cannot act on a terminal or forge a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def describe(error: BaseException) -> str:
    """Names an exception safely.

    Its message can quote any value, so it is kept only for errors of I/O and input.
    """
    cause = getattr(error, "orig", None) or error
    name = type(cause).__name__
    if isinstance(cause, InputError | ReadFailed | OSError) or name.endswith(
        ("OperationalError", "ConnectionError")
    ):
        return f"{name}: {scrub(str(cause).partition(chr(10))[0])[:300]}"
    return f"{name}: {cause.name}" if isinstance(cause, ImportError) else name


def _exception_without_values(_logger: object, _method: str, event: EventDict) -> EventDict:
    info = event.pop("exc_info", None)
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    if isinstance(error, BaseException):
        event["error"] = describe(error)
        frames = traceback.extract_tb(error.__traceback__)[-12:]
        event["frames"] = [
            f"{frame.filename.rpartition('site-packages/')[2]}:{frame.lineno}" for frame in frames
        ]
    return event


def _scrubbed(_logger: object, _method: str, event: EventDict) -> EventDict:
    event["event"] = scrub(str(event["event"]))[:500]
    return event


def _printable(_logger: object, _method: str, event: EventDict) -> EventDict:
    return {key: printable(value) if isinstance(value, str) else value for key, value in event.items()}

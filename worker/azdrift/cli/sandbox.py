"""`azdrift sandbox` runs the stand-in for Azure until it is interrupted."""

import argparse
import math
import shlex
import signal
import sys
import time
from pathlib import Path
from typing import Any

from azdrift.cli import sandbox_change
from azdrift.cli.options import above_zero
from azdrift.model.documents import DocumentError, parse_json
from azdrift.model.errors import InputError
from azdrift.sandbox import HandshakeError, Sandbox
from azdrift.sandbox.delivery import EventEndpoint
from azdrift.sandbox.sandbox import check_bodies

_HANDSHAKE_PAUSE = 0.5


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--bodies",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="JSON files of ARM bodies to start with",
    )
    add("--port", type=_port, default=0, metavar="N", help="port on 127.0.0.1 (default: any free one)")
    add(
        "--directory",
        type=Path,
        default=Path(".azdrift-sandbox"),
        metavar="DIR",
        help="where to write the CA certificate (default: %(default)s)",
    )

    add = parser.add_argument_group("events").add_argument
    add("--event-url", metavar="URL", help="loopback URL that gets an Event Grid event for each write")
    add(
        "--event-schema",
        choices=("eventgrid", "cloudevents"),
        default="eventgrid",
        help="format of the events (default: %(default)s)",
    )

    add = parser.add_argument_group("faults").add_argument
    add("--latency", type=_seconds, default=0.0, metavar="SECONDS", help="delay each ARM response")
    add("--page-size", type=above_zero, metavar="N", help="split lists into pages of N")
    add("--azure-limits", action="store_true", help="enforce ARM's and the services' documented read limits")
    add(
        "--throttle",
        type=_throttle,
        metavar="BURST:RATE",
        help="answer 429 beyond BURST requests, refilled at RATE a second",
    )
    add(
        "--fail",
        type=_failure,
        action="append",
        default=[],
        metavar="TEXT=STATUS[:TIMES]",
        help="fail requests whose path contains TEXT; may be repeated",
    )
    add("--reader-only", action="store_true", help="answer 403 to all but reads, as for the Reader role")

    summary = "Change a resource in a running sandbox, as a user of the Azure portal"
    actions = parser.add_subparsers(title="actions", metavar="[ACTION]")
    change = actions.add_parser("change", help=summary, description=f"{summary}.", allow_abbrev=False)
    sandbox_change.configure(change)
    change.set_defaults(run=sandbox_change.run)


def run(args: argparse.Namespace) -> int:
    bodies = [body for file in args.bodies for body in _read_bodies(file)]
    if args.event_url is not None:
        try:
            # This refuses a bad URL before anything is printed.
            EventEndpoint(args.event_url, args.event_schema)
        except ValueError as error:
            raise InputError(f"--event-url: {error}") from None
    try:
        sandbox = Sandbox(args.directory, bodies, args.port)
    except OSError as error:
        raise InputError(f"{error.filename or f'port {args.port}'}: {error.strerror}") from None
    _set_faults(sandbox, args)

    # Both signals raise KeyboardInterrupt, which also breaks off a handshake that hangs.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with sandbox:
            variables = sandbox.environment().items()
            print("\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables), flush=True)
            _say(f"Serving {len(bodies)} bodies at {sandbox.url}. Press Ctrl+C to stop.")
            if args.event_url is not None:
                _subscribe(sandbox, args)
            while True:
                time.sleep(3600)
    except KeyboardInterrupt:
        return 0


def _read_bodies(file: Path) -> list[dict[str, Any]]:
    """Reads ARM bodies from a file that holds one body, a list of them, or a page of an ARM list."""
    try:
        document = parse_json(file.read_bytes())
        if isinstance(document, dict):
            document = document["value"] if "value" in document and "id" not in document else [document]
        if not isinstance(document, list):
            raise DocumentError("is not an ARM body or a list of them")
        check_bodies(document)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    return document


def _set_faults(sandbox: Sandbox, args: argparse.Namespace) -> None:
    faults = sandbox.faults
    faults.latency, faults.page_size, faults.reader_only = args.latency, args.page_size, args.reader_only
    if args.azure_limits:
        faults.enforce_limits()
    if args.throttle:
        faults.throttle(*args.throttle)
    for text, status, times in args.fail:
        faults.fail(text, status, times=times)


def _subscribe(sandbox: Sandbox, args: argparse.Namespace) -> None:
    """Repeats the handshake until it succeeds. The watcher needs our variables, so it starts after us."""
    reported = None
    while True:
        try:
            sandbox.subscribe(args.event_url, args.event_schema)
        except HandshakeError as error:
            if str(error) != reported:
                reported = str(error)
                _say(f"{error}; still trying.")
            time.sleep(_HANDSHAKE_PAUSE)
        else:
            _say("The handshake succeeded; each write now sends an event.")
            return


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _number(text: str) -> float:
    """Parses a number. Other text gives NaN, which fails every range check."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError("expected a port from 0 to 65535")
    return int(text)


def _seconds(text: str) -> float:
    if not 0 <= _number(text) <= 3600:
        raise argparse.ArgumentTypeError("expected seconds from 0 to 3600, such as 0.05")
    return float(text)


def _throttle(text: str) -> tuple[int, float]:
    burst, _, rate = text.partition(":")
    if not 0 < _number(rate) < math.inf:
        raise argparse.ArgumentTypeError("expected BURST:RATE, such as 250:25")
    return above_zero(burst), float(rate)


def _failure(text: str) -> tuple[str, int, int | None]:
    path, equals, outcome = text.rpartition("=")
    status, colon, times = outcome.partition(":")
    if not (equals and status.isdecimal() and 400 <= int(status) <= 599):
        raise argparse.ArgumentTypeError("expected TEXT=STATUS[:TIMES], with a status from 400 to 599")
    return path, int(status), above_zero(times) if colon else None

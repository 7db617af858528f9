"""`azdrift report` downloads the audit report of a period."""

import argparse
import sys
from pathlib import Path

from azdrift.cli.output import say
from azdrift.cli.remote.client import Api
from azdrift.cli.remote.options import add_api_options, add_period
from azdrift.model.errors import InputError

_DEFAULT_FILE = Path("azdrift-report.html")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no dates, it covers the last 30 days."
    add_period(parser)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help=f"default: standard output, or {_DEFAULT_FILE} if that is a terminal",
    )
    add_api_options(parser, _write, "html")


def _write(api: Api, args: argparse.Namespace) -> None:
    with api.stream("GET", "report", {"since": args.since, "until": args.until}) as response:
        content = response.content
    if args.output is None and not sys.stdout.isatty():
        sys.stdout.buffer.write(content)
        return
    path = args.output or _DEFAULT_FILE
    try:
        path.write_bytes(content)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    say(f"Wrote {path}.")

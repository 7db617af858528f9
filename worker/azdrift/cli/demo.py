"""`azdrift demo` shows the watcher at work against the sandbox."""

import argparse
import signal
import sys

from azdrift.cli.demo_keep import keep
from azdrift.cli.demo_story import tell


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--keep", action="store_true", help="make varied findings, and serve the page until Ctrl-C"
    )
    parser.epilog = "It needs no Azure account, and talks to this machine only."


def run(args: argparse.Namespace) -> int:
    # These signals raise SystemExit, so that the watcher is stopped and the temporary folder is removed.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    (keep if args.keep else tell)()
    return 0

"""`azdrift doctor` runs the checks of the setup, and prints each result with its fix."""

import argparse
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby

from azdrift.cli.options import (
    add_format_option,
    add_service_options,
    add_state_options,
    add_unmanaged_option,
)
from azdrift.cli.output import BLANK, StyledLine, print_json, print_lines, styled
from azdrift.doctor.checkup import check_up
from azdrift.doctor.results import CheckStatus, Result
from azdrift.logs import configure_logs
from azdrift.model.errors import InputError

# When more results than this say the same, the table counts the rest instead of listing them.
_LISTED = 8
_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}
_INDENT = " " * 22


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It changes nothing and sends nothing. Exits with 1 when a check fails; a warning does not."
    )
    add_state_options(parser)
    add_unmanaged_option(parser)
    parser.add_argument("--event-queue", metavar="URL", help="the Storage Queue that events are pulled from")
    add_service_options(parser)
    add_format_option(parser, "table", "json")
    parser.add_argument(
        "--timeout",
        type=float,
        default=15,
        metavar="SECONDS",
        help="how long to wait for an answer (default: 15)",
    )


def run(args: argparse.Namespace) -> int:
    if not 0 < args.timeout <= 3600:
        raise InputError("--timeout: must be above 0, and at most 3600")
    configure_logs("error")
    results = check_up(vars(args), args.settings, os.environ, time.time(), args.timeout)
    counts = Counter(result.status for result in results)
    summary = {status.value: counts[status] for status in CheckStatus}
    if args.format == "json":
        print_json({"checks": [asdict(result) for result in results], "summary": summary})
    else:
        total = ", ".join(f"{count} {status}" for status, count in summary.items())
        print_lines([*_table(results), BLANK, styled(total, "bold")])
    return 1 if counts[CheckStatus.FAILED] else 0


def _table(results: Sequence[Result]) -> Iterator[StyledLine]:
    for _, of_check in groupby(results, lambda result: result.check):
        alike: dict[object, list[Result]] = {}
        for result in of_check:
            cause = None if result.status == "ok" else result.message
            alike.setdefault((result.status, cause, result.fix), []).append(result)
        for group in alike.values():
            yield from _rows(group)


def _rows(group: Sequence[Result]) -> Iterator[StyledLine]:
    first = group[0]
    texts = [": ".join(filter(None, (result.subject, result.message))) for result in group]
    shown = len(texts)
    if shown > _LISTED:
        shown = 1 if first.status in ("ok", "skipped") else _LISTED - 1
        texts[shown:] = [f"and {len(texts) - shown} more; --format json lists them"]
    for text in texts:
        yield (f"{first.status:<9}", _STYLES[first.status]), (f"{first.check:<13}", "bold"), (text, "")
    if first.fix:
        yield styled(f"{_INDENT}Fix: {first.fix}")
    # The commands of every failure are shown, so that the user can fix them all in one go.
    shown_commands = group if first.status == "failed" else group[:shown]
    for command in dict.fromkeys(command for result in shown_commands for command in result.commands):
        yield styled(f"{_INDENT}  {command}", "cyan")

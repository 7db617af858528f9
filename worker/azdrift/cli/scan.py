"""`azdrift scan` compares the states with Azure once, and prints what differs."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from azdrift.cli.options import (
    add_format_option,
    add_settings_option,
    add_state_options,
    add_unmanaged_option,
    complain,
    start,
)
from azdrift.cli.output import print_json
from azdrift.cli.progress import ProgressLine
from azdrift.model.findings import Severity
from azdrift.scan.head_start import begin_longest_list
from azdrift.scan.report import Report
from azdrift.settings.arm import lone_arm
from azdrift.settings.schema import Settings
from azdrift.states.cache import StateCache
from azdrift.states.invocations import current_checkout
from azdrift.states.sources import Source

if TYPE_CHECKING:
    from azdrift.scan.scanner import Scanner


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 0 for no drift, 2 for drift, and 1 when anything is unchecked."
    add_scan_options(parser)
    parser.add_argument(
        "--explain", action="store_true", help="also list the differences that were set aside"
    )
    parser.add_argument(
        "--baseline",
        type=Path,
        metavar="FILE",
        help="an earlier JSON report; exit with 2 only for what is new or has moved since",
    )
    parser.add_argument(
        "--fail-on-code",
        action="store_true",
        help="also exit with 2 where the code differs from both the state and Azure",
    )


def add_scan_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that `adopt` takes too."""
    add_state_options(parser)
    add_unmanaged_option(parser)
    add_format_option(parser, "table", "json", "markdown")
    parser.add_argument(
        "--fail-on",
        type=str.lower,
        choices=("low", "medium", "high", "critical"),
        default="low",
        metavar="SEVERITY",
        help="exit with 2 only for drift of at least this severity: low (default), medium, high or critical",
    )
    parser.add_argument(
        "--allow-partial",
        action="store_true",
        default=None,
        help="exit with 0 or 2 although some resources are unchecked for want of the azurerm provider",
    )
    add_settings_option(parser)


def scan(
    settings: Settings, *, explain: bool = False, is_shared: bool = False
) -> tuple["Scanner", list[Source], Report]:
    """Scans with a progress line, and says which states could not be read.

    A report that `is_shared` is read on other machines, so its commands get no paths of this one.
    """
    progress = ProgressLine(sys.stderr)
    # Loading the authorities' certificates takes as long as reading a state, and needs no interpreter.
    arm = ThreadPoolExecutor(1).submit(lone_arm, settings, os.environ)
    cache = StateCache(settings, os.environ, checkout=current_checkout() if is_shared else None)
    sources = cache.sources()
    if not settings.prefer_provider:
        begin_longest_list(arm.result, filter(None, (cache.at_hand(source.key).state for source in sources)))

    from azdrift.scan.scanner import Scanner
    from azdrift.settings.readers import readers_from
    from azdrift.settings.rules import rules_from

    scanner = Scanner(
        connect=arm.result,
        readers=readers_from(settings, os.environ, once=True),
        rules=replace(rules_from(settings), lists_set_aside=explain, lists_code_differences=True),
        cache=cache,
        settings=settings,
        progress=progress.show,
    )
    with closing(scanner.readers), progress:
        report = scanner.scan(sources)
    for line in dict.fromkeys(report.unreadable.values()):
        complain(line)
    return scanner, sources, report


def run(args: argparse.Namespace) -> int:
    settings = start(args)
    baseline = None
    if args.baseline:
        from azdrift.scan.baseline import Baseline

        baseline = Baseline.read(args.baseline)
    _, sources, report = scan(settings, explain=args.explain, is_shared=args.format == "markdown")
    report.baseline = baseline
    if len(report.unreadable) == len(sources):
        # An empty report would read as a clean estate.
        return 1
    document = report.to_json(explain=args.explain)
    if args.format == "json":
        print_json(document)
    elif args.format == "markdown":
        from azdrift.cli.markdown import print_markdown

        print_markdown(document)
    else:
        from azdrift.cli.report import print_table

        print_table(document, several_states=len(sources) > 1)
    if not settings.allow_partial and any(verdict.no_provider for _, verdict in report.verdicts):
        complain("some resources are unchecked for want of the provider; --allow-partial accepts that")
    return report.exit_status(
        Severity(args.fail_on), allow_partial=settings.allow_partial, fail_on_code=args.fail_on_code
    )

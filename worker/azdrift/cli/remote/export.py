"""`azdrift export` downloads the findings or their history, for auditors."""

import argparse
import sys

from azdrift.cli.output import say
from azdrift.cli.remote.client import Api
from azdrift.cli.remote.options import Verbs, add_filters, add_period, filters


def configure(parser: argparse.ArgumentParser) -> None:
    verbs = Verbs(parser)
    findings = verbs.add(
        "findings", "A record for each time that a finding opened", _findings, "jsonl", "csv"
    )
    findings.epilog = "With dates, it has those that were open at any time between them."
    add_filters(findings, "all")
    add_period(findings)
    findings.add_argument(
        "--sort",
        choices=("oldest", "newest", "severity", "updated", "address"),
        type=str.lower,
        help="default: oldest",
    )
    add_period(
        verbs.add("history", "What happened, and who silenced or accepted what", _history, "jsonl", "csv")
    )


def _findings(api: Api, args: argparse.Namespace) -> None:
    _copy(api, args, "exports/findings", sort=args.sort, **filters(args))


def _history(api: Api, args: argparse.Namespace) -> None:
    _copy(api, args, "exports/history")


def _copy(api: Api, args: argparse.Namespace, path: str, **query: object) -> None:
    query |= {"format": args.format, "since": args.since, "until": args.until}
    with api.stream("GET", path, query) as response:
        if sys.stdout.isatty():
            say(*response.content.decode("utf-8-sig", errors="replace").splitlines())
        else:
            # It is written as bytes, so that no locale or line ending changes the file.
            sys.stdout.buffer.writelines(response.iter_content(None))

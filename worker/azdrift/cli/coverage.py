"""`azdrift coverage` shows which reader each type gets, and what that reader does not compare."""

import argparse
import os
from collections.abc import Iterator
from contextlib import closing

from azdrift.cli.options import add_format_option, add_settings_option, add_state_options, complain, start
from azdrift.cli.output import BLANK, StyledLine, print_json, print_lines, styled
from azdrift.logs import printable
from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject
from azdrift.model.wording import counted
from azdrift.scan.coverage import coverage
from azdrift.settings.readers import readers_from
from azdrift.states.cache import StateCache


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It needs no access to Azure. Exits with 1 when a state could not be read."
    add_state_options(parser)
    add_format_option(parser, "table", "json")
    add_settings_option(parser)


def run(args: argparse.Namespace) -> int:
    settings = start(args)
    cache = StateCache(settings, os.environ)
    sources = cache.sources()
    resources: list[Declared] = []
    errors = []
    for copy in map(cache.as_listed, sources):
        if copy.state:
            resources += copy.state.resources.values()
        else:
            errors.append(str(copy.error))
    for error in dict.fromkeys(errors):
        complain(error)
    if len(errors) == len(sources):
        return 1
    with closing(readers_from(settings, os.environ)) as readers:
        report = coverage(resources, readers)
    if args.format == "json":
        print_json(report)
    else:
        print_lines(_table(report))
    return 1 if errors else 0


def _table(report: JsonObject) -> Iterator[StyledLine]:
    rows = report["types"]
    width = max(len(printable(name)) for name in ("Type", *(row["type"] for row in rows)))
    yield styled(f"{'Type':<{width}}  {'Reader':<8}  Count", "bold")
    for row in rows:
        yield styled(f"{printable(row['type']):<{width}}  {row['reader']:<8}  {row['count']:>5}")
        by_reason: dict[str, list[str]] = {}
        for gap in row["not_compared"]:
            by_reason.setdefault(gap["reason"], []).append(gap["what"])
        for reason, names in by_reason.items():
            yield styled(f"  not compared: {', '.join(names)} ({reason.rstrip('.')})", "dim")
    yield BLANK
    yield from map(styled, report["notes"])
    total, readers = report["summary"]["resources"], report["summary"]["readers"]
    shares = ", ".join(f"{count} {name}" for name, count in readers.items())
    yield styled(f"{counted(total, 'resource')}{': ' if shares else ''}{shares}", "bold")

"""`azdrift replay` puts events that Event Grid dead-lettered into the ledger."""

import argparse
from contextlib import closing
from dataclasses import asdict

from azdrift.cli.options import add_format_option, add_ledger_options, add_settings_option, complain, start
from azdrift.cli.output import print_json
from azdrift.ledger.clock import Clock
from azdrift.model.errors import InputError
from azdrift.server.ingest.replay import replay
from azdrift.server.watcher import LEDGER_FILE, Watcher


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It writes to the ledger of `serve`, which then makes the checks. Nothing is deleted."
    parser.add_argument(
        "locations", nargs="+", metavar="FILE_OR_URL", help="files, folders, or a blob container or prefix"
    )
    add_format_option(parser, "table", "json")
    add_ledger_options(parser)
    add_settings_option(parser)


def run(args: argparse.Namespace) -> int:
    settings = start(args)
    if not settings.database_url and not (settings.data_dir / LEDGER_FILE).exists():
        raise InputError(
            f"{settings.data_dir}: holds no ledger; name the --data-dir or --database-url of `serve`"
        )
    clock = Clock()
    watcher = Watcher(settings, clock=clock)
    with closing(watcher.ledger):
        clock.keep(watcher.ledger)
        result = replay(watcher.ledger, args.locations, watcher.cache.backends, watcher.clock)
    for error in result.errors:
        complain(error)
    if args.format == "json":
        print_json(asdict(result))
    else:
        print(
            f"Files read: {result.files}. Events: {result.accepted} accepted, {result.ignored} ignored,"
            f" {result.rejected} rejected."
        )
    return 1 if result.errors else 0

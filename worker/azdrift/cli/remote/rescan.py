"""`azdrift rescan` has a running `serve` check something again, and can wait for the result."""

import argparse
import sys
import time

from azdrift.cli.output import say
from azdrift.cli.progress import ProgressLine
from azdrift.cli.remote.client import Api
from azdrift.cli.remote.options import add_api_options, duration
from azdrift.cli.remote.output import as_json, table
from azdrift.model.documents import JsonObject

POLL_SECONDS = 0.3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With --wait it exits with 1 if anything could not be checked, or the time ran out."
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--resource-id", metavar="ID", help="one resource (default: everything)")
    which.add_argument("--scope", metavar="ID", help="a subscription's or a group's ID")
    which.add_argument("--state", dest="state_name", metavar="NAME", help="one watched state")
    which.add_argument("--id", metavar="RESCAN", help="show an earlier rescan, and start none")
    which.add_argument("--list", action="store_true", help="show the latest rescans, and start none")
    parser.add_argument("--wait", action="store_true", help="show its progress until it is done")
    parser.add_argument("--timeout", type=duration, default="1h", metavar="DURATION", help="default: 1h")
    add_api_options(parser, _rescan)


def _rescan(api: Api, args: argparse.Namespace) -> int:
    if args.list:
        return _list(api, args)
    named = {"resource_id": args.resource_id, "scope": args.scope, "state": args.state_name}
    body = {key: value for key, value in named.items() if value is not None}
    rescan = api.post("rescans", body=body) if args.id is None else api.get("rescans/{}", args.id)
    if args.wait:
        rescan = _wait(api, rescan, time.monotonic() + args.timeout)
    if not as_json(args, rescan):
        say(_progress(rescan))
        if unchecked := rescan["resources"]["unchecked"]:
            say(f"{unchecked} could not be checked; `azdrift states show` says why.")
        if unwatched := rescan["resources"]["unwatched"]:
            say(f"{unwatched} are not watched, since they have no ID in Azure Resource Manager.")
        for name in rescan["unreadable_states"]:
            say(f"{name} cannot be read; `azdrift states` says why.")
    is_whole = rescan["status"] == "done" and not (
        rescan["resources"]["unchecked"] or rescan["unreadable_states"]
    )
    return int(args.wait and not is_whole)


def _wait(api: Api, rescan: JsonObject, deadline: float) -> JsonObject:
    told = None
    with ProgressLine(sys.stderr) as progress:
        while rescan["status"] != "done" and time.monotonic() < deadline:
            total = rescan["resources"]["total"]
            tried = total - rescan["resources"]["waiting"]
            progress.show(tried, total)
            # A pipeline's log gets a line for each tenth, and so the ID even if the wait is cut short.
            if (tenths := 10 * tried // (total or 1)) != told and not sys.stderr.isatty():
                print(_progress(rescan), file=sys.stderr)
            told = tenths
            time.sleep(POLL_SECONDS)
            rescan = api.get("rescans/{}", rescan["id"])
    return rescan


def _progress(rescan: JsonObject) -> str:
    counts = rescan["resources"]
    return f"Rescan {rescan['id']} is {rescan['status']}: {counts['checked']} of {counts['total']} checked."


def _list(api: Api, args: argparse.Namespace) -> int:
    answer = api.get("rescans")
    if not as_json(args, answer):
        rows = [
            one | one["resources"] | {"of": next(iter(one["request"].values()), "everything")}
            for one in answer["rescans"]
        ]
        columns = ("id", "requested_at", "author", "status", "total", "checked", "unchecked", "of")
        table(rows, columns, "No rescans.")
    return 0

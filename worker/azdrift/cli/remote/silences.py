"""`azdrift silences` lists, adds and ends silences."""

import argparse
import sys

from azdrift.cli.output import say
from azdrift.cli.remote.client import Api
from azdrift.cli.remote.options import Verbs, add_matcher, duration, matcher, moment
from azdrift.cli.remote.output import agrees, as_json, table
from azdrift.logs import printable
from azdrift.model.documents import JsonObject
from azdrift.model.errors import InputError

_COLUMNS = ("id", "matcher", "covers", "starts_at", "ends_at", "author", "reason", "ended_by")


def configure(parser: argparse.ArgumentParser) -> None:
    verbs = Verbs(parser)
    listing = verbs.add("list", "List the active and scheduled silences (the default)", _list)
    listing.add_argument("--ended", action="store_true", help="also those that have ended")
    adding = verbs.add("add", "Send no notice of some findings for a time", _add)
    add_matcher(adding)
    adding.add_argument("--from", dest="start", type=moment, metavar="TIME", help="in UTC (default: now)")
    end = adding.add_mutually_exclusive_group(required=True)
    end.add_argument("--for", dest="seconds", type=duration, metavar="DURATION", help="such as 30m, 4h or 7d")
    end.add_argument("--until", type=moment, metavar="TIME", help="such as 2027-01-04T08:00, in UTC")
    verbs.add("end", "End a silence now", _end).add_argument("id", metavar="SILENCE")


def _list(api: Api, args: argparse.Namespace) -> None:
    answer = api.get("silences", ended=args.ended)
    if not as_json(args, answer):
        table(list(map(_row, answer["silences"])), _COLUMNS, "No silences.")


def _add(api: Api, args: argparse.Namespace) -> None:
    # In a matcher, a mistyped ID would merely fit nothing.
    for finding in args.ids:
        api.get("findings/{}", finding)
    body = {"matcher": matcher(args)}
    is_asked = sys.stdin.isatty() and sys.stderr.isatty()
    warning = is_asked and api.post("silences/previews", body=body)["warning"]
    if warning and not agrees(f"{printable(warning)} Silence anyway?"):
        raise InputError("nothing was silenced")
    times = {"starts_at": args.start, "seconds": args.seconds, "ends_at": args.until}
    silence = api.post("silences", body=body | times | {"reason": args.reason})
    if silence["warning"] and not is_asked:
        print(f"warning: {printable(silence['warning'])}", file=sys.stderr)
    if not as_json(args, silence):
        table([_row(silence)], _COLUMNS, "")


def _row(silence: JsonObject) -> JsonObject:
    covers = silence.get("covers")
    if not covers or silence["warning"]:
        return silence | {"covers": covers and "nothing"}
    resources = f"{'up to ' if covers['partial'] else ''}{covers['resources']}"
    return silence | {"covers": f"resources: {resources}, open findings: {covers['open_findings']}"}


def _end(api: Api, args: argparse.Namespace) -> None:
    silence = api.delete("silences/{}", args.id)
    if not as_json(args, silence):
        say(f"{silence['id']} has ended.")

"""`azdrift notices` lists and shows notices, and tries undelivered ones again."""

import argparse

from azdrift.cli.output import say
from azdrift.cli.remote.client import Api
from azdrift.cli.remote.options import Verbs, add_limit
from azdrift.cli.remote.output import as_json, table

_COLUMNS = (
    "id",
    "created_at",
    "receiver",
    "type",
    "finding",
    "address",
    "status",
    "attempts",
    "error",
    "withheld",
)


def configure(parser: argparse.ArgumentParser) -> None:
    verbs = Verbs(parser)
    listing = verbs.add("list", "List notices, newest first (the default)", _list)
    listing.add_argument("--status", choices=("waiting", "delivered", "undelivered", "withheld", "retried"))
    listing.add_argument("--receiver", metavar="NAME")
    listing.add_argument("--finding", metavar="ID")
    add_limit(listing, 100)
    verbs.add("show", "Show one with its payload", _show, "json").add_argument("id", metavar="NOTICE")
    retrying = verbs.add("retry", "Try again, with each finding's current status", _retry)
    which = retrying.add_mutually_exclusive_group(required=True)
    which.add_argument("id", nargs="?", metavar="NOTICE")
    which.add_argument("--receiver", metavar="NAME", help="all that are owed to it")
    which.add_argument("--all", action="store_true", help="all that are owed")


def _list(api: Api, args: argparse.Namespace) -> None:
    page = api.pages("notices", args.limit, status=args.status, receiver=args.receiver, finding=args.finding)
    if not as_json(args, page):
        table(page["notices"], _COLUMNS, "No notices.")
        if page["next"]:
            say("and more; raise --limit")


def _show(api: Api, args: argparse.Namespace) -> None:
    as_json(args, api.get("notices/{}", args.id))


def _retry(api: Api, args: argparse.Namespace) -> None:
    if args.id is None:
        answer = api.post("notices/retries", body={"receiver": args.receiver})
    else:
        answer = api.post("notices/{}/retries", args.id)
    if not as_json(args, answer):
        say(f"Queued again: {answer['retried']}. Being sent now: {answer['sending']}.", *answer["held"])

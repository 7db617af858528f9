"""`azdrift health` shows the events, backlog, read budget and receivers of a running `serve`."""

import argparse

from azdrift.cli.output import say
from azdrift.cli.remote.client import Api
from azdrift.cli.remote.options import add_api_options
from azdrift.cli.remote.output import as_json, table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 1 if the workers have stalled, or anything is in trouble."
    add_api_options(parser, _show)


def _show(api: Api, args: argparse.Namespace) -> int:
    health = api.get("health")
    problems = [f"{one['title']} {one['detail']} {one['remedy']}" for one in health["troubles"]]
    if health["stalled"]:
        problems.append("Work is due, and no worker does any.")
    if health["queue"] and health["queue"]["error"]:
        problems.append(health["queue"]["error"])
    if not as_json(args, health):
        backlog = health["backlog"]
        say(f"Last check: {health['last_check_at'] or 'never'}")
        say(f"Due: {backlog['roots']}, the oldest for {backlog['oldest_seconds']:.0f} s", "")
        table(health["subscriptions"], ("subscription", "last_event_at", "budget_left"), "No subscriptions.")
        say("")
        columns = ("receiver", "waiting", "undelivered", "delivered_at", "failing_since", "error")
        table(health["receivers"], columns, "No receivers.")
        if health["unrouted"]:
            say(f"Findings that reach nobody: {health['unrouted']} (`azdrift findings --standing unrouted`)")
        unread = f"Unchecked resources: {health['unchecked']}. `azdrift states show` says why."
        say("", *[*problems, *([unread] if health["unchecked"] else [])] or ["No trouble."])
    return int(bool(problems))

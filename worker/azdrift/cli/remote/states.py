"""`azdrift states` lists the watched states, and what is unchecked in them."""

import argparse

from azdrift.cli.output import say
from azdrift.cli.remote.client import Api
from azdrift.cli.remote.options import Verbs
from azdrift.cli.remote.output import as_json, table
from azdrift.model.documents import JsonObject

_COLUMNS = (
    "state",
    "owner",
    "serial",
    "resources",
    "applying",
    "locked_since",
    "last_check_at",
    "open_findings",
    "unchecked",
    "partial",
)


def configure(parser: argparse.ArgumentParser) -> None:
    verbs = Verbs(parser)
    verbs.add("list", "List the watched states (the default)", _list)
    showing = verbs.add("show", "Show what is unchecked or partial, and why", _show)
    showing.add_argument("name", nargs="?", metavar="STATE", help="default: all")


def _list(api: Api, args: argparse.Namespace) -> None:
    answer = api.get("states")
    if not as_json(args, answer):
        _print(answer["states"])


def _show(api: Api, args: argparse.Namespace) -> None:
    coverage = api.get("coverage", state=args.name)
    if as_json(args, coverage):
        return
    _print(coverage["states"])
    for kind in ("unchecked", "partial"):
        if coverage[kind]:
            say("", kind.title())
            table(coverage[kind], ("state", "address", "reason"), "")


def _print(states: list[JsonObject]) -> None:
    table(states, _COLUMNS, "No states.")
    for state in states:
        for problem in filter(None, (state["error"], *state["warnings"])):
            say(problem if problem.startswith(state["state"]) else f"{state['state']}: {problem}")

"""Defines and parses the options that the API's commands share, and runs their actions."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from azdrift.cli.options import above_zero, add_actions, add_format_option, add_settings_option
from azdrift.cli.remote.client import Api, connect
from azdrift.model.errors import InputError
from azdrift.model.times import parse_time

Subcommand = Callable[[Api, argparse.Namespace], int | None]

FILTERS = ("status", "severity", "kind", "state", "owner", "type", "subscription", "standing", "search")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def add_api_options(parser: argparse.ArgumentParser, action: Subcommand, *formats: str) -> None:
    parser.set_defaults(run=lambda args: action(connect(args), args) or 0)
    add_format_option(parser, *formats or ("table", "json"))
    parser.add_argument("--url", help="of `serve` (default: the public_url setting, or its host and port)")
    parser.add_argument(
        "--data-dir", type=Path, metavar="DIR", help="holds the token, if AZDRIFT_API_TOKEN is not set"
    )
    add_settings_option(parser)


class Verbs:
    """Adds subcommands to a command, each with its action and the options that reach the API."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._add = add_actions(parser)

    def add(self, name: str, summary: str, action: Subcommand, *formats: str) -> argparse.ArgumentParser:
        parser = self._add(name, summary)
        add_api_options(parser, action, *formats)
        return parser


def add_filters(parser: argparse.ArgumentParser, status: str) -> None:
    def add(name: str, **options: Any) -> None:
        # The prefix keeps `--state` from being taken for the setting of that name.
        parser.add_argument(f"--{name}", dest=f"only_{name}", **options)

    add(
        "status",
        type=str.lower,
        choices=("open", "resolved", "all"),
        default=status,
        help=f"default: {status}",
    )
    add("severity", action="append", type=str.lower, choices=("low", "medium", "high", "critical"))
    add("kind", action="append", type=str.lower, choices=("changed", "deleted", "failed", "unmanaged"))
    for name in ("state", "owner", "type", "subscription"):
        add(name, action="append", metavar=name.upper(), help="exactly as findings name it; can be repeated")
    add(
        "standing",
        type=str.lower,
        choices=("active", "silenced", "accepted", "unrouted"),
        help="active is neither silenced nor accepted; unrouted reaches no receiver",
    )
    add("search", metavar="WORDS", help="each must occur in the address, ID, changes or actor")


def filters(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, f"only_{name}") for name in FILTERS}


def add_period(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--since", type=moment, metavar="TIME", help="such as 2027-01-01, in UTC")
    parser.add_argument("--until", type=moment, metavar="TIME", help="up to, and not including")


def add_limit(parser: argparse.ArgumentParser, default: int | None) -> None:
    parser.add_argument(
        "--limit", type=above_zero, default=default, metavar="N", help=f"default: {default or 'all'}"
    )


def add_matcher(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="FINDING", help="findings' IDs")
    parser.add_argument(
        "--match",
        action="append",
        default=[],
        metavar="KEY=GLOB",
        help="a condition as in a route, such as type=azurerm_subnet or tag.env=dev; can be repeated",
    )
    parser.add_argument("--reason", required=True, help="for the history")


def matcher(args: argparse.Namespace) -> dict[str, Any]:
    conditions: dict[str, Any] = {"finding": list(args.ids)} if args.ids else {}
    for condition in args.match:
        key, _, glob = condition.partition("=")
        table, _, name = key.partition(".")
        if not glob or (table in ("tag", "label")) != bool(name):
            raise InputError(f"--match {condition}: write KEY=GLOB, tag.NAME=GLOB or label.NAME=GLOB")
        if key == "min_severity":
            conditions[key] = glob
        else:
            (conditions.setdefault(table, {}) if name else conditions).setdefault(name or key, []).append(
                glob
            )
    return conditions


def duration(text: str) -> int:
    parts = re.findall(r"(\d{1,9})([smhdw])", text)
    if not parts or "".join(map("".join, parts)) != text:
        raise argparse.ArgumentTypeError("write a duration such as 30m, 4h or 7d")
    return sum(int(number) * _UNITS[unit] for number, unit in parts)


def moment(text: str) -> str:
    if not (time := parse_time(text)):
        raise argparse.ArgumentTypeError("write a time such as 2027-01-04 or 2027-01-04T08:00Z")
    return time.isoformat()

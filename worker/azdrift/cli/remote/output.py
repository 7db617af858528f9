"""Prints the API's answers as JSON or as tables, and asks the user for consent."""

import argparse
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from azdrift.cli.output import print_json, say
from azdrift.logs import printable


def as_json(args: argparse.Namespace, document: object) -> bool:
    """Prints the document if `--format json` was given, and returns whether it did."""
    if wanted := args.format == "json":
        print_json(document)
    return bool(wanted)


def agrees(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def table(items: Sequence[Mapping[str, Any]], columns: Iterable[str], empty: str) -> None:
    """Prints items as a table, leaving out any column that is empty throughout."""
    shown = [
        [name.removesuffix("_at").replace("_", " ").upper(), *cells]
        for name in columns
        if any(cells := [printable(_cell(name, item.get(name))) for item in items])
    ]
    padded = [[cell.ljust(width) for cell in column] for column in shown if (width := max(map(len, column)))]
    say(*("  ".join(row).rstrip() for row in zip(*padded, strict=True)) if items else [empty])


def _cell(name: str, value: object) -> str:
    if value is None or value is False:
        return ""
    if isinstance(value, str):
        return (
            f"{value[:19].replace('T', ' ')}Z" if name.endswith(("_at", "_since")) or name == "at" else value
        )
    return "yes" if value is True else json.dumps(value, ensure_ascii=False)

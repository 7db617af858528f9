"""A scan's report for people. Names and values are someone else's text, and stay text."""

import json
import re
import sys
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from azdrift.logs import printable
from azdrift.model.documents import Json, JsonObject

_COLOURS = {"critical": "bold red", "high": "red", "medium": "yellow", "low": "cyan"}
_NAMED_PER_REASON = 5


def console() -> Console:
    # A Windows code page or the C locale cannot spell every name.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="backslashreplace")
    return Console(soft_wrap=True, highlight=False, markup=False, emoji=False)


def print_table(report: JsonObject, *, several_states: bool) -> None:
    out = console()
    for finding in report["findings"]:
        out.print(*finding_lines(finding, with_state=several_states), "", sep="\n")
    if report.get("set_aside"):
        out.print("Set aside", style="bold")
        for entry in report["set_aside"]:
            out.print(printable(f"  {entry['address']} {entry['path']}"))
            out.print(printable(f"    {_value(entry['declared'])} -> {_value(entry['live'])}"), style="dim")
            out.print(printable(f"    {entry['rule']}: {entry['reason']}"))
        out.print()
    for title, entries in (("Unchecked", report["unchecked"]), ("Partial", report["partial"])):
        if entries:
            out.print(title, style="bold")
            for reason, names in _by_reason(entries).items():
                rest = f" and {len(names) - _NAMED_PER_REASON} more" if len(names) > _NAMED_PER_REASON else ""
                out.print(printable(f"  {', '.join(names[:_NAMED_PER_REASON])}{rest}: {reason}"))
            out.print()
    out.print(_summary(report), style="bold")


def finding_lines(finding: JsonObject, *, with_state: bool = False) -> list[Text]:
    state = f"  in {finding['state']}" if with_state else ""
    lines = [
        Text.assemble(
            (f"{finding['severity'].upper():<9}", _COLOURS[finding["severity"]]),
            (printable(finding["address"]), "bold"),
            printable(f"  {finding['kind']}{state}"),
        )
    ]
    lines += [Text(printable(f"  {line}")) for line in _remarks(finding)]
    for change in finding["changes"]:
        lines += [
            Text(printable(f"  ~ {change['path']}"), "yellow"),
            Text.assemble(("      declared  ", "dim"), printable(_value(change["declared"]))),
            Text.assemble(("      live      ", "dim"), printable(_value(change["live"]))),
        ]
    return lines


def print_markdown(report: JsonObject) -> None:
    lines = ["## Drift", "", _summary(report), ""]
    for finding in report["findings"]:
        lines += [
            f"### {finding['severity'].capitalize()}: {_code(finding['address'])} {finding['kind']}",
            "",
        ]
        lines += [
            f"State: {_code(finding['state'])}",
            "",
            *(f"- {_code(line)}" for line in _remarks(finding)),
            "",
        ]
        lines += _table(("Path", "Declared", "Live"), map(_change_cells, finding["changes"]))
    for title, key in (("Unchecked", "unchecked"), ("Partial", "partial")):
        if report[key]:
            rows = ((entry["address"] or entry["state"], entry["reason"]) for entry in report[key])
            lines += [f"### {title}", "", *_table(("Address", "Reason"), rows)]
    if report.get("set_aside"):
        cells = ((entry["address"], *_change_cells(entry), entry["rule"]) for entry in report["set_aside"])
        lines += ["### Set aside", "", *_table(("Address", "Path", "Declared", "Live", "Rule"), cells)]
    console().out("\n".join(lines).rstrip())


def _remarks(finding: JsonObject) -> list[str]:
    lines = (finding["why"], finding["error"], *finding["notes"], _next_apply(finding.get("impact")))
    return [line for line in lines if line]


def _next_apply(impact: JsonObject | None) -> str | None:
    if impact is None:
        return None
    if impact["action"] == "update":
        return "The next apply would update it in place."
    cause = f", because of {', '.join(impact['attributes'])}" if impact["attributes"] else ""
    return f"The next apply would REPLACE it{cause}."


def _change_cells(change: JsonObject) -> tuple[str, ...]:
    return change["path"], _value(change["declared"]), _value(change["live"])


def _by_reason(entries: list[JsonObject]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for entry in entries:
        grouped.setdefault(entry["reason"], []).append(entry["address"] or entry["state"])
    return grouped


def _summary(report: JsonObject) -> str:
    counts = report["summary"]
    plural = "" if counts["resources"] == 1 else "s"
    rest = "".join(f", {counts[name]} {name}" for name in ("unchecked", "partial") if counts[name])
    return f"{counts['resources']} resource{plural}: {counts['drifted']} drifted{rest}"


def _value(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> list[str]:
    body = ["| " + " | ".join(map(_cell, row)) + " |" for row in rows]
    return [f"| {' | '.join(header)} |", "|" + "---|" * len(header), *body, ""] if body else []


def _cell(text: str) -> str:
    # A backslash before the bar would cancel its escape, and end the cell.
    return re.sub(r"(\\*+)(\|?)", lambda run: run[1] * 2 + "\\|" if run[2] else run[0], _code(text))


def _code(text: str) -> str:
    """In a code span, nothing is a mention, a link or HTML."""
    fence = "`" * (max(map(len, re.findall(r"`+", text)), default=0) + 1)
    return f"{fence} {printable(text)} {fence}" if len(fence) > 1 else f"`{printable(text) or ' '}`"


def print_coverage(report: JsonObject) -> None:
    out, rows = console(), report["types"]
    width = max(len(printable(name)) for name in ("Type", *(row["type"] for row in rows)))
    out.print(f"{'Type':<{width}}  {'Reader':<8}  Count", style="bold")
    for row in rows:
        out.print(f"{printable(row['type']):<{width}}  {row['reader']:<8}  {row['count']:>5}")
        by_reason: dict[str, list[str]] = {}
        for gap in row["not_compared"]:
            by_reason.setdefault(gap["reason"], []).append(gap["what"])
        for reason, names in by_reason.items():
            out.print(printable(f"  not compared: {', '.join(names)} ({reason.rstrip('.')})"), style="dim")
    out.print()
    for note in report["notes"]:
        out.print(printable(note))
    total, readers = report["summary"]["resources"], report["summary"]["readers"]
    shares = ", ".join(f"{count} {name}" for name, count in readers.items())
    out.print(f"{total} resource{'' if total == 1 else 's'}{': ' if shares else ''}{shares}", style="bold")

"""Lays out a report as Markdown, for a pull request or a job summary.

Someone else's text goes in code spans and blocks, where nothing is markup.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from azdrift.cli.diffs import value_text
from azdrift.cli.output import say
from azdrift.cli.wording import by_reason, novelty, remarks, severities, standing, summary
from azdrift.logs import printable
from azdrift.model.advice import BY_HAND, caption, prose_steps
from azdrift.model.documents import JsonObject
from azdrift.model.findings import source_text
from azdrift.model.wording import backticks, counted

# GitHub takes 65,536 characters in a comment, and more in a job summary. The rest is for the pipeline's text.
MAX_BYTES = 60_000

_SECTION_BYTES = 4000
_CHANGES_BYTES = 8000
_LONGEST_CELL = 300
_REST = "`--format json` has all of it."
_WORD = re.compile(r"\(?(?:[A-Za-z]+(?:'s)?[,.:;)]*|\d+[,;]?)")
# This finds a command at the end of a sentence, but not within quotes, where the words are someone else's.
_COMMAND = re.compile(
    r'([^"]*?(?:"(?:[^"\\]|\\.)*+"[^"]*?)*?): ((?:terraform |tofu |az |TF_WORKSPACE=|\(cd ).*)', re.DOTALL
)


def print_markdown(report: JsonObject) -> None:
    """Prints a report as Markdown. Of the report's members, only `findings` is required."""
    say(*markdown(report).split("\n"))


def markdown(report: JsonObject) -> str:
    findings = report["findings"]
    head = [
        "## Drift",
        "",
        summary(report) + (f" (findings: {severities(findings)})" if findings else ""),
        "",
    ]
    tail = _sections(report, MAX_BYTES)
    body: list[str] = []
    room = MAX_BYTES - size_of([*head, *tail])
    for finding in findings:
        body += (lines := _finding(finding, brief=False))
        if (room := room - size_of(lines)) < 0:
            break
    if room < 0:
        tail = _sections(report, _SECTION_BYTES)
        body = _shortened(findings, MAX_BYTES - size_of([*head, *tail]))
    return "\n".join([*head, *body, *tail]).rstrip()


def _shortened(findings: Sequence[JsonObject], room: int) -> list[str]:
    """Fits findings into `room` bytes. The first stay whole, the next become rows, and the rest a count."""
    rows = [
        table_row((finding["severity"], finding["address"], standing(finding), finding["state"]), brief=True)
        for finding in findings
    ]
    lines: list[str] = []
    listed, shown = size_of(rows), 0
    for finding, row in zip(findings, rows, strict=True):
        section = _finding(finding, brief=True)
        listed -= size_of([row])
        # The 500 bytes are for the table's heading and the count.
        if size_of([*lines, *section]) + min(listed, room // 2) + 500 > room:
            break
        lines += section
        shown += 1
    if rest := rows[shown:]:
        lines += [f"### {counted(len(rest), 'finding')} in brief", "", _REST, ""]
        lines += table(("Severity", "Address", "Kind", "State"), rest, room - size_of(lines) - 200)
    return lines


def _finding(finding: JsonObject, *, brief: bool) -> list[str]:
    lines = [
        f"### {finding['severity'].capitalize()}: {code_span(finding['address'])} {standing(finding)}",
        "",
    ]
    if finding["kind"] != "unmanaged":
        lines += [f"State: {code_span(finding['state'])}", ""]
    lines += _bullets(remarks(finding))
    has_sources = any(change.get("source") for change in finding["changes"])
    header = ("Path", "Declared", "Live", "Source")[: 3 + has_sources]
    cells = ((*_change_cells(change), source_text(change)) for change in finding["changes"])
    rows = [table_row(row[: len(header)], brief=brief) for row in cells]
    lines += table(header, rows, _CHANGES_BYTES if brief else MAX_BYTES)
    return [*lines, *_advice(finding["advice"])] if finding.get("advice") else lines


def _advice(advice: JsonObject) -> list[str]:
    revert, adopt = advice["revert"], advice["adopt"]
    lines = ["<details><summary>Revert or adopt</summary>", "", "**To revert**", ""]
    lines += [line for warning in revert["warnings"] for line in (f"> {prose(warning)}", "")]
    for item in revert["commands"]:
        lines += [prose(caption(item)), "", *fenced(item["command"], "sh")]
    lines += [*_bullets(prose_steps(revert)), "**To adopt**", ""]
    if adopt["command"]:
        lines += [*fenced(adopt["command"], "sh"), BY_HAND, ""]
    lines += [*fenced(adopt["hcl"], "hcl"), *_bullets(adopt["steps"])]
    if adopt["ignore_changes"]:
        lines += ["**Or ignore it** in the resource's `lifecycle` block", ""]
    return [*lines, *fenced(adopt["ignore_changes"], "hcl"), "</details>", ""]


def _sections(report: JsonObject, room: int) -> list[str]:

    aside = [
        (entry["address"], *_change_cells(entry), entry["rule"]) for entry in report.get("set_aside", ())
    ]
    differing = [
        (
            it["address"],
            it["path"],
            value_text(it["code"]),
            value_text(it["live"]),
            (source_text(it) + novelty(it)).removeprefix(", "),
        )
        for it in report.get("code_differs", ())
    ]
    lines = []
    for title, header, cells in (
        ("Warnings", ("Warning",), [(warning,) for warning in report.get("warnings", ())]),
        ("Unchecked", ("Address", "Reason"), by_reason(report.get("unchecked", ()))),
        ("Partial", ("Address", "Reason"), by_reason(report.get("partial", ()))),
        (
            "The code differs from both the state and Azure",
            ("Address", "Path", "Code", "Live", "Source"),
            differing,
        ),
        ("Set aside", ("Address", "Path", "Declared", "Live", "Rule"), aside),
    ):
        if cells:
            rows = [table_row(row, brief=room < MAX_BYTES) for row in cells]
            lines += [f"### {title}", "", *table(header, rows, room)]
    return lines


def _change_cells(change: JsonObject) -> tuple[str, ...]:
    return change["path"], value_text(change["declared"]), value_text(change["live"])


def table(header: tuple[str, ...], rows: Sequence[str], room: int) -> list[str]:
    """Returns the lines of a table with as many rows as fit in `room` bytes, and a count of the rest."""
    if not rows:
        return []
    lines = [f"| {' | '.join(header)} |", "|" + "---|" * len(header)]
    for position, row in enumerate(rows):
        if (room := room - size_of([row])) < 0:
            return [*lines, "", f"And {len(rows) - position} more: {_REST}", ""]
        lines.append(row)
    return [*lines, ""]


def table_row(cells: Iterable[str], *, brief: bool) -> str:
    if brief:
        cells = (text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…" for text in cells)
    return "| " + " | ".join(map(_cell, cells)) + " |"


def _cell(text: str) -> str:
    # A backslash before the bar would cancel its escape, and end the cell.
    return re.sub(r"(\\*+)(\|?)", lambda run: run[1] * 2 + "\\|" if run[2] else run[0], code_span(text))


def _bullets(lines: Sequence[str]) -> list[str]:
    return [*(f"- {prose(line)}" for line in lines), ""] if lines else []


def prose(text: str) -> str:
    """Escapes a sentence by putting all but plain words in code spans, and a closing command in one span."""
    if command := _COMMAND.fullmatch(text):
        return f"{prose(command[1])}: {code_span(command[2])}"
    runs = groupby(text.split(" "), lambda word: _WORD.fullmatch(word) is not None)
    return " ".join(" ".join(words) if is_plain else code_span(" ".join(words)) for is_plain, words in runs)


def fenced(code: str | None, language: str) -> list[str]:
    if not code:
        return []
    fence = backticks(code, at_least=3)
    return [fence + language, *map(printable, code.rstrip("\n").split("\n")), fence, ""]


def code_span(text: str) -> str:
    """Wraps text in a code span, where nothing can be a mention, a link or HTML."""
    fence = backticks(text)
    return f"{fence} {printable(text)} {fence}" if len(fence) > 1 else f"`{printable(text) or ' '}`"


def size_of(lines: Iterable[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)

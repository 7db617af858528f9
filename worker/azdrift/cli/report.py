"""Lays out a scan's report, or a list of findings, for a terminal."""

from collections.abc import Iterator

from azdrift.cli.diffs import change_lines, value_text
from azdrift.cli.output import BLANK, StyledLine, print_lines, styled
from azdrift.cli.wording import by_reason, novelty, remarks, standing, summary
from azdrift.model.advice import BY_HAND, caption, prose_steps
from azdrift.model.documents import JsonObject
from azdrift.model.findings import source_text

_COLOURS = {"critical": "bold red", "high": "red", "medium": "yellow", "low": "cyan"}
_SIGNS = {"+": "green", "-": "red", "~": "yellow", "#": "dim"}


def print_table(report: JsonObject, *, several_states: bool) -> None:
    """Prints a report for a terminal. Of the report's members, only `findings` is required."""
    print_lines(_report(report, several_states))


def _report(report: JsonObject, several_states: bool) -> Iterator[StyledLine]:
    if any(finding["changes"] for finding in report["findings"]):
        yield styled("Changes read declared -> live:  ~ changed   + only in Azure   - gone from Azure", "dim")
        yield BLANK
    for finding in report["findings"]:
        yield from (*finding_lines(finding, several_states), *_advice(finding.get("advice")), BLANK)
    if report.get("code_differs"):
        yield styled(
            "The code differs from both the state and Azure (absorbed drift, or unapplied code)", "bold"
        )
        for entry in report["code_differs"]:
            yield styled(
                f"  {entry['address']} {entry['path']}{novelty(entry)}  {source_text(entry)}".rstrip()
            )
            yield styled(f"    code: {value_text(entry['code'])}  live: {value_text(entry['live'])}", "dim")
        yield BLANK
    if report.get("set_aside"):
        yield styled("Set aside", "bold")
        for entry in report["set_aside"]:
            yield styled(f"  {entry['address']} {entry['path']}")
            yield styled(f"    {value_text(entry['declared'])} -> {value_text(entry['live'])}", "dim")
            yield styled(f"    {entry['rule']}: {entry['reason']}")
        yield BLANK
    sections = {"Warnings": report.get("warnings", ())}
    for title in ("Unchecked", "Partial"):
        sections[title] = [f"{names}: {reason}" for names, reason in by_reason(report.get(title.lower(), ()))]
    for title, lines in sections.items():
        if lines:
            yield from (styled(title, "bold"), *(styled(f"  {line}") for line in lines), BLANK)
    yield styled(summary(report), "bold")


def finding_lines(finding: JsonObject, with_state: bool = False) -> Iterator[StyledLine]:
    """Yields the lines that say what changed, without the advice."""
    state = f"  in {finding['state']}" if with_state and finding["kind"] != "unmanaged" else ""
    yield (
        (f"{finding['severity'].upper():<9}", _COLOURS[finding["severity"]]),
        (finding["address"], "bold"),
        (f"  {standing(finding)}{state}", ""),
    )
    yield from (styled(f"  {line}") for line in remarks(finding))
    for change in finding["changes"]:
        yield from (styled(f"  {line}", _SIGNS.get(line.lstrip()[0], "")) for line in change_lines(change))
        if change.get("source"):
            yield styled(f"      # {source_text(change)}", "dim")


def _advice(advice: JsonObject | None) -> Iterator[StyledLine]:
    if not advice:
        return
    revert, adopt = advice["revert"], advice["adopt"]
    yield BLANK
    yield styled("  To revert", "bold")
    yield from (styled(f"    ! {line}", "yellow") for line in revert["warnings"])
    for item in revert["commands"]:
        yield from (styled(f"    {caption(item)}"), styled(f"    {item['command']}", "cyan"))
    yield from (styled(f"    {line}", "dim") for line in prose_steps(revert))
    yield styled("  To adopt", "bold")
    if adopt["command"]:
        yield from (styled(f"    {adopt['command']}", "cyan"), styled(f"    {BY_HAND}"))
    # Only a line feed starts a new line. Whatever else could end one is escaped when it is printed.
    for line in adopt["hcl"].rstrip("\n").split("\n") if adopt["hcl"] else ():
        yield styled(f"    {line}", "cyan") if line else BLANK
    yield from (styled(f"    {line}", "dim") for line in adopt["steps"])
    if adopt["ignore_changes"]:
        yield (("  Or ignore it", "bold"), (" in the resource's lifecycle block", ""))
        yield styled(f"    {adopt['ignore_changes']}", "cyan")

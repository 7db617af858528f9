"""Lays out the explanation of a plan for a terminal, or as Markdown for a pull request."""

from collections.abc import Iterator

from azdrift.cli import markdown
from azdrift.cli.diffs import change_lines, value_text
from azdrift.cli.output import BLANK, StyledLine, print_lines, say, styled
from azdrift.explain.redaction import LATER
from azdrift.model.documents import JsonObject
from azdrift.model.wording import counted

_COLOURS = {"real": "yellow", "unknown": "cyan", "cosmetic": "green"}
_KINDS = {
    "real": "real change",
    "unknown": "known after apply",
    "respelling": "respelling",
    "default": "Azure default",
    "computed": "computed",
}
_TABLE_BYTES = 8000


def print_table(explanation: JsonObject) -> None:
    print_lines(_lines(explanation))


def _lines(explanation: JsonObject) -> Iterator[StyledLine]:
    for resource in explanation["resources"]:
        yield (
            (f"{resource['verdict'].upper():<9}", _COLOURS[resource["verdict"]]),
            (resource["address"], "bold"),
            (f"  {resource['action']}", ""),
        )
        yield styled(f"  {resource['why']}")
        changes, rest = _worth_showing(resource)
        for change in changes:
            lines = change_lines(
                {"path": change["path"], "declared": change["before"], "live": change["after"]}
            )
            yield from (styled(f"  {_bare(line)}") for line in lines)
            reason = f": {change['reason']}" if change["reason"] else ""
            yield styled(f"      {_label(change)}{reason}", "yellow" if change["kind"] == "real" else "dim")
        if rest:
            yield styled(f"  {rest}", "dim")
        yield BLANK
    yield from (styled(warning, "yellow") for warning in explanation["warnings"])
    yield from (styled(note, "dim") for note in explanation["notes"])
    yield styled(_summary(explanation), "bold")


def print_markdown(explanation: JsonObject) -> None:
    lines = ["## Plan", "", _summary(explanation), ""]
    lines += (
        line for text in (*explanation["warnings"], *explanation["notes"]) for line in (f"> {text}", "")
    )
    resources = explanation["resources"]
    room = markdown.MAX_BYTES - markdown.size_of(lines)
    for position, resource in enumerate(resources):
        section = _section(resource)
        if (room := room - markdown.size_of(section)) < 0:
            lines.append(f"And {len(resources) - position} more: `--format json` has all of it.")
            break
        lines += section
    say(*"\n".join(lines).rstrip().split("\n"))


def _section(resource: JsonObject) -> list[str]:
    changes, rest = _worth_showing(resource)
    cells = (
        (change["path"], *(_bare(value_text(change[side])) for side in ("before", "after")), _label(change))
        for change in changes
    )
    rows = [markdown.table_row(row, brief=True) for row in cells]
    address = markdown.code_span(resource["address"])
    return [
        f"### {resource['verdict'].capitalize()}: {address} {resource['action']}",
        "",
        markdown.prose(resource["why"]),
        "",
        *markdown.table(("Path", "Before", "After", "Kind"), rows, _TABLE_BYTES),
        *([rest, ""] if rest else []),
    ]


def _worth_showing(resource: JsonObject) -> tuple[list[JsonObject], str | None]:
    """Returns the changes to show, real ones first, and a note that counts the unset and computed ones."""
    changes = resource["changes"]
    shown = [
        change for change in changes if change["kind"] != "computed" and change["rule"] != "empty"
    ] or changes
    rest = len(changes) - len(shown)
    note = f"And {counted(rest, 'path')} that stay{'s' * (rest == 1)} unset or that the provider computes."
    return sorted(shown, key=lambda change: list(_KINDS).index(change["kind"])), note if rest else None


def _label(change: JsonObject) -> str:
    rule = f" ({change['rule']})" if change["rule"] else ""
    if change["kind"] == "real" and change["before"] == change["after"]:
        rule = ", in what is hidden"
    return f"{_KINDS[change['kind']]}{rule}{', forces replacement' if change['forces_replacement'] else ''}"


def _bare(text: str) -> str:
    """Removes the quotes around the placeholder for a value that is known only after the apply."""
    return text.replace(f'"{LATER}"', LATER)


def _summary(explanation: JsonObject) -> str:
    counts = explanation["summary"]
    shares = ", ".join(f"{counts[verdict]} {verdict}" for verdict in _COLOURS if counts[verdict])
    return f"{counted(counts['resources'], 'planned change')}{': ' if shares else ''}{shares}"

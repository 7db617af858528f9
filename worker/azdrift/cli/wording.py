"""Words findings for both the terminal and Markdown, from the JSON of a scan or of the API."""

from collections import Counter
from collections.abc import Iterable

from azdrift.model.documents import JsonObject
from azdrift.model.findings import Severity
from azdrift.model.wording import counted, first_few

_MOST_NAMED = 5


def standing(finding: JsonObject) -> str:
    """Returns the words that follow a finding's address, such as "changed, resolved"."""
    return f"{finding['kind']}{', resolved' if finding.get('status') == 'resolved' else ''}{novelty(finding)}"


def novelty(entry: JsonObject) -> str:
    """Returns the words to append to an entry of a scan that had a baseline."""
    return {True: ", new", False: ", in the baseline", None: ""}[entry.get("new")]


def remarks(finding: JsonObject) -> list[str]:
    """Returns the sentences that go between a finding's heading and its changes."""
    is_unmanaged, actor = finding["kind"] == "unmanaged", finding.get("actor") or {}
    lines = (
        finding["why"],
        is_unmanaged and finding.get("resource_id"),
        finding.get("owner") and f"Owner: {finding['owner']}",
        actor.get("name") and f"{'Made' if is_unmanaged else 'Changed'} {by(actor)}",
        _new_changes(finding),
        finding.get("error"),
        *finding.get("notes", ()),
        _next_apply(finding.get("impact")),
    )
    return [line for line in lines if line]


def by_reason(entries: Iterable[JsonObject]) -> list[tuple[str, str]]:
    """Groups unchecked or partial entries. Returns each group's first few addresses, and its reason."""
    grouped: dict[str, list[str]] = {}
    for entry in entries:
        grouped.setdefault(entry["reason"], []).append(entry["address"] or entry["state"])
    return [(first_few(names, _MOST_NAMED), reason) for reason, names in grouped.items()]


def by(actor: JsonObject) -> str:
    client = f" through {actor['client']}" if actor.get("client") else ""
    when = f" at {actor['time']}" if actor.get("time") else ""
    return f"by {actor['name']}{client}{when}"


def summary(report: JsonObject) -> str:
    findings, counts = report["findings"], report.get("summary")
    if counts is None:
        return counted(len(findings), "finding")
    unmanaged = counts.get("unmanaged", 0)
    rest = "".join(
        f", {counts[name]} {name}" for name in ("unmanaged", "unchecked", "partial") if counts.get(name)
    )
    if "new" in counts:
        rest += f"; {counted(counts['new'], 'finding')} new since the baseline"
    return f"{counted(counts['resources'], 'resource')}: {counts['drifted'] - unmanaged} drifted{rest}"


def severities(findings: Iterable[JsonObject]) -> str:
    counts = Counter(finding["severity"] for finding in findings)
    return ", ".join(f"{counts[level]} {level}" for level in reversed(Severity) if counts[level])


def _new_changes(finding: JsonObject) -> str | None:
    """Names the new changes of a finding that also has some from the baseline."""
    paths = [change["path"] for change in finding["changes"] if change.get("new")]
    is_mixed = 0 < len(paths) < len(finding["changes"])
    return f"New since the baseline: {first_few(paths, _MOST_NAMED)}" if is_mixed else None


def _next_apply(impact: JsonObject | None) -> str | None:
    if impact is None:
        return None
    if impact["action"] == "update":
        return "The next apply would update it in place."
    cause = f", because of {', '.join(impact['attributes'])}" if impact["attributes"] else ""
    return f"The next apply would REPLACE it{cause}."

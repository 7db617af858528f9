"""Finds the paths that drift most often, and offers each as an ignore rule to paste."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection

from azdrift.ledger import history
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Kind, Severity
from azdrift.model.paths import parse_path
from azdrift.model.wording import counted, toml_string

DAYS = 30
LOOKED_AT = 100_000


@dataclass(frozen=True)
class NoisyPath:
    path: str
    # A tag has no type, since it is the same noise on every type.
    type: str | None
    # This counts the openings and updates that had a change at the path.
    count: int
    resources: int
    # This is the lowest severity of those findings, so the path itself is no more severe.
    severity: str

    @property
    def rule(self) -> str:
        lines = ["[[ignore]]", *([f"type = {toml_string(self.type)}"] if self.type else [])]
        # A star in a name would be taken for a wildcard.
        lines.append(f"path = {toml_string(self.path.replace('*', '?'))}")
        resources = counted(self.resources, "resource")
        return "\n".join([*lines, f'reason = "It drifted {self.count} times, on {resources}."', ""])

    def to_json(self) -> JsonObject:
        return vars(self) | {"rule": self.rule}


def noisiest_paths(connection: Connection, now: float, *, limit: int = 10) -> list[NoisyPath]:
    """Lists the noisiest paths first, but none that drifted only once or was always critical."""
    seen: dict[tuple[str, str | None], list[tuple[str, str]]] = defaultdict(list)
    for finding_id, details in history.drifts(connection, now - DAYS * 24 * 3600, LOOKED_AT):
        if details["kind"] != Kind.CHANGED:
            continue
        for path in {change["path"] for change in details["changes"]}:
            steps = parse_path(path)
            is_tag = len(steps) > 1 and steps[0] == "tags"
            seen[path, None if is_tag else details["type"]].append((finding_id, details["severity"]))
    paths = [
        NoisyPath(
            path,
            resource_type,
            len(drifts),
            len({finding_id for finding_id, _ in drifts}),
            min((severity for _, severity in drifts), key=lambda severity: Severity(severity).rank),
        )
        for (path, resource_type), drifts in seen.items()
    ]
    offered = [path for path in paths if path.path and path.count > 1 and path.severity != Severity.CRITICAL]
    return sorted(offered, key=lambda path: (-path.count, path.path, path.type or ""))[:limit]

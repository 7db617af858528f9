"""Which of a root's writers can have caused one address's drift."""

from collections.abc import Iterable, Sequence

from azdrift.ledger.events import Writer
from azdrift.ledger.findings import Finding
from azdrift.model.claims import Claim
from azdrift.model.documents import JsonObject
from azdrift.model.ids import is_within

MAX_WRITERS = 20
# An event's time is when its operation ended, by Azure's clock, and a read can be just before or behind that.
SLACK_SECONDS = 15.0


def concerning(writers: Iterable[Writer], target: str, claims: Sequence[Claim]) -> list[Writer]:
    """Those who wrote the object, something above it, or a child that has no address of its own."""
    separate = [
        claim.target
        for claim in claims
        if not (claim.removed or claim.property)
        and claim.target != target
        and is_within(claim.target, target)
    ]
    return [
        writer
        for writer in writers
        if is_within(target, writer.target)
        or (
            is_within(writer.target, target)
            and not any(is_within(writer.target, child) for child in separate)
        )
    ]


def suspects(writers: Iterable[Writer], kinds: Iterable[str], changes: Iterable[JsonObject]) -> list[Writer]:
    """A refused write explains only a failure, and a write of tags only a change of tags."""
    failed = "failed" in kinds
    tags_changed = any(change["path"].startswith("tags[") for change in changes)
    return [
        writer
        for writer in writers
        if (writer.succeeded or failed) and (tags_changed or not writer.tags_only)
    ]


def late_writers(finding: Finding, writers: Iterable[Writer]) -> list[Writer]:
    """Those whose events came after the check that saw the drift, and who wrote in time to have caused it."""
    earliest = (finding.unseen_at or 0.0) - SLACK_SECONDS
    latest = finding.updated_at + (0.0 if finding.actor else SLACK_SECONDS)
    return [writer for writer in writers if earliest <= writer.time <= latest]


def likeliest(writers: Iterable[Writer], named: JsonObject | None = None) -> JsonObject | None:
    """The latest to write. An action, such as a restart, seldom changes a setting, so it comes last."""
    actors = [actor for actor in (named, *(writer.actor for writer in writers)) if actor]
    return max(
        reversed(actors),
        key=lambda actor: (not (actor["operation"] or "").lower().endswith("/action"), actor["time"]),
        default=None,
    )


def merged(known: Sequence[JsonObject], writers: Iterable[Writer]) -> list[JsonObject]:
    """The latest write of each caller through each client, oldest first."""
    actors = sorted(
        (*known, *(writer.actor for writer in writers if writer.actor)), key=lambda actor: actor["time"]
    )
    latest = {(actor["name"], actor["client_id"]): actor for actor in actors}
    return sorted(latest.values(), key=lambda actor: actor["time"])[-MAX_WRITERS:]

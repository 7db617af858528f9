"""Which of a root's writers can have caused one address's drift."""

from collections.abc import Iterable, Sequence

from azdrift.ledger.events import Writer
from azdrift.model.claims import Claim
from azdrift.model.documents import JsonObject
from azdrift.model.ids import is_within

MAX_WRITERS = 20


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


def merged(known: Sequence[JsonObject], writers: Iterable[Writer]) -> list[JsonObject]:
    """The latest write of each caller through each client, oldest first."""
    actors = sorted(
        (*known, *(writer.actor for writer in writers if writer.actor)), key=lambda actor: actor["time"]
    )
    latest = {(actor["name"], actor["client_id"]): actor for actor in actors}
    return sorted(latest.values(), key=lambda actor: actor["time"])[-MAX_WRITERS:]

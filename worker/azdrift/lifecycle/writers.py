"""Tells which of the writes that events and the change history report can have made a change."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from azdrift.model import events
from azdrift.model.claims import Claim
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Kind
from azdrift.model.ids import is_within

MAX_WRITERS = 20
# An event's time is when its operation ended, by Azure's clock, and a read can be just before or behind that.
SLACK_SECONDS = 15.0


@dataclass(frozen=True)
class Writer:
    """Holds one write to Azure, as an event or the change history reports it."""

    number: int
    root: str
    event_id: str
    target: str
    time: float
    tags_only: bool
    succeeded: bool
    actor: JsonObject | None
    received_at: float | None = None
    # A write of one child can have made only the changes at these paths.
    only_at: frozenset[str] | None = None


def concerning(writers: Iterable[Writer], target: str, claims: Sequence[Claim]) -> list[Writer]:
    """Picks the writers of the object, of something above it, or of a child with no address of its own."""
    within = [claim for claim in claims if not claim.removed and is_within(claim.target, target)]
    separate = [claim.target for claim in within if not claim.property and claim.target != target]
    return [
        writer
        for writer in writers
        if is_within(target, writer.target)
        or (
            is_within(writer.target, target)
            and not any(is_within(writer.target, child) for child in separate)
        )
    ]


def suspects(writers: Iterable[Writer], kind: str, path: str) -> list[Writer]:
    """Picks the writes that can have made a change.

    A refused write explains only a failure, a write of tags only a change of tags, and a write of one child
    only that child's changes.
    """
    return [
        writer
        for writer in writers
        if (writer.succeeded or kind == Kind.FAILED)
        and (is_tag(path) or not writer.tags_only)
        and (writer.only_at is None or not path or path in writer.only_at)
    ]


def between(writers: Iterable[Writer], earliest: float | None, latest: float) -> list[Writer]:
    return [writer for writer in writers if (earliest or 0.0) - SLACK_SECONDS <= writer.time <= latest]


def actors_of(writers: Iterable[Writer]) -> list[JsonObject]:
    return [writer.actor for writer in writers if writer.actor]


def received_at(writers: Iterable[Writer]) -> float | None:
    return max((writer.received_at for writer in writers if writer.received_at), default=None)


def likeliest(actors: Iterable[JsonObject | None], path: str = "") -> JsonObject | None:
    """Returns the latest to write, or for a tag the latest to write nothing but tags.

    An action, such as a restart, seldom changes a setting, and Azure itself mostly follows up on someone
    else's write, so those two come last.
    """

    def rank(actor: JsonObject) -> tuple[bool, bool, bool, str]:
        fits = is_tag(path) and is_tag_write(actor)
        return actor["type"] != "system", not is_action(actor), fits, actor["time"]

    return max(reversed([actor for actor in actors if actor]), key=rank, default=None)


def latest_of_each(actors: Iterable[JsonObject]) -> list[JsonObject]:
    """Returns the latest write of each caller through each client, oldest first."""
    latest = {caller_of(actor): actor for actor in sorted(actors, key=lambda actor: actor["time"])}
    return sorted(latest.values(), key=lambda actor: actor["time"])[-MAX_WRITERS:]


def caller_of(actor: JsonObject) -> tuple[str, str]:
    return actor["name"], actor["client_id"]


def is_person(actor: JsonObject) -> bool:
    return bool(actor["type"] == "user")


def is_action(actor: JsonObject) -> bool:
    return events.is_action(actor["operation"])


def is_tag_write(actor: JsonObject) -> bool:
    return str(actor["operation"]).lower().endswith("/tags/write")


def is_tag(path: str) -> bool:
    return path.startswith("tags[")

"""What an event tells us: where to look, and who wrote there."""

from dataclasses import dataclass
from typing import NamedTuple

from azdrift.model.documents import JsonObject
from azdrift.model.ids import subscription_of

# azdrift sends this ID with each POST. Even one that only reads causes an event, which we then know as ours.
OWN_CORRELATION_ID = "a2d71f70-4ead-4000-8000-617a64726966"


# Each event makes an Actor and a Write, and a tuple is several times as quick to make as a frozen dataclass.
class Actor(NamedTuple):
    # A user's sign-in name, a managed identity's name, or else the application's ID.
    name: str
    type: str
    id: str | None = None
    client: str | None = None
    client_id: str | None = None
    ip_address: str | None = None
    time: str = ""
    operation: str | None = None
    correlation_id: str | None = None

    def to_json(self) -> JsonObject:
        return self._asdict()


class Write(NamedTuple):
    event_id: str
    # This is the same for each delivery of one event. IDs alone are not unique across topics.
    fingerprint: str
    time: float
    # Lower-cased IDs.
    target: str
    root: str
    # Whether it can have changed all that lies below the target, as deleting a group does.
    reaches_members: bool
    tags_only: bool
    succeeded: bool
    actor: Actor | None

    @property
    def is_action(self) -> bool:
        return self.actor is not None and is_action(self.actor.operation)

    @property
    def subscription(self) -> str:
        return subscription_of(self.target)


@dataclass(frozen=True, slots=True)
class Rejected:
    """An item of a delivery that is no event. Its content is not kept, since it could hold anything."""

    index: int
    event_id: str | None
    reason: str


def is_action(operation: str | None) -> bool:
    """Tells an operation such as a restart or a swap of slots from a plain write or deletion."""
    return (operation or "").lower().endswith("/action")

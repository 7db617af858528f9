"""Defines what is remembered of a change between checks. Renaming a field needs a migration."""

from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

from azdrift.model.documents import JsonObject
from azdrift.model.findings import Kind, Severity


class Status(StrEnum):
    # Azure and the state differ, and the change may be the work of an apply.
    WAITING = "waiting"
    # Azure and the state differ, and the change is reported.
    OPEN = "open"
    # The state took the value, nothing shows that anyone meant it to, and it is reported.
    ABSORBED = "absorbed"
    # The state took the value and it is no drift, unless a late event names another writer.
    TAKEN = "taken"
    # Azure and the state differ only because Azure went back while the state holds an absorbed value.
    RESTORED = "restored"
    # It is over, and is remembered only so that it is not found again in an earlier version of the state.
    ENDED = "ended"


class Resolution(StrEnum):
    """Says how a change or a finding ended. Among equally severe changes, the first listed here counts."""

    REMOVED = "removed"
    ACCEPTED = "accepted"
    ADOPTED = "adopted"
    IGNORED = "ignored"
    OVERWRITTEN = "overwritten"
    REVERTED = "reverted"


class Ownership(StrEnum):
    """Says whether a resource of another state could own what changed."""

    OWN = "own"
    # It is a property that a resource of its own can set, such as an account's network rules.
    CLAIMABLE = "claimable"
    # It is a child that no state owns.
    UNOWNED = "unowned"


@dataclass(frozen=True, kw_only=True)
class SeenChange:
    """Describes one difference as a check sees it. With an empty path, it is a deletion or a failure."""

    path: str
    kind: Kind = Kind.CHANGED
    # People see these redacted values: `declared` and `live`, or the `error` of a failure.
    shown: JsonObject
    severity: Severity
    why: str
    note: str | None = None
    ownership: Ownership = Ownership.OWN
    # The fingerprint identifies the change by its path and both values.
    fingerprint: str
    # Later checks look the values up here. It is the path, or the nearest one above it that leads to them.
    place: str = ""
    # These are the fingerprints of the two values at that place.
    declared: str = ""
    live: str = ""

    @property
    def is_high(self) -> bool:
        return self.severity.rank >= Severity.HIGH.rank


@dataclass(frozen=True)
class SeenLock:
    """Records the apply lock that a change was first seen under. An unreadable state counts as locked."""

    began: float
    ended: float | None = None
    # The change still differed from the state that the apply left.
    outlasted: bool = False


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Records when a change was made, and who can have made it."""

    # The change was made between these two checks.
    unseen_at: float | None = None
    seen_at: float
    # A write before this time made another change, so it is not blamed for this one.
    written_after: float = 0.0
    actor: JsonObject | None = None
    writers: list[JsonObject] = field(default_factory=list)
    # The writes at these times are known to have made another change instead.
    explained: list[str] = field(default_factory=list)
    # This is the fingerprint of the resource's other attributes. It is emptied once an apply changes one.
    rest: str = ""
    # This many of the resource's changes were first seen at the same check.
    group_size: int = 1
    # The event behind the change arrived at this time.
    received_at: float | None = None


@dataclass(frozen=True, kw_only=True)
class TrackedChange(SeenChange):
    """Adds to a difference its status, and the evidence that only earlier checks could see."""

    status: Status
    origin: Origin
    lock: SeenLock | None = None
    # The code set this place when the change was first seen.
    in_code: bool = False
    expected_until: float | None = None
    # These say when the state was first seen to hold the value, and the fingerprint of what it held last.
    taken_at: float | None = None
    taken: str | None = None
    # The code was seen to have the old value after the state had moved. Only its agreement undoes that.
    contradicted: bool = False
    # This says why the change is reported although it may be an apply's work.
    caveat: str | None = None

    @property
    def is_reported(self) -> bool:
        return self.status in (Status.OPEN, Status.ABSORBED)

    @property
    def is_difference(self) -> bool:
        """Tells whether Azure and the state still differed here at the last check."""
        return self.status in (Status.WAITING, Status.OPEN, Status.RESTORED)

    def seen_as(self, seen: SeenChange) -> Self:
        return replace(self, **vars(seen))

    def with_origin(self, **facts: Any) -> Self:
        return replace(self, origin=replace(self.origin, **facts))

    def not_after(self, now: float) -> Self:
        """Moves the change's times back after the clock has stepped back, so that no wait lasts longer.

        They move together, since the time between them is evidence.
        """
        origin, lock = self.origin, self.lock
        step = max(origin.seen_at, self.taken_at or 0.0, (lock and lock.ended) or 0.0) - now
        if step <= 0:
            return self
        origin = replace(
            origin,
            unseen_at=origin.unseen_at and origin.unseen_at - step,
            seen_at=origin.seen_at - step,
            written_after=origin.written_after and origin.written_after - step,
        )
        # A lock that is still held is known by the time that its holder gave it.
        if lock and lock.ended:
            lock = replace(lock, began=lock.began - step, ended=lock.ended - step)
        return replace(self, origin=origin, lock=lock, taken_at=self.taken_at and self.taken_at - step)

    def to_json(self) -> JsonObject:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: JsonObject) -> Self:
        typed: JsonObject = {
            "kind": Kind(stored["kind"]),
            "severity": Severity(stored["severity"]),
            "ownership": Ownership(stored["ownership"]),
            "status": Status(stored["status"]),
            "origin": Origin(**stored["origin"]),
            "lock": stored["lock"] and SeenLock(**stored["lock"]),
        }
        return cls(**stored | typed)


@dataclass(frozen=True)
class Ending:
    """Records how a reported change ended. It is stored, so renaming a field needs a migration."""

    severity: str
    # It is None where a new digest key keeps azdrift from telling.
    resolution: str | None
    by: JsonObject | None = None
    note: str | None = None

"""Defines all that the lifecycle is told beside the changes themselves. `server.evidence` gathers it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from azdrift.model.documents import JsonObject

# A sweep or a new state can show a change this long before its event comes.
EVENT_SECONDS = 30.0
# A value that a state took is remembered this long, since an event may yet name its writer.
LATE_EVENT_SECONDS = 3600.0


class Code(Enum):
    """Says what the code or a plan makes of a value that the state took, or of a resource that it dropped."""

    AGREES = auto()
    HAS_OLD_VALUE = auto()
    UNKNOWN = auto()


class Fate(Enum):
    """Says what became of the declared and the live value of a change."""

    DIFFERS = auto()
    UNREAD = auto()
    AZURE_WENT_BACK = auto()
    STATE_MOVED = auto()
    BOTH_MOVED = auto()
    SET_ASIDE = auto()
    # The values are secret, and their fingerprints were made with another key.
    UNKNOWN = auto()


@dataclass(frozen=True)
class Values:
    """Holds what this check found at the place of one change."""

    fate: Fate
    # Both values are fingerprints.
    declared: str = ""
    live: str = ""
    code: Code = Code.UNKNOWN
    # An ignore rule or `ignore_changes` covers the place.
    ignored: bool = False


@dataclass(frozen=True)
class StateLook:
    """Holds a state's lock and version as seen after Azure was read. Any apply shows in one of the two."""

    applying_since: float | None = None
    # The backend does not answer, or holds a version that cannot be read.
    unreadable: bool = False
    # The state is no longer the version that Azure was compared with.
    moved: bool = False


@dataclass(frozen=True)
class OtherState:
    """Names a state in the same subscription that is being applied, or whose new version is not indexed."""

    name: str
    applying_since: float | None


class ExpectedRule(Protocol):
    @property
    def actor(self) -> Sequence[str]: ...
    @property
    def path(self) -> Sequence[str]: ...
    @property
    def seconds(self) -> float: ...


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Holds all that the lifecycle may know about one address at one check."""

    now: float
    apply_wait_seconds: float
    grace_seconds: float
    # These are the configured globs. Where there are any, nobody else runs Terraform.
    deployers: Sequence[str] = ()
    # The state's earlier applies have shown these programs to run Terraform.
    known_deployers: Collection[str] = ()
    # These are the `[[expected]]` rules for the resource's type.
    expected: Sequence[ExpectedRule] = ()
    state: StateLook = StateLook()
    shows_locks: bool = True
    # The state was rolled back, or replaced by another.
    set_back: bool = False
    other_states: Sequence[OtherState] = ()
    # Each is the target and the caller of a write to the state's resources, since the changes' locks began.
    writes_in_state: Sequence[tuple[str, JsonObject]] = ()
    # These say whether the finding has been announced, and who accepted it as it is.
    announced: bool = False
    accepted_by: JsonObject | None = None

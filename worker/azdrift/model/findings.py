"""Verdicts and findings. All that they turn into JSON is already redacted."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from azdrift.model.advice import advice_json
from azdrift.model.documents import Json, JsonObject

# Every `Verdict.no_provider` begins with these words, by which the ledger's gaps of that cause are found.
NO_PROVIDER = "not compared for want of the provider"


class Choice(StrEnum):
    """An enumeration that finds its members in any letter case."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return next((member for member in cls if member == lowered(value)), None)


def lowered(value: object) -> object:
    """Lets people type a fixed word, such as a severity, in any case."""
    return value.lower() if isinstance(value, str) else value


class Kind(Choice):
    CHANGED = "changed"
    DELETED = "deleted"
    FAILED = "failed"
    UNMANAGED = "unmanaged"


class Severity(Choice):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    declared: Json
    live: Json
    # The `file` and `line` in the code that set the value, if they are known.
    source: JsonObject | None = field(default=None, compare=False)
    # The comparison's `Difference` behind it. That is not redacted, so it never leaves memory.
    difference: Any = field(default=None, repr=False, compare=False)
    # The severity of this change alone, if the comparison rated it.
    severity: Severity | None = field(default=None, compare=False)

    def to_json(self) -> JsonObject:
        return {"path": self.path, "declared": self.declared, "live": self.live, "source": self.source}


@dataclass(frozen=True, slots=True)
class SetAside:
    """A difference that a rule set aside as no drift."""

    change: Change
    rule: str
    reason: str


@dataclass(frozen=True, slots=True)
class Impact:
    """What the next apply would do to put the declared values back."""

    replaces: bool
    # The attributes that cannot be changed in place.
    attributes: tuple[str, ...] = ()

    def to_json(self) -> JsonObject:
        return {"action": "replace" if self.replaces else "update", "attributes": list(self.attributes)}


@dataclass(frozen=True, slots=True)
class Drift:
    """All that one check found wrong with one address."""

    kind: Kind
    severity: Severity
    why: str
    changes: tuple[Change, ...] = ()
    # Some of the same changes under deprecated attributes, each with the name of the attribute's successor.
    deprecated: tuple[tuple[Change, str], ...] = field(default=(), compare=False)
    error: str | None = None
    notes: tuple[str, ...] = ()
    # Whether a change is a child that no state owns, which a state that we cannot read yet might.
    has_unowned_child: bool = False
    # A plain hash of the unredacted values. It never leaves memory; the ledger gets an HMAC of it.
    evidence: bytes = field(default=b"", repr=False)
    # The attributes that drifted, unredacted, to plan with. They never leave memory either.
    live: JsonObject = field(default_factory=dict, repr=False, compare=False)
    impact: Impact | None = None
    # The advice in its stored form, which `advice_json` completes.
    advice: JsonObject | None = field(default=None, compare=False)
    # The `advice.case.Case` that `adopt` works from. It is unredacted, so it never leaves memory.
    case: Any = field(default=None, repr=False, compare=False)

    def to_json(self, neighbours: Iterable[JsonObject] = ()) -> JsonObject:
        return {
            "kind": self.kind.value,
            "severity": self.severity.value,
            "why": self.why,
            "changes": [change.to_json() for change in self.changes],
            "error": self.error,
            "notes": list(self.notes),
            "impact": self.impact.to_json() if self.impact else None,
            "advice": advice_json(self.advice, self.impact.to_json() if self.impact else None, neighbours),
        }


@dataclass(frozen=True, slots=True)
class Verdict:
    """The result of checking one address. If `unchecked` is set, it says nothing about drift."""

    drift: Drift | None = None
    unchecked: str | None = None
    partial: str | None = None
    # The paths that could not be read, as text.
    unread: tuple[str, ...] = ()
    set_aside: tuple[SetAside, ...] = ()
    # Why the provider could not compare it, and how to mend that. Users see the resource as unchecked, but
    # `drift` holds: its existence and tags were still compared.
    no_provider: str | None = None
    # Where the code differs from both the state and Azure. Each `declared` is the value in the code.
    code_drift: Drift | None = None

    @property
    def code_differs(self) -> tuple[Change, ...]:
        return self.code_drift.changes if self.code_drift else ()

    @property
    def gaps(self) -> dict[str, str]:
        """Returns why the address was not fully compared, under the keys `unchecked` and `partial`."""
        reasons = {"unchecked": self.unchecked or self.no_provider, "partial": self.partial}
        return {kind: reason for kind, reason in reasons.items() if reason}


@dataclass(frozen=True, slots=True)
class Subject:
    """The resource that a verdict is about."""

    finding_id: str
    state: str
    state_name: str
    address: str
    type: str
    resource_id: str
    # The owner and the labels are those of its state.
    owner: str | None = None
    labels: dict[str, str] = field(default_factory=dict, compare=False)
    # The declared tags, redacted.
    tags: dict[str, str] = field(default_factory=dict, compare=False)
    # Who made an unmanaged resource, shaped as `Actor.to_json`.
    creator: JsonObject | None = field(default=None, compare=False)

    def to_json(self) -> JsonObject:
        return {
            "id": self.finding_id,
            "state": self.state_name,
            "address": self.address,
            "type": self.type,
            "resource_id": self.resource_id,
            "owner": self.owner,
            "labels": self.labels,
        }


def source_text(change: JsonObject) -> str:
    """Returns the `source` in a change's JSON as `FILE:LINE`, or nothing if it is unknown."""
    source = change.get("source")
    return f"{source['file']}:{source['line']}" if source else ""


def finding_id(state: str, resource_type: str, terraform_id: str) -> str:
    """Returns a finding's stable ID. The address plays no part, so a finding survives a `moved` block."""
    name = "\n".join((state, resource_type, terraform_id.lower()))
    return "f_" + hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:12]

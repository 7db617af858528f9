"""Describes the API's answers for the OpenAPI document. Later releases may add keys."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel

from azdrift.ledger.deliveries import NoticeStatus
from azdrift.model.findings import Kind, Severity
from azdrift.settings.access import Role


class Error(BaseModel):
    error: str


class Actor(BaseModel):
    name: str
    type: str
    id: str | None
    client: str | None
    client_id: str | None
    ip_address: str | None
    # This is empty for a resource's creator, if Azure does not say when it was created.
    time: datetime | Literal[""]
    operation: str | None
    correlation_id: str | None


class Source(BaseModel):
    file: str
    line: int


class Change(BaseModel):
    path: str
    declared: Any
    live: Any
    source: Source | None = None
    actor: Actor | None


class Silence(BaseModel):
    id: str
    matcher: dict[str, Any]
    author: str
    reason: str
    created_at: datetime
    starts_at: datetime
    ends_at: datetime
    ended_by: str | None


class Covers(BaseModel):
    resources: int
    states: int
    open_findings: int
    partial: bool
    examples: list[str]


class SilencePreview(BaseModel):
    matcher: dict[str, Any]
    covers: Covers
    warning: str | None


class ListedSilence(Silence):
    status: Literal["scheduled", "active", "ended"]
    # This tells whether the caller may end it.
    permitted: bool
    covers: Covers | None = None
    warning: str | None = None


class Acceptance(BaseModel):
    author: str
    reason: str
    accepted_at: datetime
    expires_at: datetime | None
    baseline: str | None


class Standing(BaseModel):
    silenced: Silence | None
    accepted: Acceptance | None
    damped_until: datetime | None
    expected_until: datetime | None
    unrouted: bool


class Finding(BaseModel):
    id: str
    opening: int
    status: Literal["open", "resolved"]
    state: str
    owner: str | None
    labels: dict[str, str]
    address: str
    type: str
    resource_id: str
    tags: dict[str, str]
    kind: Kind
    severity: Severity
    why: str
    changes: list[Change]
    error: str | None
    notes: list[str]
    impact: dict[str, Any] | None
    advice: dict[str, Any] | None
    actor: Actor | None
    writers: list[Actor]
    absorbed: bool
    expected_until: datetime | None
    not_watched_since: datetime | None
    sequence: int
    opened_at: datetime
    updated_at: datetime
    resolved_at: datetime | None
    resolved_by: Actor | None
    resolution: str | None
    flapping: bool
    links: dict[str, str | None]
    standing: Standing | None = None


class Findings(BaseModel):
    findings: list[Finding]
    next: str | None
    total: int | None = None


class Entry(BaseModel):
    number: int
    at: datetime
    subject: str
    event: str
    author: str | None
    reason: str | None
    details: dict[str, Any]


class Notice(BaseModel):
    id: str
    receiver: str
    type: str
    finding: str
    opening: int | None
    address: str | None
    status: NoticeStatus
    attempts: int
    error: str | None
    withheld: str | None
    created_at: datetime
    due_at: datetime | None
    delivered_at: datetime | None


class NoticeInFull(Notice):
    payload: dict[str, Any]


class Ticket(BaseModel):
    receiver: str
    key: str | None
    url: str | None
    status: str
    created_at: datetime
    closed_at: datetime | None


class Opening(BaseModel):
    opening: int
    opened_at: datetime
    resolved_at: datetime | None
    resolution: str | None


class FindingInFull(Finding):
    openings: list[Opening]
    history: list[Entry]
    notices: list[Notice]
    tickets: list[Ticket]


class Day(BaseModel):
    day: date
    opened: int
    resolved: int
    open: int
    accepted: int


class Summary(BaseModel):
    open: int
    severity: dict[str, int]
    accepted: dict[str, int]
    kind: dict[str, int]
    state: dict[str, int]
    owner: dict[str, int]
    type: dict[str, int]
    days: list[Day]


class NoisyPath(BaseModel):
    path: str
    type: str | None
    count: int
    resources: int
    severity: Severity
    rule: str


class NoisyPaths(BaseModel):
    paths: list[NoisyPath]


class AcceptedFinding(BaseModel):
    id: str
    sequence: int
    state: str
    address: str
    kind: Kind
    severity: Severity
    changes: list[Change]
    absorbed: bool


class Accepted(BaseModel):
    accepted: int
    dry_run: bool
    findings: list[AcceptedFinding]
    skipped: list[str]
    baseline: str | None


class Baseline(BaseModel):
    id: str
    author: str
    reason: str
    accepted_at: datetime
    expires_at: datetime | None
    findings: int
    # This tells whether the caller may undo it.
    permitted: bool


class Baselines(BaseModel):
    baselines: list[Baseline]


class Undone(BaseModel):
    id: str
    withdrawn: int


class Silences(BaseModel):
    silences: list[ListedSilence]


class ListedNotice(Notice):
    # This tells whether the caller's rights allow a retry of it.
    permitted: bool


class Notices(BaseModel):
    notices: list[ListedNotice]
    next: str | None


class Retried(BaseModel):
    retried: int
    sending: int
    held: list[str]


class State(BaseModel):
    state: str
    owner: str | None
    labels: dict[str, str]
    serial: int | None
    resources: int
    loaded_at: datetime
    applying: bool
    locked_since: datetime | None
    missing_since: datetime | None
    error: str | None
    warnings: list[str]
    last_check_at: datetime | None
    oldest_check_at: datetime | None
    open_findings: int
    checked: int
    waiting: int
    unchecked: int
    partial: int


class States(BaseModel):
    states: list[State]


class Gap(BaseModel):
    state: str
    address: str
    reason: str


class Coverage(States):
    unchecked: list[Gap]
    partial: list[Gap]


class Tally(BaseModel):
    total: int
    checked: int
    unchecked: int
    waiting: int
    unwatched: int
    partial: int


class Advised(BaseModel):
    message: str
    fix: str
    commands: list[str]


class Cause(Advised):
    passing: bool
    resources: int
    states: list[str]
    unreadable_states: list[str]


class NextStep(Advised):
    check: str
    subject: str
    status: str


class CoverageSummary(BaseModel):
    resources: Tally
    last_read_at: datetime | None
    causes: list[Cause]
    next_steps: list[NextStep]


class Rescan(BaseModel):
    id: str
    request: dict[str, str]
    author: str
    requested_at: datetime
    status: Literal["running", "done"]
    roots: int
    checked: int
    retrying: int
    resources: Tally
    unreadable_states: list[str]


class Rescans(BaseModel):
    rescans: list[Rescan]


class Health(BaseModel):
    version: str
    observe_only: bool
    stalled: bool
    unrouted: int
    last_check_at: datetime | None
    states: list[str]
    unchecked: int
    backlog: dict[str, float]
    queue: dict[str, str | None] | None
    subscriptions: list[dict[str, Any]]
    receivers: list[dict[str, Any]]
    troubles: list[dict[str, Any]]


class SignedIn(BaseModel):
    name: str
    role: Role
    owners: list[str] | None
    csrf_token: str | None

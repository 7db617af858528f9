"""Turns a check's verdicts into findings and notices, within the transaction that ends its lease."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from sqlalchemy import Connection

from azdrift.ledger import acceptances, events, findings, tracked_changes
from azdrift.ledger.findings import Finding, Gap
from azdrift.ledger.tracked_changes import Memory
from azdrift.lifecycle.change import Ending, Resolution, Status, TrackedChange
from azdrift.lifecycle.new_key import is_shown_in_full
from azdrift.lifecycle.settle import Settled
from azdrift.lifecycle.summary import ABSORBED, DROPPED, deciding, visible
from azdrift.lifecycle.writers import (
    SLACK_SECONDS,
    Writer,
    actors_of,
    concerning,
    latest_of_each,
    likeliest,
    received_at,
)
from azdrift.model.claims import Claim
from azdrift.model.findings import Drift, Subject, Verdict
from azdrift.model.fingerprints import Fingerprints
from azdrift.model.ids import is_within
from azdrift.model.notices import OPENED, RESOLVED, UPDATED
from azdrift.model.times import timestamp
from azdrift.notify.notifier import Notifier
from azdrift.server.change_history import FIRST_ASK_SECONDS
from azdrift.states.continuity import NOT_DECLARED

News = tuple[str, Finding]


@dataclass(frozen=True)
class Checked:
    """What a check found for one address."""

    subject: Subject
    target: str
    # Its drift is what is to be reported, which can be less or more than what differs.
    verdict: Verdict
    # This is None if the address could not be checked.
    settled: Settled | None = None
    # The changes that its finding reported before, under the present digest key.
    reported_before: Sequence[TrackedChange] = ()
    writers: Sequence[Writer] = ()

    @property
    def unchecked(self) -> str | None:
        """Says why there is no verdict yet on the address, or on some of its changes."""
        waits = self.settled.waits if self.settled else []
        return self.verdict.unchecked or next((wait.reason for wait in waits), None)


class Skipped(NamedTuple):
    """An address that the check did not read. All that the ledger holds about it stays as it is."""

    finding_id: str
    state_name: str
    address: str
    target: str


@dataclass(frozen=True)
class Recorder:
    """Saves the findings, gaps and notices of one check of one root."""

    connection: Connection
    root: str
    last_checked_at: float | None
    claims: Sequence[Claim]
    fingerprints: Fingerprints
    notifier: Notifier
    now: float

    def record(
        self,
        checked: Sequence[Checked],
        skipped: Sequence[Skipped],
        early: Sequence[Writer],
        memory: Memory,
        *,
        due_again: bool,
    ) -> list[News]:
        """Saves a check's results.

        An open finding that was neither checked nor skipped has left its state.
        """
        # The findings are read again, and locked, since the change history may have named someone meanwhile.
        still_open = findings.open_on(self.connection, self.root, to_write=True) if memory.open else {}
        owed_a_verdict: set[int] = set()
        unreported: dict[str, list[TrackedChange]] = {}
        news: list[News] = []
        for other in skipped:
            still_open.pop(other.finding_id, None)
            if other.finding_id in memory.unreported:
                unreported[other.finding_id] = memory.unreported[other.finding_id]
        if due_again:
            owed_a_verdict.update(writer.number for writer in early if _may_concern(writer, skipped))
        for item in checked:
            key = item.subject.finding_id
            before = still_open.pop(key, None)
            if kept := item.settled.unreported if item.settled else memory.unreported.get(key):
                unreported[key] = kept
            if item.settled is None:
                owed_a_verdict.update(writer.number for writer in concerning(early, item.target, self.claims))
                continue
            tracked_changes.add_deployers(self.connection, item.subject.state, item.settled.deployers)
            if item.verdict.drift:
                news += self._report(item, item.settled, item.verdict.drift, before)
            elif before:
                ending = deciding(item.settled.endings, _earlier_ending(before))
                news.append(self._resolve(before, ending, received_at(item.writers)))
            else:
                self._name_resolver(key, concerning(early, item.target, self.claims))
        for left in still_open.values():
            writers = actors_of(writer for writer in early if writer.succeeded)
            ending = Ending(left.severity, Resolution.REMOVED, likeliest(writers), NOT_DECLARED)
            news.append(self._resolve(replace(left, notes=[]), ending))

        events.forget_writers(self.connection, [w for w in early if w.number not in owed_a_verdict])
        if unreported != memory.unreported:
            tracked_changes.replace_unreported(self.connection, self.root, unreported)
        if (gaps := list(_gaps(checked))) or memory.has_gaps:
            findings.replace_gaps(self.connection, self.root, [*gaps, *self._gaps_of(skipped)])
        for notice_type, finding in news:
            self.notifier.announce(self.connection, notice_type, finding, self.now)
        return news

    def _gaps_of(self, skipped: Sequence[Skipped]) -> list[Gap]:
        addresses = {(item.state_name, item.address) for item in skipped}
        recorded = findings.all_gaps(self.connection, root=self.root) if skipped else []
        return [gap for gap in recorded if (gap.state_name, gap.address) in addresses]

    def _report(self, item: Checked, settled: Settled, drift: Drift, before: Finding | None) -> list[News]:
        """Opens or updates the finding of an address that has drift, and returns the news to announce."""
        reported = _with_names_from_history(settled.reported, before)
        ending = deciding(settled.endings, _earlier_ending(before))
        after = replace(
            findings.describe(self.connection, item.subject, self.root, drift, before, self.now),
            digest=self.fingerprints.of(drift.evidence),
            absorbed=any(change.status is Status.ABSORBED for change in reported),
            expected_until=self._expected_until(reported, before),
            ending=asdict(ending) if ending else None,
        ).reporting(reported)
        if before and _fingerprints(item.reported_before) == _fingerprints(reported):
            return self._keep(before, after, reported)

        known = {change.fingerprint for change in item.reported_before}
        fresh = [change.origin for change in reported if change.fingerprint not in known]
        # If no change is new then one has ended, and this check's writers ended it.
        enders = [] if fresh else [writer for writer in item.writers if writer.succeeded]
        times = [origin.received_at for origin in fresh if origin.received_at]
        is_unnamed = any(not origin.writers for origin in fresh)
        after = replace(
            after,
            writers=latest_of_each([*after.writers, *actors_of(enders)]),
            unseen_at=min((origin.unseen_at or 0.0 for origin in fresh), default=self.last_checked_at)
            or None,
            received_at=max(times, default=received_at(enders)),
            history_due_at=self.now + FIRST_ASK_SECONDS if is_unnamed else after.history_due_at,
        )
        return [self._news(UPDATED if before else OPENED, after)]

    def _keep(self, before: Finding, after: Finding, reported: Sequence[TrackedChange]) -> list[News]:
        """Saves a finding whose changes are the same, and announces it only if it has come to matter more."""
        has_new_key = not self.fingerprints.made_with_this_key(before.digest)
        after = replace(
            after,
            digest=after.digest if has_new_key else before.digest,
            impact=after.impact or before.impact,
            advice=after.advice or before.advice,
        )
        was_accepted = has_new_key and acceptances.is_accepted(self.connection, before)
        # Under a new key a secret may have changed unseen, so its acceptance ends.
        stays_accepted = was_accepted and all(map(is_shown_in_full, visible(reported)))
        if stays_accepted:
            acceptances.carry_over(self.connection, after)
        if (
            was_accepted != stays_accepted
            # The first alert did not wait for the impact. Only a replacement is worth a second alert.
            or (_replaces(after) and not _replaces(before))
            or (after.absorbed and not before.absorbed)
            or (after.expected_until is None and (before.expected_until or 0.0) > self.now)
        ):
            return [self._news(UPDATED, replace(after, received_at=None))]
        if after != before:
            findings.save(self.connection, after)
        return []

    def _expected_until(self, reported: Sequence[TrackedChange], before: Finding | None) -> float | None:
        """Returns how long notices are held back. That time is set as a finding opens, and never put off."""
        until = min(change.expected_until or 0.0 for change in reported)
        if before:
            return min(until, before.expected_until or 0.0) or None
        return until if until > self.now else None

    def _resolve(self, finding: Finding, ending: Ending | None, received: float | None = None) -> News:
        ending = ending or Ending(finding.severity, None)
        notes = [note for note in (*finding.notes, ending.note) if note and note not in (ABSORBED, DROPPED)]
        resolved = replace(
            finding,
            changes=finding.changes_by_severity,
            resolved_at=self.now,
            resolution=ending.resolution,
            resolved_by=ending.by,
            received_at=received,
            absorbed=False,
            notes=notes,
            traces=[],
            ending=None,
            history_due_at=None,
        )
        return self._news(RESOLVED, resolved)

    def _name_resolver(self, finding_id: str, writers: Sequence[Writer]) -> None:
        """Names who ended a finding that a sweep or a new state resolved before their event came."""
        finding = findings.latest(self.connection, finding_id) if writers else None
        if finding is None or finding.resolved_at is None or finding.resolved_by:
            return
        if finding.resolution in (Resolution.REVERTED, Resolution.OVERWRITTEN):
            earliest, latest = timestamp(finding.opened_at), timestamp(finding.resolved_at + SLACK_SECONDS)
            actors = actors_of(writer for writer in writers if writer.succeeded)
            if by := likeliest(actor for actor in actors if earliest <= actor["time"] <= latest):
                findings.save(self.connection, replace(finding, resolved_by=by))

    def _news(self, notice_type: str, finding: Finding) -> News:
        return notice_type, findings.save_as_news(self.connection, finding, self.now)


def _with_names_from_history(changes: Sequence[TrackedChange], before: Finding | None) -> list[TrackedChange]:
    """Keeps the authors that the change history gave to changes which no event has named one for."""
    named = {change.fingerprint: change.origin.actor for change in (before.tracked if before else ())}
    return [
        change
        if change.origin.writers
        else change.with_origin(actor=named.get(change.fingerprint) or change.origin.actor)
        for change in changes
    ]


def _may_concern(writer: Writer, skipped: Sequence[Skipped]) -> bool:
    return any(
        is_within(item.target, writer.target) or is_within(writer.target, item.target) for item in skipped
    )


def _earlier_ending(finding: Finding | None) -> Ending | None:
    return Ending(**finding.ending) if finding and finding.ending else None


def _fingerprints(changes: Sequence[TrackedChange]) -> set[str]:
    return {change.fingerprint for change in visible(changes)}


def _replaces(finding: Finding) -> bool:
    return finding.impact is not None and finding.impact["action"] == "replace"


def _gaps(checked: Sequence[Checked]) -> Iterator[Gap]:
    for item in checked:
        reasons = item.verdict.gaps | ({"unchecked": item.unchecked} if item.unchecked else {})
        for kind, reason in reasons.items():
            yield Gap(item.subject.state_name, item.subject.address, kind, reason)

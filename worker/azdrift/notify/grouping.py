"""Groups the notices of a storm, as Alertmanager groups alerts.

A receiver gets `storm_limit` single notices in five minutes, and a storm begins with the next. Chat then gets
digests at growing intervals. A tracker or a pager gets a summary, which stays open until its last finding
resolves.
"""

import secrets
from collections import Counter
from dataclasses import dataclass

from sqlalchemy import Connection

from azdrift.ledger import findings, groups, outbox
from azdrift.ledger.findings import Finding
from azdrift.ledger.groups import DigestEntry, Group, GroupKey
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Kind, Severity
from azdrift.model.notices import OPENED, REMINDER, RESOLVED, UPDATED, Urgency
from azdrift.notify.payloads import Payloads
from azdrift.notify.policy import Policy

WINDOW_SECONDS = 300.0
# These are the waits before a storm's first digest, its second, and so on. The last one repeats.
PAUSES = (30.0, 120.0, 300.0, 600.0)
SUMMARY_PAUSE = 60.0
SHOWN = 10
# This many critical findings of one actor go alone in a window, or `storm_limit` if that is more.
CRITICAL_LIMIT = 20
# Further critical findings wait at most this long for a digest.
CRITICAL_PAUSE = 60.0
# An entry with this news says that the finding has left its summary.
LEFT = "left"
# These receivers keep a summary open until its last finding resolves.
SUMMARISED = ("tickets", "pager")


class GroupBusy(Exception):
    """Another process is counting this receiver's notices."""


def admit(connection: Connection, key: GroupKey, limit: int, now: float) -> Group:
    """Counts one notice against the limit. It may go alone unless the returned group has a storm."""
    group = groups.try_hold(connection, key, unless_storm=True)
    if group is None:
        group = groups.find(connection, key)
        if group is None:
            groups.add(connection, key)
            return admit(connection, key, limit, now)
        if not group.storm:
            raise GroupBusy
    if not group.storm:
        group.passed = [time for time in group.passed if abs(now - time) < WINDOW_SECONDS]
        if len(group.passed) < limit:
            group.passed.append(now)
        else:
            group.storm, group.digests, group.due_at = f"d_{secrets.token_hex(6)}", 0, now + PAUSES[0]
        groups.save(connection, key, group)
    return group


def admit_critical(connection: Connection, key: GroupKey, limit: int, finding: Finding, now: float) -> bool:
    """Returns whether a critical finding goes alone. It does not when one actor keeps doing the same."""
    actor = (finding.actor or {}).get("name") or ("someone" if finding.received_at else "")
    limit = max(limit, CRITICAL_LIMIT)
    before = groups.add_critical(connection, key, actor, finding.why, now, now - WINDOW_SECONDS, 10 * limit)
    return len(before) < limit or finding.why not in before


def enter(
    connection: Connection, key: GroupKey, storm: str, news: str, finding: Finding, due_at: float | None
) -> None:
    """Puts news of a finding into a storm's next digest or summary."""
    actor = (finding.resolved_by if news == RESOLVED else finding.actor) or {}
    title = _group_title(finding)[:200] + (f", by {actor['name'][:100]}" if actor.get("name") else "")
    entry = DigestEntry(storm, finding.id, news, finding.severity, title, due_at)
    groups.add_entry(connection, key, entry)


def _group_title(finding: Finding) -> str:
    if finding.severity == Severity.CRITICAL:
        return f"critical: {finding.why.removesuffix('.')}"
    if finding.kind != Kind.CHANGED or not finding.changes:
        return f"{finding.kind}: {finding.type}"
    paths = [change["path"] for change in finding.changes]
    return f"changed: {', '.join(paths[:3])}{', ...' if paths[3:] else ''}"


@dataclass(frozen=True)
class DigestSender:
    """Puts one receiver's due digests and summaries into the outbox."""

    connection: Connection
    policy: Policy
    payloads: Payloads
    key: GroupKey
    now: float

    def send_due(self) -> None:
        group = groups.try_hold(self.connection, self.key)
        if group is None or self.key not in groups.due(self.connection, self.now):
            return
        kind = self.policy.receivers.get(self.key.receiver)
        is_early = group.due_at is not None and group.due_at > self.now
        # A pager's alert must resolve promptly, and an update to it disturbs nobody.
        may_wait = is_early and kind != "pager"
        if group.due_at and may_wait and groups.postpone(self.connection, self.key, self.now, group.due_at):
            return
        waiting = groups.waiting(self.connection, self.key)
        if kind in SUMMARISED:
            for storm in dict.fromkeys(entry.storm for entry in waiting):
                self._summarise(storm, is_pager=kind == "pager")
        else:
            if waiting and kind:
                # Good news alone must not look like an alarm.
                is_open = set({entry.finding_id: entry.news for entry in waiting}.values()) != {RESOLVED}
                self._send(f"d_{secrets.token_hex(6)}", waiting, is_summary=False, is_open=is_open)
            groups.settle(self.connection, keep=[], drop=waiting)
        if group.storm and is_early:
            # Only a whole pause shows whether the storm has died down.
            self._pause(group)
        elif group.storm:
            arrived = sum(entry.storm.startswith(group.storm) for entry in waiting) if kind else 0
            self._move_on(group, arrived, at_first_lull=kind not in SUMMARISED)

    def _move_on(self, group: Group, arrived: int, *, at_first_lull: bool) -> None:
        """Ends the storm or waits on. A summary outlasts a lull, or each burst would get a new allowance."""
        waited = PAUSES[min(group.digests, len(PAUSES) - 1)]
        ebbed = waited >= WINDOW_SECONDS and arrived <= self.policy.storm_limit * waited / WINDOW_SECONDS / 2
        if ebbed or (at_first_lull and not arrived):
            groups.save(self.connection, self.key, Group([], None, 0, None))
        else:
            self._pause(group)

    def _pause(self, group: Group) -> None:
        group.digests += 1
        group.due_at = self.now + PAUSES[min(group.digests, len(PAUSES) - 1)]
        groups.save(self.connection, self.key, group)

    def _summarise(self, storm: str, *, is_pager: bool) -> None:
        """Sends the present totals of a storm's summary, and keeps its entries while it is open."""
        entries = groups.of_storm(self.connection, storm)
        latest = list({entry.finding_id: entry for entry in entries}.values())
        is_open = any(entry.news not in (RESOLVED, LEFT) for entry in latest)
        members = [entry for entry in latest if entry.news != LEFT]
        was_sent = any(entry.due_at is None for entry in entries)
        # A storm that was over before its summary still leaves a ticket behind, but it pages nobody.
        is_record = bool(members) and not (is_open or was_sent or is_pager)
        if is_record:
            self._send(storm, members, is_summary=True, sequence=2 * entries[-1].number - 1)
        if is_open or was_sent or is_record:
            self._send(storm, members, is_summary=True, sequence=2 * entries[-1].number, is_open=is_open)
        keep = latest if is_open else []
        kept = {entry.number for entry in keep}
        groups.settle(self.connection, keep=keep, drop=[e for e in entries if e.number not in kept])

    def _send(
        self,
        digest_id: str,
        entries: list[DigestEntry],
        *,
        is_summary: bool,
        sequence: int = 1,
        is_open: bool = True,
    ) -> None:
        latest = sorted(
            {entry.finding_id: entry for entry in entries}.values(),
            key=lambda entry: (entry.news == RESOLVED, -Severity(entry.severity).rank, entry.number),
        )
        counts = Counter(news for news, _ in {(entry.news, entry.finding_id) for entry in entries})
        if is_summary:
            counts = Counter({OPENED: len(latest), RESOLVED: counts[RESOLVED]})
        shown = (findings.latest(self.connection, entry.finding_id) for entry in latest[:SHOWN])
        data: JsonObject = {
            "id": digest_id,
            "title": _title(len(latest), counts, is_summary),
            "severity": latest[0].severity if latest else Severity.LOW.value,
            "status": "open" if is_open else "resolved",
            "sequence": sequence,
            "count": len(latest),
            "opened": counts[OPENED],
            "updated": counts[UPDATED],
            "resolved": counts[RESOLVED],
            "reminded": counts[REMINDER],
            "groups": _groups(latest),
        }
        payload = self.payloads.of_digest(data, [finding for finding in shown if finding], self.now)
        urgency = Urgency.FIRST if is_open and data["severity"] == Severity.CRITICAL else Urgency.USUAL
        outbox.add(self.connection, self.key.receiver, payload, self.now, urgency, observed=self.key.observed)


def _title(count: int, counts: Counter[str], is_summary: bool) -> str:
    plural = "" if count == 1 else "s"
    if is_summary:
        return f"A storm of {count:,} finding{plural}"
    words = {OPENED: "opened", UPDATED: "updated", RESOLVED: "resolved", REMINDER: "still open"}
    parts = ", ".join(f"{counts[news]:,} {word}" for news, word in words.items() if counts[news])
    return f"{count:,} more finding{plural}{': ' if parts else ''}{parts}"


def _groups(entries: list[DigestEntry]) -> list[JsonObject]:
    critical = {entry.title for entry in entries if entry.severity == Severity.CRITICAL}
    counted = Counter(entry.title for entry in entries).most_common()
    common = sorted(counted, key=lambda pair: pair[0] not in critical)[:SHOWN]
    if rest := len(entries) - sum(count for _, count in common):
        common.append(("others", rest))
    return [{"title": title, "count": count} for title, count in common]

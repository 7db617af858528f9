"""Routes one finding: brings each receiver up to date on it, unless it is quiet.

It compares what a receiver last heard with what is true, so it can run at any time and any number of times:
at the news itself, when a silence ends, or after the routes have changed.
"""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

from azdrift.ledger import acceptances, history, outbox, standings
from azdrift.ledger.findings import Finding
from azdrift.ledger.groups import GroupKey
from azdrift.ledger.history import Entry
from azdrift.ledger.standings import NotificationLog
from azdrift.lifecycle.authorship import PORTAL
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Severity
from azdrift.model.ids import subscription_of
from azdrift.model.notices import OPENED, REMINDER, RESOLVED, UPDATED, Urgency
from azdrift.model.times import timestamp
from azdrift.notify import grouping, health_checks
from azdrift.notify.payloads import Payloads, envelope
from azdrift.notify.policy import Policy, RouteOptions
from azdrift.notify.silences import covering
from azdrift.notify.traits import traits_of

# A finding flaps at this many pieces of news within `flap_seconds`, such as three openings and three ends.
FLAP_NEWS = 6
# With fewer openings than this, it is being edited and not flapping, so its resolution is sent at once.
FLAP_OPENINGS = 2

# These fields of a finding can change with no news, and alter who should hear of it.
BASIS = ("severity", "state", "state_name", "address", "owner", "labels", "tags", "digest", "expected_until")


def basis_of(finding: Any, policy: Policy) -> str:
    """Hashes what routing depends on. `finding` may also be a row with the columns in `BASIS`."""
    values = [policy.fingerprint, *(getattr(finding, name) for name in BASIS)]
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


@dataclass
class Router:
    connection: Connection
    policy: Policy
    payloads: Payloads
    log: NotificationLog
    finding: Finding
    now: float
    _entries: list[Entry] = field(default_factory=list)
    _due: list[float] = field(default_factory=list)

    def announce(self, news: str, started_at: float) -> None:
        """Writes the news to the history, and routes it. `started_at` is when this process began."""
        finding, log = self.finding, self.log
        self._entries.append(_news_entry(news, finding, self.now))
        self._count_flaps(news)
        if news == OPENED and health_checks.lacks_its_event(self.connection, finding, started_at):
            log.subscription, log.unannounced_at = subscription_of(finding.root) or None, self.now
        acceptance = None if news == OPENED else acceptances.stored(self.connection, finding.id)
        if acceptance and (news == RESOLVED or not acceptance.covers(finding)):
            acceptances.remove(self.connection, [finding.id])
            if news != RESOLVED:
                self._entries.append(Entry(self.now, finding.id, "unaccepted", reason="Its changes differ."))
            acceptance = None
        self._route(is_accepted=acceptance is not None)

    def reconsider(self) -> None:
        """Routes the finding again although there is no news of it."""
        self._route(is_accepted=acceptances.is_accepted(self.connection, self.finding))

    def _route(self, *, is_accepted: bool) -> None:
        finding, log = self.finding, self.log
        if not self.policy.observe_only:
            log.observed = None
        elif log.observed is None:
            log.observed = dict(log.told)
        told = log.told if log.observed is None else log.observed

        is_quiet = self._note_quiet(is_accepted)
        traits = traits_of(finding)
        for name in told.keys() - self.policy.receivers.keys():
            if finding.resolved_at is not None:
                del told[name]
        options = {name: self.policy.options(name, traits) for name in self.policy.receivers}
        # A receiver that has heard of the finding follows it to its end, whatever the routes say by now.
        reaches_someone = any(route.routed or name in told for name, route in options.items())
        log.unrouted = finding.resolved_at is None and not reaches_someone
        for name in self.policy.receivers:
            try:
                self._update_receiver(name, options[name], told, is_quiet)
            except grouping.GroupBusy:
                # Another process holds the group, so the finding is routed again in a moment.
                self._due.append(self.now + 0.001)

        if not told and not log.told:
            log.observed = None
        log.sequence = max(log.sequence, finding.sequence)
        log.basis = basis_of(finding, self.policy)
        log.due_at = min(self._due, default=None)
        standings.save(self.connection, log)
        history.add(self.connection, self._entries)

    def _count_flaps(self, news: str) -> None:
        """Remembers the news, and damps the finding if it has had too much of it lately."""
        log, window = self.log, self.policy.flap_seconds
        was_damped = self._is_damped
        # While it is damped its past is kept, so that a slower flapping is still known for what it is.
        recent = [item for item in log.recent if was_damped or abs(self.now - item[0]) < window]
        log.recent = [*recent, (self.now, news == OPENED)][-FLAP_NEWS:]
        if window and len(log.recent) >= FLAP_NEWS:
            log.damped_until = self.now + window
            if not was_damped:
                reason = f"It changed {FLAP_NEWS} times within {window:g} seconds."
                self._entries.append(Entry(self.now, self.finding.id, "damped", reason=reason))

    @property
    def _is_damped(self) -> bool:
        return bool(self.policy.flap_seconds) and (self.log.damped_until or 0) > self.now

    def _note_quiet(self, is_accepted: bool) -> bool:
        """Returns whether the finding is accepted, expected or silenced, and logs a change of that reason."""
        finding, log = self.finding, self.log
        before, log.quiet, log.silence = log.quiet, None, None
        if finding.resolved_at is not None:
            return False
        entry = None
        # The silence is noted even when something else keeps the finding quiet, since lists filter by it.
        [silence] = covering(self.connection, [finding], self.now)
        if silence:
            log.silence = silence.id
            self._due.append(silence.ends_at)
        if is_accepted:
            # Accepting and withdrawing write their own history.
            log.quiet, before = "accepted", "accepted"
        elif finding.expected_until and finding.expected_until > self.now:
            log.quiet = "expected"
            self._due.append(finding.expected_until)
            until = {"until": timestamp(finding.expected_until)}
            entry = Entry(self.now, finding.id, "held", None, "The change is expected.", until)
        elif silence:
            log.quiet = silence.id
            details = {"silence": silence.id, "until": timestamp(silence.ends_at)}
            entry = Entry(self.now, finding.id, "silenced", silence.author, silence.reason, details)
        elif before not in (None, "accepted"):
            reason = "The time for the expected change ran out." if before == "expected" else None
            entry = Entry(self.now, finding.id, "released", reason=reason or "No silence covers it any more.")
        if entry and log.quiet != before:
            self._entries.append(entry)
        return log.quiet is not None

    def _update_receiver(self, name: str, options: RouteOptions, told: JsonObject, is_quiet: bool) -> None:
        """Sends a receiver the notice that it is owed, if any, and records that in `told`."""
        heard = told.get(name)
        news = self._owed(heard, options, is_quiet)
        # An expired acceptance asks for one reminder. The programs behind `webhook` expect none unasked.
        if heard and heard.get("remind") and not is_quiet and self.finding.resolved_at is None:
            news = news or (REMINDER if options.routed and self.policy.receivers[name] != "plain" else None)
        if news:
            storm = self._send(name, news, heard)
            if news == RESOLVED:
                del told[name]
            else:
                sequence, severity = self.finding.sequence, self.finding.severity
                told[name] = {"sequence": sequence, "severity": severity, "at": self.now, "storm": storm}
                # Asking again schedules the next reminder.
                self._owed(told[name], options, is_quiet)

    def _owed(self, heard: JsonObject | None, options: RouteOptions, is_quiet: bool) -> str | None:
        """Returns the type of notice that a receiver is owed now, and schedules one that it is owed later.

        Damping leaves a receiver believing that the finding is open, so it never hides drift.
        """
        finding, log = self.finding, self.log
        still_at = log.damped_until if options.damp and self._is_damped else None
        if finding.resolved_at is not None:
            returns = sum(is_opening for _, is_opening in log.recent) >= FLAP_OPENINGS
            return self._at(still_at if returns else None, RESOLVED) if heard else None
        if is_quiet:
            return None
        if heard is None:
            return OPENED if options.routed else None
        if finding.sequence > heard["sequence"]:
            wait = still_at and not self._is_more_severe_than(heard)
            return self._at(heard["at"] + self.policy.flap_seconds if wait else None, UPDATED)
        return self._at(heard["at"] + options.remind_seconds, REMINDER) if options.remind_seconds else None

    def _is_more_severe_than(self, heard: JsonObject) -> bool:
        return Severity(self.finding.severity).rank > Severity(heard["severity"]).rank

    def _at(self, time: float | None, news: str) -> str | None:
        """Returns the news if its time has come. Otherwise it makes the finding due at that time."""
        if time is None or time <= self.now:
            return news
        self._due.append(time)
        return None

    def _send(self, name: str, news: str, heard: JsonObject | None) -> str | None:
        """Sends the news alone or groups it. Returns the storm if only digests tell of the finding."""
        key, kind = GroupKey(name, self.policy.observe_only), self.policy.receivers[name]
        limit = self.policy.storm_limit
        is_critical = self.finding.severity == Severity.CRITICAL and news in (OPENED, UPDATED)
        is_urgent = is_critical and grouping.admit_critical(
            self.connection, key, limit, self.finding, self.now
        )
        goes_alone = is_urgent or (is_critical and kind == "pager")
        storm: str | None = heard.get("storm") if heard else None
        if heard and storm and kind in grouping.SUMMARISED:
            # A pager's summaries go by severity, so a finding that becomes more severe leaves its own.
            leaves = goes_alone or (kind == "pager" and self._is_more_severe_than(heard))
            if news != REMINDER:
                entered, due_at = grouping.LEFT if leaves else news, self.now + grouping.SUMMARY_PAUSE
                grouping.enter(self.connection, key, storm, entered, self.finding, due_at)
            if not leaves:
                return storm
            storm, news = None, OPENED
        if not goes_alone and (kind == "chat" or (kind in grouping.SUMMARISED and news == OPENED)):
            # Critical findings have had an allowance of their own.
            group = grouping.admit(self.connection, key, 0 if is_critical else limit, self.now)
            if group.storm and group.due_at:
                due_at = (
                    min(group.due_at, self.now + grouping.CRITICAL_PAUSE) if is_critical else group.due_at
                )
                # An open alert pages nobody again, so it must not swallow what is more severe.
                joined = f"{group.storm}_{self.finding.severity}" if kind == "pager" else group.storm
                grouping.enter(self.connection, key, joined, news, self.finding, due_at)
                return joined if news == OPENED else storm
        if storm and is_urgent:
            news = OPENED
        is_by_hand = (self.finding.actor or {}).get("client") == PORTAL
        usual = Urgency.SOON if is_critical or is_by_hand else Urgency.USUAL
        urgency = Urgency.LAST if news == REMINDER else Urgency.FIRST if is_urgent else usual
        payload = envelope(
            news, self.payloads.described(self.connection, self.finding, flapping=self._is_damped), self.now
        )
        outbox.add(self.connection, name, payload, self.now, urgency, observed=key.observed)
        return None


def _news_entry(news: str, finding: Finding, now: float) -> Entry:
    actor = finding.resolved_by if news == RESOLVED else finding.actor
    details = {
        "state": finding.state_name,
        "address": finding.address,
        "type": finding.type,
        "resource_id": finding.resource_id,
        "kind": finding.kind,
        "severity": finding.severity,
        "sequence": finding.sequence,
        "changes": [] if news == RESOLVED else finding.changes,
        "actor": actor,
    }
    reason = finding.resolution if news == RESOLVED else finding.why
    return Entry(now, finding.id, news.removeprefix("finding."), (actor or {}).get("name"), reason, details)

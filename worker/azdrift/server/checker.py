"""Runs a worker's checks: keeps each lease alive, and records each outcome under its lease."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import structlog

from azdrift.ledger import coverage, declarations, events, index, leases, tracked_changes
from azdrift.ledger.due import Priority
from azdrift.ledger.leases import Lease, LeaseLost
from azdrift.lifecycle.evidence import LATE_EVENT_SECONDS
from azdrift.logs import log
from azdrift.model.errors import InputError
from azdrift.notify.notifier import Notifier
from azdrift.server.leased_check import LeasedCheck, Tools, backed_off
from azdrift.server.lists import ListedBodies
from azdrift.server.record import Checked, News, Recorder

BROKE_OFF = "its check broke off with an internal error"
# A sweep still advances while people change things without pause.
_LONGEST_WAIT_FOR_PEOPLE = 1.0


@dataclass
class Checker(Tools):
    """Runs the checks of one process, and knows which leases they hold."""

    notifier: Notifier
    # This is called when a check leaves new work behind.
    wake: Callable[[], None]
    listed_bodies: ListedBodies = field(default_factory=ListedBodies)
    _followed: dict[str, str] = field(default_factory=dict)
    _held: set[Lease] = field(default_factory=set)
    _held_lock: threading.Condition = field(default_factory=threading.Condition)

    def check(self, lease: Lease) -> None:
        """Checks a leased root and records the outcome. A check that fails is postponed and tried again."""
        with self._held_lock:
            self._held.add(lease)
        try:
            with structlog.contextvars.bound_contextvars(resource=lease.root, event_id=None):
                self._check_or_postpone(lease)
        finally:
            with self._held_lock:
                self._held.remove(lease)
                self._held_lock.notify_all()

    def renew_leases(self) -> None:
        """Extends the leases of running checks, so that a lease can be short and a slow check still ends."""
        now = self.clock()
        with self._held_lock:
            ageing = [lease for lease in self._held if abs(now - lease.taken_at) > leases.LEASE_SECONDS / 3]
        if ageing:
            with self.ledger.transaction() as connection:
                leases.renew(connection, ageing, now)

    def release_leases(self) -> None:
        """Frees the roots of unfinished checks, for a process that is about to end."""
        with self._held_lock:
            held = list(self._held)
        with self.ledger.transaction() as connection:
            leases.release(connection, [lease.token for lease in held])

    def follow_states(self) -> None:
        """Loads each state as soon as it is indexed, so that a good copy is at hand if its file breaks."""
        with self.ledger.reading() as connection:
            fingerprints = index.state_digests(connection)
            new = [key for key, digest in fingerprints.items() if self._followed.get(key) != digest]
            states = index.all_states(connection, new) if new else {}
        for key in states.keys() & new:
            self.cache.indexed(states[key])
        self._followed = fingerprints
        # Earlier versions expire before the ledger forgets what they showed, so nothing is found twice.
        self.cache.earlier.expire(self.clock(), LATE_EVENT_SECONDS / 2)

    def _wait_for_people(self) -> None:
        """Pauses a sweep's check while this process checks a person's change."""
        with self._held_lock:
            self._held_lock.wait_for(
                lambda: all(lease.priority is not Priority.PERSON for lease in self._held),
                _LONGEST_WAIT_FOR_PEOPLE,
            )

    def _check_or_postpone(self, lease: Lease) -> None:
        try:
            try:
                self._check(lease)
            except LeaseLost:
                raise
            except Exception as error:
                log.exception("check failed")
                self.ledger.counters.count("checks", {"outcome": "unchecked"})
                with self.ledger.transaction() as connection:
                    leases.finish(connection, lease, self.clock(), retry=backed_off(lease))
                    # Only our own errors are quoted, since another's may hold a secret.
                    reason = str(error) if isinstance(error, InputError) else BROKE_OFF
                    coverage.mark_unchecked(connection, lease.root, reason)
        except LeaseLost:
            log.warning("lease ran out; the check is discarded")

    def _check(self, lease: Lease) -> None:
        with self.ledger.reading() as connection:
            claims, states = declarations.of_roots(connection, [lease.root])
            memory = tracked_changes.recall(connection, lease.root)
            writers = events.writers_of(connection, lease.root) if memory.has_writers else []
        if writers:
            structlog.contextvars.bind_contextvars(event_id=writers[-1].event_id)
        kept = self.listed_bodies.take(lease)
        found = LeasedCheck(
            self,
            lease,
            claims[lease.root],
            states,
            writers,
            memory,
            self._wait_for_people,
            kept.body if kept else None,
        )
        found.run()
        if kept:
            # The check says nothing of a change that was made after the list.
            lease = replace(lease, taken_at=kept.listed_at, begun_at=kept.listed_at)
        # A clean check that a power cut undoes leaves its root due, and is merely made again.
        may_be_news = bool(memory.open) or any(item.verdict.drift or item.unchecked for item in found.checked)
        with self.ledger.transaction(durable=may_be_news) as connection:
            now = self.clock()
            due_again = leases.finish(
                connection, lease, now, retry=found.retry, missing=found.missing, progress=found.progress
            )
            recorder = Recorder(
                connection,
                lease.root,
                lease.checked_at,
                found.plain_claims,
                self.fingerprints,
                self.notifier,
                now,
            )
            news = recorder.record(found.checked, found.skipped, writers, memory, due_again=due_again)
            index.forget_earlier_outlines(connection, found.used_outlines)
        if news or due_again:
            self.wake()
        self.ledger.counters.count("checks", {"outcome": _outcome(found.checked)})
        _log(found.checked, news, by_event=bool(writers))


def _outcome(checked: Sequence[Checked]) -> str:
    if any(item.verdict.drift for item in checked):
        return "drifted"
    return "unchecked" if any(item.unchecked for item in checked) else "clean"


def _log(checked: Sequence[Checked], news: Sequence[News], *, by_event: bool) -> None:
    for notice_type, finding in news:
        log.info(
            notice_type.replace(".", " "),
            finding=finding.id,
            address=finding.address,
            kind=finding.kind,
            severity=finding.severity,
            **({"resolution": finding.resolution} if finding.resolved_at else {}),
            paths=[change["path"] for change in finding.changes[:10]],
            actor=((finding.resolved_by if finding.resolved_at else finding.actor) or {}).get("name"),
        )
    for item in checked:
        if item.unchecked:
            log.warning("unchecked", address=item.subject.address, reason=item.unchecked)
    if not news and not any(item.unchecked for item in checked):
        set_aside = {aside.change.path: aside.rule for item in checked for aside in item.verdict.set_aside}
        (log.info if by_event else log.debug)("checked; nothing new", set_aside=set_aside)

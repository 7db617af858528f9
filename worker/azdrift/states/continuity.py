"""Keeps findings whole when their state moves, goes missing, ends or comes back.

A state is known by its lineage as well as its location. Copies and workspaces can share a lineage, so a
move needs more: the old location is gone, and the new one declares mostly the same objects.
"""

from collections.abc import Callable, Collection, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from azdrift.compare.patterns import matches_state
from azdrift.ledger import acceptances, continuity, due, findings, history, index, standings
from azdrift.ledger.continuity import FormerState
from azdrift.ledger.findings import Finding
from azdrift.ledger.history import Entry
from azdrift.ledger.index import IndexedClaim, IndexedState
from azdrift.lifecycle.change import Resolution
from azdrift.logs import log
from azdrift.model.claims import Claim
from azdrift.model.declared import State
from azdrift.model.findings import Kind
from azdrift.model.notices import RESOLVED
from azdrift.readers.registry import claims_in
from azdrift.settings.schema import Settings

NOT_DECLARED = "No watched state declares it any more. Azure may still hold these changes."
# Receivers hear of a reopened finding only after this long, so that a check can resolve it first.
REOPEN_NOTICE_SECONDS = 15.0

# Sends news of a finding, within the transaction that saved it.
Announce = Callable[[Connection, str, Finding, float], None]


def is_emptied(before: IndexedState, state: State) -> bool:
    """Tell an empty state that overwrote this one from a destroy, which continues the state's history."""
    if state.resources or not before.resources:
        return False
    went_back = state.serial is not None and before.serial is not None and state.serial < before.serial
    return state.lineage != before.lineage or went_back


def lookalikes(connection: Connection, state: State) -> list[IndexedState]:
    """Return the states elsewhere with this lineage and mostly the same objects, the closest first."""
    claims = [claim for _, claim in claims_in(state)]
    targets, ranked = {claim.target for claim in claims}, []
    for other in continuity.relatives(connection, state.lineage, {claim.root for claim in claims}):
        theirs = continuity.targets_of(connection, other.key)
        if other.key != state.key and len(targets & theirs) * 2 > min(len(targets), len(theirs)):
            ranked.append((len(targets ^ theirs), other))
    return [other for _, other in sorted(ranked, key=lambda pair: pair[0])]


def former_self(connection: Connection, state: State) -> FormerState | None:
    """Return the ended state that this one continues, at the same location or another."""
    candidates = continuity.former_of_lineage(connection, state.lineage)
    roots = {claim.root for _, claim in claims_in(state)} if candidates else set()
    for former in sorted(candidates, key=lambda former: former.key != state.key):
        ended = continuity.ended_findings(connection, former.key)
        if former.key == state.key or any(finding.root in roots for finding in ended):
            return former
    return None


def owners_to_check(claims: Sequence[IndexedClaim], states: Mapping[str, IndexedState]) -> dict[str, Claim]:
    """Returns the claims of one root that are to be checked, by their finding IDs.

    A copy that has not been written leaves to its original whatever that still declares. Otherwise each
    change would be reported twice.
    """
    owners = {item.finding_id: item.claim for item in claims if item.finding_id and not item.claim.removed}
    indexed = [(key, claim, states[claim.state]) for key, claim in owners.items() if claim.state in states]
    originals: dict[tuple[str, str], list[IndexedState]] = {}
    for _, claim, state in indexed:
        if not state.copy_of:
            originals.setdefault((claim.target, claim.property), []).append(state)
    for key, claim, state in indexed:
        if any(_stands_for(it, state) for it in originals.get((claim.target, claim.property), ())):
            del owners[key]
    return owners


def _stands_for(original: IndexedState, copy: IndexedState) -> bool:
    if not copy.copy_of or original.lineage != copy.lineage:
        return False
    if original.missing_since:
        # A copy is about to take over the findings of its own missing original, so it must not open others.
        return original.key == copy.copy_of
    # A copy can have been written before it was first seen, and then the original is the one out of date.
    return (copy.serial or 0) <= (original.serial or 0)


def supersedes(one: IndexedState, twin: IndexedState, settings: Settings) -> bool:
    """Tells whether a state is the original of a twin, when nothing shows which of them came first."""
    if one.serial != twin.serial:
        return (one.serial or 0) > (twin.serial or 0)
    # The rest is a guess, so it is made only where a wrong one cannot keep a finding from anyone.
    names_matter = settings.routes or any(entry.state for entry in settings.ignore)
    if names_matter or (one.config, one.owner) != (twin.config, twin.owner):
        return False
    # A backup is usually named by adding to its original's name.
    return (len(one.name), one.key) < (len(twin.name), twin.key)


def moved(old: IndexedState | FormerState, place: IndexedState, now: float) -> IndexedState:
    """Return a state's row at its new location. It counts as missing until a version is indexed there."""
    if isinstance(old, FormerState):
        old = IndexedState(old.key, place.name, place.config, loaded_at=now, origin=old.origin)
    return replace(
        old, key=place.key, name=place.name, origin=old.origin or old.key, missing_since=now, copy_of=None
    )


@dataclass(frozen=True)
class Continuity:
    """Updates the findings of a state that moves, ends or returns, within one transaction of the indexer."""

    connection: Connection
    announce: Announce
    now: float

    def move(self, old: IndexedState | FormerState, new: IndexedState) -> None:
        """Give a state's claims and findings to its new location. Another state that was there ends."""
        connection = self.connection
        continuity.interrupt_checks(connection, continuity.roots_of(connection, old.key), self.now)
        if isinstance(old, FormerState):
            continuity.forget_former(connection, old.key)
        else:
            self._extend_silences(old, new)
        self.end(new.key)
        if old.key != new.key:
            continuity.relocate(connection, old.key, new.key, new.name)
            log.info("state moved", state=new.name, previous=old.key)

    def follow_version(self, before: IndexedState, after: IndexedState, declared: Set[str]) -> None:
        """Bring the findings in line with a newly indexed version, which declares these finding IDs."""
        if before.missing_since:
            self.set_missing(after.key, None)
        if after.setback and after.setback != before.setback:
            self._end_undeclared(after.key, declared)
        self._reopen(after.key, declared, is_back=bool(before.missing_since))

    def set_missing(self, key: str, since: float | None) -> None:
        """Mark the state's open findings as not watched, or with None as watched again."""
        continuity.interrupt_checks(self.connection, continuity.roots_of(self.connection, key), self.now)
        continuity.set_not_watched(self.connection, key, since)

    def end(self, key: str) -> None:
        """Take a state out of the index, and end its findings so that they reopen if it comes back."""
        connection = self.connection
        if (row := index.all_states(connection, [key]).get(key)) is None:
            return
        continuity.interrupt_checks(connection, continuity.roots_of(connection, key), self.now)
        still_open = continuity.open_findings(connection, key)
        self._end(still_open)
        if still_open or (row.resources and row.origin):
            continuity.remember(connection, row)
        due.mark(connection, index.forget_state(connection, key), self.now, due.Priority.SWEEP)
        if row.digest:
            log.info("state no longer watched", state=row.name)

    def _extend_silences(self, old: IndexedState, new: IndexedState) -> None:
        """Add the new location to each silence that covered the state only by its old name."""
        for silence_id, matcher in continuity.silenced_states(self.connection, self.now).items():
            patterns = matcher["state"]
            if matches_state(patterns, old.name, old.key) and not matches_state(patterns, new.name, new.key):
                continuity.set_matcher(self.connection, silence_id, matcher | {"state": [*patterns, new.key]})
                entry = Entry(self.now, silence_id, "extended", reason=f"{old.name} has moved to {new.name}.")
                history.add(self.connection, [entry])

    def _end_undeclared(self, key: str, declared: Set[str]) -> None:
        """End the findings whose IDs a replacement of the state lacks, in case the original is restored."""
        lacking = [one for one in continuity.open_findings(self.connection, key) if one.id not in declared]
        continuity.interrupt_checks(self.connection, {finding.root for finding in lacking}, self.now)
        self._end(lacking)

    def _reopen(self, key: str, declared: Set[str], *, is_back: bool) -> None:
        """Reopen the findings that ended with this state, and whose IDs it declares again."""
        returning = [
            finding
            for finding in continuity.ended_findings(self.connection, key)
            # No state declares a deleted resource that a refresh has dropped.
            if finding.id in declared or (is_back and finding.absorbed and finding.kind == Kind.DELETED)
        ]
        continuity.interrupt_checks(self.connection, {finding.root for finding in returning}, self.now)
        for finding in returning:
            reopened = replace(
                finding,
                resolved_at=None,
                resolution=None,
                not_watched_since=None,
                notes=[note for note in finding.notes if note != NOT_DECLARED],
            )
            details = {"sequence": findings.save_as_news(self.connection, reopened, self.now).sequence}
            entry = Entry(self.now, finding.id, "reopened", reason="Its state is back.", details=details)
            history.add(self.connection, [entry])
            standings.make_due(self.connection, finding.id, self.now + REOPEN_NOTICE_SECONDS)

    def _end(self, still_open: Collection[Finding]) -> None:
        for finding in still_open:
            ended = replace(
                finding,
                resolved_at=self.now,
                resolution=Resolution.REMOVED.value,
                not_watched_since=finding.not_watched_since or self.now,
                notes=[NOT_DECLARED, *finding.notes],
                received_at=None,
                history_due_at=None,
            )
            # Announcing a resolution deletes the acceptance, which this finding needs if it comes back.
            acceptance = acceptances.stored(self.connection, finding.id)
            ended = findings.save_as_news(self.connection, ended, self.now)
            self.announce(self.connection, RESOLVED, ended, self.now)
            acceptances.save(self.connection, [acceptance] if acceptance else [])

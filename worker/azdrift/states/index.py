"""Writes what was seen of each state into the ledger's index, and makes the roots that it touches due."""

import secrets
import threading
from collections.abc import Callable, Collection, Set
from dataclasses import dataclass, field, replace

from azdrift.ledger import continuity, due, events, index
from azdrift.ledger.continuity import FormerState
from azdrift.ledger.database import Ledger
from azdrift.ledger.due import Priority
from azdrift.ledger.election import Election
from azdrift.ledger.index import IndexedClaim, IndexedState
from azdrift.logs import log
from azdrift.model.declared import State
from azdrift.model.documents import TooLarge
from azdrift.model.fingerprints import Fingerprints
from azdrift.states.claims import indexed_claims
from azdrift.states.continuity import Announce, Continuity, former_self, is_emptied, lookalikes, moved
from azdrift.states.copies import BLANK, DAMAGE, Copy, damaged, emptied
from azdrift.states.sealed_names import unseal_writers
from azdrift.states.sources import Source
from azdrift.states.warnings import conflicts, setback


@dataclass
class StateIndex:
    """Reads and writes the index of states. Threads may share it, and it never calls a backend."""

    ledger: Ledger
    election: Election
    fingerprints: Fingerprints
    announce: Announce
    missing_state_hours: float
    clock: Callable[[], float]
    _conflicts: dict[str, list[str]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def rows(self, keys: Collection[str] | None = None) -> dict[str, IndexedState]:
        with self.ledger.reading() as connection:
            return index.all_states(connection, keys)

    def keys(self) -> set[str]:
        with self.ledger.reading() as connection:
            return set(index.state_digests(connection))

    def relatives(self, state: State) -> tuple[list[IndexedState], FormerState | None]:
        """For a state that is new at its location, return the indexed and the ended states that it may be."""
        before = self.rows([state.key]).get(state.key)
        if before and before.copy_of and before.serial == state.serial:
            return [it for it in self.rows([before.copy_of]).values() if it.lineage == state.lineage], None
        if not state.resources or (before and before.resources and before.lineage == state.lineage):
            return [], None
        try:
            with self.ledger.reading() as connection:
                return lookalikes(connection, state), former_self(connection, state)
        except DAMAGE:
            # Saving the state reports this.
            return [], None

    def copies_of_unreadable(self) -> dict[str, IndexedState]:
        with self.ledger.reading() as connection:
            return index.copies_of_unreadable(connection)

    def has_findings(self, key: str) -> bool:
        with self.ledger.reading() as connection:
            return bool(continuity.open_findings(connection, key))

    def save(
        self,
        source: Source,
        copy: Copy,
        *,
        moved_from: IndexedState | FormerState | None = None,
        copy_of: str | None = None,
        copies: Collection[str] = (),
        in_full: bool = False,
        modified_at: float = 0.0,
        applying: bool = False,
        locked_since: float | None = None,
    ) -> set[str]:
        """Indexes a state, and returns the roots whose declarations changed.

        Those roots are due at once, unless the state is new. The states in `copies` become copies of it.
        """
        now = self.clock()
        stored = self.rows([source.key]).get(source.key) or self._new_row(source)
        if copy.state and copy.state.size and not copy.error and is_emptied(stored, copy.state):
            self.mark_missing(source.key, f"{source.name}: an empty state has overwritten it")
            return set()
        before = moved(moved_from, stored, now) if moved_from else stored
        state, claims, error = self._new_version(source, copy, before, in_full or bool(before.missing_since))
        if not state:
            before, moved_from = stored, None
        if before.missing_since and error:
            # Whatever is there now cannot be read, so the state is still missing.
            self.mark_missing(source.key, error)
            return set()
        row = replace(
            _with_version(before, state, claims, now) if state else before,
            name=source.name,
            config=source.config,
            owner=source.owner,
            labels=source.labels,
            error=error,
            modified_at=modified_at,
            applying=applying,
            locked_since=locked_since,
            missing_since=None,
        )
        if copy_of or row.serial != before.serial:
            row = replace(row, copy_of=copy_of)
        with self._lock, self.election.transaction() as connection:
            steps = Continuity(connection, self.announce, now)
            if moved_from:
                steps.move(moved_from, before)
            index.save_state(connection, replace(row, warnings=self._warnings(row)))
            for key in copies if state else ():
                index.update_state(connection, key, copy_of=source.key)
            touched: set[str] = set()
            if state:
                is_successor = before.lineage == state.lineage and not state.is_plan
                touched = index.replace_claims(connection, source.key, claims, is_successor=is_successor)
            if before.copy_of and not row.copy_of:
                # Its resources were left to its original until now.
                touched.update(item.claim.root for item in claims)
            due.add(connection, touched)
            if before.digest:
                due.mark(connection, touched, now, Priority.SWEEP)
            if state:
                unseal_writers(connection, (item.claim for item in claims), self.fingerprints)
                steps.follow_version(before, row, {item.finding_id for item in claims})
        _log(before, row, state)
        return touched.union(item.claim.root for item in claims) if before.missing_since else touched

    def mark_missing(self, key: str, cause: str) -> None:
        """Keep a state's claims and findings, marked as not watched, until it returns or is forgotten."""
        with self.election.transaction() as connection:
            if (row := index.all_states(connection, [key]).get(key)) is None:
                return
            since = row.missing_since or self.clock()
            error = (
                f"{cause}. Its findings are not watched, and end within"
                f" {self.missing_state_hours:g} hours unless it returns."
            )
            row = replace(row, error=error, applying=False, locked_since=None)
            if row.missing_since is None:
                Continuity(connection, self.announce, since).set_missing(key, since)
                log.warning("state missing", state=row.name, reason=cause)
            index.save_state(connection, replace(row, missing_since=since))

    def has_anything_to_keep(self, key: str) -> bool:
        with self.ledger.reading() as connection:
            return bool(continuity.roots_of(connection, key))

    def forget(self, key: str) -> None:
        with self.election.transaction() as connection:
            Continuity(connection, self.announce, self.clock()).end(key)

    def overdue(self) -> list[str]:
        """Returns the keys of the states that have been missing for longer than the settings allow."""
        with self.ledger.reading() as connection:
            return continuity.missing_before(connection, self.clock() - self.missing_state_hours * 3600)

    def wake(self, roots: Collection[str]) -> None:
        """Makes these roots due, and also those that wait for a state's new version or its unlock."""
        with self.election.transaction() as connection:
            due.mark(connection, {*roots, *due.waiting_for_state(connection)}, self.clock(), Priority.SWEEP)
            # A root's events may have come before its state was indexed, and they go before the sweep.
            announced = events.roots_with_writers(connection).intersection(roots)
            due.mark(connection, announced, self.clock(), Priority.EVENT)

    def find_conflicts(self, leaving: Set[str] = frozenset()) -> None:
        """Warn of resources that several states claim. A state that is leaving or missing does not count."""
        with self._lock:
            with self.ledger.reading() as connection:
                shared = index.shared_claims(connection)
                keys = index.warned_states(connection) | {claim.state for claim, _ in shared}
            rows = self.rows(keys)
            before = {warning for row in rows.values() for warning in row.warnings}
            staying = {
                key: row.name for key, row in rows.items() if not (key in leaving or row.missing_since)
            }
            self._conflicts = conflicts(shared, staying)
            if changed := [row for row in rows.values() if row.warnings != self._warnings(row)]:
                with self.election.transaction() as connection:
                    for row in changed:
                        index.update_state(connection, row.key, warnings=self._warnings(row))
            for warning in sorted(set().union(*self._conflicts.values()) - before):
                log.warning("resource claimed twice", reason=warning)

    def _warnings(self, row: IndexedState) -> list[str]:
        return [*filter(None, [row.setback]), *self._conflicts.get(row.key, ())]

    def _new_row(self, source: Source) -> IndexedState:
        with self.ledger.reading() as connection:
            is_taken = continuity.is_an_origin(connection, source.key)
        origin = f"{source.key}#{secrets.token_hex(4)}" if is_taken else None
        return IndexedState(source.key, source.name, source.config, loaded_at=self.clock(), origin=origin)

    def _new_version(
        self, source: Source, copy: Copy, before: IndexedState, in_full: bool
    ) -> tuple[State | None, list[IndexedClaim], str | None]:
        """Return the version to index, if there is one, its claims, and why the state cannot be read."""
        state, error = copy.with_origin(before.origin).state, copy.error
        if state and not state.size and before.digest and not before.digest.startswith(BLANK):
            return None, [], error or emptied(source.name)
        # With an error the copy is the last good one, which may be older than the index.
        if not state or (state.digest == before.digest and not in_full) or error:
            return None, [], error
        with self.ledger.reading() as connection:
            outlines = index.outlines_of(connection, source.key)
        try:
            return state, list(indexed_claims(state, self.fingerprints, outlines)), error
        except TooLarge as failure:
            return None, [], f"{source.name}: {failure}"
        except DAMAGE as failure:
            return None, [], damaged(source.name, failure)


def _with_version(before: IndexedState, state: State, claims: list[IndexedClaim], now: float) -> IndexedState:
    warning, former_lineage = setback(before, state)
    roots = (item.claim.root.split("/") for item in claims)
    return replace(
        before,
        digest=state.digest,
        serial=state.serial if state.serial is not None and abs(state.serial) < 2**63 else None,
        lineage=state.lineage,
        resources=len(state.resources),
        other_providers=dict(state.other_providers),
        loaded_at=now,
        subscriptions=sorted({steps[2] for steps in roots if steps[1] == "subscriptions"}),
        setback=warning,
        former_lineage=former_lineage,
    )


def _log(before: IndexedState, row: IndexedState, state: State | None) -> None:
    if row.error not in (None, index.LOADING) and (row.error, row.applying) != (
        before.error,
        before.applying,
    ):
        # Terraform empties a local state for a moment each time that it writes it.
        report = log.debug if row.applying else log.error
        report("state unreadable", state=row.name, reason=row.error, last_good_copy=bool(row.digest))
    elif state:
        log.info("state loaded", state=row.name, serial=state.serial, resources=len(state.resources))
        if state.warning:
            log.warning("plan is incomplete", state=row.name, reason=state.warning)
    if row.setback and row.setback != before.setback:
        log.warning("state replaced", state=row.name, reason=row.setback)

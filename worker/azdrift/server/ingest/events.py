"""Records events and marks their roots as due, in one transaction."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from azdrift.events.deliveries import Delivery
from azdrift.ledger import due, events, unmanaged
from azdrift.ledger.database import Ledger
from azdrift.ledger.due import Priority
from azdrift.logs import log
from azdrift.model.events import Write
from azdrift.model.fingerprints import Fingerprints
from azdrift.server.ingest.child_names import with_unclaimed_names_sealed, without_sensitive_names
from azdrift.server.watcher import Watcher
from azdrift.unmanaged.additions import additions_among

_LOGGED_REJECTIONS = 10


def take_events(watcher: Watcher, delivery: Delivery) -> list[Write]:
    """Ingests a delivery within `serve`, and wakes the workers and the indexer."""
    seal = watcher.fingerprints if watcher.awaits_states else None
    accepted = ingest(watcher.ledger, delivery, watcher.clock(), keep_all_with=seal, wake=watcher.wake)
    if delivery.blobs:
        watcher.indexer.blob_changed(delivery.blobs)
    return accepted


def ingest(
    ledger: Ledger,
    delivery: Delivery,
    now: float,
    *,
    live: bool = True,
    keep_all_with: Fingerprints | None = None,
    wake: Callable[[], None] = lambda: None,
) -> list[Write]:
    """Stores the events that concern a declared resource, makes their roots due, and returns those events.

    With `keep_all_with` the others are stored too, since a state that is not indexed yet may declare their
    resources; it fingerprints the names of their children. Events that are not `live`, as in a replay, are no
    sign that delivery works.
    """
    if not delivery.writes and not delivery.rejected:
        return []
    with ledger.transaction() as connection:
        writes = without_sensitive_names(connection, delivery.writes)
        if keep_all_with:
            writes = with_unclaimed_names_sealed(connection, writes, keep_all_with)
        watched = due.known(connection, {write.root for write in writes})
        scopes = {write.target for write in writes if write.reaches_members}
        members = {scope: due.within(connection, scope) for scope in scopes}
        affected = []
        for write in writes:
            roots = {write.root} if keep_all_with or write.root in watched else set()
            roots.update(members[write.target] if write.reaches_members else ())
            if roots:
                affected.append((write, roots))
        marked = {root for _, roots in affected for root in roots}
        by_person = set().union(
            *(roots for write, roots in affected if write.actor and write.actor.type == "user")
        )
        urgent = due.mark(connection, marked, now, Priority.EVENT, by_person=by_person)
        due.narrow(connection, _children_named(affected))
        events.record(connection, affected, now)
        unmanaged.note_writes(connection, writes, additions_among(writes), now)
        if live:
            events.note_heard(connection, {write.subscription for write in writes} - {""}, now)
        events.record_rejected(connection, delivery.rejected, now)
    # A storm can wait for the next beat; waking the workers at each batch would only slow its intake.
    if urgent:
        wake()
    # It is bound once, since the module's logger sets itself up anew for each line.
    accepted = log.bind()
    for write, _ in affected:
        accepted.debug("event accepted", event_id=write.event_id, resource=write.target)
    for item in delivery.rejected[:_LOGGED_REJECTIONS]:
        log.warning("event rejected", event_id=item.event_id, index=item.index, reason=item.reason)
    return [write for write, _ in affected]


def _children_named(affected: Sequence[tuple[Write, set[str]]]) -> dict[str, set[str]]:
    """Returns the targets of the events, for each root whose events all concern single children."""
    children, whole = defaultdict(set), set()
    for write, roots in affected:
        for root in roots:
            # An action, such as a swap of two slots or a failover, can change its target's siblings.
            if write.target.startswith(f"{root}/") and not write.is_action:
                children[root].add(write.target)
            else:
                whole.add(root)
    return {root: targets for root, targets in children.items() if root not in whole}

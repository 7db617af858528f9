"""Reports how the watcher itself is doing, for `/readyz`, `/metrics` and `azdrift health`."""

from sqlalchemy import Connection

from azdrift.ledger import buckets, coverage, deliveries, events, index, outbox, progress, search, troubles
from azdrift.model.documents import JsonObject
from azdrift.model.times import timestamp_or_none
from azdrift.settings.arm import budget_left

# This is longer than a lease, so that the death of one worker does not count as a stall.
STALL_SECONDS = 60.0


def is_stalled(connection: Connection, now: float) -> bool:
    """Tells whether checks or notices have long been due, with no worker attending to them."""
    since = now - STALL_SECONDS

    def is_idle(*counters: str) -> bool:
        # A time far in the future is no sign of life: the clock has stepped back since then.
        return abs(now - (progress.last_progress(connection, counters) or 0.0)) > STALL_SECONDS

    if is_idle("checks", progress.BUDGET_WAITS) and progress.backlog(connection, since).roots:
        return True
    # The notices of a receiver that was taken out of the settings are kept, and no worker can send them.
    receivers = deliveries.configured_receivers(connection)
    return is_idle("deliveries", "delivery_failures") and outbox.ready(connection, since, 1, receivers) > 0


def subscriptions(connection: Connection, now: float) -> dict[str, tuple[float | None, float]]:
    """Returns when each watched subscription last sent an event, and how much of its read budget is left."""
    heard, left = events.last_heard(connection), budget_left(buckets.in_use(connection, now), now)
    watched = {name for state in index.all_states(connection).values() for name in state.subscriptions}
    return {name: (heard.get(name), left.get(name, 1.0)) for name in sorted(watched - {""})}


def health(connection: Connection, now: float) -> JsonObject:
    return {
        "stalled": is_stalled(connection, now),
        "last_check_at": timestamp_or_none(progress.last_progress(connection)),
        "states": index.state_names(connection),
        "unchecked": coverage.unchecked_count(connection),
        "unrouted": search.count(connection, search.Filter(standing="unrouted"), now),
        "backlog": vars(progress.backlog(connection, now)),
        "subscriptions": [
            {"subscription": name, "last_event_at": timestamp_or_none(heard), "budget_left": round(left, 2)}
            for name, (heard, left) in subscriptions(connection, now).items()
        ],
        "receivers": [receiver.to_json() for receiver in deliveries.health(connection)],
        "troubles": [trouble.to_json() for trouble in troubles.current_troubles(connection, unreported=True)],
    }

"""Gives each change the writers who can have made it, whichever of the event and the check came first."""

from collections.abc import Collection, Iterable, Sequence

from azdrift.lifecycle.change import Status, TrackedChange
from azdrift.lifecycle.writers import (
    SLACK_SECONDS,
    Writer,
    actors_of,
    between,
    caller_of,
    is_action,
    is_person,
    latest_of_each,
    likeliest,
    received_at,
    suspects,
)
from azdrift.model.documents import JsonObject

# A check has usually read Azure this long after its start.
READ_SECONDS = 1.0


def attributed(
    old: Sequence[TrackedChange],
    new: Sequence[TrackedChange],
    writers: Sequence[Writer],
    early: Collection[int],
    *,
    applying: bool,
    some_ended: bool,
) -> list[TrackedChange]:
    """Returns the old changes and then the new, each with its possible writers.

    `early` has the numbers of the events that came before Azure was read. `some_ended` says that Azure undid
    another change since the last check, which one of the writes must account for.
    """
    # Around an apply, a write that an earlier check saw a change of does not explain a later change.
    after = max((change.origin.seen_at for change in old if applying or _waited(change)), default=0.0)
    new = [_written_by(change.with_origin(written_after=after), writers, early) for change in new]
    named = {actor["time"] for change in new for actor in change.origin.writers}
    late = [writer for writer in writers if writer.actor and writer.actor["time"] not in named]
    # A lone write that something else needs is not blamed for a change that was waiting before it.
    unnamed = [change.origin for change in old if not change.origin.writers]
    is_needed = len(late) == 1 and (
        some_ended or any(between(late, origin.unseen_at, origin.seen_at) for origin in unnamed)
    )
    return [*(_with_late(it, writers, [] if is_needed and _waited(it) else late) for it in old), *new]


def _waited(change: TrackedChange) -> bool:
    return change.status is Status.WAITING or (change.is_difference and change.lock is not None)


def _with_late(
    change: TrackedChange, writers: Sequence[Writer], unexplained: Sequence[Writer]
) -> TrackedChange:
    """Adds the writers whose events came only after the check that first saw the change."""
    origin = change.origin
    certain = [writer for writer in writers if writer.time < origin.seen_at]
    # A program that wrote while we were reading may be the apply that the change waits for.
    reading = between(unexplained, origin.unseen_at, origin.seen_at + READ_SECONDS) if change.lock else []
    programs = [writer for writer in reading if writer.actor and not is_person(writer.actor)]
    possible = programs if origin.writers else unexplained
    return _written_by(
        change, between([*certain, *possible], origin.unseen_at, origin.seen_at + SLACK_SECONDS)
    )


def _written_by(
    change: TrackedChange, writers: Iterable[Writer], early: Collection[int] = ()
) -> TrackedChange:
    """Adds those of the writers who can have made the change, and names the likeliest as its author."""
    origin = change.origin
    able = suspects((it for it in writers if it.time >= origin.written_after), change.kind, change.path)
    if not able:
        return change
    # Someone who wrote while we were reading has not necessarily written what we read.
    first = [writer for writer in able if writer.number in early] or able
    # An actor with no writers came from the change history, which knows less than an event does.
    named = origin.actor if origin.writers else None
    actors = [*origin.writers, *actors_of(able)]
    return change.with_origin(
        actor=likeliest([named, *actors_of(first)], change.path) or origin.actor,
        # Actions are kept apart, so that a caller's action does not displace their write.
        writers=latest_of_each(filter(is_action, actors))
        + _first_and_last([actor for actor in actors if not is_action(actor)]),
        received_at=origin.received_at or received_at(first),
    )


def _first_and_last(actors: Sequence[JsonObject]) -> list[JsonObject]:
    """Keeps two writes of each caller, since one who wrote twice may have made two changes."""
    last = latest_of_each(actors)
    first = {caller_of(actor): actor for actor in sorted(actors, key=lambda it: it["time"], reverse=True)}
    return [
        first[caller_of(actor)] for actor in last if first[caller_of(actor)]["time"] < actor["time"]
    ] + last

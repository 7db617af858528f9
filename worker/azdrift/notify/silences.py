"""A silence is a person's order not to notify anyone, between two times, of the findings that it matches."""

import math
import secrets
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from azdrift.ledger import history, silences, standings
from azdrift.ledger.findings import Finding
from azdrift.ledger.history import Entry
from azdrift.ledger.silences import Silence
from azdrift.model.errors import InputError
from azdrift.model.times import timestamp
from azdrift.notify.inputs import matcher_from, signed, with_exact_states
from azdrift.notify.traits import open_findings, traits_of
from azdrift.settings.matchers import Matcher
from azdrift.settings.routes import YEAR

# Within this time, the same request from the same person counts as a second try after a lost answer.
REPEAT_SECONDS = 900.0


def conditions_of(connection: Connection, matcher: Mapping[str, object]) -> Matcher:
    conditions = with_exact_states(connection, matcher_from(matcher))
    if not conditions.is_narrow:
        raise InputError("matcher: would silence everything; give it a condition, such as a state or a type")
    return conditions


def create_silence(
    connection: Connection,
    matcher: Mapping[str, object],
    *,
    author: str,
    reason: str,
    ends_at: float,
    now: float,
    starts_at: float | None = None,
) -> Silence:
    """Creates a silence, or returns the one that the same request has created already."""
    conditions = conditions_of(connection, matcher)
    author, reason = signed(author, reason)
    starts_at = max(now, starts_at or now)
    if math.isnan(ends_at) or ends_at <= now:
        raise InputError("the end of a silence must be in the future")
    if ends_at <= starts_at:
        raise InputError("the end of a silence must be after its start")
    if starts_at > now + YEAR:
        raise InputError("a silence starts at most 366 days from now")
    if ends_at > starts_at + YEAR:
        raise InputError(
            "a silence lasts at most 366 days; for longer, accept the finding or ignore the path"
        )
    stored = conditions.model_dump(mode="json", exclude_defaults=True)
    silence = Silence(f"s_{secrets.token_hex(6)}", stored, author, reason, now, starts_at, ends_at)
    silences.lock(connection)
    for earlier in silences.list_silences(connection, now):
        if _repeats(silence, earlier):
            return earlier
    silences.add(connection, silence)
    details = {"matcher": stored, "from": timestamp(starts_at), "until": timestamp(ends_at)}
    history.add(connection, [Entry(now, silence.id, "created", author, reason, details)])
    begin_silences(connection, now)
    return silence


def _repeats(new: Silence, earlier: Silence) -> bool:
    if (new.matcher, new.author, new.reason) != (earlier.matcher, earlier.author, earlier.reason):
        return False
    if new.is_scheduled(new.created_at) or earlier.is_scheduled(new.created_at):
        return (new.starts_at, new.ends_at) == (earlier.starts_at, earlier.ends_at)
    # A length such as "4 hours" ends later by as much as the second try came later.
    delay = new.starts_at - earlier.starts_at
    is_as_long = abs(new.ends_at - earlier.ends_at - delay) < 0.001
    return new.ends_at == earlier.ends_at or (is_as_long and delay < REPEAT_SECONDS)


def begin_silences(connection: Connection, now: float) -> None:
    """Has the findings under each newly started silence routed again, which puts it on their timelines."""
    for silence in silences.take_begun(connection, now):
        covered = open_findings(connection, Matcher.model_validate(silence.matcher))
        standings.make_due_unless_held(connection, [finding.id for finding in covered], now)


def covering(connection: Connection, findings: Sequence[Finding], now: float) -> list[Silence | None]:
    """Returns the silence that covers each finding, if any. Of several, it is the one that ends last."""
    active = (one for one in silences.list_silences(connection, now) if not one.is_scheduled(now))
    in_force = [(one, Matcher.model_validate(one.matcher)) for one in active]
    return [
        next((silence for silence, matcher in in_force if matcher.covers(traits)), None)
        for traits in map(traits_of, findings)
    ]

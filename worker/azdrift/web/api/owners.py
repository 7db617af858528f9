"""Keeps an operator who is limited to some owners away from the states of all others."""

from collections.abc import Iterable

from fastapi import HTTPException
from sqlalchemy import Connection

from azdrift.compare.patterns import matches
from azdrift.ledger import findings, index
from azdrift.notify.reach import Watched
from azdrift.settings.matchers import Matcher
from azdrift.web.access import ApiCaller


def refusal(operator: ApiCaller) -> HTTPException:
    owners = " and ".join(operator.owners or ())
    return HTTPException(403, f"{operator.name} may act only on the states that are owned by {owners}")


def require(operator: ApiCaller, owners: Iterable[str | None]) -> None:
    if not all(map(operator.may_act_for, owners)):
        raise refusal(operator)


def may_act_on(connection: Connection, operator: ApiCaller, subject: str) -> bool:
    """Tells whether the operator may act on the finding, digest or trouble with this ID.

    A digest, a trouble and an unmanaged resource belong to no owner.
    """
    finding = findings.latest(connection, subject) if operator.owners and subject.isprintable() else None
    return operator.may_act_for(finding.owner if finding else None)


def own_states(connection: Connection, operator: ApiCaller) -> list[str] | None:
    """Returns the keys of the operator's states, or None for an operator with no limit."""
    if operator.owners is None:
        return None
    return [key for key, state in index.all_states(connection).items() if operator.may_act_for(state.owner)]


def confined(connection: Connection, operator: ApiCaller, matcher: Matcher) -> Matcher:
    """Adds the operator's owners to a matcher, so that it never covers another's state, now or later.

    A matcher that covers only what others own, or that names one of their findings, is refused.
    """
    if operator.owners is None:
        return matcher
    reached = Watched(connection).reach(matcher).owners
    theirs = [owner for owner in operator.owners if not matcher.owner or matches(matcher.owner, owner)]
    if matcher.finding or not any(map(operator.may_act_for, reached)):
        require(operator, reached)
    if not theirs:
        raise refusal(operator)
    return matcher.model_copy(update={"owner": tuple(theirs)})


def is_confined(watched: Watched, operator: ApiCaller, matcher: Matcher) -> bool:
    """Tells whether a matcher keeps to the operator's states, as a silence that they may end does."""
    if operator.owners is None or (matcher.owner and all(map(operator.may_act_for, matcher.owner))):
        return True
    reached = watched.reach(matcher).owners if matcher.state or matcher.finding else set()
    return bool(reached) and all(map(operator.may_act_for, reached))

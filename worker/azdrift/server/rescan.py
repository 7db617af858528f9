"""Takes rescans, which are requests through the API or Celery to check something again."""

import secrets
from collections.abc import Sequence

from sqlalchemy import Connection

from azdrift.ledger import due, index, rescans, unmanaged
from azdrift.ledger.database import Ledger
from azdrift.ledger.due import Priority
from azdrift.ledger.rescans import Rescan
from azdrift.model.documents import Json, JsonObject
from azdrift.model.errors import InputError
from azdrift.model.ids import InvalidId, ResourceId
from azdrift.terraform.state_names import short_names

_TARGETS = ("resource_id", "scope", "state")


class NotWatched(InputError):
    """The request names something that no watched state declares."""


class NotPermitted(InputError):
    """The request names only what lies outside the states that it is limited to."""


def request_rescan(
    ledger: Ledger, request: Json, author: str, now: float, only_states: Sequence[str] | None = None
) -> Rescan:
    """Marks what the request names as due, and returns once that is committed. Raises InputError.

    `only_states` limits it to what the states with these keys declare.
    """
    if not (
        isinstance(request, dict)
        and len(request) <= 1
        and all(key in _TARGETS and isinstance(value, str) for key, value in request.items())
    ):
        raise InputError("a rescan takes one of resource_id, scope and state, as text, or {} for everything")
    with ledger.transaction() as connection:
        if "state" in request:
            reach: JsonObject = {"states": _states_named(connection, request["state"])}
            roots = set().union(*(index.roots_of(connection, key) for key in reach["states"]))
        elif request:
            reach, roots = _at(connection, request, now, sweeps=only_states is None)
        else:
            reach, roots = {}, set(due.within(connection, ""))
            if only_states is None:
                unmanaged.bring_forward(connection, None, now)
        if only_states is not None:
            reach["states"] = [key for key in reach.get("states", only_states) if key in only_states]
            roots &= set().union(*(index.roots_of(connection, key) for key in reach["states"]))
            if not (roots or ("root" not in reach and reach["states"])):
                raise NotPermitted
        due.mark(connection, roots, now, Priority.PERSON if "resource_id" in request else Priority.SWEEP)
        rescan = Rescan(f"r_{secrets.token_hex(6)}", author, now, request, reach, len(roots))
        rescans.add(connection, rescan)
    return rescan


def _at(
    connection: Connection, request: JsonObject, now: float, *, sweeps: bool
) -> tuple[JsonObject, set[str]]:
    """Returns the reach and the roots of a `resource_id` or a `scope`.

    With `sweeps`, it also brings the search for unmanaged resources there forward.
    """
    [(key, text)] = request.items()
    try:
        target = ResourceId.parse(text)
    except InvalidId as error:
        raise InputError(f"{key}: {error}") from None
    scope = target.key if key == "scope" else ""
    roots = due.known(connection, [target.root]).union(due.within(connection, scope) if scope else ())
    # What no state declares is looked for by a sweep of its subscription.
    is_watched = target.subscription in unmanaged.watched(connection)
    if sweeps and is_watched and (scope or not roots):
        unmanaged.bring_forward(connection, [target.subscription], now)
    elif not roots:
        raise NotWatched(f"{key}: no watched state declares anything there")
    return {"scope": scope, "root": target.root}, roots


def _states_named(connection: Connection, name: str) -> list[str]:
    """Finds states by the name that findings show or their URL, or else by the end of their path."""
    states = index.all_states(connection).values()
    named = [state.key for state in states if name in (state.name, state.key)] or [
        state.key for state in states if name in short_names(state.key)
    ]
    if not named:
        raise NotWatched("state: no watched state has that name")
    return named

"""Checks what a person gives with a silence or an acceptance."""

import json
from collections.abc import Mapping

from pydantic import ValidationError
from sqlalchemy import Connection

from azdrift.compare.patterns import matches_state
from azdrift.ledger import index
from azdrift.model.errors import InputError
from azdrift.model.wording import cause_of
from azdrift.settings.matchers import Matcher
from azdrift.settings.values import suggest

LONGEST_AUTHOR = 200
LONGEST_REASON = 2000
LONGEST_MATCHER = 20_000


def signed(author: object, reason: object) -> tuple[str, str]:
    """Returns the author and the reason, trimmed. Raises InputError if either is missing or too long."""
    return _text("author", author, LONGEST_AUTHOR), _text("reason", reason, LONGEST_REASON)


def _text(name: str, value: object, longest: int) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{name}: is required, as text")
    if len(value) > longest:
        raise InputError(f"{name}: is longer than the limit of {longest} characters")
    return value.strip()


def matcher_from(given: object) -> Matcher:
    if not isinstance(given, Mapping):
        raise InputError('matcher: must be a table of conditions, such as {"type": "azurerm_subnet"}')
    try:
        matcher = Matcher.model_validate(given)
    except ValidationError as refusal:
        problem = refusal.errors(include_input=False)[0]
        place = "".join(f".{step}" for step in problem["loc"] if isinstance(step, str))
        if problem["type"] == "extra_forbidden":
            place = f": {place[1:81]!r}"
            remedy = suggest(str(problem["loc"][-1])[:80], Matcher.model_fields)
            raise InputError(f"matcher{place} is not a condition; {remedy}") from None
        raise InputError(f"matcher{place if place.isprintable() else ''}: {cause_of(problem)}") from None
    if len(json.dumps(matcher.model_dump())) > LONGEST_MATCHER:
        raise InputError(f"matcher: is longer than the limit of {LONGEST_MATCHER} characters")
    for name, value in given.items():
        # A script's unset variable gives an empty value. Taken as no condition, it would widen the matcher.
        if value in ("", [], (), {}):
            raise InputError(f"matcher.{name}: is empty; give it a value, or leave it out")
    return matcher


def with_exact_states(connection: Connection, matcher: Matcher) -> Matcher:
    """Anchors a `state` pattern that is one watched state's whole name and the ending of another's.

    Whoever copies `network.tfstate` from a list means that state, and not `prod/network.tfstate` as well.
    """
    states = index.all_states(connection).values()

    def exact(pattern: str) -> str:
        fitting = [state.name for state in states if matches_state([pattern], state.name, state.key)]
        if len(fitting) == 1 or not {pattern, f"./{pattern}"}.intersection(fitting):
            return pattern
        return pattern if pattern.startswith(("/", "./")) or "://" in pattern else f"./{pattern}"

    return matcher.model_copy(update={"state": tuple(map(exact, matcher.state))})

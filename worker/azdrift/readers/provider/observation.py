"""Adds to the provider's values what only the gateway saw: ARM's bodies, and the calls that were refused."""

from collections.abc import Mapping

from azdrift.compare.values import members
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject
from azdrift.model.errors import Refused
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Observation, Unread
from azdrift.readers.bodies import failure_of, text
from azdrift.readers.provider.gateway.exchange import Exchange


def observation_of(
    exchange: Exchange, declared: Declared, live: JsonObject, facts: Mapping[str, Json]
) -> Observation:
    """Builds the observation of a resource from the provider's values and the calls that it made.

    Noise rules find the resource's own body in the fact `body`, and every body by its path in `bodies`.
    """
    for path, reason in exchange.unread.items():
        _mark_unread(live, path, reason)
    refusals = (it.failure for call, it in exchange.answers.items() if call.method != "POST")
    if refusal := next((failure for failure in refusals if isinstance(failure, Refused)), None):
        # The provider carried on, and left empty whatever it would have taken from that answer.
        for name, value in live.items():
            if not value and declared.attributes.get(name):
                live[name] = Unread(f"it may come from a call to which {refusal}")
    bodies, failure = exchange.bodies, None
    body = bodies.get(exchange.target.key)
    if body and is_the_object(declared, exchange.target):
        # Services have their own words for a resource at rest, so any other state is compared as it is.
        failure = failure_of(body)
    seen = {"body": body, "bodies": bodies, "disclosed": exchange.disclosed}
    return Observation(live, failure, {**facts, **seen})


def is_the_object(declared: Declared, target: ResourceId) -> bool:
    """Tells a resource from an association or a setting, which borrows the ID of the object that it is on."""
    return text(declared.attributes.get("name")) == target.name.lower() and "://" not in declared.id


def _mark_unread(values: JsonObject, path: str, reason: str) -> None:
    name, _, rest = path.partition(".")
    if rest:
        for member in members(values.get(name)):
            _mark_unread(member, rest, reason)
    elif name in values:
        values[name] = Unread(reason)

"""Finds out who made a resource, and when. Any source may fail, which only leaves the creator unknown."""

from collections.abc import Collection
from itertools import product

from azdrift.arm.client import Arm
from azdrift.events.actors import actor_in_history, actor_named, short_text
from azdrift.logs import log
from azdrift.model.documents import Json, JsonObject
from azdrift.model.errors import ReadFailed
from azdrift.model.times import parse_time
from azdrift.readers.bodies import dig, text

# Resource Graph refuses a query that starts with `union`, so each table takes its own.
_TABLES = ("resourcechanges", "resourcecontainerchanges")
_CREATIONS = "where properties.changeType == 'Create' | project id, properties | order by id asc"
_SUBSCRIPTIONS_A_QUERY = 200
_CLOCK_SLACK = 15.0
# An event's time is when its operation ended, and some creations take this long.
_LONGEST_CREATION = 3600.0


def seconds(value: Json) -> float | None:
    parsed = parse_time(value)
    # Some services give the year 1 for a time that they do not know.
    return parsed.timestamp() if parsed and 2000 < parsed.year < 9000 else None


def created_at(body: JsonObject) -> float | None:
    places = ("createdTime", "systemData.createdAt", "properties.createdOn", "properties.timeCreated")
    return next(filter(None, (seconds(dig(body, at)) for at in places)), None)


def named_in(body: JsonObject) -> JsonObject | None:
    """Returns the creator that the body itself names. A role assignment gives only an object ID."""
    if name := short_text(dig(body, "systemData.createdBy")):
        return actor_named(name, dig(body, "systemData.createdByType"), created_at(body)).to_json()
    if name := short_text(dig(body, "properties.createdBy")):
        actor = actor_named(name, None, created_at(body))
        return actor._replace(id=name, type="user" if "@" in name else "unknown").to_json()
    return None


def could_have_created(actor: JsonObject, body: JsonObject, first_seen: float) -> bool:
    """Tells whether a write was close enough to the creation, since it may be a change to something older."""
    wrote, created = seconds(actor["time"]) or first_seen, created_at(body)
    if created is None:
        return wrote <= first_seen + _CLOCK_SLACK
    return created - _CLOCK_SLACK <= wrote <= created + _LONGEST_CREATION


def from_history(arm: Arm, subscriptions: Collection[str]) -> tuple[dict[str, JsonObject], str | None]:
    """Returns creators by lower-cased ID from Resource Graph, and the reason if a query failed.

    Resource Graph keeps 14 days and trails by minutes.
    """
    found: dict[str, JsonObject] = {}
    ordered, problem = sorted(subscriptions), None
    for start, table in product(range(0, len(ordered), _SUBSCRIPTIONS_A_QUERY), _TABLES):
        try:
            rows = arm.query_graph(ordered[start : start + _SUBSCRIPTIONS_A_QUERY], f"{table} | {_CREATIONS}")
        except ReadFailed as failure:
            problem = str(failure)
            log.warning("no creators from Resource Graph", reason=problem)
            continue
        for row in rows:
            change = dig(row, "properties.changeAttributes")
            actor = actor_in_history(change, seconds(dig(change, "timestamp")))
            if actor and actor.name != "System" and text(dig(row, "properties.changeType")) == "create":
                target = text(dig(row, "properties.targetResourceId"))
                if target not in found or found[target]["time"] < actor.time:
                    found[target] = actor.to_json()
    return found, problem

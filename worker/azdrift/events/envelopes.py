"""Reads an event in either of Event Grid's schemas into the Azure SDK's model for it."""

from datetime import datetime
from typing import Any

from azure.core.messaging import CloudEvent
from azure.eventgrid import EventGridEvent

from azdrift.model.documents import Json, JsonObject, embedded_json, member
from azdrift.model.times import parse_time

Event = EventGridEvent | CloudEvent[Any]


class BadEvent(ValueError):
    """One item of a delivery is no usable event. The message says why."""


def to_event(item: Json) -> Event:
    """Parses an event, or raises BadEvent. The SDK gets only the fields that we use, and checks no other."""
    if not isinstance(item, dict):
        raise BadEvent("it is not a JSON object")
    event: Event
    fields = {name: _text(item, name) for name in ("id", "subject")}
    if event_type := _text(item, "eventType"):
        # `from_dict` would look for each field again in any letter case, which takes a third longer.
        event = EventGridEvent.deserialize(fields | {"eventType": event_type})
        event.event_time = _time(item, "eventTime") or event.event_time
    elif event_type := _text(item, "type"):
        event = CloudEvent.from_dict(fields | {"type": event_type, "source": _text(item, "source")})
        event.time = _time(item, "time")
    else:
        raise BadEvent("it has neither eventType nor type")
    event.data = embedded_json(member(item, "data"))
    return event


def type_of(event: Event) -> str:
    """Returns the type in lower case, since senders differ in their spelling."""
    return (event.type if isinstance(event, CloudEvent) else event.event_type).lower()


def time_of(event: Event) -> datetime | None:
    return event.time if isinstance(event, CloudEvent) else event.event_time


def _text(item: JsonObject, name: str) -> str:
    value = member(item, name)
    return value if isinstance(value, str) else ""


def _time(item: JsonObject, name: str) -> datetime | None:
    """Reads a time in the SDK's place, since the SDK refuses a whole event whose time it cannot read."""
    moment = parse_time(_text(item, name))
    return moment if moment and 1970 < moment.year < 9000 else None

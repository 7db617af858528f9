"""Both Event Grid schemas, as the SDK's models, built by constructor: `from_dict` is 20 times slower."""

from datetime import UTC, datetime
from typing import Any

from azure.core.messaging import CloudEvent
from azure.eventgrid import EventGridEvent

from azdrift.model.documents import Json, embedded_json, member

Event = EventGridEvent | CloudEvent[Any]


class BadEvent(ValueError):
    pass


class _Received(EventGridEvent):
    def __init__(self, **fields: Any) -> None:
        # The SDK draws an ID and reads the clock even when given both, which slows all intake by a tenth.
        super(EventGridEvent, self).__init__(**fields)


def to_event(item: Json) -> Event:
    if not isinstance(item, dict):
        raise BadEvent("it is not a JSON object")
    event_id, subject = _text(member(item, "id")), _text(member(item, "subject"))
    data = embedded_json(member(item, "data"))
    if event_type := _text(member(item, "eventType")):
        return _Received(
            subject=subject,
            event_type=event_type,
            data=data,
            data_version=_text(item.get("dataVersion")),
            id=event_id,
            topic=_text(item.get("topic")),
            event_time=_time(member(item, "eventTime")),
        )
    if event_type := _text(member(item, "type")):
        return CloudEvent(
            _text(item.get("source")),
            event_type,
            id=event_id,
            subject=subject,
            data=data,
            time=_time(member(item, "time")),
        )
    raise BadEvent("it has neither eventType nor type")


def type_of(event: Event) -> str:
    return (event.type if isinstance(event, CloudEvent) else event.event_type).lower()


def time_of(event: Event) -> datetime | None:
    return event.time if isinstance(event, CloudEvent) else event.event_time


def _text(value: Json) -> str:
    return value if isinstance(value, str) else ""


def _time(value: Json) -> datetime | None:
    """A time that cannot be read costs the event only its time."""
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    if not 1970 < moment.year < 9000:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

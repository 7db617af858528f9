"""Sorts the events of one request into writes, events that need no check, and items that are no event."""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from azure.eventgrid import SystemEventNames

from azdrift.events.actors import actor_of, short_text
from azdrift.events.envelopes import BadEvent, Event, time_of, to_event, type_of
from azdrift.model.documents import MAX_DEPTH, DocumentError, TooLarge, deeper_than, member, parse_json
from azdrift.model.events import OWN_CORRELATION_ID, Rejected, Write
from azdrift.model.ids import InvalidId, ResourceId, without_role_scope

# Event Grid sends at most 5,000 events and about 1 MB at a time.
MAX_BYTES = 16 * 1024 * 1024
MAX_EVENTS = 20_000
# This is above the limit for one event, so that an event which is too deep costs only itself.
MAX_BODY_DEPTH = 500


def _types(*names: SystemEventNames) -> frozenset[str]:
    return frozenset(name.value.lower() for name in names)


_VALIDATIONS = _types(SystemEventNames.EventGridSubscriptionValidationEventName)
_BLOB_CHANGES = _types(
    SystemEventNames.StorageBlobCreatedEventName, SystemEventNames.StorageBlobDeletedEventName
)
_WRITES = _types(
    SystemEventNames.ResourceWriteSuccessEventName,
    SystemEventNames.ResourceWriteFailureEventName,
    SystemEventNames.ResourceWriteCancelEventName,
    SystemEventNames.ResourceNotificationsResourceManagementCreatedOrUpdatedEventName,
)
_DELETES = _types(
    SystemEventNames.ResourceDeleteSuccessEventName,
    SystemEventNames.ResourceDeleteFailureEventName,
    SystemEventNames.ResourceDeleteCancelEventName,
    SystemEventNames.ResourceNotificationsResourceManagementDeletedEventName,
)
_ACTIONS = _types(
    SystemEventNames.ResourceActionSuccessEventName,
    SystemEventNames.ResourceActionFailureEventName,
    SystemEventNames.ResourceActionCancelEventName,
)
# An operation that failed or was cancelled may still have changed something.
_CHANGES = _WRITES | _DELETES | _ACTIONS
# These actions only read. Terraform makes some at each refresh, and so do our own readers.
_READ_LIKE = re.compile(
    r"list|get|read|retrieve|fetch|query|search|export|validate|whatif|preview|effective"
    r"|check(?!out)|sharedkeys$|publishxml$|generateuserdelegationkey$"
)
_TAGS = "/providers/microsoft.resources/tags/default"


@dataclass
class Delivery:
    """The events of one request or queue message, sorted by what is to be done with them."""

    writes: list[Write] = field(default_factory=list)
    rejected: list[Rejected] = field(default_factory=list)
    ignored: int = 0
    # The URLs of blobs that were written or deleted, any of which may be a state. They count as ignored.
    blobs: set[str] = field(default_factory=set)
    validation_code: str | None = None

    @classmethod
    def joined(cls, parts: "Sequence[Delivery]") -> "Delivery":
        return cls(
            writes=[write for part in parts for write in part.writes],
            rejected=[item for part in parts for item in part.rejected],
            ignored=sum(part.ignored for part in parts),
            blobs=set().union(*(part.blobs for part in parts)),
        )


def parse_delivery(body: bytes, now: float) -> Delivery:
    """Parses a request's body. Raises DocumentError only when the body as a whole is unusable."""
    try:
        document, shallow = parse_json(body), True
    except DocumentError:
        document, shallow = parse_json(body, MAX_BODY_DEPTH), False
    if not isinstance(document, dict | list):
        raise DocumentError("is neither an event nor a list of events")
    items = document if isinstance(document, list) else [document]
    if len(items) > MAX_EVENTS:
        raise TooLarge(f"holds more than the limit of {MAX_EVENTS} events")
    delivery = Delivery()
    for index, item in enumerate(items):
        try:
            if not shallow and deeper_than(item, MAX_DEPTH):
                raise BadEvent(f"it is nested more than {MAX_DEPTH} levels deep")
            event = to_event(item)
            if (event_type := type_of(event)) in _VALIDATIONS:
                delivery.validation_code = _validation_code(event)
            elif write := _write(event, event_type, now):
                delivery.writes.append(write)
            else:
                delivery.ignored += 1
                if event_type in _BLOB_CHANGES and isinstance(url := member(event.data, "url"), str):
                    delivery.blobs.add(url)
        except BadEvent as problem:
            delivery.rejected.append(Rejected(index, short_text(member(item, "id")), str(problem)))
    return delivery


def parse_message(text: str, now: float) -> Delivery:
    """Parses a queue's message. Event Grid writes base64, and a person or a script often plain JSON."""
    try:
        body = base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        body = text.encode(errors="replace")
    return parse_delivery(body, now)


def _validation_code(event: Event) -> str:
    code = member(event.data, "validationCode")
    if not isinstance(code, str):
        raise BadEvent("it asks for validation, and has no validationCode")
    return code


def _write(event: Event, event_type: str, now: float) -> Write | None:
    """Returns the write that an event reports, or None if the event cannot have changed a resource."""
    if event_type not in _CHANGES:
        return None
    operation = (short_text(member(event.data, "operationName")) or "").lower()
    verb = operation.removesuffix("/action").rpartition("/")[2]
    if event_type in _ACTIONS and (_READ_LIKE.match(verb) or _is_our_own(event)):
        return None
    target = _target(event)
    on_tags = target.key.endswith(_TAGS)
    if on_tags and len(target.pairs) > 2:
        target = ResourceId(target.pairs[:-2])
    tags_only = on_tags or operation.startswith("microsoft.resources/tags/")
    moment = time_of(event)
    time = moment.timestamp() if moment else now
    actor = actor_of(event.data, time)
    event_id, key = short_text(event.id) or "", target.key
    identity = (event_id, event_type, key, time, actor and actor.name)
    return Write(
        event_id=event_id,
        fingerprint=hashlib.sha256(ascii(identity).encode()).hexdigest()[:32],
        time=time,
        target=key,
        root=target.root,
        reaches_members=not tags_only and (event_type in _DELETES or verb == "moveresources"),
        tags_only=tags_only,
        succeeded=not event_type.endswith(("failure", "cancel")),
        actor=actor,
    )


def _is_our_own(event: Event) -> bool:
    return (short_text(member(event.data, "correlationId")) or "").lower() == OWN_CORRELATION_ID


def _target(event: Event) -> ResourceId:
    problem = InvalidId("it has no subject")
    # A subject sometimes ends in the action's verb, so it is the last resort.
    names = member(event.data, "resourceUri"), member(member(event.data, "resourceInfo"), "id"), event.subject
    for candidate in filter(None, names):
        try:
            target = ResourceId.parse(candidate)
            names_a_role = target.pairs[-1][0].lower() == "roledefinitions"
            return ResourceId.parse(without_role_scope(str(target))) if names_a_role else target
        except InvalidId as error:
            problem = error
    raise BadEvent(f"it names no resource: {problem}")

"""Checks that events can reach azdrift, and that they do."""

from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from azdrift.arm.client import Arm
from azdrift.arm.queues import BATCH, Queue
from azdrift.doctor.results import Check, Result, attempt, attempt_each, command, safe_message
from azdrift.doctor.storage import StorageFixes, account_lookup
from azdrift.model.documents import JsonObject, member
from azdrift.model.errors import InputError
from azdrift.model.storage import StorageUrl
from azdrift.model.times import timestamp
from azdrift.server.ingest.pull import queue_at
from azdrift.server.ingest.senders import token_verifier
from azdrift.settings.schema import Settings
from azdrift.states.backends import Backends

# A quiet subscription can go a weekend without a write.
QUIET_DAYS = 3

_HOST = "https://YOUR_HOST"
_GRID, _VERSION = "providers/Microsoft.EventGrid", "2022-06-15"
_TOPIC_TYPES = ("microsoft.resources.", "microsoft.resourcenotifications.resources")


def check_intake(
    settings: Settings, environment: Mapping[str, str], fixes: StorageFixes, timeout: float
) -> tuple[StorageUrl | None, list[Result]]:
    """Checks the event queue and the token settings. Returns the queue's URL along with the results."""
    results, check, url = [], Check("queue"), None
    if not settings.event_queue:
        results.append(check.skipped("`event_queue` is not set, so events must come by webhook"))
    else:
        try:
            queue = queue_at(settings.event_queue.get_secret_value(), Backends(settings, environment))
        except InputError as error:
            results.append(check.failed(error, "Set it to https://ACCOUNT.queue.core.windows.net/QUEUE."))
        else:
            url = queue.url
            results.append(_peek(queue, fixes, timeout))
    if settings.event_audience:
        try:
            token_verifier(settings, environment)
        except InputError as error:
            results.append(Check("settings", "event_audience").failed(error, "Set `event_tenant`."))
    return url, results


def _peek(queue: Queue, fixes: StorageFixes, timeout: float) -> Result:
    check, waiting = Check("queue", str(queue.url)), attempt(queue.peek, timeout)
    if isinstance(waiting, Exception):
        return fixes.failure(check, waiting, queue.url, "See that `event_queue` is a Storage Queue's URL.")
    if waiting >= BATCH:
        return check.warning(
            f"{BATCH} or more messages wait", "See that `azdrift serve` runs, and read its log."
        )
    return check.ok(f"can be read; messages waiting: {waiting}")


def check_last_events(
    subscriptions: Sequence[str], heard: Mapping[str, float] | None, now: float
) -> list[Result]:
    if heard is None:
        return [Check("last-event").skipped("there is no ledger that could tell")]
    fix = "Change a tag there, and look again. Until events arrive, only sweeps find its drift."
    results = []
    for name in subscriptions:
        check = Check("last-event", name)
        if name not in heard:
            results.append(check.warning("no event has ever arrived", fix))
        elif heard[name] < now - QUIET_DAYS * 86400:
            results.append(check.warning(f"none has arrived since {timestamp(heard[name])}", fix))
        else:
            results.append(check.ok(f"arrived at {timestamp(heard[name])}"))
    return results


def check_wiring(
    arm: Arm, subscriptions: Sequence[str], queue: StorageUrl | None, settings: Settings, timeout: float
) -> list[Result]:
    """Checks that each subscription has an Event Grid subscription that sends its events to azdrift."""
    found = attempt_each(lambda name: _event_subscriptions(arm, name), subscriptions, timeout)
    results = []
    for name, wired in zip(subscriptions, found, strict=True):
        check = Check("event-grid", name)
        if isinstance(wired, Exception):
            cause = f"its event subscriptions could not be listed: {safe_message(wired)}"
            results.append(check.skipped(cause))
            continue
        ours = [one for one in wired if _leads_here(one, queue)]
        if working := [one for one in ours if _property(one, "provisioningState") in ("", "succeeded")]:
            results.append(check.ok(f"{working[0].get('name')} sends its events to {_target(queue)}"))
            continue
        cause = f"no event subscription sends its events to {_target(queue)}"
        if ours:
            cause = f"{ours[0].get('name')} is not active: {_property(ours[0], 'provisioningState')}"
        fix = "`serve` needs one to find drift between sweeps; `scan` does not. Use deploy/terraform, or:"
        # Only a queue shows that events are expected, and by which way.
        report = check.failed if queue else check.warning
        results.append(report(cause, fix, _creation(name, queue, settings)))
    return results


def _event_subscriptions(arm: Arm, subscription: str) -> list[JsonObject]:
    """Lists the event subscriptions on a subscription or its groups, also those on system topics."""
    base = f"/subscriptions/{subscription}/{_GRID}"
    listed = arm.list(f"{base}/eventSubscriptions", _VERSION)
    found = [one for one in listed if "/providers/" not in _property(one, "topic")]
    for topic in arm.list(f"{base}/systemTopics", _VERSION):
        if _property(topic, "topicType").startswith(_TOPIC_TYPES):
            found += arm.list(f"{topic['id']}/eventSubscriptions", _VERSION)
    return found


def _leads_here(subscription: JsonObject, queue: StorageUrl | None) -> bool:
    properties = member(subscription, "properties")
    destination = member(member(properties, "deliveryWithResourceIdentity") or properties, "destination")
    if urlsplit(_property(destination, "endpointBaseUrl")).path.rstrip("/").endswith("/events"):
        return True
    account = _property(destination, "resourceId").rpartition("/")[2]
    name = _property(destination, "queueName")
    return queue is not None and account == queue.account and name == queue.container


def _property(body: JsonObject, name: str) -> str:
    return str(member(member(body, "properties"), name) or "").lower()


def _target(queue: StorageUrl | None) -> str:
    return "the queue or to /events" if queue else "/events"


def _creation(subscription: str, queue: StorageUrl | None, settings: Settings) -> str:
    source = ("--source-resource-id", f"/subscriptions/{subscription}")
    create = command("az", "eventgrid", "event-subscription", "create", "--name", "azdrift", *source)
    if queue:
        endpoint = account_lookup(queue, f"/queueservices/default/queues/{queue.container}")
        return f"{create} --endpoint-type storagequeue --endpoint {endpoint}"
    return f"{create} {command('--endpoint', f'{settings.public_url or _HOST}/events?code=EVENT_SECRET')}"

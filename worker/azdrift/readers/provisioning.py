"""Reads from a body's `provisioningState` whether a write is under way, or has failed."""

from azdrift.model.documents import Json, JsonObject, objects
from azdrift.model.errors import ReadFailed
from azdrift.readers.bodies import dig, text

STATE = "properties.provisioningState"
_FAILED = ("failed", "canceled", "cancelled")


def failure_of(body: JsonObject) -> str | None:
    """Returns Azure's error if provisioning failed or was cancelled, and None in any other state."""
    state = dig(body, STATE)
    if text(state) not in _FAILED:
        return None
    return ": ".join([f"provisioning state {state}", *_error_lines(dig(body, "properties.error"))])


def settled_failure(body: JsonObject) -> str | None:
    """Returns Azure's error, if any, once provisioning has ended.

    Until then it raises a transient ReadFailed, since the body shows values that may never take effect.
    """
    state = dig(body, STATE)
    if text(state) not in ("", "succeeded", *_FAILED):
        raise ReadFailed(f"it is still provisioning ({str(state)[:40]})", transient=True)
    return failure_of(body)


def _error_lines(error: Json) -> list[str]:
    own = [str(part) for part in (dig(error, "code"), dig(error, "message")) if part]
    return own + [line for detail in objects(dig(error, "details")) for line in _error_lines(detail)]

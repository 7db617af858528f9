"""A scale set's instance count may move by itself."""

from dataclasses import replace

from azdrift.compare.schema import NoiseRule
from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed, Refused
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Observation, Unread
from azdrift.readers.bodies import dig, text
from azdrift.readers.sources import Reading

_SETTINGS = "providers/Microsoft.Insights/autoscaleSettings"
_API = "2022-10-01"

AUTOSCALED = NoiseRule(
    "autoscaled",
    "The count is within the bounds of an enabled autoscale setting.",
    lambda difference, facts: any(
        least <= (difference.live or 0) <= most for least, most in facts.get("autoscale_bounds", ())
    ),
)


def with_autoscale_bounds(
    reading: Reading, scale_set: ResourceId, declared: JsonObject, seen: Observation
) -> Observation:
    if seen.values is None or (seen.values["instances"] or 0) == (declared.get("instances") or 0):
        return seen
    try:
        settings = _settings_of(reading, scale_set)
    except ReadFailed as failure:
        if failure.transient:
            raise
        unread = Unread(f"the count differs, but autoscale settings could not be listed: {failure}")
        return replace(seen, values=seen.values | {"instances": unread})
    # Any profile will do: a count lingers after its profile's hours end, and schedules need a clock.
    bounds = [
        [int(dig(capacity, "minimum")), int(dig(capacity, "maximum"))]
        for setting in settings
        if dig(setting, "properties.enabled")
        for capacity in dig(setting, "properties.profiles[].capacity")
    ]
    return replace(seen, facts={"autoscale_bounds": bounds})


def _settings_of(reading: Reading, scale_set: ResourceId) -> list[JsonObject]:
    def within(scope: str) -> list[JsonObject]:
        return [
            setting
            for setting in reading.list(f"{scope}/{_SETTINGS}", _API)
            if text(dig(setting, "properties.targetResourceUri")).rstrip("/") == scale_set.key
        ]

    subscription = f"/subscriptions/{scale_set.subscription}"
    try:
        return within(subscription)
    except Refused:
        # A role on the group may still show it. Azure allows a resource only one setting.
        if found := within(f"{subscription}/resourceGroups/{scale_set.resource_group}"):
            return found
        raise

"""Service plans."""

import re
from dataclasses import replace

from azdrift.compare.schema import NoiseRule
from azdrift.model.documents import Json, JsonObject
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Observation
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.app_service.pieces import WEB_API
from azdrift.readers.builtin.common import LOCATION, TAGS, caseless, in_the_id
from azdrift.readers.builtin.compute.autoscale import AUTOSCALED, with_autoscale_bounds
from azdrift.readers.fields import Field
from azdrift.readers.sources import Endpoint, Reading
from azdrift.readers.types import ResourceType

_CONSUMPTION = re.compile(r"(y|fc)\d")
_ELASTIC = re.compile(r"(ep|ws)\d")
_PREMIUM = re.compile(r"p\dm?v\d")


def _scales_itself(plan: JsonObject) -> bool:
    sku, most = text(plan["sku_name"]), plan["maximum_elastic_worker_count"]
    if _CONSUMPTION.match(sku):
        return True
    elastic = _ELASTIC.match(sku) or plan["premium_plan_auto_scale_enabled"]
    return bool(elastic) and (not most or (plan["worker_count"] or 0) <= most)


ELASTIC_WORKERS = NoiseRule(
    "elastic-workers",
    "The plan adds and removes workers by itself, up to its maximum.",
    lambda difference, _: _scales_itself(difference.live_block),
)


class _Plan(ResourceType):
    def observe(self, reading: Reading, resource: ResourceId, declared: JsonObject) -> Observation:
        seen = super().observe(reading, resource, declared)
        if seen.values is None or "worker_count" not in declared or _scales_itself(seen.values):
            return seen
        # Autoscale settings treat a plan's workers as they do a scale set's instances.
        count = Observation({"instances": seen.values["worker_count"]})
        count = with_autoscale_bounds(reading, resource, {"instances": declared["worker_count"]}, count)
        workers = (count.values or {})["instances"]
        return replace(seen, values=seen.values | {"worker_count": workers}, facts=count.facts)


def _operating_system(properties: Json) -> str:
    if dig(properties, "reserved"):
        return "Linux"
    return "WindowsContainer" if dig(properties, "hyperV") else "Windows"


def _premium_scaling(plan: Json) -> bool:
    """Elastic plans set the same flag, which the provider reads only for premium ones."""
    return bool(dig(plan, "properties.elasticScaleEnabled") and _PREMIUM.match(text(dig(plan, "sku.name"))))


TYPES = (
    _Plan(
        names=("azurerm_service_plan",),
        source=Endpoint(WEB_API),
        fields=(
            LOCATION,
            TAGS,
            caseless("sku_name", "sku.name"),
            Field("worker_count", "sku.capacity", noise=(ELASTIC_WORKERS, AUTOSCALED)),
            caseless("os_type", "properties", convert=_operating_system),
            caseless("app_service_environment_id", "properties.hostingEnvironmentProfile.id"),
            Field("maximum_elastic_worker_count", "properties.maximumElasticWorkerCount"),
            Field("per_site_scaling_enabled", "properties.perSiteScaling"),
            Field("premium_plan_auto_scale_enabled", "", convert=_premium_scaling),
            Field("zone_balancing_enabled", "properties.zoneRedundant"),
        ),
        not_compared=in_the_id(),
    ),
)

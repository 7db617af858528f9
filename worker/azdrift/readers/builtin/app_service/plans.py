"""Declares service plans."""

import re

from azdrift.model.documents import Json
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.app_service.pieces import WEB_API
from azdrift.readers.builtin.common import LOCATION, TAGS, caseless
from azdrift.readers.fields import Field
from azdrift.readers.sources import Endpoint
from azdrift.readers.types import ResourceType

_PREMIUM = re.compile(r"p\dm?v\d")


def _operating_system(properties: Json) -> str:
    if dig(properties, "reserved"):
        return "Linux"
    return "WindowsContainer" if dig(properties, "hyperV") else "Windows"


def _premium_scaling(plan: Json) -> bool:
    """Reads the flag for premium plans only, as the provider does, since elastic plans set it too."""
    return bool(dig(plan, "properties.elasticScaleEnabled") and _PREMIUM.match(text(dig(plan, "sku.name"))))


TYPES = (
    ResourceType(
        names=("azurerm_service_plan",),
        source=Endpoint(WEB_API),
        fields=(
            LOCATION,
            TAGS,
            caseless("sku_name", "sku.name"),
            Field("worker_count", "sku.capacity"),
            caseless("os_type", "properties", convert=_operating_system),
            caseless("app_service_environment_id", "properties.hostingEnvironmentProfile.id"),
            Field("maximum_elastic_worker_count", "properties.maximumElasticWorkerCount"),
            Field("per_site_scaling_enabled", "properties.perSiteScaling"),
            Field("premium_plan_auto_scale_enabled", "", convert=_premium_scaling),
            Field("zone_balancing_enabled", "properties.zoneRedundant"),
        ),
    ),
)

"""Declares public IP addresses."""

from azdrift.compare.schema import Shape
from azdrift.model.documents import Json, objects
from azdrift.readers.api_versions import NETWORK_API
from azdrift.readers.bodies import dig
from azdrift.readers.builtin.common import EDGE_ZONE, LOCATION, TAGS, caseless
from azdrift.readers.fields import Field
from azdrift.readers.sources import Endpoint
from azdrift.readers.types import ResourceType


def _ip_tags(tags: Json) -> Json:
    return {str(kind): dig(tag, "tag") for tag in objects(tags) if (kind := dig(tag, "ipTagType"))}


def _availability_zone(zones: Json) -> Json:
    return "Zone-Redundant" if len(zones) > 1 else next(iter(zones), None)


TYPES = (
    ResourceType(
        names=("azurerm_public_ip",),
        source=Endpoint(NETWORK_API),
        fields=(
            LOCATION,
            EDGE_ZONE,
            TAGS,
            # Beside `availability_zone`, azurerm 2 leaves `zones` empty for a zone-redundant address.
            Field("zones", "zones", shape=Shape.SET, superseded_by="availability_zone"),
            caseless("availability_zone", "zones", convert=_availability_zone, default="No-Zone"),
            caseless("sku", "sku.name", default="Basic"),
            caseless("sku_tier", "sku.tier", default="Regional"),
            caseless("allocation_method", "properties.publicIPAllocationMethod"),
            caseless("ip_version", "properties.publicIPAddressVersion", default="IPv4"),
            Field("idle_timeout_in_minutes", "properties.idleTimeoutInMinutes", default=4),
            Field("ip_tags", "properties.ipTags", shape=Shape.MAP, convert=_ip_tags, keys_ignore_case=True),
            caseless("public_ip_prefix_id", "properties.publicIPPrefix.id"),
            caseless("domain_name_label", "properties.dnsSettings.domainNameLabel"),
            caseless("domain_name_label_scope", "properties.dnsSettings.domainNameLabelScope"),
            caseless("reverse_fqdn", "properties.dnsSettings.reverseFqdn"),
            caseless(
                "ddos_protection_mode",
                "properties.ddosSettings.protectionMode",
                default="VirtualNetworkInherited",
            ),
            caseless("ddos_protection_plan_id", "properties.ddosSettings.ddosProtectionPlan.id"),
        ),
    ),
)

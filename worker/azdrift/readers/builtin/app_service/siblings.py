"""Declares the resources that own one property of an app or a slot. Most of them borrow its ID."""

from azdrift.model.documents import JsonObject
from azdrift.model.ids import ResourceId
from azdrift.readers.bodies import dig
from azdrift.readers.builtin.app_service.pieces import SITE, WEB_API
from azdrift.readers.builtin.common import caseless
from azdrift.readers.sources import Reading
from azdrift.readers.types import Owner, ResourceType

SOURCE_CONTROL = "properties.sourceControl"
_SUBNET = "properties.virtualNetworkSubnetId"


class _Integration:
    """Finds a site's subnet, which Azure shows in a child and, in newer API versions, in the site itself."""

    def fetch(self, reading: Reading, resource: ResourceId) -> JsonObject | None:
        connection = reading.get(f"{resource}/networkConfig/virtualNetwork", WEB_API)
        subnet = dig(connection, "properties.subnetResourceId") or dig(SITE.fetch(reading, resource), _SUBNET)
        return {"subnet": subnet} if subnet else None


TYPES = (
    ResourceType(
        names=(
            "azurerm_app_service_virtual_network_swift_connection",
            "azurerm_app_service_slot_virtual_network_swift_connection",
        ),
        source=_Integration(),
        # Its ID is the site's, followed by `/config/virtualNetwork`.
        target=lambda attributes: str(attributes.get("id")).rsplit("/", 2)[0],
        owns=(_SUBNET,),
        fields=(caseless("subnet_id", "subnet"),),
    ),
    Owner(
        names=("azurerm_app_service_source_control", "azurerm_app_service_source_control_slot"),
        owns=(SOURCE_CONTROL,),
    ),
    Owner(
        names=(
            "azurerm_web_app_active_slot",
            "azurerm_function_app_active_slot",
            "azurerm_app_service_active_slot",
        ),
        owns=("properties.slotSwapStatus",),
    ),
)

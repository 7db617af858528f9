"""Declares resource groups."""

from azdrift.readers.api_versions import GROUP_API
from azdrift.readers.builtin.common import LOCATION, TAGS, caseless
from azdrift.readers.sources import Endpoint
from azdrift.readers.types import ResourceType

TYPES = (
    ResourceType(
        names=("azurerm_resource_group",),
        source=Endpoint(GROUP_API),
        fields=(LOCATION, TAGS, caseless("managed_by", "managedBy")),
    ),
)

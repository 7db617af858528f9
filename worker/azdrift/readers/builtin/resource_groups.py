"""Declares resource groups."""

from azdrift.readers.builtin.common import LOCATION, TAGS, caseless
from azdrift.readers.sources import Endpoint
from azdrift.readers.types import ResourceType

TYPES = (
    ResourceType(
        names=("azurerm_resource_group",),
        source=Endpoint("2023-07-01"),
        fields=(LOCATION, TAGS, caseless("managed_by", "managedBy")),
    ),
)

"""Declares route tables and their routes."""

from azdrift.compare.noise import LETTER_CASE
from azdrift.readers.api_versions import NETWORK_API
from azdrift.readers.builtin.common import LOCATION, TAGS, Children, caseless, negated
from azdrift.readers.fields import Field
from azdrift.readers.sources import Embedded, Endpoint
from azdrift.readers.types import ResourceType
from azdrift.rules.normalisers import HOST_PREFIX

TABLE = Endpoint(NETWORK_API)

_NO_PROPAGATION = "properties.disableBgpRoutePropagation"

_ROUTE_FIELDS = (
    # A service tag can stand in place of a prefix.
    Field("address_prefix", "properties.addressPrefix", normalisers=(LETTER_CASE, HOST_PREFIX)),
    caseless("next_hop_type", "properties.nextHopType"),
    caseless("next_hop_in_ip_address", "properties.nextHopIpAddress"),
)

TYPES = (
    ResourceType(
        names=("azurerm_route_table",),
        source=TABLE,
        fields=(
            LOCATION,
            TAGS,
            negated("bgp_route_propagation_enabled", _NO_PROPAGATION),
            Field(
                "disable_bgp_route_propagation",
                _NO_PROPAGATION,
                superseded_by="bgp_route_propagation_enabled",
            ),
            Children(
                "route",
                "properties.routes",
                (caseless("name", "name"), *_ROUTE_FIELDS),
                collection="routes",
            ),
        ),
    ),
    ResourceType(
        names=("azurerm_route",),
        source=Embedded(TABLE, "properties.routes"),
        fields=_ROUTE_FIELDS,
    ),
)

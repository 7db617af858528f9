"""Declares a storage account's firewall, which is a block of the account or a resource of its own."""

from azdrift.compare.noise import LETTER_CASE
from azdrift.compare.schema import Shape
from azdrift.readers.bodies import text
from azdrift.readers.builtin.common import caseless, caseless_set
from azdrift.readers.fields import Field, Fields, Nested
from azdrift.rules.normalisers import HOST_PREFIX

FIREWALL = "properties.networkAcls"


def firewall_fields(at: str = "") -> Fields:
    """Declares the firewall. Its defaults make an absent block equal to a firewall that was never set."""
    return (
        caseless("default_action", f"{at}defaultAction", default="Allow"),
        caseless_set(
            "bypass",
            f"{at}bypass",
            convert=lambda words: text(words) and [word.strip() for word in words.split(",")],
            default=["AzureServices"],
        ),
        Field("ip_rules", f"{at}ipRules[].value", shape=Shape.SET, normalisers=(LETTER_CASE, HOST_PREFIX)),
        caseless_set("virtual_network_subnet_ids", f"{at}virtualNetworkRules[].id"),
        Nested(
            "private_link_access",
            f"{at}resourceAccessRules",
            (caseless("endpoint_resource_id", "resourceId"), caseless("endpoint_tenant_id", "tenantId")),
            key="endpoint_resource_id",
        ),
    )

"""Tells whether a Terraform ID names an ARM object that is this resource and no other."""

from azdrift.model.declared import Declared
from azdrift.model.ids import ResourceId
from azdrift.readers.bodies import text
from azdrift.readers.registry import NO_ARM_ID

NOT_SERVED = "its ID is not one that ARM serves"
_BORROWED = "its ID may be that of another resource"

# azurerm makes up IDs below these types for parts of a body, and for what only a data plane serves.
_VIRTUAL_CHILDREN = {
    "aad/domainservices": "initialreplicasetid replicasets trusts",
    "apimanagement/service": "customdomains",
    "app/containerapps": "customdomainname",
    "batch/batchaccounts/pools": "jobs",
    "cdn/profiles": "associations",
    "compute/virtualmachines": "datadisks",
    "containerregistry/registries/tokens": "passwords",
    "desktopvirtualization/hostpools": "registrationinfo",
    "devices/iothubs": "endpoints enrichments fallbackroute iothubkeys routes",
    "insights/components": "analyticsitems myanalyticsitems smartdetectionrule",
    "iotcentral/iotapps": "organizations",
    "keyvault/vaults": "objectid",
    "logic/workflows": "actions triggers",
    "network/azurefirewalls": "applicationrulecollections natrulecollections networkrulecollections",
    "network/frontdoors": "customhttpsconfiguration",
    "network/ipgroups": "cidrs",
    "network/loadbalancers": "inboundnatpools",
    "network/loadbalancers/backendaddresspools": "addresses",
    "network/virtualhubs/hubroutetables": "routes",
    "network/virtualnetworks": "dnsservers",
    "storagecache/caches": "cacheaccesspolicies",
    "streamanalytics/streamingjobs": "schedule",
    "synapse/workspaces": "linkedservices managedvirtualnetworks",
}
_VIRTUAL = tuple(
    f"microsoft.{parent}/{child}/"
    for parent, children in _VIRTUAL_CHILDREN.items()
    for child in children.split()
)


def why_not_plain(declared: Declared) -> str | None:
    """Says why a GET of the resource's ID would not show the resource, or returns None if it would."""
    if declared.id.startswith("https://"):
        return "it lives in a data plane, which only the provider reads"
    if not (resource := ResourceId.try_parse(declared.id)):
        return NO_ARM_ID
    joined = any(mark in declared.id for mark in ("|", "?", ";/"))
    if joined or str(resource) != declared.id.rstrip("/") or not resource.arm_type.partition("/")[2]:
        return NOT_SERVED
    if f"{resource.arm_type}/".startswith(_VIRTUAL):
        return NOT_SERVED
    return None if _is_own(declared, resource) else _BORROWED


def _is_own(declared: Declared, resource: ResourceId) -> bool:
    attributes = declared.attributes
    if text(attributes.get("name")) == resource.name.lower() or attributes.get("location"):
        return True
    if any(
        text(value) == resource.key
        for name, value in attributes.items()
        if name != "id" and name != "resource_manager_id"
    ):
        return False
    # With no name to go by, the type must be named for the collection, as `..._policy` is for `policies`.
    word = declared.type.removesuffix("_v2").rpartition("_")[2]
    return word.removesuffix("y") in resource.pairs[-1][0].lower() or "tags" in attributes

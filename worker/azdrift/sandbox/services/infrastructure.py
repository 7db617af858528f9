"""Machines, scale sets, container services, and the networks that they run in."""

from azdrift.sandbox.messages import JsonBody
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.services.quirks import DOMAIN, KEY, Quirks, answer, computed
from azdrift.sandbox.store import BodyStore
from azdrift.sandbox.trees import dig, merged, objects

_EXTENSION_SECRETS = ("properties.protectedSettings",)
_RUNNING = {"statuses": [{"code": "ProvisioningState/succeeded"}, {"code": "PowerState/running"}]}


def _drop_empty_capabilities(store: BodyStore, path: ArmPath, body: JsonBody) -> None:
    """Removes an empty capabilities object, which azurerm always sends but does not expect back."""
    if body["properties"].get("additionalCapabilities") == {}:
        del body["properties"]["additionalCapabilities"]


def _keep_unsent_properties(store: BodyStore, path: ArmPath, extension: JsonBody) -> None:
    """Keeps what a PUT of a scale set's extension leaves out, since azurerm sends only what changed."""
    current = dig(store.get(path), "properties")
    if isinstance(current, dict) and "publisher" not in extension["properties"]:
        extension["properties"] = merged(current, extension["properties"])


def _make_node_pools(store: BodyStore, path: ArmPath, cluster: JsonBody) -> None:
    for profile in objects(dig(cluster, "properties.agentPoolProfiles")):
        pool = path / "agentPools" / str(profile.get("name"))
        store.set(pool, {"id": str(pool), "name": pool.name, "properties": dict(profile)})


def _identify_delegations(store: BodyStore, path: ArmPath, subnet: JsonBody) -> None:
    for delegation in objects(dig(subnet, "properties.delegations")):
        delegation["id"] = f"{path}/delegations/{delegation.get('name')}"


QUIRKS = (
    Quirks("Microsoft.Network/virtualNetworks/subnets", on_write=_identify_delegations),
    Quirks("Microsoft.Network/publicIPAddresses", on_write=computed(lambda _: {"ipAddress": "203.0.113.10"})),
    Quirks("Microsoft.Network/privateDnsZones", singletons={"SOA/@": {}}),
    Quirks("Microsoft.Network/dnsZones", singletons={"SOA/@": {}}),
    Quirks(
        "Microsoft.Compute/virtualMachines",
        withheld=("properties.osProfile.adminPassword", "properties.osProfile.customData"),
        on_write=_drop_empty_capabilities,
        singletons={"instanceView": _RUNNING},
    ),
    Quirks("Microsoft.Compute/virtualMachines/extensions", withheld=_EXTENSION_SECRETS),
    Quirks(
        "Microsoft.Compute/virtualMachineScaleSets",
        withheld=(
            "properties.virtualMachineProfile.osProfile.adminPassword",
            "properties.virtualMachineProfile.osProfile.customData",
        ),
        on_write=_drop_empty_capabilities,
        singletons={"instanceView": {"statuses": [{"code": "ProvisioningState/succeeded"}]}},
    ),
    Quirks(
        "Microsoft.Compute/virtualMachineScaleSets/extensions",
        withheld=_EXTENSION_SECRETS,
        on_write=_keep_unsent_properties,
    ),
    Quirks(
        "Microsoft.ContainerRegistry/registries",
        on_write=computed(lambda path: {"loginServer": f"{path.name.lower()}.acr.{DOMAIN}"}),
        actions={
            "listCredentials": answer(
                {"username": "admin", "passwords": [{"name": "password", "value": KEY}]}
            )
        },
    ),
    Quirks(
        "Microsoft.ContainerService/managedClusters",
        withheld=("properties.servicePrincipalProfile.secret", "properties.windowsProfile.adminPassword"),
        on_write=_make_node_pools,
    ),
)

"""Machines, scale sets, their extensions, and container services."""

from azdrift.sandbox.services.quirks import DOMAIN, KEY, Quirks, answer, computed

_EXTENSION_SECRETS = ("properties.protectedSettings",)
_RUNNING = {"statuses": [{"code": "ProvisioningState/succeeded"}, {"code": "PowerState/running"}]}

QUIRKS = (
    Quirks(
        "Microsoft.Compute/virtualMachines",
        withheld=("properties.osProfile.adminPassword", "properties.osProfile.customData"),
        singletons={"instanceView": _RUNNING},
    ),
    Quirks("Microsoft.Compute/virtualMachines/extensions", withheld=_EXTENSION_SECRETS),
    Quirks(
        "Microsoft.Compute/virtualMachineScaleSets",
        withheld=(
            "properties.virtualMachineProfile.osProfile.adminPassword",
            "properties.virtualMachineProfile.osProfile.customData",
        ),
        singletons={"instanceView": {"statuses": [{"code": "ProvisioningState/succeeded"}]}},
    ),
    Quirks("Microsoft.Compute/virtualMachineScaleSets/extensions", withheld=_EXTENSION_SECRETS),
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
    ),
)

"""Compute resources with every setting in use, even where Azure would refuse the mix."""

from tests.readers.example import GROUP, Example

COMPUTE = f"{GROUP}/providers/Microsoft.Compute"
NETWORK = f"{GROUP}/providers/Microsoft.Network"
SCALE_SET = f"{COMPUTE}/virtualMachineScaleSets/pool"
MACHINE = f"{COMPUTE}/virtualMachines/host"
DISK = f"{COMPUTE}/disks/system"
KEYS = f"{COMPUTE}/diskEncryptionSets/keys"
VAULT = {"id": f"{GROUP}/providers/Microsoft.KeyVault/vaults/vault"}
IDENTITY = f"{GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/runner"
APPLICATION = f"{COMPUTE}/galleries/shelf/applications/agent/versions/1.0.0"
PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIExampleExampleExampleExampleExampleExample ops"

IMAGE = {"publisher": "Contoso", "offer": "base", "sku": "lts", "version": "latest"}
CERTIFICATE = {"certificateUrl": "https://vault.example.test/secrets/tls/1"}
EXTENSION = {
    "publisher": "Microsoft.Azure.Extensions",
    "type": "CustomScript",
    "typeHandlerVersion": "2.1",
    "autoUpgradeMinorVersion": True,
    "enableAutomaticUpgrade": False,
    "suppressFailures": False,
    "forceUpdateTag": "first",
    "provisionAfterExtensions": ["health"],
    "settings": {"commandToExecute": "sh start.sh", "fileUris": ["https://files.example.test/start.sh"]},
    "protectedSettingsFromKeyVault": {
        "secretUrl": "https://vault.example.test/secrets/start/1",
        "sourceVault": VAULT,
    },
    "provisioningState": "Succeeded",
}
PATCHING = {
    "patchMode": "AutomaticByPlatform",
    "assessmentMode": "ImageDefault",
    "automaticByPlatformSettings": {
        "rebootSetting": "Never",
        "bypassPlatformSafetyChecksOnUserSchedule": True,
    },
}
LINUX = {
    "adminUsername": "ops",
    "allowExtensionOperations": True,
    "secrets": [{"sourceVault": VAULT, "vaultCertificates": [CERTIFICATE]}],
    "linuxConfiguration": {
        "disablePasswordAuthentication": True,
        "provisionVMAgent": True,
        "enableVMAgentPlatformUpdates": False,
        "patchSettings": PATCHING,
        "ssh": {"publicKeys": [{"path": "/home/ops/.ssh/authorized_keys", "keyData": PUBLIC_KEY}]},
    },
}
WINDOWS = {
    "adminUsername": "ops",
    "allowExtensionOperations": True,
    "secrets": [{"sourceVault": VAULT, "vaultCertificates": [CERTIFICATE | {"certificateStore": "My"}]}],
    "windowsConfiguration": {
        "provisionVMAgent": True,
        "enableAutomaticUpdates": True,
        "enableVMAgentPlatformUpdates": False,
        "timeZone": "UTC",
        "patchSettings": PATCHING | {"enableHotpatching": False},
        "winRM": {"listeners": [CERTIFICATE | {"protocol": "Https"}]},
        "additionalUnattendContent": [{"passName": "OobeSystem", "settingName": "AutoLogon"}],
    },
}
STORED = {
    "caching": "ReadOnly",
    "createOption": "FromImage",
    "diskSizeGB": 64,
    "writeAcceleratorEnabled": False,
    "managedDisk": {"storageAccountType": "Premium_LRS", "diskEncryptionSet": {"id": KEYS}},
}
OS_DISK = STORED | {
    "diffDiskSettings": {"option": "Local", "placement": "ResourceDisk"},
    "managedDisk": STORED["managedDisk"]
    | {
        "securityProfile": {
            "securityEncryptionType": "DiskWithVMGuestState",
            "diskEncryptionSet": {"id": KEYS},
        }
    },
}
# What a machine's properties share with a scale set's profile.
PROFILE = {
    "priority": "Spot",
    "evictionPolicy": "Delete",
    "billingProfile": {"maxPrice": 0.5},
    "licenseType": "Windows_Server",
    "userData": "c3RhcnQ=",
    "capacityReservation": {"capacityReservationGroup": {"id": f"{COMPUTE}/capacityReservationGroups/spare"}},
    "diagnosticsProfile": {"bootDiagnostics": {"enabled": True, "storageUri": "https://logs.example.test/"}},
    "securityProfile": {
        "encryptionAtHost": True,
        "securityType": "TrustedLaunch",
        "uefiSettings": {"secureBootEnabled": True, "vTpmEnabled": True},
    },
    "scheduledEventsProfile": {
        "terminateNotificationProfile": {"enable": True, "notBeforeTimeout": "PT10M"},
        "osImageNotificationProfile": {"enable": True, "notBeforeTimeout": "PT15M"},
    },
    "applicationProfile": {
        "galleryApplications": [
            {
                "packageReferenceId": APPLICATION,
                "configurationReference": "https://files.example.test/agent.json",
                "order": 1,
                "tags": "blue",
                "enableAutomaticUpgrade": False,
                "treatFailureAsDeploymentFailure": True,
            }
        ]
    },
}
IP_CONFIGURATION = {
    "primary": True,
    "privateIPAddressVersion": "IPv4",
    "subnet": {"id": f"{NETWORK}/virtualNetworks/net/subnets/app"},
    "applicationGatewayBackendAddressPools": [
        {"id": f"{NETWORK}/applicationGateways/edge/backendAddressPools/a"}
    ],
    "applicationSecurityGroups": [{"id": f"{NETWORK}/applicationSecurityGroups/web"}],
    "loadBalancerBackendAddressPools": [{"id": f"{NETWORK}/loadBalancers/front/backendAddressPools/a"}],
    "loadBalancerInboundNatPools": [{"id": f"{NETWORK}/loadBalancers/front/inboundNatPools/ssh"}],
    "publicIPAddressConfiguration": {
        "name": "outside",
        "sku": {"name": "Standard", "tier": "Regional"},
        "properties": {
            "idleTimeoutInMinutes": 10,
            "publicIPAddressVersion": "IPv4",
            "dnsSettings": {"domainNameLabel": "pool"},
            "publicIPPrefix": {"id": f"{NETWORK}/publicIPPrefixes/block"},
            "ipTags": [{"ipTagType": "RoutingPreference", "tag": "Internet"}],
        },
    },
}
INTERFACE = {
    "primary": True,
    "auxiliaryMode": "AcceleratedConnections",
    "auxiliarySku": "A1",
    "enableAcceleratedNetworking": True,
    "enableIPForwarding": False,
    "dnsSettings": {"dnsServers": ["10.0.0.4", "10.0.0.5"]},
    "networkSecurityGroup": {"id": f"{NETWORK}/networkSecurityGroups/guard"},
    "ipConfigurations": [{"name": "inside", "properties": IP_CONFIGURATION}],
}
POLICIES = {
    "overprovision": True,
    "singlePlacementGroup": False,
    "zoneBalance": True,
    "platformFaultDomainCount": 2,
    "doNotRunExtensionsOnOverprovisionedVMs": False,
    "uniqueId": "00000000-0000-0000-0000-0000000000aa",
    "hostGroup": {"id": f"{COMPUTE}/hostGroups/racks"},
    "additionalCapabilities": {"ultraSSDEnabled": True},
    "automaticRepairsPolicy": {"enabled": True, "gracePeriod": "PT30M", "repairAction": "Restart"},
    "scaleInPolicy": {"rules": ["OldestVM"], "forceDeletion": True},
    "spotRestorePolicy": {"enabled": True, "restoreTimeout": "PT2H"},
    "priorityMixPolicy": {"baseRegularPriorityCount": 1, "regularPriorityPercentageAboveBase": 50},
    "skuProfile": {"allocationStrategy": "Prioritized", "vmSizes": [{"name": "Standard_D2s_v5", "rank": 0}]},
    "resiliencyPolicy": {
        "resilientVMCreationPolicy": {"enabled": True},
        "resilientVMDeletionPolicy": {"enabled": False},
    },
    "upgradePolicy": {
        "mode": "Rolling",
        "automaticOSUpgradePolicy": {"enableAutomaticOSUpgrade": True, "disableAutomaticRollback": False},
        "rollingUpgradePolicy": {
            "maxBatchInstancePercent": 20,
            "maxUnhealthyInstancePercent": 30,
            "maxUnhealthyUpgradedInstancePercent": 40,
            "pauseTimeBetweenBatches": "PT1M",
            "enableCrossZoneUpgrade": True,
            "prioritizeUnhealthyInstances": True,
            "maxSurge": False,
        },
    },
}


def resource(resource_id, properties, **further):
    return {
        "id": resource_id,
        "name": resource_id.rpartition("/")[2],
        "location": "westeurope",
        "properties": properties | {"provisioningState": "Succeeded"},
        **further,
    }


def placed(resource_id, properties, **further):
    return resource(
        resource_id,
        properties | {"proximityPlacementGroup": {"id": f"{COMPUTE}/proximityPlacementGroups/near"}},
        tags={"team": "shop"},
        zones=["1"],
        extendedLocation={"name": "losangeles", "type": "EdgeZone"},
        plan={"name": "lts", "product": "base", "publisher": "contoso"},
        identity={"type": "UserAssigned", "userAssignedIdentities": {IDENTITY: {}}},
        **further,
    )


def scale_set(os_profile, *, mode="Uniform"):
    data_disk = STORED | {"name": "data", "lun": 0, "diskIOPSReadWrite": 900, "diskMBpsReadWrite": 50}
    profile = PROFILE | {
        "osProfile": os_profile | {"computerNamePrefix": "pool"},
        "storageProfile": {"imageReference": IMAGE, "osDisk": OS_DISK, "dataDisks": [data_disk]},
        "networkProfile": {
            "networkApiVersion": "2022-11-01",
            "healthProbe": {"id": f"{NETWORK}/loadBalancers/front/probes/alive"},
            "networkInterfaceConfigurations": [{"name": "nic", "properties": INTERFACE}],
        },
        "extensionProfile": {
            "extensionsTimeBudget": "PT45M",
            "extensions": [{"name": "start", "properties": EXTENSION}],
        },
    }
    return placed(
        SCALE_SET,
        POLICIES | {"orchestrationMode": mode, "virtualMachineProfile": profile},
        sku={"name": "Standard_D2s_v5", "tier": "Standard", "capacity": 3},
    )


def small_scale_set(**profile):
    """For an example that varies one part of a body that another example already covers."""
    properties = {"upgradePolicy": {"mode": "Manual"}, "virtualMachineProfile": profile}
    return resource(SCALE_SET, properties, sku={"name": "Standard_D2s_v5", "capacity": 3})


def machine(os_profile):
    os_disk = OS_DISK | {"name": "system", "managedDisk": OS_DISK["managedDisk"] | {"id": DISK}}
    properties = PROFILE | {
        "vmId": "00000000-0000-0000-0000-0000000000bb",
        "hardwareProfile": {"vmSize": "Standard_D2s_v5"},
        "osProfile": os_profile | {"computerName": "host"},
        "storageProfile": {"imageReference": IMAGE, "osDisk": os_disk, "diskControllerType": "SCSI"},
        "networkProfile": {"networkInterfaces": [{"id": f"{NETWORK}/networkInterfaces/nic"}]},
        "additionalCapabilities": {"ultraSSDEnabled": True, "hibernationEnabled": False},
        "availabilitySet": {"id": f"{COMPUTE}/availabilitySets/pair"},
        "host": {"id": f"{COMPUTE}/hostGroups/racks/hosts/one"},
        "hostGroup": {"id": f"{COMPUTE}/hostGroups/racks"},
        "virtualMachineScaleSet": {"id": SCALE_SET},
        "platformFaultDomain": 0,
        "extensionsTimeBudget": "PT45M",
    }
    return placed(MACHINE, properties)


def deallocated_machine():
    os_disk = {
        "name": "system",
        "caching": "ReadWrite",
        "createOption": "Attach",
        "managedDisk": {"id": DISK},
    }
    return resource(
        MACHINE, {"hardwareProfile": {"vmSize": "Standard_D2s_v5"}, "storageProfile": {"osDisk": os_disk}}
    )


def disk(**properties):
    usual = {
        "creationData": {"createOption": "Empty"},
        "diskSizeGB": 64,
        "publicNetworkAccess": "Disabled",
        "encryption": {"diskEncryptionSetId": KEYS},
    }
    return resource(DISK, usual | properties, sku={"name": "Premium_LRS"})


FULL_DISK = disk(
    creationData={
        "createOption": "Copy",
        "imageReference": {"id": f"{COMPUTE}/images/base"},
        "sourceResourceId": f"{COMPUTE}/snapshots/nightly",
        "sourceUri": "https://files.example.test/system.vhd",
        "storageAccountId": f"{GROUP}/providers/Microsoft.Storage/storageAccounts/files",
        "logicalSectorSize": 512,
        "uploadSizeBytes": 1024,
        "performancePlus": True,
    },
    osType="Linux",
    hyperVGeneration="V2",
    tier="P6",
    maxShares=2,
    diskIOPSReadWrite=240,
    diskMBpsReadWrite=50,
    diskIOPSReadOnly=100,
    diskMBpsReadOnly=10,
    burstingEnabled=True,
    optimizedForFrequentAttach=False,
    networkAccessPolicy="AllowPrivate",
    diskAccessId=f"{COMPUTE}/diskAccesses/inside",
    diskState="Unattached",
    securityProfile={"securityType": "TrustedLaunch", "secureVMDiskEncryptionSetId": KEYS},
    encryptionSettingsCollection={
        "enabled": True,
        "encryptionSettings": [
            {
                "diskEncryptionKey": {
                    "secretUrl": "https://vault.example.test/secrets/d/1",
                    "sourceVault": VAULT,
                },
                "keyEncryptionKey": {
                    "keyUrl": "https://vault.example.test/keys/wrap/1",
                    "sourceVault": VAULT,
                },
            }
        ],
    },
) | {"tags": {"team": "shop"}, "zones": ["1"], "extendedLocation": {"name": "losangeles", "type": "EdgeZone"}}

_VALID = {
    "*/identity/type": "SystemAssigned, UserAssigned",
    "*/publicKeys/0/path": "/home/other/.ssh/authorized_keys",
}
_FIXED = {
    "/0/extendedLocation/type": "Compute has no other kind of extended location.",
    "*/osDisk/managedDisk/id": "The provider would go on to read a disk that does not exist.",
}
_AGENT_UPDATES = {"*/enableVMAgentPlatformUpdates": "Azure sets it, and nobody else can."}
_RUNNING = {"/1/*": "A running machine's body mirrors its disk, so the disk cannot differ alone."}
_ORCHESTRATED = "azurerm_orchestrated_virtual_machine_scale_set"


def _example(resource_type, *bodies, fixed=(), **options):
    options.setdefault("id", bodies[0]["id"])
    return Example(
        type=resource_type, bodies=list(bodies), replacements=_VALID, fixed=_FIXED | dict(fixed), **options
    )


EXAMPLES = (
    _example("azurerm_linux_virtual_machine_scale_set", scale_set(LINUX)),
    _example(
        "azurerm_windows_virtual_machine_scale_set",
        small_scale_set(osProfile=WINDOWS, licenseType="Windows_Server"),
    ),
    _example(
        "azurerm_linux_virtual_machine_scale_set",
        small_scale_set(
            storageProfile={"imageReference": {"sharedGalleryImageId": "/sharedGalleries/a/images/b"}}
        ),
        name="scale_set_from_a_gallery",
    ),
    _example(
        _ORCHESTRATED,
        scale_set(LINUX, mode="Flexible"),
        fixed={"/0/identity/type": "This kind takes only user-assigned identities."},
    ),
    _example(_ORCHESTRATED, small_scale_set(osProfile=WINDOWS), name="orchestrated_windows_scale_set"),
    _example(
        "azurerm_virtual_machine_scale_set_extension",
        small_scale_set(extensionProfile={"extensions": [{"name": "start", "properties": EXTENSION}]}),
        id=f"{SCALE_SET}/extensions/start",
        fixed={"*/extensions/0/name": "It would be another extension."},
    ),
    _example(
        "azurerm_linux_virtual_machine", machine(LINUX), disk(), fixed=_RUNNING, departures=_AGENT_UPDATES
    ),
    _example(
        "azurerm_windows_virtual_machine", machine(WINDOWS), disk(), fixed=_RUNNING, departures=_AGENT_UPDATES
    ),
    _example(
        "azurerm_linux_virtual_machine", deallocated_machine(), disk(), name="deallocated_virtual_machine"
    ),
    _example(
        "azurerm_virtual_machine_extension",
        resource(f"{MACHINE}/extensions/start", EXTENSION, tags={"team": "shop"}),
        deallocated_machine(),
    ),
    _example("azurerm_managed_disk", FULL_DISK),
    _example(
        "azurerm_managed_disk",
        disk(
            creationData={
                "createOption": "FromImage",
                "imageReference": {"id": f"{COMPUTE}/galleries/shelf/images/base/versions/1.0.0"},
                "galleryImageReference": {"id": f"{COMPUTE}/galleries/shelf/images/base/versions/1.0.0"},
            }
        ),
        name="managed_disk_from_a_gallery",
    ),
)

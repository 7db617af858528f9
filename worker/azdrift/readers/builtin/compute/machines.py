"""Declares Linux and Windows virtual machines."""

from dataclasses import replace

from azdrift.model.documents import JsonObject
from azdrift.readers.bodies import dig
from azdrift.readers.builtin.common import EDGE_ZONE, IDENTITY, LOCATION, TAGS, caseless
from azdrift.readers.builtin.compute import extensions, profiles
from azdrift.readers.builtin.compute.disks import OS_DISK, ZONE, with_os_disk
from azdrift.readers.builtin.compute.noise import AZURE_CHOSEN
from azdrift.readers.builtin.compute.profiles import duration, on_by_default, under
from azdrift.readers.builtin.compute.sources import MACHINE, MACHINE_EXTENSIONS
from azdrift.readers.fields import Field, Fields, Nested
from azdrift.readers.types import Owner, ResourceType

# ARM gives an assigned application no ID. One is made up below the machine, for an assignment to claim.
_APPLICATIONS = "galleryApplications"


def _assigned_application(assignment: JsonObject) -> str:
    name = profiles.application_name(assignment.get("gallery_application_version_id"))
    return f"{assignment.get('virtual_machine_id')}/{_APPLICATIONS}/{name}"


_PROPERTIES = (
    *profiles.MACHINE_FIELDS,
    *profiles.TRUSTED_LAUNCH,
    profiles.LICENSE,
    profiles.USER_DATA,
    profiles.TIME_BUDGET,
    OS_DISK,
    caseless("size", "hardwareProfile.vmSize"),
    caseless("availability_set_id", "availabilitySet.id"),
    caseless("dedicated_host_id", "host.id"),
    caseless("dedicated_host_group_id", "hostGroup.id"),
    caseless("virtual_machine_scale_set_id", "virtualMachineScaleSet.id"),
    Field("platform_fault_domain", "platformFaultDomain", default=-1),
    # The order matters, since the first is the primary interface.
    caseless("network_interface_ids", "networkProfile.networkInterfaces[].id"),
    caseless("disk_controller_type", "storageProfile.diskControllerType", noise=(AZURE_CHOSEN,)),
    caseless("os_managed_disk_id", "storageProfile.osDisk.managedDisk.id", noise=(AZURE_CHOSEN,)),
    Nested(
        "additional_capabilities",
        "additionalCapabilities",
        (profiles.ULTRA_SSD, Field("hibernation_enabled", "hibernationEnabled")),
    ),
    Nested(
        "os_image_notification",
        "scheduledEventsProfile.osImageNotificationProfile",
        (duration("timeout", "notBeforeTimeout", default="PT15M"),),
        when=lambda notification: dig(notification, "enable"),
    ),
    # Separate resources can own its members. It is no `child`, so a state that lacks it is not compared.
    replace(
        profiles.APPLICATIONS,
        fields=(
            *profiles.APPLICATIONS.fields,
            Field("automatic_upgrade_enabled", "enableAutomaticUpgrade"),
            Field("treat_failure_as_deployment_failure_enabled", "treatFailureAsDeploymentFailure"),
        ),
        collection=_APPLICATIONS,
    ),
)


def _machine(name: str, configuration: str, os_fields: Fields) -> ResourceType:
    os_profile = (
        *os_fields,
        profiles.CUSTOM_DATA,
        caseless("computer_name", "computerName", noise=(AZURE_CHOSEN,)),
        on_by_default("allow_extension_operations", "allowExtensionOperations"),
        Field("vm_agent_platform_updates_enabled", f"{configuration}.enableVMAgentPlatformUpdates"),
        *under(
            f"{configuration}.patchSettings.automaticByPlatformSettings",
            caseless("reboot_setting", "rebootSetting"),
            Field(
                "bypass_platform_safety_checks_on_user_schedule_enabled",
                "bypassPlatformSafetyChecksOnUserSchedule",
            ),
        ),
    )
    return ResourceType(
        names=(name,),
        source=MACHINE,
        fields=(
            LOCATION,
            EDGE_ZONE,
            TAGS,
            ZONE,
            IDENTITY,
            profiles.PLAN,
            profiles.PLACEMENT_GROUP,
            *under("properties", *_PROPERTIES, *under("osProfile", *os_profile)),
            # Terraform has no inline form on a machine, so only those that nothing owns show here.
            extensions.listed(MACHINE_EXTENSIONS),
        ),
        follow_up=with_os_disk,
    )


TYPES = (
    _machine(
        "azurerm_linux_virtual_machine",
        "linuxConfiguration",
        (*profiles.LINUX_FIELDS, *profiles.LINUX_PATCHING),
    ),
    _machine(
        "azurerm_windows_virtual_machine",
        "windowsConfiguration",
        (
            *profiles.WINDOWS_FIELDS,
            *profiles.WINDOWS_PATCHING,
            profiles.WINDOWS_ASSESSMENT,
            replace(profiles.WINDOWS_UPDATE, name="automatic_updates_enabled"),
            replace(profiles.WINDOWS_UPDATE, superseded_by="automatic_updates_enabled"),
        ),
    ),
    Owner(names=("azurerm_virtual_machine_gallery_application_assignment",), target=_assigned_application),
)

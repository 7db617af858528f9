"""Declares Linux and Windows scale sets, and what the orchestrated kind shares with them."""

from dataclasses import replace

from azdrift.readers.builtin.common import (
    EDGE_ZONE,
    IDENTITY,
    LOCATION,
    TAGS,
    ZONES,
    caseless,
    negated,
    with_alias,
)
from azdrift.readers.builtin.compute import extensions, profiles
from azdrift.readers.builtin.compute.interfaces import INTERFACES
from azdrift.readers.builtin.compute.noise import (
    AUTOMATIC_UPGRADE_MODE,
    AZURE_CHOSEN,
    SWITCHED_OFF,
    azure_default,
)
from azdrift.readers.builtin.compute.profiles import duration, on_by_default, under
from azdrift.readers.builtin.compute.sources import SCALE_SET, SCALE_SET_EXTENSIONS
from azdrift.readers.fields import Field, Fields, Nested
from azdrift.readers.types import ResourceType

PROFILE = "properties.virtualMachineProfile"
OS_PROFILE = f"{PROFILE}.osProfile"
NAME_PREFIX = caseless("computer_name_prefix", "computerNamePrefix", noise=(AZURE_CHOSEN,))


def scale_set(name: str, fields: Fields) -> ResourceType:
    return ResourceType(names=(name,), source=SCALE_SET, fields=(*_EVERY_KIND, *fields))


def _throughput(name: str, at: str) -> tuple[Field, Field]:
    """Declares a limit, and its prefixed name in azurerm 3 and 4. azurerm 2 has both, and fills the first."""
    return with_alias(Field(name, at, noise=(AZURE_CHOSEN,)), f"ultra_ssd_{name}")


def _percentage(name: str, at: str) -> Field:
    return Field(name, at, noise=(azure_default(20),))


_DISK_FIELDS = (profiles.DISK_SIZE, profiles.DISK_TYPE, profiles.DISK_ENCRYPTION_SET)
_DATA_DISKS = Nested(
    "data_disk",
    "storageProfile.dataDisks",
    (
        *profiles.DISK_FIELDS,
        *_DISK_FIELDS,
        Field("lun", "lun"),
        caseless("name", "name"),
        caseless("create_option", "createOption"),
        *_throughput("disk_iops_read_write", "diskIOPSReadWrite"),
        *_throughput("disk_mbps_read_write", "diskMBpsReadWrite"),
    ),
    key=lambda disk: str(disk.get("lun") or 0),
)
_ROLLING_UPGRADES = (
    _percentage("max_batch_instance_percent", "maxBatchInstancePercent"),
    _percentage("max_unhealthy_instance_percent", "maxUnhealthyInstancePercent"),
    _percentage("max_unhealthy_upgraded_instance_percent", "maxUnhealthyUpgradedInstancePercent"),
    duration("pause_time_between_batches", "pauseTimeBetweenBatches", default="PT0S"),
    Field("cross_zone_upgrades_enabled", "enableCrossZoneUpgrade"),
    Field("prioritize_unhealthy_instances_enabled", "prioritizeUnhealthyInstances"),
    Field("maximum_surge_instances_enabled", "maxSurge"),
)
_REPAIRS = (
    Field("enabled", "enabled"),
    duration("grace_period", "gracePeriod", noise=(AZURE_CHOSEN, SWITCHED_OFF)),
    caseless("action", "repairAction", default="Replace", noise=(SWITCHED_OFF,)),
)

_EVERY_KIND = (
    LOCATION,
    TAGS,
    ZONES,
    IDENTITY,
    profiles.PLAN,
    profiles.PLACEMENT_GROUP,
    Field("instances", "sku.capacity"),
    *under(
        "properties",
        Nested("additional_capabilities", "additionalCapabilities", (profiles.ULTRA_SSD,)),
        Nested("automatic_instance_repair", "automaticRepairsPolicy", _REPAIRS),
        Field("platform_fault_domain_count", "platformFaultDomainCount", noise=(AZURE_CHOSEN,)),
        on_by_default("single_placement_group", "singlePlacementGroup"),
        Field("zone_balance", "zoneBalance"),
        caseless("upgrade_mode", "upgradePolicy.mode", default="Manual"),
        Nested("rolling_upgrade_policy", "upgradePolicy.rollingUpgradePolicy", _ROLLING_UPGRADES),
    ),
    *under(
        PROFILE,
        *profiles.MACHINE_FIELDS,
        *under("extensionProfile", profiles.TIME_BUDGET),
        profiles.LICENSE,
        INTERFACES,
        _DATA_DISKS,
        Nested("os_disk", "storageProfile.osDisk", (*profiles.OS_DISK_FIELDS, *_DISK_FIELDS)),
        Field("extension_operations_enabled", "osProfile.allowExtensionOperations", default=True),
    ),
)

_SCALE_IN_RULE = caseless("rule", "rules", convert=profiles.first, default="Default")
_OS_UPGRADES = (
    *with_alias(
        Field("enable_automatic_os_upgrade", "enableAutomaticOSUpgrade"), "automatic_os_upgrade_enabled"
    ),
    Field("disable_automatic_rollback", "disableAutomaticRollback"),
    # azurerm 5 turned the meaning round with the name.
    negated(
        "automatic_rollback_enabled", "disableAutomaticRollback", superseded_by="disable_automatic_rollback"
    ),
)
_SPOT_RESTORE = (
    Field("enabled", "enabled"),
    duration("timeout", "restoreTimeout", default="PT1H", noise=(SWITCHED_OFF,)),
)
_OLDER_APPLICATIONS = replace(
    profiles.APPLICATIONS,
    name="gallery_applications",
    fields=[
        replace(field, name=name)
        for field, name in zip(
            profiles.APPLICATIONS.fields,
            ("package_reference_id", "configuration_reference_blob_uri", "order", "tag"),
            strict=True,
        )
    ],
    key=lambda application: profiles.application_name(application.get("package_reference_id")),
    superseded_by="gallery_application",
)

_UNIFORM = (
    EDGE_ZONE,
    caseless("sku", "sku.name"),
    extensions.listed(SCALE_SET_EXTENSIONS),
    *under(
        "properties",
        Field("do_not_run_extensions_on_overprovisioned_machines", "doNotRunExtensionsOnOverprovisionedVMs"),
        on_by_default("overprovision", "overprovision"),
        caseless("host_group_id", "hostGroup.id"),
        Field("resilient_vm_creation_enabled", "resiliencyPolicy.resilientVMCreationPolicy.enabled"),
        Field("resilient_vm_deletion_enabled", "resiliencyPolicy.resilientVMDeletionPolicy.enabled"),
        Nested("automatic_os_upgrade_policy", "upgradePolicy.automaticOSUpgradePolicy", _OS_UPGRADES),
        Nested("spot_restore", "spotRestorePolicy", _SPOT_RESTORE),
        Nested(
            "scale_in", "scaleInPolicy", (_SCALE_IN_RULE, Field("force_deletion_enabled", "forceDeletion"))
        ),
        replace(_SCALE_IN_RULE, name="scale_in_policy", at="scaleInPolicy.rules", superseded_by="scale_in"),
    ),
    *under(
        PROFILE,
        *profiles.TRUSTED_LAUNCH,
        profiles.USER_DATA,
        profiles.APPLICATIONS,
        _OLDER_APPLICATIONS,
        replace(
            profiles.TERMINATION, name="terminate_notification", superseded_by="termination_notification"
        ),
        caseless("health_probe_id", "networkProfile.healthProbe.id"),
    ),
    *under(OS_PROFILE, NAME_PREFIX, profiles.CUSTOM_DATA),
)

_WINDOWS_UPDATE = with_alias(
    replace(profiles.WINDOWS_UPDATE, noise=(*profiles.WINDOWS_UPDATE.noise, AUTOMATIC_UPGRADE_MODE)),
    "automatic_updates_enabled",
)

TYPES = (
    scale_set(
        "azurerm_linux_virtual_machine_scale_set", (*_UNIFORM, *under(OS_PROFILE, *profiles.LINUX_FIELDS))
    ),
    scale_set(
        "azurerm_windows_virtual_machine_scale_set",
        (*_UNIFORM, *under(OS_PROFILE, *profiles.WINDOWS_FIELDS, *_WINDOWS_UPDATE)),
    ),
)

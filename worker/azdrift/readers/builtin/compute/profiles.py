"""Declares what a machine's properties and a scale set's machine profile have in common."""

import re
from dataclasses import replace
from typing import Any

from azdrift.model.documents import Json, JsonObject
from azdrift.readers.bodies import dig, last_segment
from azdrift.readers.builtin.common import caseless, withheld
from azdrift.readers.builtin.compute.noise import AZURE_CHOSEN, SWITCHED_OFF, azure_default
from azdrift.readers.fields import Field, Fields, Nested
from azdrift.rules.normalisers import DURATION, KEY_LINE_BREAKS, QUERY_ENCODING


def under(prefix: str, *fields: Field | Nested) -> Fields:
    """Returns the same fields for a body that holds their object at `prefix`."""
    return [
        field if field.at is None else replace(field, at=f"{prefix}.{field.at}".rstrip("."))
        for field in fields
    ]


def duration(name: str, at: str, **options: Any) -> Field:
    return Field(name, at, normalisers=(DURATION,), **options)


def on_by_default(name: str, at: str) -> Field:
    return Field(name, at, noise=(azure_default(True),))


def first(values: Json) -> Json:
    return values[0] if values else None


def application_name(version_id: Json) -> str:
    """Returns an application's name without its version, so that an upgrade is a change to one member."""
    return last_segment(re.split("/versions/", str(version_id or ""), flags=re.IGNORECASE)[0])


def _image_id(image: Json) -> Json:
    return dig(image, "sharedGalleryImageId") or dig(image, "communityGalleryImageId") or dig(image, "id")


def _key_owner(path: Json) -> Json:
    home = re.search(r"/home/([^/]+)/\.ssh/", path)
    return home[1] if home else path


def _certificates(*further: Field) -> Nested:
    certificate = (Field("url", "certificateUrl"), *further)
    return Nested(
        "secret",
        "secrets",
        (
            caseless("key_vault_id", "sourceVault.id"),
            Nested("certificate", "vaultCertificates", certificate, key="url"),
        ),
        key=lambda secret: last_segment(secret.get("key_vault_id")),
    )


def _by_application(application: JsonObject) -> str:
    return application_name(application.get("version_id"))


PLAN = Nested("plan", "plan", [caseless(name, name) for name in ("name", "product", "publisher")])
PLACEMENT_GROUP = caseless("proximity_placement_group_id", "properties.proximityPlacementGroup.id")
ULTRA_SSD = Field("ultra_ssd_enabled", "ultraSSDEnabled")

# From here to the OS profile, fields are relative to the machine's properties or the machine profile.
LICENSE = caseless("license_type", "licenseType", default="None")
USER_DATA = Field("user_data", "userData", secret=True)
TIME_BUDGET = duration("extensions_time_budget", "extensionsTimeBudget", default="PT1H30M")
TERMINATION = Nested(
    "termination_notification",
    "scheduledEventsProfile.terminateNotificationProfile",
    (
        Field("enabled", "enable"),
        duration("timeout", "notBeforeTimeout", default="PT5M", noise=(SWITCHED_OFF,)),
    ),
)
TRUSTED_LAUNCH = (
    Field("secure_boot_enabled", "securityProfile.uefiSettings.secureBootEnabled"),
    Field("vtpm_enabled", "securityProfile.uefiSettings.vTpmEnabled"),
)
APPLICATIONS = Nested(
    "gallery_application",
    "applicationProfile.galleryApplications",
    (
        caseless("version_id", "packageReferenceId"),
        Field("configuration_blob_uri", "configurationReference", normalisers=(QUERY_ENCODING,)),
        Field("order", "order"),
        Field("tag", "tags"),
    ),
    key=_by_application,
)
MACHINE_FIELDS = (
    caseless("priority", "priority", default="Regular"),
    caseless("eviction_policy", "evictionPolicy"),
    Field("max_bid_price", "billingProfile.maxPrice", default=-1, noise=(azure_default(-1),)),
    caseless("capacity_reservation_group_id", "capacityReservation.capacityReservationGroup.id"),
    Field("encryption_at_host_enabled", "securityProfile.encryptionAtHost"),
    Nested(
        "boot_diagnostics",
        "diagnosticsProfile.bootDiagnostics",
        (caseless("storage_account_uri", "storageUri"),),
        when=lambda diagnostics: dig(diagnostics, "enabled"),
    ),
    caseless("source_image_id", "storageProfile.imageReference", convert=_image_id),
    Nested(
        "source_image_reference",
        "storageProfile.imageReference",
        [caseless(name, name) for name in ("publisher", "offer", "sku", "version")],
        when=lambda image: not _image_id(image) and dig(image, "publisher"),
    ),
    TERMINATION,
)

# These fields are relative to an OS disk or a data disk.
DISK_FIELDS = (
    caseless("caching", "caching", default="None"),
    Field("write_accelerator_enabled", "writeAcceleratorEnabled"),
)
DISK_SIZE = Field("disk_size_gb", "diskSizeGB", noise=(AZURE_CHOSEN,))
DISK_TYPE = caseless("storage_account_type", "managedDisk.storageAccountType", noise=(AZURE_CHOSEN,))
DISK_ENCRYPTION_SET = caseless("disk_encryption_set_id", "managedDisk.diskEncryptionSet.id")
OS_DISK_FIELDS = (
    *DISK_FIELDS,
    caseless("security_encryption_type", "managedDisk.securityProfile.securityEncryptionType"),
    caseless("secure_vm_disk_encryption_set_id", "managedDisk.securityProfile.diskEncryptionSet.id"),
    Nested(
        "diff_disk_settings",
        "diffDiskSettings",
        (caseless("option", "option"), caseless("placement", "placement", default="CacheDisk")),
    ),
)

# The remaining fields are relative to the OS profile.
CUSTOM_DATA = withheld("custom_data")
_ADMINISTRATOR = (Field("admin_username", "adminUsername"), withheld("admin_password"))
LINUX_FIELDS = (
    *_ADMINISTRATOR,
    _certificates(),
    Field("disable_password_authentication", "linuxConfiguration.disablePasswordAuthentication"),
    on_by_default("provision_vm_agent", "linuxConfiguration.provisionVMAgent"),
    Nested(
        "admin_ssh_key",
        "linuxConfiguration.ssh.publicKeys",
        (
            Field("username", "path", convert=_key_owner),
            Field("public_key", "keyData", normalisers=(KEY_LINE_BREAKS,)),
        ),
        key="username",
    ),
)
LINUX_PATCHING = under(
    "linuxConfiguration.patchSettings",
    caseless("patch_mode", "patchMode", default="ImageDefault"),
    caseless("patch_assessment_mode", "assessmentMode", default="ImageDefault"),
)
WINDOWS_FIELDS = (
    *_ADMINISTRATOR,
    _certificates(caseless("store", "certificateStore")),
    on_by_default("provision_vm_agent", "windowsConfiguration.provisionVMAgent"),
    caseless("timezone", "windowsConfiguration.timeZone"),
    Nested(
        "additional_unattend_content",
        "windowsConfiguration.additionalUnattendContent",
        (caseless("setting", "settingName"), withheld("content")),
        key="setting",
    ),
    Nested(
        "winrm_listener",
        "windowsConfiguration.winRM.listeners",
        (caseless("protocol", "protocol"), Field("certificate_url", "certificateUrl")),
        key="protocol",
    ),
)
WINDOWS_UPDATE = on_by_default("enable_automatic_updates", "windowsConfiguration.enableAutomaticUpdates")
WINDOWS_PATCHING = under(
    "windowsConfiguration.patchSettings",
    caseless("patch_mode", "patchMode", default="AutomaticByOS"),
    Field("hotpatching_enabled", "enableHotpatching"),
)
WINDOWS_ASSESSMENT = caseless(
    "patch_assessment_mode", "windowsConfiguration.patchSettings.assessmentMode", default="ImageDefault"
)

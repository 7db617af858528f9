"""Declares managed disks, and the OS disk of a machine."""

from dataclasses import replace

from azdrift.compare.noise import WITHHELD
from azdrift.compare.schema import NoiseRule
from azdrift.compare.values import first_member
from azdrift.model.documents import Json, JsonObject
from azdrift.model.errors import Refused
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Observation, Unread
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.common import EDGE_ZONE, LOCATION, TAGS, ZONES, caseless, equals
from azdrift.readers.builtin.compute import profiles
from azdrift.readers.builtin.compute.noise import AZURE_CHOSEN, azure_default
from azdrift.readers.builtin.compute.profiles import first, under
from azdrift.readers.builtin.compute.sources import DISK
from azdrift.readers.fields import Field, Nested, read_fields
from azdrift.readers.sources import Reading
from azdrift.readers.types import Owner, ResourceType
from azdrift.rules.normalisers import QUERY_ENCODING

ZONE = Field("zone", "zones", convert=first)

# A deallocated machine's body leaves these out, and that is just when they can be changed.
_SIZE = Field("disk_size_gb", "properties.diskSizeGB", noise=(AZURE_CHOSEN,))
_TYPE = caseless("storage_account_type", "sku.name")
_KEY = caseless("disk_encryption_set_id", "properties.encryption.diskEncryptionSetId")

UNLISTED_OS_DISK = NoiseRule(
    "unlisted-os-disk",
    "Azure does not serve the OS disk, from which the provider reads its encryption set.",
    lambda difference, facts: (
        bool(facts.get("os_disk_unlisted")) and not (difference.declared and difference.live)
    ),
)

# The path is relative to the machine's properties.
OS_DISK = Nested(
    "os_disk",
    "storageProfile.osDisk",
    (
        *profiles.OS_DISK_FIELDS,
        caseless("name", "name", noise=(AZURE_CHOSEN,)),
        replace(profiles.DISK_SIZE, noise=(WITHHELD, AZURE_CHOSEN)),
        replace(profiles.DISK_TYPE, noise=(WITHHELD, AZURE_CHOSEN)),
        replace(profiles.DISK_ENCRYPTION_SET, noise=(UNLISTED_OS_DISK,)),
    ),
)


def with_os_disk(reading: Reading, _id: ResourceId, declared: JsonObject, seen: Observation) -> Observation:
    """Asks the disk itself for what the machine's body omits, or to confirm another encryption set."""
    if seen.values is None or not seen.values["os_disk"]:
        return seen
    live, recorded = seen.values["os_disk"][0], first_member(declared.get("os_disk"))
    doubtful = [field for field in (_SIZE, _TYPE) if not live[field.name]]
    if doubtful or text(live[_KEY.name]) != text(recorded.get(_KEY.name)):
        doubtful.append(_KEY)
    if not doubtful:
        return seen
    disk_id = seen.values["os_managed_disk_id"]
    try:
        disk = DISK.fetch(reading, ResourceId.parse(disk_id)) if disk_id else None
    except Refused as refusal:
        found: JsonObject = {field.name: Unread(f"it needs the OS disk, and {refusal}") for field in doubtful}
    else:
        if disk is None:
            # An ephemeral disk has an ID, but is no resource.
            return replace(seen, facts={"os_disk_unlisted": True})
        found = read_fields(doubtful, disk)
    return replace(seen, values=seen.values | {"os_disk": [live | found]})


def _platform_image(creation: Json) -> Json:
    """Returns the ID of a platform image. Azure repeats a gallery image in the same place."""
    return None if dig(creation, "galleryImageReference.id") else dig(creation, "imageReference.id")


def _confidential_type(security_type: Json) -> Json:
    return None if text(security_type) == "trustedlaunch" else security_type


def _vault_key(name: str, at: str, url: Field) -> Nested:
    return Nested(name, at, (url, caseless("source_vault_id", "sourceVault.id")))


def _chosen(name: str, at: str) -> Field:
    return Field(name, at, noise=(AZURE_CHOSEN,))


_CREATION = under(
    "creationData",
    caseless("create_option", "createOption"),
    caseless("gallery_image_reference_id", "galleryImageReference.id"),
    caseless("image_reference_id", "", convert=_platform_image),
    caseless("source_resource_id", "sourceResourceId"),
    caseless("storage_account_id", "storageAccountId"),
    Field("source_uri", "sourceUri", normalisers=(QUERY_ENCODING,), noise=(AZURE_CHOSEN,)),
    Field("upload_size_bytes", "uploadSizeBytes"),
    Field("performance_plus_enabled", "performancePlus"),
    _chosen("logical_sector_size", "logicalSectorSize"),
)
_ENCRYPTION_SETTINGS = Nested(
    "encryption_settings",
    "encryptionSettingsCollection",
    (
        # Only azurerm 2 and 3 have it.
        Field("enabled", "enabled"),
        _vault_key(
            "disk_encryption_key", "encryptionSettings[].diskEncryptionKey", Field("secret_url", "secretUrl")
        ),
        _vault_key("key_encryption_key", "encryptionSettings[].keyEncryptionKey", Field("key_url", "keyUrl")),
    ),
)
_PROPERTIES = under(
    "properties",
    *_CREATION,
    _ENCRYPTION_SETTINGS,
    _chosen("disk_iops_read_write", "diskIOPSReadWrite"),
    _chosen("disk_mbps_read_write", "diskMBpsReadWrite"),
    _chosen("disk_iops_read_only", "diskIOPSReadOnly"),
    _chosen("disk_mbps_read_only", "diskMBpsReadOnly"),
    Field("max_shares", "maxShares", noise=(azure_default(1),)),
    caseless("tier", "tier", noise=(AZURE_CHOSEN,)),
    caseless("os_type", "osType"),
    caseless("hyper_v_generation", "hyperVGeneration"),
    Field("on_demand_bursting_enabled", "burstingEnabled"),
    Field("optimized_frequent_attach_enabled", "optimizedForFrequentAttach"),
    caseless("network_access_policy", "networkAccessPolicy", default="AllowAll"),
    caseless("disk_access_id", "diskAccessId"),
    Field("public_network_access_enabled", "publicNetworkAccess", convert=equals("Enabled"), default=True),
    Field("trusted_launch_enabled", "securityProfile.securityType", convert=equals("TrustedLaunch")),
    caseless("security_type", "securityProfile.securityType", convert=_confidential_type),
    caseless("secure_vm_disk_encryption_set_id", "securityProfile.secureVMDiskEncryptionSetId"),
)

TYPES = (
    ResourceType(
        names=("azurerm_managed_disk",),
        source=DISK,
        fields=(
            LOCATION,
            EDGE_ZONE,
            TAGS,
            ZONE,
            replace(ZONES, superseded_by="zone"),
            _SIZE,
            _TYPE,
            _KEY,
            *_PROPERTIES,
        ),
    ),
    # It borrows the disk's ID, and owns only the export.
    Owner(names=("azurerm_managed_disk_sas_token",), owns=("properties.diskState",)),
)

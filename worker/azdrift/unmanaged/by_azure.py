"""Recognises what Azure makes by itself or as a part of another resource, which is not reported."""

import re
from collections.abc import Mapping

from azdrift.compare.patterns import matches
from azdrift.model.ids import ResourceId
from azdrift.readers.bodies import dig, text
from azdrift.readers.children import counts, kinds_of
from azdrift.unmanaged.import_types import ROLE_ASSIGNMENTS
from azdrift.unmanaged.inventory import LiveResource
from azdrift.unmanaged.lists import LOCKS, MODULES, POLICY_ASSIGNMENTS
from azdrift.unmanaged.managed_ids import ManagedIds

MACHINES = "microsoft.compute/virtualmachines"
DISKS = "microsoft.compute/disks"
INTERFACES = "microsoft.network/networkinterfaces"
ADDRESSES = "microsoft.network/publicipaddresses"

# The check of the parent reports these, or they are pieces of the parent's Terraform resource.
_PARTS = re.compile(
    r"microsoft\.(compute/virtualmachines/extensions|compute/virtualmachinescalesets/.+"
    r"|hybridcompute/machines/(extensions|licenseprofiles)"
    r"|network/(networksecuritygroups|routetables|virtualnetworks)/.+|keyvault/vaults/accesspolicies"
    r"|web/sites(/slots)?/(config|basicpublishingcredentialspolicies|networkconfig)"
    r"|storage/storageaccounts/(blob|file|queue|table)services|containerregistry/registries/replications"
    r"|resources/deployments)"
)
_GUID = "????????-????-????-????-????????????"
_GROUPS = (
    "Default-EventGrid",
    "NetworkWatcherRG",
    "AzureBackupRG_*",
    "DefaultResourceGroup-*",
    "LogAnalyticsDefaultResources",
)
_NAMES = {
    "alertsmanagement/smartdetectoralertrules": ("Failure Anomalies - *",),
    "compute/restorepointcollections": ("AzureBackup_*",),
    "compute/restorepointcollections/restorepoints": ("*",),
    "eventgrid/systemtopics": (f"*-{_GUID}",),
    "insights/actiongroups": ("Application Insights Smart Detection",),
    "network/networkintentpolicies": ("*",),
    "network/networkwatchers": ("*",),
    "operationalinsights/querypacks": ("DefaultQueryPack",),
    "operationalinsights/workspaces": (f"DefaultWorkspace-{_GUID}*",),
    "operationsmanagement/solutions": (
        "ContainerInsights(*)",
        "Security(*)",
        "SecurityCenterFree(*)",
        "SecurityInsights(*)",
        "SQLAdvancedThreatProtection(*)",
        "SQLVulnerabilityAssessment(*)",
    ),
    "security/datascanners": ("*",),
    "sql/servers/databases": ("master",),
    "sql/virtualclusters": ("*",),
    "storage/storageaccounts/blobservices/containers": (
        # Logs, diagnostics and audit records.
        *("$*", "insights-logs-*", "insights-metrics-*", "insights-activity-logs", "bootdiagnostics-*"),
        *("sqldbauditlogs", "vulnerability-assessment"),
        # Functions and Machine Learning.
        *("azure-webjobs-*", "scm-releases", "*-applease", "*-leases", "*-largemessages"),
        *("azureml", "azureml-*", f"{_GUID}-azureml*"),
    ),
    "synapse/workspaces/sqlpools": ("master",),
}
_DEFAULT_MODULES = (
    "AuditPolicyDsc",
    "Az",
    "Az.*",
    "Azure",
    "Azure.Storage",
    "AzureRM.*",
    "ComputerManagementDsc",
    "GPRegistryPolicyParser",
    "Microsoft.PowerShell.*",
    "Microsoft.WSMan.Management",
    "Orchestrator.AssetManagement.Cmdlets",
    "PSDscResources",
    "SecurityPolicyDsc",
    "StateConfigCompositeResources",
    "xDSCDomainjoin",
    "xPowerShellExecutionPolicy",
    "xRemoteDesktopAdmin",
)


def why_azures(item: LiveResource, items: Mapping[str, LiveResource], managed: ManagedIds) -> str | None:
    """Returns why the item counts as Azure's own, or None. It recognises more once items have details."""
    kind, name, body = item.id.arm_type, item.id.name, item.body
    group = ResourceId(item.id.pairs[:2]).key
    if kind == ROLE_ASSIGNMENTS and text(dig(body, "properties.principalType")) in ("user", "group"):
        # A service gives roles to its own identities. One for people is a way into its group.
        return None
    if group in managed.service_groups or (group in items and items[group].body.get("managedBy")):
        return "A service manages its resource group."
    if _PARTS.fullmatch(kind):
        return "It is a part of its parent."
    if matches(_NAMES.get(kind.removeprefix("microsoft."), ()) if kind else _GROUPS, name) or (
        kind.endswith("/restorepointcollections") and matches(["AzureBackupRG_*"], item.id.resource_group)
    ):
        return "Azure makes it by itself."
    for child in kinds_of(kind):
        if matches(child.azures, name):
            return "Azure makes it with its parent."
        parent = item.key.rpartition(f"/{child.collection.lower()}/")[0]
        is_watched = not child.beside_owned or any(key.startswith(f"{parent}/") for key in managed.ids)
        if parent in managed.ids and is_watched and counts(child, body):
            return "It is drift on its parent."
    if reason := _why_a_services_record(item) or _why_a_services_guard(item):
        return reason
    if kind == MODULES:
        is_global = dig(body, "properties.isGlobal")
        is_default = matches(_DEFAULT_MODULES, name) if is_global is None else is_global
        return "Every automation account has this module." if is_default else None
    if _is_of_a_scale_set(item, items):
        return "A scale set made it for one of its instances."
    if kind == DISKS:
        return "It is a machine's OS disk." if _is_os_disk(item, items) else None
    if kind == INTERFACES and (
        dig(body, "properties.privateEndpoint")
        or dig(body, "properties.privateLinkService")
        or matches([f"*.nic.{_GUID}"], name)
    ):
        return "It is the interface of a private endpoint or link."
    return "Another resource manages it." if body.get("managedBy") else None


def _why_a_services_record(item: LiveResource) -> str | None:
    zone, _, kind = item.id.arm_type.rpartition("/")
    if not zone.endswith("dnszones"):
        return None
    if kind == "soa" or (kind == "ns" and item.id.name == "@"):
        return "Every DNS zone has this record."
    if dig(item.body, "properties.isAutoRegistered"):
        return "A linked network registered it for a machine."
    creator = text(dig(item.body, "properties.metadata.creator"))
    is_an_endpoints = "private" in zone and creator.startswith("created by private endpoint")
    return "A private endpoint's zone group keeps it." if is_an_endpoints else None


def _why_a_services_guard(item: LiveResource) -> str | None:
    if item.id.arm_type == LOCKS and matches(("AzureBackup*Lock*", "ASR-Lock"), item.id.name):
        return "Backup and Site Recovery lock what they protect."
    is_defenders = (
        item.id.name.lower() == "securitycenterbuiltin"
        or text(dig(item.body, "properties.metadata.assignedBy")) == "security center"
    )
    return (
        "Defender for Cloud assigns it." if item.id.arm_type == POLICY_ASSIGNMENTS and is_defenders else None
    )


def _is_os_disk(disk: LiveResource, items: Mapping[str, LiveResource]) -> bool:
    """Tells an OS disk from a data disk, which names its machine in `managedBy` too but is reported."""
    machine = items.get(text(disk.body.get("managedBy")))
    profile = dig(machine.body, "properties.storageProfile") if machine else None
    if disk.key in map(text, dig(profile, "dataDisks[].managedDisk.id")):
        return False
    if own := text(dig(profile, "osDisk.managedDisk.id")):
        return own == disk.key
    is_named_so = matches(("*osdisk*", "*os-disk*", "*os_disk*", "*_disk1_*"), disk.id.name)
    return bool(disk.body.get("managedBy") and (dig(disk.body, "properties.osType") or is_named_so))


def _is_of_a_scale_set(item: LiveResource, items: Mapping[str, LiveResource]) -> bool:
    """Recognises a flexible scale set's machines, disks and addresses, which are listed like any others."""
    if item.id.arm_type == MACHINES:
        scale_set = text(dig(item.body, "properties.virtualMachineScaleSet.id")).rpartition("/")[2]
        return bool(scale_set) and item.id.name.lower().startswith(f"{scale_set}_")
    if item.id.arm_type == ADDRESSES:
        at, above = "properties.ipConfiguration.id", INTERFACES
    elif item.id.arm_type in (DISKS, INTERFACES):
        at, above = "managedBy" if item.id.arm_type == DISKS else "properties.virtualMachine.id", MACHINES
    else:
        return False
    owner = items.get(text(dig(item.body, at)).partition("/ipconfigurations/")[0])
    return owner is not None and owner.id.arm_type == above and _is_of_a_scale_set(owner, items)

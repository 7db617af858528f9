"""Extensions of machines and scale sets, inline and separate."""

from collections.abc import Callable, Mapping

from azdrift.compare.schema import Difference, NoiseRule
from azdrift.model.documents import Json
from azdrift.readers.bodies import text
from azdrift.readers.builtin.common import (
    IN_THE_ID,
    TAGS,
    Children,
    caseless,
    caseless_set,
    document,
    settled_failure,
    withheld,
)
from azdrift.readers.builtin.compute.sources import MachineExtension, ScaleSetExtension, extension_name
from azdrift.readers.fields import Field, Fields, Nested
from azdrift.readers.types import ResourceType

# Publisher to types. The name of an extension proves nothing, since whoever adds it chooses that.
_PLATFORM_AGENTS = {
    # Monitoring
    "Microsoft.Azure.Monitor": ("AzureMonitorLinuxAgent", "AzureMonitorWindowsAgent"),
    "Microsoft.Azure.Monitoring.DependencyAgent": ("DependencyAgentLinux", "DependencyAgentWindows"),
    "Microsoft.Azure.NetworkWatcher": ("NetworkWatcherAgentLinux", "NetworkWatcherAgentWindows"),
    "Microsoft.Azure.ChangeTrackingAndInventory": ("ChangeTracking-Linux", "ChangeTracking-Windows"),
    "Microsoft.EnterpriseCloud.Monitoring": ("OmsAgentForLinux", "MicrosoftMonitoringAgent"),
    # Defender
    "Microsoft.Azure.AzureDefenderForServers": ("MDE.Linux", "MDE.Windows"),
    "Microsoft.Azure.AzureDefenderForSQL": (
        "AdvancedThreatProtection.Windows",
        "VulnerabilityAssessment.Windows",
    ),
    "Microsoft.Azure.Security.Monitoring": ("AzureSecurityLinuxAgent", "AzureSecurityWindowsAgent"),
    "Microsoft.Azure.Security.LinuxAttestation": ("GuestAttestation",),
    "Microsoft.Azure.Security.WindowsAttestation": ("GuestAttestation",),
    "Qualys": ("LinuxAgent.AzureSecurityCenter", "WindowsAgent.AzureSecurityCenter"),
    # Guest configuration
    "Microsoft.GuestConfiguration": ("ConfigurationForLinux", "ConfigurationForWindows"),
    # Pipelines
    "Microsoft.VisualStudio.Services": ("TeamServicesAgent", "TeamServicesAgentLinux"),
}
_SERVICE_AGENTS = {
    "Microsoft.Azure.RecoveryServices": ("VMSnapshot", "VMSnapshotLinux"),
    "Microsoft.Azure.RecoveryServices.SiteRecovery": ("Linux", "Windows"),
    "Microsoft.Azure.RecoveryServices.WorkloadBackup": (
        "AzureBackupLinuxWorkload",
        "AzureBackupWindowsWorkload",
    ),
    "Microsoft.CPlat.Core": ("LinuxPatchExtension", "WindowsPatchExtension"),
    "Microsoft.SqlServer.Management": ("SqlIaaSAgent", "SqlIaaSAgentLinux"),
}


def _is_added(agents: Mapping[str, tuple[str, ...]]) -> Callable[[Difference, Mapping[str, Json]], bool]:
    known = {(text(publisher), text(kind)) for publisher, kinds in agents.items() for kind in kinds}
    return lambda difference, _: (
        difference.declared is None
        and (text(difference.live["publisher"]), text(difference.live["type"])) in known
    )


PLATFORM_AGENTS = NoiseRule(
    "platform-agents",
    "Azure installs monitoring, Defender, guest configuration and pipeline agents.",
    _is_added(_PLATFORM_AGENTS),
)
SERVICE_AGENTS = NoiseRule(
    "service-agents",
    "Backup, Site Recovery, Update Manager and SQL registration install their own agents.",
    _is_added(_SERVICE_AGENTS),
)

_COMMON = (
    caseless("publisher", "properties.publisher"),
    caseless("type", "properties.type"),
    Field("type_handler_version", "properties.typeHandlerVersion"),
    document("settings", "properties.settings"),
    withheld("protected_settings"),
    Nested(
        "protected_settings_from_key_vault",
        "properties.protectedSettingsFromKeyVault",
        (Field("secret_url", "secretUrl"), caseless("source_vault_id", "sourceVault.id")),
    ),
    Field("failure_suppression_enabled", "properties.suppressFailures"),
)
FIELDS = (
    *_COMMON,
    Field("auto_upgrade_minor_version", "properties.autoUpgradeMinorVersion"),
    Field("automatic_upgrade_enabled", "properties.enableAutomaticUpgrade"),
    Field("force_update_tag", "properties.forceUpdateTag"),
    caseless_set("provision_after_extensions", "properties.provisionAfterExtensions"),
)
ORCHESTRATED_FIELDS = (
    *_COMMON,
    Field("auto_upgrade_minor_version_enabled", "properties.autoUpgradeMinorVersion"),
    Field("force_extension_execution_on_change", "properties.forceUpdateTag"),
    caseless_set("extensions_to_provision_after_vm_creation", "properties.provisionAfterExtensions"),
)


def listed(at: str, fields: Fields = FIELDS) -> Nested:
    """The extensions in a machine's or a scale set's body."""
    return Children(
        "extension",
        at,
        (caseless("name", "", convert=extension_name), *fields),
        key="name",
        collection="extensions",
        noise=(PLATFORM_AGENTS, SERVICE_AGENTS),
    )


TYPES = (
    ResourceType(
        names=("azurerm_virtual_machine_scale_set_extension",),
        source=ScaleSetExtension(),
        fields=FIELDS,
        failure=settled_failure,
        not_compared=dict.fromkeys(("name", "virtual_machine_scale_set_id"), IN_THE_ID),
    ),
    ResourceType(
        names=("azurerm_virtual_machine_extension",),
        source=MachineExtension(),
        fields=(*FIELDS, TAGS),
        not_compared=dict.fromkeys(("name", "virtual_machine_id"), IN_THE_ID),
    ),
)

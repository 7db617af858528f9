"""Which changes to compute resources run code, open a way in or weaken a protection."""

from azdrift.compare.severity import SeverityRule
from azdrift.model.findings import Severity

_MACHINES = (
    "azurerm_linux_virtual_machine",
    "azurerm_windows_virtual_machine",
    "azurerm_*_virtual_machine_scale_set",
)
_EXTENSIONS = ("azurerm_virtual_machine_extension", "azurerm_virtual_machine_scale_set_extension")
_DISK = ("azurerm_managed_disk",)

# The types of extension that run what their settings say, or reset the way in, as root or SYSTEM.
_RUNS_CODE = {"type": ("CustomScript*", "DSC*", "RunCommand*", "VMAccess*", "*ChefClient", "WindowsOpenSSH")}
# A whole block is matched as text that starts with a brace.
_A_BLOCK = ("{*",)
_NOTHING = ("",)
_SOMETHING = ("?*",)


def _of_an_extension(*paths: str) -> tuple[str, ...]:
    """Each path on a separate extension and on an inline one."""
    return (*paths, *(f"extension.*.{path}" for path in paths))


SEVERITIES = (
    SeverityRule(
        name="script-changed",
        severity=Severity.HIGH,
        why="An extension now runs another script or command, or runs it again.",
        types=(*_MACHINES, *_EXTENSIONS),
        paths=_of_an_extension("settings", "publisher", "type", "force_*"),
        where=_RUNS_CODE,
    ),
    SeverityRule(
        name="script-changed",
        severity=Severity.HIGH,
        why="An extension now takes its script, command or protected settings from elsewhere.",
        types=(*_MACHINES, *_EXTENSIONS),
        paths=_of_an_extension(
            "settings.commandToExecute",
            "settings.script",
            "settings.fileUris",
            "protected_settings_from_key_vault",
        ),
    ),
    SeverityRule(
        name="script-extension-added",
        severity=Severity.CRITICAL,
        why="An extension that no state owns runs a script or resets access.",
        types=_MACHINES,
        paths=("extension",),
        declared=_NOTHING,
        live=_A_BLOCK,
        where=_RUNS_CODE,
    ),
    SeverityRule(
        name="user-data-changed",
        severity=Severity.HIGH,
        why="The user data changed, which a machine may run when it starts.",
        types=_MACHINES,
        paths=("user_data*",),
        live=_SOMETHING,
    ),
    SeverityRule(
        name="login-added",
        severity=Severity.HIGH,
        why="An SSH key or a remote management listener was added or replaced.",
        types=_MACHINES,
        paths=("*admin_ssh_key", "*winrm_listener"),
        live=_SOMETHING,
    ),
    SeverityRule(
        name="password-login-enabled",
        severity=Severity.HIGH,
        why="SSH now accepts passwords.",
        types=_MACHINES,
        paths=("*disable_password_authentication",),
        live=("false",),
    ),
    SeverityRule(
        name="public-ip-added",
        severity=Severity.HIGH,
        why="Each instance now gets a public address.",
        types=_MACHINES,
        paths=("network_interface.*.public_ip_address",),
        declared=_NOTHING,
        live=_A_BLOCK,
    ),
    SeverityRule(
        name="interface-added",
        severity=Severity.HIGH,
        why="Each instance now gets a further interface or address, which may be public.",
        types=_MACHINES,
        paths=("network_interface",),
        declared=_NOTHING,
        live=_A_BLOCK,
    ),
    SeverityRule(
        name="identity-changed",
        severity=Severity.HIGH,
        why="The user-assigned identities that code on the machine can act as changed.",
        types=_MACHINES,
        paths=("identity",),
        where={"identity_ids": _SOMETHING},
    ),
    SeverityRule(
        name="protection-disabled",
        severity=Severity.HIGH,
        why="Encryption, secure boot or the virtual TPM was switched off.",
        types=(*_MACHINES, *_DISK),
        paths=(
            "encryption_at_host_enabled",
            "secure_boot_enabled",
            "vtpm_enabled",
            "*disk_encryption_set_id",
            "encryption_settings",
        ),
        live=("false", ""),
    ),
    SeverityRule(
        name="public-access",
        severity=Severity.HIGH,
        why="The disk can now be exported over the Internet.",
        types=_DISK,
        paths=("public_network_access_enabled", "network_access_policy"),
        live=("true", "AllowAll"),
    ),
)

"""Finds the ARM ID that events name, for resources whose Terraform ID is something else."""

from urllib.parse import urlsplit

from azdrift.model.declared import Declared
from azdrift.model.ids import without_role_scope

# The IDs of these types are two parts joined by a bar, and yet each is an ARM object of its own.
WHOLE_OBJECTS = ("azurerm_monitor_diagnostic_setting", "azurerm_role_definition")
# A data-plane object gets a made-up ID below this if its state names no ARM object. No event names it.
UNPLACED = "/providers/azdrift.dataplane/hosts"

_OWN_IDS = ("resource_versionless_id", "resource_manager_versionless_id", "resource_manager_id")
_PARENT_IDS = (
    "key_vault_id",
    "managed_hsm_id",
    "configuration_store_id",
    "storage_account_id",
    "synapse_workspace_id",
)


def arm_id_of(declared: Declared) -> str:
    first, _, second = declared.id.partition("|")
    if declared.type == "azurerm_monitor_diagnostic_setting" and second:
        return f"{first}/providers/Microsoft.Insights/diagnosticSettings/{second}"
    if declared.type == "azurerm_role_definition":
        # The definition's own ID may lack the subscription, which its scope then has.
        return without_role_scope(
            second + first
            if first.startswith("/providers/") and second.startswith("/subscriptions/")
            else first
        )
    if first.startswith("https://"):
        return _data_plane_id(declared, first)
    # The ID of an object replication joins those of its source and its destination.
    return first.partition(";/")[0]


def _data_plane_id(declared: Declared, url: str) -> str:
    def arm_ids(names: tuple[str, ...]) -> list[str]:
        values = (str(declared.attributes.get(name)) for name in names)
        return [value for value in values if value.startswith("/subscriptions/")]

    if own := arm_ids(_OWN_IDS):
        return own[0]
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    parent = next(iter(arm_ids(_PARENT_IDS)), f"{UNPLACED}/{parts.hostname}")
    return f"{parent}/{declared.type}/{declared.finding_id or 'deposed'}"

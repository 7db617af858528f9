"""Declares the extensions of machines and scale sets, both inline and as resources of their own."""

from azdrift.readers.bodies import failure_of
from azdrift.readers.builtin.common import (
    TAGS,
    Children,
    caseless,
    caseless_set,
    document,
    withheld,
)
from azdrift.readers.builtin.compute.sources import MachineExtension, ScaleSetExtension, extension_name
from azdrift.readers.fields import Field, Fields, Nested
from azdrift.readers.types import ResourceType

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
    """Declares the extensions in a machine's or a scale set's body."""
    return Children(
        "extension",
        at,
        (caseless("name", "", convert=extension_name), *fields),
        collection="extensions",
    )


TYPES = (
    ResourceType(
        names=("azurerm_virtual_machine_scale_set_extension",),
        source=ScaleSetExtension(),
        fields=FIELDS,
        failure=failure_of,
    ),
    ResourceType(
        names=("azurerm_virtual_machine_extension",),
        source=MachineExtension(),
        fields=(*FIELDS, TAGS),
    ),
)

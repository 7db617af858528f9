"""Declares key vaults and their access policies."""

from azdrift.compare.schema import Shape
from azdrift.model.documents import Json, JsonObject, objects
from azdrift.model.ids import ResourceId
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.common import (
    LOCATION,
    TAGS,
    caseless,
    caseless_set,
    equals,
    with_alias,
)
from azdrift.readers.fields import Field, Nested
from azdrift.readers.sources import Endpoint, Reading
from azdrift.readers.types import ResourceType
from azdrift.rules.normalisers import HOST_PREFIX

VAULT = Endpoint("2026-02-01")

_PERMISSIONS = {
    "certificate_permissions": "certificates",
    "key_permissions": "keys",
    "secret_permissions": "secrets",
    "storage_permissions": "storage",
}
_POLICY_FIELDS = (
    caseless("object_id", "objectId"),
    caseless("application_id", "applicationId"),
    caseless("tenant_id", "tenantId"),
    *(caseless_set(name, f"permissions.{kind}") for name, kind in _PERMISSIONS.items()),
)
_RBAC = Field("rbac_authorization_enabled", "properties.enableRbacAuthorization")


def _policy_name(object_id: Json, application_id: Json) -> str:
    """Returns what follows `objectId/` in the ID of a separate policy."""
    return f"{object_id}/applicationId/{application_id}" if application_id else str(object_id)


class _Policy:
    """Finds a policy in its vault's list, since ARM does not serve the ID that Terraform gives it."""

    def fetch(self, reading: Reading, resource: ResourceId) -> JsonObject | None:
        vault = resource.parent if resource.pairs[-1][0].lower() == "objectid" else resource.parent.parent
        name = resource.key.removeprefix(f"{vault.key}/objectid/")
        entries = [
            entry
            for entry in objects(dig(VAULT.fetch(reading, vault), "properties.accessPolicies"))
            if text(_policy_name(dig(entry, "objectId"), dig(entry, "applicationId"))) == name
        ]
        if not entries:
            return None
        # A vault accepts several entries for one principal, and grants the sum of them.
        permissions = {
            kind: [granted for entry in entries for granted in dig(entry, f"permissions.{kind}") or ()]
            for kind in _PERMISSIONS.values()
        }
        return entries[0] | {"permissions": permissions}


def _without_zero_retention(attributes: JsonObject) -> JsonObject:
    """Drops a retention of 0, which azurerm 2 once recorded where Azure left it out."""
    name = "soft_delete_retention_days"
    return attributes | {name: None} if attributes.get(name) == 0 else attributes


TYPES = (
    ResourceType(
        names=("azurerm_key_vault",),
        source=VAULT,
        fields=(
            LOCATION,
            TAGS,
            caseless("sku_name", "properties.sku.name"),
            caseless("tenant_id", "properties.tenantId"),
            Field("enabled_for_deployment", "properties.enabledForDeployment"),
            Field("enabled_for_disk_encryption", "properties.enabledForDiskEncryption"),
            Field("enabled_for_template_deployment", "properties.enabledForTemplateDeployment"),
            *with_alias(_RBAC, "enable_rbac_authorization"),
            Field("purge_protection_enabled", "properties.enablePurgeProtection"),
            Field(
                "soft_delete_retention_days",
                "properties.softDeleteRetentionInDays",
                convert=lambda days: days or None,
                default=90,
            ),
            Field(
                "public_network_access_enabled",
                "properties.publicNetworkAccess",
                convert=equals("Enabled", ""),
                default=True,
            ),
            Nested(
                "network_acls",
                "properties.networkAcls",
                (
                    caseless("default_action", "defaultAction", default="Allow"),
                    caseless("bypass", "bypass", default="AzureServices"),
                    Field("ip_rules", "ipRules[].value", shape=Shape.SET, normalisers=(HOST_PREFIX,)),
                    caseless_set("virtual_network_subnet_ids", "virtualNetworkRules[].id"),
                ),
            ),
            Nested(
                "access_policy",
                "properties.accessPolicies",
                _POLICY_FIELDS,
                key=lambda policy: _policy_name(policy.get("object_id"), policy.get("application_id")),
                collection="objectId",
                child=True,
            ),
        ),
        prepare=_without_zero_retention,
        not_compared={
            "contact": "Only the vault's data plane serves it.",
            "soft_delete_enabled": "Azure turns it on for every vault, whatever azurerm 2 recorded.",
        },
    ),
    ResourceType(
        names=("azurerm_key_vault_access_policy",),
        source=_Policy(),
        fields=_POLICY_FIELDS,
    ),
)

"""Declares storage accounts, and the resources that own one property of an account."""

import re
from collections.abc import Mapping
from dataclasses import replace

from azdrift.compare.noise import LETTER_CASE
from azdrift.compare.schema import Difference, NoiseRule, Shape
from azdrift.compare.values import members
from azdrift.model.documents import Json, JsonObject
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.common import (
    EDGE_ZONE,
    IDENTITY,
    LOCATION,
    OWN_KEY,
    PUBLIC_ACCESS,
    TAGS,
    caseless,
    caseless_set,
    equals,
    has_own_key,
    key_url,
    with_alias,
)
from azdrift.readers.builtin.storage_services import ACCOUNT, SERVICE_FIELDS, services
from azdrift.readers.fields import Field, Fields, Nested
from azdrift.readers.types import Owner, ResourceType
from azdrift.rules.normalisers import HOST_PREFIX

_ENCRYPTION = "properties.encryption"
_KEY = f"{_ENCRYPTION}.keyVaultProperties"
_DATA_PLANE = "Only the account's data plane serves it."
_HSM_KEY = "It is compared as key_vault_key_id."

_FIREWALL = "properties.networkAcls"


def _reads_absent_as_off(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    # A state does not name its provider's version, but azurerm 5 dropped `queue_properties`.
    return difference.live is None and (
        difference.path == ("allow_blob_public_access",)
        or "queue_properties" not in difference.declared_block
    )


UNREPORTED_BLOB_ACCESS = NoiseRule(
    "unreported-blob-access",
    "Azure left public blob access out, which azurerm 2 and 5 record as off, and 3 and 4 as on.",
    _reads_absent_as_off,
)


def _public_blobs(name: str) -> Field:
    return Field(name, "properties.allowBlobPublicAccess", default=True, noise=(UNREPORTED_BLOB_ACCESS,))


def _billing_model(sku: str) -> str:
    """Returns the `V2` of a SKU such as `PremiumV2_LRS`."""
    found = re.search(r"V\d+(?=_)", sku, re.IGNORECASE)
    return found[0] if found else ""


def _with_one_key_id(values: JsonObject) -> JsonObject:
    """Copies a managed HSM's key, which had its own attribute before azurerm 5, to the usual one."""
    hsm_key = values.get("managed_hsm_key_id")
    return values | {"key_vault_key_id": hsm_key} if hsm_key else values


def _prepare_account(attributes: JsonObject) -> JsonObject:
    # The provider writes a block for every service that it reads, so an empty list records nothing.
    unrecorded = {field.name for field in SERVICE_FIELDS if not attributes.get(field.name)}
    prepared = {name: value for name, value in attributes.items() if name not in unrecorded}
    if keys := members(attributes.get("customer_managed_key")):
        prepared["customer_managed_key"] = [_with_one_key_id(key) for key in keys]
    return prepared


def _firewall_fields(at: str = "") -> Fields:
    """Declares the firewall, which is a block of the account or a resource of its own.

    Its defaults make an absent block equal to a firewall that was never set.
    """
    return (
        caseless("default_action", f"{at}defaultAction", default="Allow"),
        caseless_set(
            "bypass",
            f"{at}bypass",
            convert=lambda words: text(words) and [word.strip() for word in words.split(",")],
            default=["AzureServices"],
        ),
        Field("ip_rules", f"{at}ipRules[].value", shape=Shape.SET, normalisers=(LETTER_CASE, HOST_PREFIX)),
        caseless_set("virtual_network_subnet_ids", f"{at}virtualNetworkRules[].id"),
        Nested(
            "private_link_access",
            f"{at}resourceAccessRules",
            (caseless("endpoint_resource_id", "resourceId"), caseless("endpoint_tenant_id", "tenantId")),
            key="endpoint_resource_id",
        ),
    )


_KIND_FIELDS = (
    caseless("account_kind", "kind"),
    caseless("account_tier", "sku.tier"),
    caseless("account_replication_type", "sku.name", convert=lambda sku: sku.partition("_")[2]),
    caseless("provisioned_billing_model_version", "sku.name", convert=_billing_model),
    caseless("access_tier", "properties.accessTier"),
    caseless("dns_endpoint_type", "properties.dnsEndpointType", default="Standard"),
    Field("is_hns_enabled", "properties.isHnsEnabled"),
    Field("nfsv3_enabled", "properties.isNfsV3Enabled"),
    Field("large_file_share_enabled", "properties.largeFileSharesState", convert=equals("Enabled")),
    Nested("custom_domain", "properties.customDomain", (caseless("name", "name"),)),
    Nested(
        "routing",
        "properties.routingPreference",
        (
            caseless("choice", "routingChoice", default="MicrosoftRouting"),
            Field("publish_internet_endpoints", "publishInternetEndpoints"),
            Field("publish_microsoft_endpoints", "publishMicrosoftEndpoints"),
        ),
    ),
)

_HTTPS_ONLY = Field("https_traffic_only_enabled", "properties.supportsHttpsTrafficOnly")
_ACCESS_FIELDS = (
    *with_alias(_HTTPS_ONLY, "enable_https_traffic_only"),
    caseless("min_tls_version", "properties.minimumTlsVersion", default="TLS1_0"),
    _public_blobs("allow_nested_items_to_be_public"),
    _public_blobs("allow_blob_public_access"),
    PUBLIC_ACCESS,
    Nested("network_rules", _FIREWALL, _firewall_fields()),
    Field("shared_access_key_enabled", "properties.allowSharedKeyAccess", default=True),
    Field("default_to_oauth_authentication", "properties.defaultToOAuthAuthentication"),
    Field("sftp_enabled", "properties.isSftpEnabled"),
    Field("local_user_enabled", "properties.isLocalUserEnabled", default=True),
    Field("cross_tenant_replication_enabled", "properties.allowCrossTenantReplication"),
    caseless("allowed_copy_scope", "properties.allowedCopyScope"),
    Nested(
        "sas_policy",
        "properties.sasPolicy",
        (
            Field("expiration_period", "sasExpirationPeriod"),
            caseless("expiration_action", "expirationAction", default="Log"),
        ),
    ),
    Nested(
        "azure_files_authentication",
        "properties.azureFilesIdentityBasedAuthentication",
        (
            caseless("directory_type", "directoryServiceOptions"),
            caseless("default_share_level_permission", "defaultSharePermission", default="None"),
            Nested(
                "active_directory",
                "activeDirectoryProperties",
                (
                    caseless("domain_name", "domainName"),
                    caseless("domain_guid", "domainGuid"),
                    caseless("domain_sid", "domainSid"),
                    caseless("forest_name", "forestName"),
                    caseless("netbios_domain_name", "netBiosDomainName"),
                    caseless("storage_sid", "azureStorageSid"),
                ),
            ),
        ),
        when=lambda settings: text(dig(settings, "directoryServiceOptions")) not in ("", "none"),
    ),
)

_PROTECTION_FIELDS = (
    Field("infrastructure_encryption_enabled", f"{_ENCRYPTION}.requireInfrastructureEncryption"),
    caseless("queue_encryption_key_type", f"{_ENCRYPTION}.services.queue.keyType", default="Service"),
    caseless("table_encryption_key_type", f"{_ENCRYPTION}.services.table.keyType", default="Service"),
    replace(OWN_KEY, name="customer_managed_key", claimed_as=_KEY),
    Nested(
        "immutability_policy",
        "properties.immutableStorageWithVersioning.immutabilityPolicy",
        (
            caseless("state", "state"),
            Field("period_since_creation_in_days", "immutabilityPeriodSinceCreationInDays"),
            Field("allow_protected_append_writes", "allowProtectedAppendWrites"),
        ),
    ),
)

TYPES = (
    ResourceType(
        names=("azurerm_storage_account",),
        source=ACCOUNT,
        parts=services,
        fields=(
            LOCATION,
            EDGE_ZONE,
            TAGS,
            IDENTITY,
            *_KIND_FIELDS,
            *_ACCESS_FIELDS,
            *_PROTECTION_FIELDS,
            *SERVICE_FIELDS,
        ),
        prepare=_prepare_account,
        not_compared={
            "queue_properties": _DATA_PLANE,
            "static_website": _DATA_PLANE,
            "custom_domain.use_subdomain": "It only steers how Azure verifies the domain, and is not kept.",
            "customer_managed_key.managed_hsm_key_id": _HSM_KEY,
        },
    ),
    ResourceType(
        names=("azurerm_storage_account_network_rules",),
        source=ACCOUNT,
        owns=(_FIREWALL,),
        fields=_firewall_fields(f"{_FIREWALL}."),
    ),
    ResourceType(
        names=("azurerm_storage_account_customer_managed_key",),
        source=ACCOUNT,
        owns=(_KEY,),
        exists=lambda account: has_own_key(dig(account, _ENCRYPTION)),
        fields=(
            caseless("key_vault_key_id", _KEY, convert=key_url),
            caseless("key_vault_uri", f"{_KEY}.keyVaultUri", superseded_by="key_vault_key_id"),
            caseless("key_name", f"{_KEY}.keyName", superseded_by="key_vault_key_id"),
            caseless("key_version", f"{_KEY}.keyVersion", superseded_by="key_vault_key_id"),
            caseless("user_assigned_identity_id", f"{_ENCRYPTION}.identity.userAssignedIdentity"),
            caseless("federated_identity_client_id", f"{_ENCRYPTION}.identity.federatedIdentityClientId"),
        ),
        prepare=_with_one_key_id,
        not_compared={
            "key_vault_id": "The account knows the vault only by its address.",
            "managed_hsm_key_id": _HSM_KEY,
        },
    ),
    # These have the account's ID, and own nothing that its body holds.
    *(
        Owner(names=(f"azurerm_storage_{name}",), owns=(name,))
        for name in (
            "account_queue_properties",
            "account_table_properties",
            "account_static_website",
            "blob_inventory_policy",
        )
    ),
)

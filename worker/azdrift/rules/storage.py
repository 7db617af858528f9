"""Storage accounts and their containers."""

from azdrift.compare.edits import Edit, text_of
from azdrift.compare.matching import (
    A_BLOCK,
    A_STAR,
    NOTHING,
    OFF,
    ON,
    Excuse,
    Types,
)
from azdrift.compare.severity import critical, high

_ACCOUNTS = Types("storage_account storage_account_network_rules", "storage/storageaccounts*")
_CONTAINERS = Types("storage_container", "storage/storageaccounts/blobservices/containers")


def _is_own_scanner(edit: Edit) -> bool:
    scanner = f"{edit.subscription}/providers/microsoft.security/datascanners/storagedatascanner"
    return text_of(edit.new("endpoint_resource_id resource_id")).lower() == scanner


NOISE = (
    Excuse(
        "defender-scanner",
        "Defender for Storage lets the subscription's own scanner through the firewall.",
        _ACCOUNTS.at(
            {"private_link_access": "resourceAccessRules"},
            declared=NOTHING,
            live=A_BLOCK,
            when=_is_own_scanner,
        ),
    ),
)

SEVERITIES = (
    critical(
        "public-access",
        "Containers may now be opened to anonymous readers.",
        _ACCOUNTS.at(
            {"allow_nested_items_to_be_public allow_blob_public_access": "allowBlobPublicAccess"}, live=ON
        ),
        _CONTAINERS.at({"container_access_type": "publicAccess"}, live=("blob", "container")),
    ),
    high(
        "wider-rights",
        "There is a further way to sign in to the account, or to take data out of it.",
        _ACCOUNTS.at(
            {
                "shared_access_key_enabled": "allowSharedKeyAccess",
                "sftp_enabled local_user_enabled": "isSftpEnabled isLocalUserEnabled",
                "cross_tenant_replication_enabled": "allowCrossTenantReplication",
            },
            live=ON,
        ),
    ),
    high(
        "any-origin",
        "A CORS rule that admits pages from any origin was added or changed.",
        _ACCOUNTS.at({"cors_rule": "corsRules"}, where={"allowed_origins": A_STAR}),
    ),
    high(
        "data-protection-removed",
        "Versioning, soft delete, immutability or the customer's own key was turned off.",
        _ACCOUNTS.at({"versioning_enabled": "isVersioningEnabled *RetentionPolicy.enabled"}, live=OFF),
        _ACCOUNTS.at(
            {
                "*retention_policy immutability_policy": "immutabilityPolicy",
                "customer_managed_key": "encryption.keySource",
            },
            live=("", "Disabled", "Microsoft.Storage"),
        ),
    ),
)

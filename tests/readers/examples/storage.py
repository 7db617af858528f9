from tests.readers.example import COPY, GROUP, Example

TENANT = "57030000-0000-4000-8000-00000000000a"
ID = f"{GROUP}/providers/Microsoft.Storage/storageAccounts/st{COPY}"
_IDENTITY = f"{GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/ledger"

FIREWALL = {
    "bypass": "Logging, Metrics",
    "defaultAction": "Deny",
    "ipRules": [{"value": "198.51.100.7", "action": "Allow"}, {"value": "192.0.2.0/24", "action": "Allow"}],
    "virtualNetworkRules": [
        {
            "id": f"{GROUP}/providers/Microsoft.Network/virtualNetworks/books/subnets/apps",
            "action": "Allow",
            "state": "Succeeded",
        }
    ],
    "resourceAccessRules": [
        {"tenantId": TENANT, "resourceId": f"{GROUP}/providers/Microsoft.Synapse/workspaces/reports"}
    ],
}

ENCRYPTION = {
    "keySource": "Microsoft.Keyvault",
    "requireInfrastructureEncryption": True,
    "keyvaultproperties": {
        "keyvaulturi": "https://kv-books.vault.example.test/",
        "keyname": "ledger",
        "keyversion": "0f0e0d0c",
        "currentVersionedKeyIdentifier": "https://kv-books.vault.example.test/keys/ledger/0f0e0d0c",
    },
    "identity": {"userAssignedIdentity": _IDENTITY, "federatedIdentityClientId": TENANT},
    "services": {
        "blob": {"keyType": "Account", "enabled": True},
        "queue": {"keyType": "Account", "enabled": True},
        "table": {"keyType": "Account", "enabled": True},
    },
}

ACCOUNT = {
    "id": ID,
    "name": f"st{COPY}",
    "type": "Microsoft.Storage/storageAccounts",
    "kind": "StorageV2",
    "sku": {"name": "Standard_GZRS", "tier": "Standard"},
    "location": "northeurope",
    "extendedLocation": {"type": "EdgeZone", "name": "dublin"},
    "tags": {"team": "books"},
    "identity": {"type": "UserAssigned", "userAssignedIdentities": {_IDENTITY: {"clientId": TENANT}}},
    "properties": {
        "accessTier": "Hot",
        "dnsEndpointType": "Standard",
        "isHnsEnabled": False,
        "isNfsV3Enabled": False,
        "isSftpEnabled": False,
        "isLocalUserEnabled": False,
        "largeFileSharesState": "Enabled",
        "supportsHttpsTrafficOnly": True,
        "minimumTlsVersion": "TLS1_2",
        "allowBlobPublicAccess": False,
        "allowSharedKeyAccess": False,
        "allowCrossTenantReplication": False,
        "allowedCopyScope": "AAD",
        "defaultToOAuthAuthentication": True,
        "publicNetworkAccess": "Disabled",
        "networkAcls": FIREWALL,
        "encryption": ENCRYPTION,
        "customDomain": {"name": "files.example.test"},
        "routingPreference": {
            "routingChoice": "InternetRouting",
            "publishInternetEndpoints": True,
            "publishMicrosoftEndpoints": False,
        },
        "sasPolicy": {"sasExpirationPeriod": "1.00:00:00", "expirationAction": "Log"},
        "immutableStorageWithVersioning": {
            "enabled": True,
            "immutabilityPolicy": {
                "state": "Unlocked",
                "immutabilityPeriodSinceCreationInDays": 30,
                "allowProtectedAppendWrites": False,
            },
        },
        "azureFilesIdentityBasedAuthentication": {
            "directoryServiceOptions": "AD",
            "defaultSharePermission": "StorageFileDataSmbShareReader",
            "activeDirectoryProperties": {
                "domainName": "books.example.test",
                "netBiosDomainName": "BOOKS",
                "forestName": "example.test",
                "domainGuid": "57030000-0000-4000-8000-00000000000b",
                "domainSid": "S-1-5-21-1",
                "azureStorageSid": "S-1-5-21-1-2",
            },
        },
        "primaryEndpoints": {"blob": "https://books.blob.example.test/"},
        "primaryLocation": "northeurope",
        "statusOfPrimary": "available",
        "keyCreationTime": {"key1": "2025-03-01T09:00:00Z"},
        "provisioningState": "Succeeded",
    },
}

_CORS = {
    "corsRules": [
        {
            "allowedOrigins": ["https://books.example.test"],
            "allowedMethods": ["GET", "HEAD"],
            "allowedHeaders": ["x-ms-meta-*"],
            "exposedHeaders": ["etag"],
            "maxAgeInSeconds": 600,
        }
    ]
}

BLOBS = {
    "id": f"{ID}/blobServices/default",
    "name": "default",
    "properties": {
        "isVersioningEnabled": True,
        "changeFeed": {"enabled": True, "retentionInDays": 14},
        "defaultServiceVersion": "2023-11-03",
        "lastAccessTimeTrackingPolicy": {"enable": True, "name": "AccessTimeTracking"},
        "deleteRetentionPolicy": {"enabled": True, "days": 14, "allowPermanentDelete": False},
        "containerDeleteRetentionPolicy": {"enabled": True, "days": 7},
        "restorePolicy": {"enabled": True, "days": 6, "minRestoreTime": "2025-03-01T09:00:00Z"},
        "cors": _CORS,
    },
}

SHARES = {
    "id": f"{ID}/fileServices/default",
    "name": "default",
    "properties": {
        "shareDeleteRetentionPolicy": {"enabled": True, "days": 7},
        "protocolSettings": {
            "smb": {
                "versions": "SMB3.0;SMB3.1.1",
                "authenticationMethods": "Kerberos",
                "kerberosTicketEncryption": "AES-256",
                "channelEncryption": "AES-128-GCM;AES-256-GCM",
                "multichannel": {"enabled": False},
            }
        },
        "cors": _CORS,
    },
}


def _with_only(**properties):
    return {name: ACCOUNT[name] for name in ("id", "name", "kind", "location")} | {"properties": properties}


_KEY_CHANGES = {
    "/0/properties/encryption/keySource": "Microsoft.Storage",
    "*/keyvaulturi": "https://kv-other.vault.example.test/",
}

EXAMPLES = (
    Example(
        type="azurerm_storage_account",
        id=ID,
        bodies=[ACCOUNT, BLOBS, SHARES],
        replacements=_KEY_CHANGES
        | {
            "/0/kind": "BlobStorage",
            "/0/sku/name": "StandardV2_LRS",
            "/0/identity/type": "None",
            "*/directoryServiceOptions": "None",
        },
        fixed={
            "/0/sku/tier": "ARM derives it from the SKU's name.",
            "/0/extendedLocation/type": "There is only one type.",
        },
    ),
    Example(
        type="azurerm_storage_account_network_rules",
        id=ID,
        bodies=[_with_only(networkAcls=FIREWALL, accessTier="Hot")],
    ),
    Example(
        type="azurerm_storage_account_customer_managed_key",
        id=ID,
        bodies=[_with_only(encryption=ENCRYPTION)],
        replacements=_KEY_CHANGES,
        fixed={"*/keySource": "With Microsoft's key, there is no such resource."},
        departures={"*/keyvaultproperties/key*": "Another key is one change: its ID, not its parts too."},
    ),
)

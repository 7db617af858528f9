from tests.readers.example import GROUP, Example

_IDENTITY = f"{GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/runbooks"

ACCOUNT = {
    "id": f"{GROUP}/providers/Microsoft.Automation/automationAccounts/aa-night",
    "name": "aa-night",
    "type": "Microsoft.Automation/AutomationAccounts",
    "location": "northeurope",
    "tags": {"team": "operations"},
    "etag": None,
    "identity": {
        "type": "SystemAssigned, UserAssigned",
        "principalId": "a0700000-0000-4000-8000-00000000000a",
        "userAssignedIdentities": {_IDENTITY: {"clientId": "a0700000-0000-4000-8000-00000000000b"}},
    },
    "properties": {
        "sku": {"name": "Basic", "family": None, "capacity": None},
        "state": "Ok",
        "publicNetworkAccess": False,
        "disableLocalAuth": True,
        "encryption": {
            "keySource": "Microsoft.Keyvault",
            "keyVaultProperties": {
                "keyvaultUri": "https://kv-night.vault.example.test/",
                "keyName": "assets",
                "keyVersion": "0f0e0d0c",
            },
            "identity": {"userAssignedIdentity": _IDENTITY},
        },
        "automationHybridServiceUrl": "https://hybrid.example.test/aa-night",
        "lastModifiedTime": "2025-03-01T09:00:00+00:00",
    },
}

MODULE = {
    "id": f"{ACCOUNT['id']}/modules/NetworkingDsc",
    "name": "NetworkingDsc",
    "type": "Microsoft.Automation/AutomationAccounts/Modules",
    "location": "northeurope",
    "properties": {
        "isGlobal": False,
        "version": "9.1.0",
        "sizeInBytes": 201000,
        "activityCount": 0,
        "error": {"code": None, "message": None},
        "provisioningState": "Succeeded",
    },
}

EXAMPLES = (
    Example(
        type="azurerm_automation_account",
        id=ACCOUNT["id"],
        bodies=[ACCOUNT],
        replacements={
            "/0/identity/type": "UserAssigned",
            "/0/properties/encryption/keySource": "Microsoft.Automation",
            "/0/properties/encryption/keyVaultProperties/keyvaultUri": "https://kv-day.vault.example.test/",
        },
    ),
    Example(
        type="azurerm_automation_module",
        id=MODULE["id"],
        bodies=[MODULE],
        configured={"module_link": [{"uri": "https://gallery.example.test/package/NetworkingDsc/9.1.0"}]},
        departures={"/0/properties/version": "The provider never compares a module's version."},
    ),
)

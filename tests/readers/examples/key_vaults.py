from tests.readers.example import GROUP, Example

TENANT = "7e4a0000-0000-4000-8000-00000000000a"
OPERATORS = "7e4a0000-0000-4000-8000-00000000000b"
PORTAL = "7e4a0000-0000-4000-8000-00000000000c"

VAULT = {
    "id": f"{GROUP}/providers/Microsoft.KeyVault/vaults/kv-pay",
    "name": "kv-pay",
    "type": "Microsoft.KeyVault/vaults",
    "location": "northeurope",
    "tags": {"team": "payments"},
    "systemData": {"lastModifiedAt": "2025-03-01T09:00:00Z"},
    "properties": {
        "sku": {"family": "A", "name": "Standard"},
        "tenantId": TENANT,
        "enabledForDeployment": False,
        "enabledForDiskEncryption": True,
        "enabledForTemplateDeployment": False,
        "enableRbacAuthorization": False,
        "enableSoftDelete": True,
        "enablePurgeProtection": True,
        "softDeleteRetentionInDays": 30,
        "publicNetworkAccess": "Disabled",
        "networkAcls": {
            "bypass": "None",
            "defaultAction": "Deny",
            "ipRules": [{"value": "198.51.100.7/32"}, {"value": "192.0.2.0/24"}],
            "virtualNetworkRules": [
                {
                    "id": f"{GROUP}/providers/microsoft.network/virtualnetworks/pay/subnets/apps".lower(),
                    "ignoreMissingVnetServiceEndpoint": False,
                }
            ],
        },
        "accessPolicies": [
            {
                "tenantId": TENANT,
                "objectId": OPERATORS,
                "permissions": {
                    "keys": ["get", "wrapKey"],
                    "secrets": ["get", "list"],
                    "certificates": ["list"],
                    "storage": ["get"],
                },
            },
            {
                "tenantId": TENANT,
                "objectId": OPERATORS,
                "applicationId": PORTAL,
                "permissions": {"secrets": ["Set"]},
            },
        ],
        "vaultUri": "{{endpoint}}/",
        "provisioningState": "Succeeded",
    },
}

_POLICY_ID = f"{VAULT['id']}/objectId/{OPERATORS}"
_ADDRESS = {"/0/properties/vaultUri": "The provider asks this address for the vault's contacts."}
_PRINCIPAL = {"/0/properties/accessPolicies/*/[oa]*Id": "It names the policy."}

EXAMPLES = (
    Example(
        type="azurerm_key_vault",
        id=VAULT["id"],
        bodies=[VAULT],
        fixed=_ADDRESS,
        replacements={
            "/0/properties/sku/name": "premium",
            # The provider cannot read a public vault without its data plane, which the sandbox lacks.
            "/0/properties/publicNetworkAccess": "SecuredByPerimeter",
        },
        departures={"/0/properties/enableRbacAuthorization": "One change, under the newer of its two names."},
    ),
    Example(type="azurerm_key_vault_access_policy", id=_POLICY_ID, bodies=[VAULT], fixed=_PRINCIPAL),
    Example(
        type="azurerm_key_vault_access_policy",
        name="azurerm_key_vault_access_policy of an application",
        id=f"{_POLICY_ID}/applicationId/{PORTAL}",
        bodies=[VAULT],
        fixed=_PRINCIPAL,
    ),
)

from tests.readers.example import GROUP, SUBSCRIPTION, Example

ROLES = "providers/Microsoft.Authorization/roleDefinitions"
READER = "acdd72a7-3385-48ef-bd42-f606fba81ae7"
ASSIGNMENT_NAME = "5a1e0000-0000-4000-8000-00000000000a"

ASSIGNMENT = {
    "id": f"{GROUP}/providers/Microsoft.Authorization/roleAssignments/{ASSIGNMENT_NAME}",
    "name": ASSIGNMENT_NAME,
    "type": "Microsoft.Authorization/roleAssignments",
    "properties": {
        "scope": GROUP,
        "roleDefinitionId": f"{SUBSCRIPTION}/{ROLES}/{READER}",
        "principalId": "5a1e0000-0000-4000-8000-00000000000b",
        "principalType": "ServicePrincipal",
        "description": "Reads the invoices",
        "condition": "@Resource[Microsoft.Storage/storageAccounts:name] StringEquals 'invoices'",
        "conditionVersion": "2.0",
        "delegatedManagedIdentityResourceId": (
            f"{GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/billing"
        ),
        "createdOn": "2025-03-01T09:00:00Z",
        "updatedOn": "2025-03-01T09:00:00Z",
        "updatedBy": "5a1e0000-0000-4000-8000-00000000000c",
    },
}

LOCK = {
    "id": f"{GROUP}/providers/Microsoft.Authorization/locks/keep",
    "name": "keep",
    "type": "Microsoft.Authorization/locks",
    "properties": {"level": "ReadOnly", "notes": "Audit in progress", "owners": [{"applicationId": "audit"}]},
}

EXAMPLES = (
    Example(
        type="azurerm_role_assignment",
        id=ASSIGNMENT["id"],
        bodies=[ASSIGNMENT],
        fixed={"/0/properties/scope": "The scope is the start of the ID."},
        departures={
            "/0/properties/roleDefinitionId": "Another role is one change: its ID, not its name too."
        },
    ),
    Example(type="azurerm_management_lock", id=LOCK["id"], bodies=[LOCK]),
)

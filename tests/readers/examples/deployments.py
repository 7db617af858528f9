from tests.readers.example import COPY, GROUP, SUBSCRIPTION, Example

TEMPLATE = {
    "$schema": "https://schema.example.test/deploymentTemplate.json#",
    "contentVersion": "1.0.0.0",
    "parameters": {
        "size": {"type": "String"},
        "count": {"type": "Int", "defaultValue": 2},
        "zones": {"type": "Array", "defaultValue": ["1"]},
        "region": {"type": "String", "defaultValue": "[resourceGroup().location]"},
        "greeting": {"type": "SecureString"},
    },
    "resources": [
        {"type": "Microsoft.Network/publicIPAddresses", "apiVersion": "2024-05-01", "name": "edge"}
    ],
    "outputs": {"chosen": {"type": "String", "value": "[parameters('size')]"}},
}

_PROPERTIES = {
    # ARM keeps the template out of the body. The sandbox exports it from here.
    "template": TEMPLATE,
    "templateHash": "4711",
    "templateLink": {"id": f"{GROUP}/providers/Microsoft.Resources/templateSpecs/edge/versions/v1"},
    "parameters": {
        "size": {"type": "String", "value": "small"},
        "count": {"type": "Int", "value": 2},
        "zones": {"type": "Array", "value": ["1"]},
        "region": {"type": "String", "value": "northeurope"},
        "greeting": {"type": "SecureString"},
    },
    "mode": "Incremental",
    "debugSetting": {"detailLevel": "RequestContent"},
    "provisioningState": "Succeeded",
    "timestamp": "2025-03-01T09:00:00Z",
    "duration": "PT12S",
    "outputs": {"chosen": {"type": "String", "value": "small"}},
    "outputResources": [{"id": f"{GROUP}/providers/Microsoft.Network/publicIPAddresses/edge"}],
}

IN_GROUP = {
    "id": f"{GROUP}/providers/Microsoft.Resources/deployments/edge",
    "name": "edge",
    "type": "Microsoft.Resources/deployments",
    "tags": {"team": "network"},
    "properties": _PROPERTIES,
}
IN_SUBSCRIPTION = IN_GROUP | {
    "id": f"{SUBSCRIPTION}/providers/Microsoft.Resources/deployments/edge{COPY}",
    "name": f"edge{COPY}",
    "location": "northeurope",
}

EXAMPLES = tuple(
    Example(
        type=f"azurerm_{scope}_template_deployment",
        id=body["id"],
        bodies=[body],
        replacements={
            "/0/properties/debugSetting/detailLevel": "None",
            "/0/properties/timestamp": "2025-03-02T09:00:00Z",
        },
    )
    for scope, body in (("resource_group", IN_GROUP), ("subscription", IN_SUBSCRIPTION))
)

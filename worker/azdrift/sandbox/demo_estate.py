"""The demo's one scale set, as its code declares it, as the state records it and as ARM serves it."""

import json

from azdrift.sandbox.messages import JsonBody

SCALE_SET = (
    "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/rg-shop"
    "/providers/Microsoft.Compute/virtualMachineScaleSets/vmss-web"
)
SCRIPT = "node.ps1"
PACKAGE_URL = "https://files.example.test/dsc.zip?sp=r&se=2027-09-01T15:10:38Z&sig=not-a-real-signature"

# It proves that the script's name is not sensitive, although the state marks every extension.
CODE = f"""
resource "azurerm_windows_virtual_machine_scale_set" "web" {{
  location  = "westeurope"
  sku       = "Standard_D2s_v5"
  instances = 3

  extension {{
    name                 = "DSC"
    publisher            = "Microsoft.Powershell"
    type                 = "DSC"
    type_handler_version = "2.9"
    settings = jsonencode({{
      configuration = {{ url = var.package_url, script = "{SCRIPT}", function = "Main" }}
    }})
    protected_settings = jsonencode({{ joinPassword = var.join_password }})
  }}
}}
"""


def state() -> JsonBody:
    extension = {
        "name": "DSC",
        "publisher": "Microsoft.Powershell",
        "type": "DSC",
        "type_handler_version": "2.9",
        "settings": json.dumps(_settings(SCRIPT, PACKAGE_URL)),
        "protected_settings": json.dumps({"joinPassword": "not-a-real-password"}),
    }
    instance = {
        "attributes": {
            "id": SCALE_SET,
            "location": "westeurope",
            "sku": "Standard_D2s_v5",
            "instances": 3,
            "extension": [extension],
        },
        # One secret makes Terraform mark every extension, so a plan would only say "sensitive".
        "sensitive_attributes": [[{"type": "get_attr", "value": "extension"}]],
    }
    resource = {"mode": "managed", "type": "azurerm_windows_virtual_machine_scale_set", "name": "web"}
    return {
        "version": 4,
        "serial": 1,
        "lineage": "demo",
        "resources": [{**resource, "instances": [instance]}],
    }


def scale_set(script: str = SCRIPT, package_url: str = PACKAGE_URL) -> JsonBody:
    extension = {
        "publisher": "Microsoft.Powershell",
        "type": "DSC",
        "typeHandlerVersion": "2.9",
        "settings": _settings(script, package_url),
    }
    return {
        "id": SCALE_SET,
        "location": "westeurope",
        "sku": {"name": "Standard_D2s_v5", "capacity": 3},
        "properties": {
            "virtualMachineProfile": {
                "extensionProfile": {"extensions": [{"name": "DSC", "properties": extension}]}
            }
        },
    }


def _settings(script: str, package_url: str) -> JsonBody:
    return {"configuration": {"url": package_url, "script": script, "function": "Main"}}

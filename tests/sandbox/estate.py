"""IDs in the test estate, and a plain HTTP client for the sandbox."""

import json
from pathlib import Path

import requests

BODIES_FILE = Path(__file__).parents[1] / "estate" / "azure.json"
BODIES = json.loads(BODIES_FILE.read_text())

SUBSCRIPTION = "/subscriptions/00000000-0000-0000-0000-000000000000"
GROUP = f"{SUBSCRIPTION}/resourceGroups/rg-shop"
VNET = f"{GROUP}/providers/Microsoft.Network/virtualNetworks/vnet-shop"
NSG = f"{GROUP}/providers/Microsoft.Network/networkSecurityGroups/nsg-inline"
ROUTES = f"{GROUP}/providers/Microsoft.Network/routeTables/rt-egress"
SCALE_SET = f"{GROUP}/providers/Microsoft.Compute/virtualMachineScaleSets/vmss-fab"
MACHINE = f"{GROUP}/providers/Microsoft.Compute/virtualMachines/vm"  # not in the estate
STORAGE = f"{GROUP}/providers/Microsoft.Storage/storageAccounts/stshopdata"
SITE = f"{GROUP}/providers/Microsoft.Web/sites/func-orders"
AUTOMATION = f"{GROUP}/providers/Microsoft.Automation/automationAccounts/aa-shop-ops"
DEPLOYMENT = f"{GROUP}/providers/Microsoft.Resources/deployments/legacy"


class Client(requests.Session):
    def __init__(self, sandbox):
        super().__init__()
        self.url = sandbox.url
        self.trust_env = False
        self.verify = str(sandbox.ca_file)
        self.headers["Authorization"] = f"Bearer {sandbox.token()}"

    def request(self, method, url, **options):
        return super().request(method, self.url + url if url.startswith("/") else url, timeout=30, **options)

    def names(self, path):
        return [body["name"] for body in self.get(path).json()["value"]]


def refusal(response):
    return response.status_code, response.json()["error"]["code"]

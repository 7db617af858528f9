"""The larger estate of `azdrift demo --keep`: three teams' resources, in their states and in ARM."""

from dataclasses import dataclass

from azdrift.sandbox.messages import JsonBody

SUBSCRIPTION = "/subscriptions/00000000-0000-0000-0000-000000000000"
_TAGS = {"env": "prod"}
# By Terraform's type: ARM's type, the attributes, and the same in ARM's shape.
_KINDS: dict[str, tuple[str, JsonBody, JsonBody]] = {
    "azurerm_network_security_group": (
        "Microsoft.Network/networkSecurityGroups",
        {"security_rule": []},
        {"properties": {"securityRules": []}},
    ),
    "azurerm_public_ip": (
        "Microsoft.Network/publicIPAddresses",
        {"allocation_method": "Static", "sku": "Standard", "idle_timeout_in_minutes": 4},
        {
            "sku": {"name": "Standard"},
            "properties": {"publicIPAllocationMethod": "Static", "idleTimeoutInMinutes": 4},
        },
    ),
    "azurerm_route_table": (
        "Microsoft.Network/routeTables",
        {"bgp_route_propagation_enabled": True, "route": []},
        {"properties": {"disableBgpRoutePropagation": False, "routes": []}},
    ),
    "azurerm_service_plan": (
        "Microsoft.Web/serverFarms",
        {"sku_name": "P1v3", "worker_count": 2},
        {"sku": {"name": "P1v3", "capacity": 2}, "properties": {}},
    ),
    "azurerm_storage_account": (
        "Microsoft.Storage/storageAccounts",
        {"access_tier": "Hot", "min_tls_version": "TLS1_2", "allow_nested_items_to_be_public": False},
        {"properties": {"accessTier": "Hot", "minimumTlsVersion": "TLS1_2", "allowBlobPublicAccess": False}},
    ),
    "azurerm_log_analytics_workspace": ("Microsoft.OperationalInsights/workspaces", {}, {"properties": {}}),
}


@dataclass(frozen=True)
class Resource:
    # The team's area also names its state and its resource group.
    area: str
    address: str
    name: str

    @property
    def type(self) -> str:
        return self.address.split(".")[0]

    @property
    def id(self) -> str:
        return f"{_group(self.area)['id']}/providers/{_KINDS[self.type][0]}/{self.name}"

    def body(self) -> JsonBody:
        arm_type, _, body = _KINDS[self.type]
        named = {"id": self.id, "name": self.name, "type": arm_type}
        return {**named, "location": "westeurope", "tags": _TAGS, **body}

    def in_state(self) -> JsonBody:
        named = {"id": self.id, "name": self.name, "resource_group_name": f"rg-{self.area}"}
        attributes = {**named, "location": "westeurope", "tags": _TAGS, **_KINDS[self.type][1]}
        return _declared(self.address, attributes)


def _declared(address: str, attributes: JsonBody) -> JsonBody:
    kind, label = address.split(".")
    return {"mode": "managed", "type": kind, "name": label, "instances": [{"attributes": attributes}]}


def _group(area: str) -> JsonBody:
    return {"id": f"{SUBSCRIPTION}/resourceGroups/rg-{area}", "name": f"rg-{area}", "location": "westeurope"}


OWNERS = {"network": "platform", "payments": "payments", "analytics": "data", "shop": "storefront"}

BASTION = Resource("network", "azurerm_network_security_group.bastion", "nsg-bastion")
EGRESS = Resource("network", "azurerm_route_table.egress", "rt-egress")
GATEWAY = Resource("network", "azurerm_public_ip.gateway", "pip-gateway")
VPN = Resource("network", "azurerm_public_ip.vpn", "pip-vpn")
RECEIPTS = Resource("payments", "azurerm_storage_account.receipts", "streceipts")
CHECKOUT = Resource("payments", "azurerm_service_plan.checkout", "plan-checkout")
CALLBACKS = Resource("payments", "azurerm_public_ip.callbacks", "pip-callbacks")
LAKE = Resource("analytics", "azurerm_storage_account.lake", "stlake")
REPORTS = Resource("analytics", "azurerm_service_plan.reports", "plan-reports")
INGEST = Resource("analytics", "azurerm_network_security_group.ingest", "nsg-ingest")
LOGS = Resource("analytics", "azurerm_log_analytics_workspace.logs", "log-analytics")
DECLARED = (BASTION, EGRESS, GATEWAY, VPN, RECEIPTS, CHECKOUT, CALLBACKS, LAKE, REPORTS, INGEST, LOGS)
# No state declares this one.
DEBUG = Resource("payments", "azurerm_public_ip.debug", "pip-debug")


def bodies() -> list[JsonBody]:
    return [*map(_group, OWNERS), *(resource.body() for resource in DECLARED)]


def states() -> dict[str, JsonBody]:
    return {
        f"{area}.tfstate": {
            "version": 4,
            "serial": 1,
            "lineage": area,
            "resources": [
                _declared("azurerm_resource_group.main", _group(area)),
                *(one.in_state() for one in DECLARED if one.area == area),
            ],
        }
        for area in sorted({resource.area for resource in DECLARED})
    }


def open_port(name: str, port: int) -> JsonBody:
    """A security rule that lets the whole internet in."""
    anywhere = dict.fromkeys(("sourceAddressPrefix", "sourcePortRange", "destinationAddressPrefix"), "*")
    rule = {"access": "Allow", "direction": "Inbound", "priority": 110, "protocol": "Tcp"}
    return {"name": name, "properties": {**rule, **anywhere, "destinationPortRange": str(port)}}

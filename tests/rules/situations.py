"""Changes in Azure, each with the verdict that every reader must reach. A new rule adds a line here.

A change is a JSON pointer, the new value and the outcome: a severity, or the name of the noise rule that
sets the change aside.
"""

from dataclasses import dataclass

from tests.readers.example import GROUP, SUBSCRIPTION
from tests.readers.examples import all_examples


@dataclass(frozen=True)
class Situation:
    type: str
    # The resource's own body comes first.
    bodies: list
    configured: dict
    changes: tuple


def example(name, *changes, beside=()):
    found = next(each for each in all_examples() if str(each) == name)
    assert found.bodies[0]["id"].lower() == found.id.lower()
    return Situation(found.type, [*found.bodies, *beside], found.configured, changes)


def resource(name, path, properties, *changes, **more):
    body = {"id": f"{GROUP}/providers/Microsoft.{path}", "name": path.rpartition("/")[2], **more}
    return Situation(f"azurerm_{name}", [body | {"properties": properties}], {}, changes)


def named(name, **properties):
    return {"name": name, "properties": properties}


def security_rule(name, source, destination="*"):
    ports = {"sourcePortRange": "*", "destinationPortRange": "3389"}
    ends = {"sourceAddressPrefix": source, "destinationAddressPrefix": destination}
    return named(name, priority=999, direction="Inbound", access="Allow", protocol="Tcp", **ports, **ends)


def extension(publisher, kind):
    return named("added", publisher=publisher, type=kind, typeHandlerVersion="1.0")


HERE = {"location": "westeurope"}
SCANNER = f"{SUBSCRIPTION}/providers/Microsoft.Security/datascanners/StorageDataScanner"
TENANT = "7e4a0000-0000-4000-8000-00000000000a"
EXTENSIONS = "/properties/virtualMachineProfile/extensionProfile/extensions/-"
API_SERVER = "/properties/apiServerAccessProfile"
POOL = {"name": "system", "mode": "System", "vmSize": "Standard_D2s_v3", "type": "VirtualMachineScaleSets"}
DATABRICKS = "Microsoft.Databricks-workspaces_UseOnly_databricks-worker-to-worker-inbound"

SITUATIONS = (
    example(
        "azurerm_key_vault",
        ("/properties/enablePurgeProtection", False, "high"),
        ("/properties/networkAcls/ipRules/-", {"value": "0.0.0.0/0"}, "critical"),
        ("/properties/networkAcls/ipRules/-", {"value": "16.0.0.0/4"}, "critical"),
        ("/properties/networkAcls/ipRules/-", {"value": "16.0.0.0/5"}, "high"),
        ("/properties/networkAcls/ipRules/0/value", "203.0.113.9", "high"),
        ("/properties/networkAcls/ipRules", [{"value": "192.0.2.0/24"}], "medium"),
        ("/properties/networkAcls/bypass", "AzureServices", "high"),
        ("/properties/accessPolicies/0/permissions/secrets/-", "purge", "high"),
        ("/properties/accessPolicies/0/permissions/secrets", ["get"], "medium"),
        ("/properties/enableRbacAuthorization", True, "high"),
        ("/tags/team", "other", "low"),
    ),
    example(
        "azurerm_storage_account",
        ("/properties/allowBlobPublicAccess", True, "critical"),
        ("/properties/publicNetworkAccess", "Enabled", "high"),
        ("/properties/minimumTlsVersion", "TLS1_0", "high"),
        ("/properties/supportsHttpsTrafficOnly", False, "high"),
        ("/properties/networkAcls/defaultAction", "Allow", "high"),
        (
            "/properties/networkAcls/resourceAccessRules/-",
            {"tenantId": TENANT, "resourceId": SCANNER},
            "defender-scanner",
        ),
        (
            "/properties/networkAcls/resourceAccessRules/-",
            {"tenantId": TENANT, "resourceId": f"{SCANNER}2"},
            "high",
        ),
    ),
    example(
        "azurerm_network_security_group",
        ("/properties/securityRules/-", security_rule("rdp", "Internet"), "critical"),
        ("/properties/securityRules/-", security_rule("rdp", "10.9.0.0/16"), "high"),
        # No subnet of this group is delegated to Databricks.
        (
            "/properties/securityRules/-",
            security_rule(DATABRICKS, "VirtualNetwork", "VirtualNetwork"),
            "high",
        ),
        ("/properties/securityRules/0/properties/destinationPortRange", "1-999", "high"),
        ("/properties/securityRules/0/properties/sourceAddressPrefix", "*", "critical"),
        ("/properties/securityRules/0/properties/sourceAddressPrefix", "198.51.100.0/28", "medium"),
        ("/properties/securityRules/0/properties/description", "Reworded", "low"),
    ),
    example(
        "azurerm_route_table",
        ("/properties/routes/-", named("out", addressPrefix="0.0.0.0/1", nextHopType="Internet"), "critical"),
        (
            "/properties/routes/-",
            named("out", addressPrefix="198.51.100.0/24", nextHopType="Internet"),
            "high",
        ),
        ("/properties/routes/-", named("out", addressPrefix="10.9.0.0/16", nextHopType="None"), "medium"),
    ),
    example(
        "azurerm_linux_virtual_machine_scale_set",
        (EXTENSIONS, extension("Microsoft.Azure.Monitor", "AzureMonitorLinuxAgent"), "platform-agents"),
        (EXTENSIONS, extension("Microsoft.Azure.Extensions", "CustomScript"), "critical"),
        ("/sku/capacity", 9, "autoscaled"),
        ("/sku/capacity", 11, "medium"),
        beside=[
            {
                "id": f"{GROUP}/providers/Microsoft.Insights/autoscaleSettings/load",
                "properties": {
                    "enabled": True,
                    "targetResourceUri": example("azurerm_linux_virtual_machine_scale_set").bodies[0]["id"],
                    "profiles": [{"capacity": {"minimum": "1", "maximum": "10"}}],
                },
            }
        ],
    ),
    example("an elastic plan", ("/sku/capacity", 4, "elastic-workers"), ("/sku/capacity", 999, "medium")),
    example("azurerm_role_assignment", ("/properties/principalId", TENANT, "high")),
    resource(
        "kubernetes_cluster",
        "ContainerService/managedClusters/aks",
        {
            "kubernetesVersion": "1.30.2",
            "dnsPrefix": "aks",
            "autoUpgradeProfile": {"upgradeChannel": "patch"},
            "disableLocalAccounts": True,
            "aadProfile": {"managed": True},
            "apiServerAccessProfile": {"enablePrivateCluster": True, "authorizedIPRanges": ["192.0.2.0/24"]},
            "agentPoolProfiles": [
                POOL | {"count": 2, "enableAutoScaling": True, "minCount": 1, "maxCount": 5}
            ],
        },
        (f"{API_SERVER}/enablePrivateCluster", False, "high"),
        (f"{API_SERVER}/authorizedIPRanges", ["0.0.0.0/0"], "critical"),
        (f"{API_SERVER}/authorizedIPRanges", None, "critical"),
        (f"{API_SERVER}/authorizedIPRanges/-", "198.51.100.0/24", "high"),
        ("/properties/disableLocalAccounts", False, "high"),
        ("/properties/kubernetesVersion", "1.30.9", "upgrade-channel"),
        ("/properties/kubernetesVersion", "1.31.0", "medium"),
        ("/properties/agentPoolProfiles/0/count", 5, "autoscaled"),
        ("/properties/agentPoolProfiles/0/count", 6, "medium"),
        **HERE,
    ),
    resource(
        "mssql_firewall_rule",
        "Sql/servers/db/firewallRules/office",
        {"startIpAddress": "10.0.0.1", "endIpAddress": "10.0.0.9"},
        ("/properties/endIpAddress", "255.255.255.255", "critical"),
        ("/properties/endIpAddress", "10.0.0.99", "high"),
        ("/properties/endIpAddress", "10.0.0.5", "medium"),
    ),
    resource(
        "postgresql_flexible_server",
        "DBforPostgreSQL/flexibleServers/db",
        {"version": "16", "storage": {"storageSizeGB": 32, "tier": "P4", "autoGrow": "Enabled"}},
        ("/properties/storage", {"storageSizeGB": 64, "tier": "P6", "autoGrow": "Enabled"}, "auto-grown"),
        ("/properties/storage", {"storageSizeGB": 64, "tier": "P30", "autoGrow": "Enabled"}, "medium"),
        sku={"name": "Standard_D2s_v3", "tier": "GeneralPurpose"},
        **HERE,
    ),
)

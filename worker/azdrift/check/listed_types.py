"""Names the types whose lists carry each resource's whole body, and says how each is listed.

In recordings of live Azure, a list item of each type that the provider reads equalled the resource's own
body. DNS record sets share one schema, so the kinds that were recorded stand for the others.

These built-in types are not listed: machines and scale sets (no user data, and extensions by ID alone), key
vaults (the list comes from a cache that can be stale), App Service and Automation (summaries), and
deployments (each needs its template exported anyway).
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from azdrift.readers.api_versions import DISK_API, GROUP_API, LOCK_API, NETWORK_API, ROLE_API, STORAGE_API


@dataclass(frozen=True)
class Listing:
    """How the resources of one ARM type are listed."""

    # The list's path below a subscription or a resource group.
    path: str
    # This is the version of the type's own read, so both bodies have one shape. It is blank for a type that
    # the provider reads, until `for_provider` fills it in.
    api_version: str = ""
    # Every whole body has this property. Without that test, children that were left out would pass for none.
    holds: str = ""
    # Whether the listed body can be enough. It cannot where the resource has parts that need their own reads.
    suffices: bool = True
    query: Mapping[str, str] | None = None

    @property
    def arm_type(self) -> str:
        return self.path.partition("providers/")[2].lower()

    def by_scope(self, roots: Iterable[str]) -> dict[str, set[str]]:
        """Groups roots by the narrowest scope that lists them: their resource group or subscription."""
        found: dict[str, set[str]] = {}
        for root in roots:
            segments = root.split("/", 5)
            in_group = self.arm_type and segments[3:4] == ["resourcegroups"]
            found.setdefault("/".join(segments[: 5 if in_group else 3]), set()).add(root)
        return found


def _network(collection: str, holds: str) -> Listing:
    return Listing(f"providers/Microsoft.Network/{collection}", NETWORK_API, holds)


# The listings of built-in types, by Terraform type.
BUILT_IN = {
    "azurerm_resource_group": Listing("resourcegroups", GROUP_API, "provisioningState"),
    "azurerm_network_security_group": _network("networkSecurityGroups", "securityRules"),
    "azurerm_network_interface": _network("networkInterfaces", "ipConfigurations"),
    "azurerm_public_ip": _network("publicIPAddresses", "publicIPAllocationMethod"),
    "azurerm_route_table": _network("routeTables", "routes"),
    "azurerm_virtual_network": _network("virtualNetworks", "subnets"),
    "azurerm_role_assignment": Listing(
        "providers/Microsoft.Authorization/roleAssignments", ROLE_API, "principalId"
    ),
    "azurerm_management_lock": Listing("providers/Microsoft.Authorization/locks", LOCK_API, "level"),
    "azurerm_storage_account": Listing(
        "providers/Microsoft.Storage/storageAccounts", STORAGE_API, "networkAcls", suffices=False
    ),
    "azurerm_managed_disk": Listing("providers/Microsoft.Compute/disks", DISK_API, "creationData"),
}


def _types(*names: str) -> tuple[str, ...]:
    return tuple(f"microsoft.{name}" for name in names)


# For these types, the provider needs nothing but the listed body.
WHOLE = _types(
    *("alertsmanagement/prometheusrulegroups", "batch/batchaccounts", "compute/availabilitysets"),
    *("compute/images", "containerservice/fleets", "dashboard/grafana", "databricks/accessconnectors"),
    *("databricks/workspaces", "dataprotection/backupvaults", "dataprotection/resourceguards"),
    *("datashare/accounts", "desktopvirtualization/applicationgroups", "desktopvirtualization/hostpools"),
    *("desktopvirtualization/workspaces", "devcenter/devcenters", "devcenter/networkconnections"),
    *("devcenter/projects", "documentdb/databaseaccounts", "documentdb/mongoclusters", "eventgrid/domains"),
    *("eventgrid/namespaces", "eventgrid/topics", "fabric/capacities", "healthcareapis/services"),
    *("healthcareapis/workspaces", "insights/datacollectionendpoints", "insights/datacollectionrules"),
    *("insights/metricalerts", "insights/scheduledqueryrules", "kusto/clusters", "loadtestservice/loadtests"),
    *("logic/workflows", "managedidentity/userassignedidentities", "netapp/netappaccounts"),
    *("network/applicationgateways", "network/applicationsecuritygroups", "network/azurefirewalls"),
    *("network/bastionhosts", "network/dnsforwardingrulesets", "network/dnsresolvers"),
    *("network/firewallpolicies", "network/frontdoorwebapplicationfirewallpolicies", "network/ipgroups"),
    *("network/loadbalancers", "network/localnetworkgateways", "network/networkmanagers"),
    *("network/networkwatchers", "network/p2svpngateways", "network/publicipprefixes"),
    *("network/routefilters", "network/vpngateways", "network/vpnserverconfigurations"),
    *("notificationhubs/namespaces", "operationsmanagement/solutions", "portal/dashboards"),
    *("powerbidedicated/capacities", "purview/accounts", "signalrservice/webpubsub"),
    *("storagemover/storagemovers", "storagesync/storagesyncservices"),
)
# For these types, the provider makes further calls for each resource.
WITH_PARTS = _types(
    *("app/jobs", "app/managedenvironments", "cache/redis", "cdn/profiles", "containerregistry/registries"),
    *("containerservice/managedclusters", "network/dnszones", "servicebus/namespaces", "sql/servers"),
)
RECORD_SETS = _types(
    *(f"network/dnszones/{kind}" for kind in ("a", "aaaa", "caa", "cname", "mx", "ns", "ptr", "srv", "txt")),
    *(f"network/privatednszones/{kind}" for kind in ("a", "aaaa", "cname", "mx", "ptr", "srv", "txt")),
)
# These are listed below their parent.
CHILDREN = RECORD_SETS + _types(
    *("app/managedenvironments/certificates", "app/managedenvironments/daprcomponents"),
    *("app/managedenvironments/storages", "automation/automationaccounts/schedules"),
    *("cdn/profiles/endpoints", "containerservice/managedclusters/agentpools"),
    *("datafactory/factories/datasets", "datafactory/factories/linkedservices"),
    *("datafactory/factories/pipelines", "datafactory/factories/triggers"),
    "dataprotection/backupvaults/backuppolicies",
    *("documentdb/databaseaccounts/gremlindatabases", "documentdb/databaseaccounts/mongodbdatabases"),
    "documentdb/databaseaccounts/mongodbdatabases/collections",
    *("documentdb/databaseaccounts/sqldatabases", "documentdb/databaseaccounts/tables"),
    *("eventgrid/domains/topics", "eventgrid/systemtopics/eventsubscriptions", "kusto/clusters/databases"),
    *("netapp/netappaccounts/capacitypools", "netapp/netappaccounts/capacitypools/volumes"),
    *("network/dnsforwardingrulesets/forwardingrules", "network/dnsforwardingrulesets/virtualnetworklinks"),
    *("network/firewallpolicies/rulecollectiongroups", "network/virtualhubs/hubvirtualnetworkconnections"),
    *("network/virtualnetworks/virtualnetworkpeerings", "network/vpngateways/natrules"),
    *("servicebus/namespaces/topics/subscriptions", "sql/servers/databases", "sql/servers/firewallrules"),
    *("sql/servers/virtualnetworkrules", "storage/storageaccounts/localusers"),
)

"""Names the ARM types that the provider reads, and whose lists carry each resource's whole body.

In recordings of live Azure, a list item of each equalled the resource's own body. DNS record sets share one
schema, so the kinds that were recorded stand for the others. All names are in lower case.
"""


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

"""The real provider imports each block that `adopt` writes, and must find nothing to change."""

import json

from azdrift.advice.children import CHILD_TYPES
from azdrift.rules.children import CHILDREN
from tests.adopt.project import GROUPS
from tests.support import programs
from tests.support.estate import state_of
from tests.support.requirements import require
from tests.support.terraform import Terraform

GROUP = f"{GROUPS}/rg-0"
PROVIDER = 'provider "azurerm" {\n  features {}\n  resource_provider_registrations = "none"\n}\n'
PARENTS = {
    "azurerm_cosmosdb_postgresql_firewall_rule": "DBforPostgreSQL/serverGroupsv2",
    "azurerm_mongo_cluster_firewall_rule": "DocumentDB/mongoClusters",
    "azurerm_mssql_firewall_rule": "Sql/servers",
    "azurerm_mssql_outbound_firewall_rule": "Sql/servers",
    "azurerm_mssql_virtual_network_rule": "Sql/servers",
    "azurerm_mysql_flexible_server_firewall_rule": "DBforMySQL/flexibleServers",
    "azurerm_postgresql_flexible_server_firewall_rule": "DBforPostgreSQL/flexibleServers",
    "azurerm_redis_cache_access_policy_assignment": "Cache/redis",
    "azurerm_redis_firewall_rule": "Cache/redis",
    "azurerm_synapse_firewall_rule": "Synapse/workspaces",
}
VALUES = {
    "virtualNetworkSubnetId": f"{GROUP}/providers/Microsoft.Network/virtualNetworks/a/subnets/b",
    "accessPolicyName": "Data Reader",
    "objectId": "11111111-1111-1111-1111-111111111111",
    "objectIdAlias": "sam",
}


def planned(project, plugin_dir):
    (folder := project.folder.parent / "alone").mkdir()
    (folder / "main.tf").write_text(PROVIDER + project.read("adopted.tf"))
    terraform = Terraform(require(programs.TERRAFORM), folder, project.azure.environment())
    try:
        terraform.run("init", f"-plugin-dir={plugin_dir}")
        return terraform.run("plan")
    finally:
        terraform.close()


def test_each_kind_of_child_that_shows_whole_gets_its_block(project, plugin_dir):
    parents = {it: f"{GROUP}/providers/Microsoft.{it}/main" for it in PARENTS.values()}
    bodies = [
        {"id": it, "properties": {"restrictOutboundNetworkAccess": "Enabled"}} for it in parents.values()
    ]
    for name, arguments in CHILD_TYPES.items():
        child = next(it for it in CHILDREN if f"azurerm_{it.terraform}" == name)
        properties = {path: VALUES.get(path, "203.0.113.7") for path in arguments.values()}
        own = f"{parents[PARENTS[name]]}/{child.collection}/byhand"
        bodies.append({"id": own, "name": "byhand", "properties": properties})
    project.azure.load([{"id": GROUP}, *bodies], replace=True)
    state = state_of(
        *(
            (f"azapi_resource.p{at}", {"id": it, "type": f"Microsoft.{kind}@2024-01-01", "body": "{}"})
            for at, (kind, it) in enumerate(parents.items())
        )
    )
    code = "".join(f'resource "azapi_resource" "p{at}" {{}}\n' for at in range(len(parents)))
    project.write({"main.tf": code, "terraform.tfstate": json.dumps(state)})
    run = project.run("adopt", "--write")
    assert run.status == 0, run.err
    plan = planned(project, plugin_dir)
    assert f"{len(CHILD_TYPES)} to import, 0 to add, 0 to change" in plan, plan


def test_an_unmanaged_resource_gets_its_block_unless_it_has_settings_or_a_secret(project, plugin_dir):
    project.write({"main.tf": 'resource "azurerm_resource_group" "it" {}\n'})
    project.groups({"azurerm_resource_group.it": ({}, {})})
    tags = {"by": "${sam}"}
    for name, given in {
        "Network/networkSecurityGroups/web": tags,
        "Network/applicationSecurityGroups/web": tags,
        "ManagedIdentity/userAssignedIdentities/web": {},
        "Network/networkSecurityGroups/hidden": {"password": "CANARY"},
        "Storage/storageAccounts/files": {},
    }.items():
        body = {"location": "westeurope", "tags": given, "properties": {}}
        project.azure.put({"id": f"{GROUP}/providers/Microsoft.{name}", **body})
    run = project.run("adopt", "--unmanaged", "--write", "--format", "json")
    refused = {it["address"] for it in json.loads(run.out)["changes"] if not it["adopted"]}
    assert refused == {"azurerm_network_security_group.hidden", "azurerm_storage_account.files"}
    assert "3 to import, 0 to add, 0 to change" in planned(project, plugin_dir)
    written = project.read("adopted.tf")
    project.run("adopt", "--unmanaged", "--write")
    assert project.read("adopted.tf") == written

"""Firewall rules, administrators and role assignments of databases and caches."""

from dataclasses import replace

from azdrift.compare.matching import OFF
from azdrift.rules.addresses import spans_everyone
from azdrift.rules.children.child import Child, Effect, ParentSetting

_SQL = "Sql/servers"
_POSTGRES = "DBforPostgreSQL/flexibleServers"
_SINGLE_POSTGRES = "DBforPostgreSQL/servers"
_MYSQL = "DBforMySQL/flexibleServers"

_SQL_API = "2021-11-01"
_IS_MONGO = ParentSetting("kind", "kind", ("MongoDB",))


def _firewall(parent: str, version: str, ends: str = "startIpAddress endIpAddress") -> Child:
    return Child(
        f"{parent}/firewallRules",
        "firewall_rule",
        version,
        Effect.WAY_IN,
        ends,
        opens_to_everyone=spans_everyone,
    )


def _networks(parent: str, version: str) -> Child:
    return Child(
        f"{parent}/virtualNetworkRules",
        "virtual_network_rule",
        version,
        Effect.WAY_IN,
        "virtualNetworkSubnetId",
    )


def _administrators(parent: str, name: str, version: str) -> Child:
    return Child(
        f"{parent}/administrators",
        name,
        version,
        Effect.ADMINISTRATOR,
        "login sid principalName principalType objectId tenantId",
        at="properties.administrators",
    )


_OF_SQL_SERVERS = (
    _firewall(_SQL, _SQL_API),
    _networks(_SQL, _SQL_API),
    _administrators(_SQL, "azuread_administrator", _SQL_API),
    Child(
        "Sql/servers/ipv6FirewallRules",
        "ipv6_firewall_rule",
        _SQL_API,
        Effect.WAY_IN,
        "startIPv6Address endIPv6Address",
        opens_to_everyone=spans_everyone,
    ),
    Child(
        "Sql/servers/outboundFirewallRules",
        "outbound_firewall_rule",
        _SQL_API,
        Effect.DATA,
        "",
        unless=(
            ParentSetting(
                "outbound_network_restriction_enabled", "properties.restrictOutboundNetworkAccess", OFF
            ),
        ),
    ),
)

CHILDREN = (
    *(replace(child, parents="mssql_server sql_server") for child in _OF_SQL_SERVERS),
    _firewall(_POSTGRES, "2025-08-01"),
    _firewall(_SINGLE_POSTGRES, "2017-12-01"),
    _firewall("DBforPostgreSQL/serverGroupsv2", "2022-11-08"),
    _firewall(_MYSQL, "2023-12-30"),
    _firewall("Cache/redis", "2024-11-01", "startIP endIP"),
    _firewall("Synapse/workspaces", "2021-06-01"),
    _firewall("DocumentDB/mongoClusters", "2025-09-01"),
    _networks(_SINGLE_POSTGRES, "2017-12-01"),
    _administrators("Sql/managedInstances", "azure_active_directory_administrator", _SQL_API),
    _administrators(_POSTGRES, "administrator", "2025-08-01"),
    _administrators(_MYSQL, "administrator", "2023-12-30"),
    Child(
        "Cache/redis/accessPolicyAssignments",
        "access_policy_assignment",
        "2024-11-01",
        Effect.ACCESS,
        "accessPolicyName objectId objectIdAlias",
    ),
    Child(
        "Cache/redis/linkedServers",
        "linked_server",
        "2024-11-01",
        Effect.DATA,
        "linkedRedisCacheId",
        only_if=ParentSetting("sku_name", "properties.sku.name", ("Premium",)),
        # Azure mirrors each link on the secondary cache.
        left_out=("properties.serverRole", ("Primary",)),
    ),
    Child(
        "DocumentDB/databaseAccounts/sqlRoleAssignments",
        "sql_role_assignment",
        "2024-08-15",
        Effect.ACCESS,
        "principalId roleDefinitionId scope",
        unless=(_IS_MONGO,),
    ),
    Child(
        "DocumentDB/databaseAccounts/mongodbUserDefinitions",
        "mongo_user_definition",
        "2025-10-15",
        Effect.ACCESS,
        "userName databaseName roles",
        only_if=ParentSetting(
            "capabilities[].name", "properties.capabilities[].name", ("EnableMongoRoleBased*",)
        ),
    ),
    Child("Synapse/workspaces/bigDataPools", "spark_pool", "2021-06-01", Effect.COMPUTE, "nodeSize"),
    Child(
        "Synapse/workspaces/sqlPools",
        "sql_pool",
        "2021-06-01",
        Effect.COMPUTE,
        "",
        azures=("master",),
    ),
)

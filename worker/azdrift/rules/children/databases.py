"""Firewall rules, administrators and role assignments of databases and caches."""

from azdrift.compare.matching import OFF, Types
from azdrift.rules.addresses import spans_everyone
from azdrift.rules.children.child import Child, Effect, ParentSetting

_SQL = Types("mssql_server sql_server", "sql/servers")
_SQL_INSTANCES = Types("mssql_managed_instance", "sql/managedinstances")
_POSTGRES = Types("postgresql_flexible_server", "dbforpostgresql/flexibleservers")
_SINGLE_POSTGRES = Types("postgresql_server", "dbforpostgresql/servers")
_POSTGRES_CLUSTERS = Types("cosmosdb_postgresql_cluster", "dbforpostgresql/servergroupsv2")
_MYSQL = Types("mysql_flexible_server", "dbformysql/flexibleservers")
_REDIS = Types("redis_cache", "cache/redis")
_SYNAPSE = Types("synapse_workspace", "synapse/workspaces")
_COSMOS = Types("cosmosdb_account", "documentdb/databaseaccounts")
_MONGO = Types("mongo_cluster", "documentdb/mongoclusters")

_SQL_API = "2021-11-01"
_IS_MONGO = ParentSetting("kind", "kind", ("MongoDB",))


def _firewall(
    parent: Types, version: str, terraform: str, ends: str = "startIpAddress endIpAddress"
) -> Child:
    return Child(
        parent,
        "firewall_rule",
        "firewallRules",
        version,
        terraform,
        Effect.WAY_IN,
        ends,
        opens_to_everyone=spans_everyone,
    )


def _networks(parent: Types, version: str, terraform: str) -> Child:
    return Child(
        parent,
        "virtual_network_rule",
        "virtualNetworkRules",
        version,
        terraform,
        Effect.WAY_IN,
        "virtualNetworkSubnetId",
    )


def _administrators(parent: Types, name: str, version: str, terraform: str) -> Child:
    return Child(
        parent,
        name,
        "administrators",
        version,
        terraform,
        Effect.ADMINISTRATOR,
        "login sid principalName principalType objectId tenantId",
        at="properties.administrators",
    )


CHILDREN = (
    _firewall(_SQL, _SQL_API, "mssql_firewall_rule"),
    _firewall(_POSTGRES, "2025-08-01", "postgresql_flexible_server_firewall_rule"),
    _firewall(_SINGLE_POSTGRES, "2017-12-01", "postgresql_firewall_rule"),
    _firewall(_POSTGRES_CLUSTERS, "2022-11-08", "cosmosdb_postgresql_firewall_rule"),
    _firewall(_MYSQL, "2023-12-30", "mysql_flexible_server_firewall_rule"),
    _firewall(_REDIS, "2024-11-01", "redis_firewall_rule", "startIP endIP"),
    _firewall(_SYNAPSE, "2021-06-01", "synapse_firewall_rule"),
    _firewall(_MONGO, "2025-09-01", "mongo_cluster_firewall_rule"),
    _networks(_SQL, _SQL_API, "mssql_virtual_network_rule"),
    _networks(_SINGLE_POSTGRES, "2017-12-01", "postgresql_virtual_network_rule"),
    _administrators(_SQL, "azuread_administrator", _SQL_API, ""),
    _administrators(
        _SQL_INSTANCES,
        "azure_active_directory_administrator",
        _SQL_API,
        "mssql_managed_instance_active_directory_administrator",
    ),
    _administrators(
        _POSTGRES, "administrator", "2025-08-01", "postgresql_flexible_server_active_directory_administrator"
    ),
    _administrators(
        _MYSQL, "administrator", "2023-12-30", "mysql_flexible_server_active_directory_administrator"
    ),
    Child(
        _SQL,
        "ipv6_firewall_rule",
        "ipv6FirewallRules",
        _SQL_API,
        "",
        Effect.WAY_IN,
        "startIPv6Address endIPv6Address",
        opens_to_everyone=spans_everyone,
    ),
    Child(
        _SQL,
        "outbound_firewall_rule",
        "outboundFirewallRules",
        _SQL_API,
        "mssql_outbound_firewall_rule",
        Effect.DATA,
        "",
        unless=(
            ParentSetting(
                "outbound_network_restriction_enabled", "properties.restrictOutboundNetworkAccess", OFF
            ),
        ),
    ),
    Child(
        _REDIS,
        "access_policy_assignment",
        "accessPolicyAssignments",
        "2024-11-01",
        "redis_cache_access_policy_assignment",
        Effect.ACCESS,
        "accessPolicyName objectId objectIdAlias",
    ),
    Child(
        _REDIS,
        "linked_server",
        "linkedServers",
        "2024-11-01",
        "redis_linked_server",
        Effect.DATA,
        "linkedRedisCacheId",
        only_if=ParentSetting("sku_name", "properties.sku.name", ("Premium",)),
        # Azure mirrors each link on the secondary cache.
        left_out=("properties.serverRole", ("Primary",)),
    ),
    Child(
        _COSMOS,
        "sql_role_assignment",
        "sqlRoleAssignments",
        "2024-08-15",
        "cosmosdb_sql_role_assignment",
        Effect.ACCESS,
        "principalId roleDefinitionId scope",
        unless=(_IS_MONGO,),
    ),
    Child(
        _COSMOS,
        "mongo_user_definition",
        "mongodbUserDefinitions",
        "2025-10-15",
        "cosmosdb_mongo_user_definition",
        Effect.ACCESS,
        "userName databaseName roles",
        only_if=ParentSetting(
            "capabilities[].name", "properties.capabilities[].name", ("EnableMongoRoleBased*",)
        ),
    ),
    Child(
        _SYNAPSE,
        "spark_pool",
        "bigDataPools",
        "2021-06-01",
        "synapse_spark_pool",
        Effect.COMPUTE,
        "nodeSize",
    ),
    Child(
        _SYNAPSE,
        "sql_pool",
        "sqlPools",
        "2021-06-01",
        "synapse_sql_pool",
        Effect.COMPUTE,
        "",
        azures=("master",),
    ),
)

"""Lists the arguments of the resources that manage one child, for the kinds that a finding shows whole."""

_RANGE = {"start_ip_address": "startIpAddress", "end_ip_address": "endIpAddress"}
_SUBNET = {"subnet_id": "virtualNetworkSubnetId"}

# Each argument beyond the name and the parent maps to the ARM property behind it.
CHILD_TYPES = {
    "azurerm_cosmosdb_postgresql_firewall_rule": _RANGE,
    "azurerm_mongo_cluster_firewall_rule": _RANGE,
    "azurerm_mssql_firewall_rule": _RANGE,
    "azurerm_mssql_outbound_firewall_rule": {},
    "azurerm_mssql_virtual_network_rule": _SUBNET,
    "azurerm_mysql_flexible_server_firewall_rule": _RANGE,
    "azurerm_postgresql_flexible_server_firewall_rule": _RANGE,
    "azurerm_redis_cache_access_policy_assignment": {
        "access_policy_name": "accessPolicyName",
        "object_id": "objectId",
        "object_id_alias": "objectIdAlias",
    },
    "azurerm_redis_firewall_rule": {"start_ip": "startIP", "end_ip": "endIP"},
    "azurerm_synapse_firewall_rule": _RANGE,
}

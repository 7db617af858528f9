"""Lists the arguments of the resources that manage one child, for the kinds that a finding shows whole."""

from collections.abc import Mapping
from typing import NamedTuple


class ChildType(NamedTuple):
    # This argument names the parent: by its ID, or else by its name and group.
    parent: str
    # This maps each further argument to the ARM property behind it.
    arguments: Mapping[str, str]


_RANGE = {"start_ip_address": "startIpAddress", "end_ip_address": "endIpAddress"}
_SUBNET = {"subnet_id": "virtualNetworkSubnetId"}

CHILD_TYPES = {
    "azurerm_cosmosdb_postgresql_firewall_rule": ChildType("cluster_id", _RANGE),
    "azurerm_mongo_cluster_firewall_rule": ChildType("mongo_cluster_id", _RANGE),
    "azurerm_mssql_firewall_rule": ChildType("server_id", _RANGE),
    "azurerm_mssql_outbound_firewall_rule": ChildType("server_id", {}),
    "azurerm_mssql_virtual_network_rule": ChildType("server_id", _SUBNET),
    "azurerm_mysql_flexible_server_firewall_rule": ChildType("server_name", _RANGE),
    "azurerm_postgresql_flexible_server_firewall_rule": ChildType("server_id", _RANGE),
    "azurerm_redis_cache_access_policy_assignment": ChildType(
        "redis_cache_id",
        {
            "access_policy_name": "accessPolicyName",
            "object_id": "objectId",
            "object_id_alias": "objectIdAlias",
        },
    ),
    "azurerm_redis_firewall_rule": ChildType("redis_cache_name", {"start_ip": "startIP", "end_ip": "endIP"}),
    "azurerm_synapse_firewall_rule": ChildType("synapse_workspace_id", _RANGE),
}

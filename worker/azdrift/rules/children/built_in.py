"""The children and links that built-in types compare, and that count as well when azapi holds the parent."""

SUBNET_LINKS = ("delegation", "service_endpoints", "route_table_id")

# Each ARM type maps to its built-in type, and to the attributes of it that hold children or links.
BUILT_IN = {
    "microsoft.compute/virtualmachines": ("azurerm_linux_virtual_machine", ("extension",)),
    "microsoft.compute/virtualmachinescalesets": ("azurerm_linux_virtual_machine_scale_set", ("extension",)),
    "microsoft.keyvault/vaults": ("azurerm_key_vault", ("access_policy",)),
    "microsoft.network/networkinterfaces": ("azurerm_network_interface", ("network_security_group_id",)),
    "microsoft.network/networksecuritygroups": ("azurerm_network_security_group", ("security_rule",)),
    "microsoft.network/routetables": ("azurerm_route_table", ("route",)),
    "microsoft.network/virtualnetworks": ("azurerm_virtual_network", ("subnet", "peering")),
    "microsoft.network/virtualnetworks/subnets": (
        "azurerm_subnet",
        (*SUBNET_LINKS, "network_security_group_id"),
    ),
}
# These are the links of a subnet that a network's body declares inline.
INLINE_SUBNET_LINKS = (*SUBNET_LINKS, "security_group")

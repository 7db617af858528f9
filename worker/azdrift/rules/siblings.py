"""Terraform types that own a part of another resource, whose own copy of that part is then not compared."""

# Most siblings are named for the attribute, as `azurerm_iothub_route` is. These are the rest, by the start of
# their names: the types that they take from, and what they take.
_TAKES = {
    "api_management_custom_domain": ("api_management", "hostname_configuration"),
    "app_service_virtual_network_swift_connection": ("", "virtual_network_subnet_id"),
    "app_service_slot_virtual_network_swift_connection": ("", "virtual_network_subnet_id"),
    "automation_job_schedule": ("automation_runbook", "job_schedule"),
    "data_factory_customer_managed_key": (
        "data_factory",
        "customer_managed_key_id customer_managed_key_identity_id",
    ),
    "iothub_endpoint_": ("iothub", "endpoint"),
    "management_group_subscription_association": ("management_group", "subscription_ids"),
    "mssql_managed_instance_active_directory_administrator": (
        "mssql_managed_instance",
        "azure_active_directory_administrator",
    ),
    "mssql_server_transparent_data_encryption": (
        "mssql_server",
        "transparent_data_encryption_key_vault_key_id",
    ),
    "nginx_configuration": ("nginx_deployment", "configuration"),
    "sql_active_directory_administrator": ("mssql_server", "azuread_administrator"),
    "stream_analytics_job_storage_account": (
        "stream_analytics_job",
        "job_storage_account content_storage_policy",
    ),
    "synapse_workspace_key": ("synapse_workspace", "customer_managed_key"),
    "virtual_desktop_scaling_plan_host_pool_association": ("virtual_desktop_scaling_plan", "host_pool"),
    "virtual_hub_routing_intent": ("virtual_hub_connection", "routing"),
    "virtual_machine_data_disk_attachment": ("virtual_machine", "storage_data_disk"),
    "virtual_machine_gallery_application_assignment": ("", "gallery_application"),
}
# Their IDs lie beside that of the resource that they take from, not below it.
BESIDE = ("automation_job_schedule", "virtual_hub_routing_intent")
# These types are named like an attribute of their parent, but are about something else.
_UNRELATED = ("api_management_certificate", "api_management_tag")


def takes(sibling: str, parent: str, name: str) -> bool:
    """Tells whether the type `sibling` owns the attribute `name` of `parent`. Both lack `azurerm_`."""
    if sibling in (f"{parent}_{name}", f"{parent}_{name.removesuffix('s')}"):
        return sibling not in _UNRELATED
    return any(
        sibling.startswith(start) and owner in ("", parent) and name in names.split()
        for start, (owner, names) in _TAKES.items()
    )

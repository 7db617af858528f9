"""Leaves out the attributes of a parent that another resource, in any state, owns.

The parent holds only a copy of those. If their owner has just been removed, that copy may be stale.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from azdrift.compare.diff import STALE_COPY
from azdrift.compare.schema import Attribute, Block, Difference, NoiseRule
from azdrift.model.claims import Claim
from azdrift.model.declared import Declared, without_keys
from azdrift.model.documents import is_empty
from azdrift.model.ids import is_within
from azdrift.readers.azapi.namesakes import with_overrides

# Most owners are named for the attribute, as `azurerm_iothub_route` is. These are the rest, by the start of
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
_BESIDE = ("automation_job_schedule", "virtual_hub_routing_intent")
# These types are named like an attribute of their parent, but are about something else.
_UNRELATED = ("api_management_certificate", "api_management_tag")


def _only_lost(difference: Difference, _facts: object) -> bool:
    declared, live = difference.declared, difference.live
    return is_empty(live) or (
        isinstance(declared, list) and isinstance(live, list) and all(item in declared for item in live)
    )


_STALE = NoiseRule(STALE_COPY.name, STALE_COPY.reason, _only_lost)


def without_owned(block: Block, declared: Declared, target: str, claims: Sequence[Claim]) -> Block:
    nodes = dict(block.attributes)
    parent = declared.type.removeprefix("azurerm_")
    others = [claim for claim in claims if (claim.state, claim.address) != (declared.state, declared.address)]
    siblings = {
        (sibling, claim.removed)
        for claim in others
        if (sibling := _type_of(claim.address)) in _BESIDE or is_within(claim.target, target)
    }
    for sibling, removed in siblings:
        # An attribute with an `origin` stays, since its built-in declaration tells one child from another.
        for name in [
            name for name, node in nodes.items() if not node.origin and _takes(sibling, parent, name)
        ]:
            if removed:
                nodes[name] = _may_be_stale(nodes[name])
            else:
                del nodes[name]
    return with_overrides(replace(block, attributes=nodes), declared, target, claims)


def _takes(sibling: str, parent: str, name: str) -> bool:
    """Tells whether the type `sibling` owns the attribute `name` of `parent`. Both lack `azurerm_`."""
    if sibling in (f"{parent}_{name}", f"{parent}_{name.removesuffix('s')}"):
        return sibling not in _UNRELATED
    return any(
        sibling.startswith(start) and owner in ("", parent) and name in names.split()
        for start, (owner, names) in _TAKES.items()
    )


# This is cached, since each child of a large root asks about every other.
@lru_cache(maxsize=16_384)
def _type_of(address: str) -> str:
    return without_keys(address).rpartition(".")[0].rpartition(".")[2].removeprefix("azurerm_")


def _may_be_stale(node: Attribute | Block) -> Attribute | Block:
    if isinstance(node, Block) and node.key is None and not node.ordered:
        node = replace(
            node, attributes={name: _may_be_stale(inner) for name, inner in node.attributes.items()}
        )
    return replace(node, noise=(*node.noise, _STALE))

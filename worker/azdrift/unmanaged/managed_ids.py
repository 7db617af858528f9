"""Collects what the states manage, under every kind of ID that Terraform gives a resource."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from azdrift.model.declared import Declared, State
from azdrift.model.ids import ResourceId
from azdrift.readers.bodies import dig, text
from azdrift.readers.registry import target_of
from azdrift.unmanaged.deployments import DEPLOYMENTS, Deployment, deployment_of

# Attributes that hold the resource's own ARM ID, or that of a part which it makes and destroys.
_OWN = ("resource_manager_id", "os_disk[].id", "node_resource_group_id", "managed_resource_group_id")
_OWN_BY_TYPE = {
    "azurerm_private_endpoint": ("network_interface[].id",),
    "azurerm_virtual_machine": ("storage_os_disk[].managed_disk_id", "storage_data_disk[].managed_disk_id"),
}
_DISKS = ("os_disk[].name", "storage_os_disk[].name", "storage_data_disk[].name")
_GROUPS = ("node_resource_group", "managed_resource_group_name", "infrastructure_resource_group_name")


@dataclass
class ManagedIds:
    """What one or more states manage, in the forms by which a listed resource can be matched."""

    # Lower-cased IDs.
    ids: set[str] = field(default_factory=set)
    addresses: set[str] = field(default_factory=set)
    # The groups that a service fills for a declared resource, such as a cluster's nodes.
    service_groups: set[str] = field(default_factory=set)
    # The Terraform type, group and name of each resource that has no ID yet, as in a plan.
    names: set[tuple[str, str, str]] = field(default_factory=set)
    # The roles that PIM assigns for a declared resource, as `grant` gives them.
    grants: set[tuple[str, str, str]] = field(default_factory=set)
    deployments: list[Deployment] = field(default_factory=list)
    # The subscriptions with a declared group or top-level resource, and those with anything declared.
    homes: set[str] = field(default_factory=set)
    subscriptions: set[str] = field(default_factory=set)
    secrets: set[str] = field(default_factory=set, repr=False)

    @classmethod
    def of(cls, state: State) -> "ManagedIds":
        managed = cls()
        resources = (*state.resources.values(), *state.deposed)
        for declared in resources:
            managed._add(declared, state.digest)
        managed.addresses.update(state.resources)
        managed.secrets.update(resources[0].known_secrets if resources else ())
        return managed

    @classmethod
    def joined(cls, parts: Iterable["ManagedIds"]) -> "ManagedIds":
        managed = cls()
        for part in parts:
            for name, values in vars(part).items():
                whole = getattr(managed, name)
                (whole.extend if isinstance(whole, list) else whole.update)(values)
        return managed

    def _add(self, declared: Declared, version: str) -> None:
        attributes = declared.attributes
        if declared.type.startswith("azurerm_pim_") or (
            not declared.id and "role_assignment" in declared.type
        ):
            # Its ID begins with its scope, which it does not own.
            if "eligible" not in declared.type:
                self.grants.add(grant(*map(attributes.get, ("scope", "role_definition_id", "principal_id"))))
            return
        if not declared.id:
            group = text(attributes.get("resource_group_name") or attributes.get("name"))
            self.names.add((declared.type, group, text(attributes.get("name"))))
        self.ids.update(
            resource.key for resource in map(ResourceId.try_parse, _other_ids(declared)) if resource
        )
        target = target_of(declared)
        if target is None:
            return
        self.ids.add(target.key)
        if target.arm_type == DEPLOYMENTS:
            self.deployments.append(deployment_of(declared, target, version))
        if not target.subscription:
            return
        self.subscriptions.add(target.subscription)
        is_top_level = len(target.pairs) == 4 and not target.arm_type.startswith("microsoft.authorization/")
        if target.resource_group and (len(target.pairs) == 2 or is_top_level) and "|" not in declared.id:
            self.homes.add(target.subscription)
        groups = f"/subscriptions/{target.subscription}/resourcegroups"
        self.service_groups.update(f"{groups}/{text(attributes[at])}" for at in _GROUPS if attributes.get(at))
        if target.arm_type.startswith("microsoft.compute/virtualmachines"):
            disks = [name for at in _DISKS for name in dig(attributes, at)]
            disks += [target.name] if "implicit_data_disk" in declared.type else []
            self.ids.update(
                f"{groups}/{target.resource_group}/providers/microsoft.compute/disks/{name}".lower()
                for name in disks
            )


def grant(scope: object, role: object, principal: object) -> tuple[str, str, str]:
    """Returns the scope, role and principal of an assignment, in a form that can be compared."""
    return text(scope).rstrip("/"), text(role).rpartition("/")[2], text(principal)


def _other_ids(declared: Declared) -> Iterator[object]:
    """Yields the values other than its target that may be IDs of what the resource owns."""
    attributes = declared.attributes
    for at in (*_OWN, *_OWN_BY_TYPE.get(declared.type, ())):
        value = dig(attributes, at)
        yield from value if isinstance(value, list) else filter(None, [value])
    if declared.type.endswith("_association"):
        yield from declared.id.split("|")
    # A replication has a policy in each of two accounts, and an API's ID ends in its revision.
    yield from declared.id.split(";") if ";" in declared.id else ()
    if declared.type == "azurerm_storage_data_lake_gen2_filesystem":
        containers = f"{attributes.get('storage_account_id')}/blobServices/default/containers"
        yield f"{containers}/{attributes.get('name')}"

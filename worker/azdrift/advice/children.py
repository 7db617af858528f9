"""Works out the advice for a child that was added by hand, and that the parent's code does not list."""

from azdrift.advice.case import Case
from azdrift.advice.commands import az
from azdrift.advice.draft import Draft
from azdrift.advice.edits import Editor, as_recorded
from azdrift.advice.imports import add_import, delete_command, generate_config
from azdrift.compare.schema import Block, Difference
from azdrift.compare.secrets import is_whole
from azdrift.compare.values import members
from azdrift.model.documents import JsonObject, is_empty
from azdrift.model.ids import ResourceId
from azdrift.model.paths import Key
from azdrift.model.resource_types import pairs_named, terraform_type_of

_SUBNET_LINKS = {
    "security_group": "azurerm_subnet_network_security_group_association",
    "route_table_id": "azurerm_subnet_route_table_association",
}
# Only the inline form of these types has these arguments.
_ONLY_INLINE = {
    "azurerm_subnet": tuple(_SUBNET_LINKS),
    "azurerm_virtual_machine_extension": ("force_update_tag",),
}
# An orchestrated scale set's inline extension has names of its own.
_RENAMED = {
    "auto_upgrade_minor_version_enabled": "auto_upgrade_minor_version",
    "force_extension_execution_on_change": "force_update_tag",
    "extensions_to_provision_after_vm_creation": "provision_after_extensions",
}
# An association manages each of these attributes.
_LINKS = ("network_security_group_id", "route_table_id")
# This maps an attribute to the ARM property that `az ... update --remove` takes.
_REMOVED_AS = {
    "network_security_group_id": "networkSecurityGroup",
    "route_table_id": "routeTable",
    "delegation": "delegations",
    "service_endpoints": "serviceEndpoints",
}

_RANGE = {"start_ip_address": "startIpAddress", "end_ip_address": "endIpAddress"}
_SUBNET = {"subnet_id": "virtualNetworkSubnetId"}

# These resources manage one child of a kind that a finding shows whole.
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


def is_separate(case: Case, found: Difference) -> bool:
    """Returns whether an apply would leave an added child alone. Without the code, the state decides."""
    name, node = str(found.path[0]), found.node
    if case.declared.type.startswith("azapi_"):
        # A reader adds attributes of its own for what the body says nothing of.
        return name not in ("body", "tags", "location", "identity")
    if not found.unowned:
        return False
    if not isinstance(node, Block):
        return len(found.path) == 1 and name in _LINKS and not case.sets(name)
    if node.imported_as:
        return True
    if len(found.path) != 2 or _separate_type(case, node) is None:
        return False
    if (inline := case.sets(name)) is not None:
        return not inline
    collection = f"{case.claims.target}/{node.collection.lower()}"
    return is_empty(case.declared.attributes.get(name)) or case.claims.had_separate_children(collection)


def removal(case: Case, found: Difference) -> str | None:
    """Returns the `az` command that removes an added child, or None if there is none."""
    node, step = found.node, case.redactor.steps(found.path)[-1]
    if isinstance(node, Block) and isinstance(step, Key) and _separate_type(case, node):
        return delete_command(f"{_own_id(case)}/{node.collection}/{step.name}")
    if found.path[0] in _REMOVED_AS and is_separate(case, found):
        words = "network vnet subnet" if _is_subnet(case) else "network nic"
        return az(f"{words} update", ids=_own_id(case), remove=_REMOVED_AS[str(found.path[0])])
    return None


def adopt_separately(case: Case, draft: Draft, found: Difference) -> None:
    """Adds the blocks that make an added child a resource of its own."""
    node, step = found.node, case.redactor.steps(found.path)[-1]
    if case.declared.type.startswith("azapi_") and not (isinstance(node, Block) and node.collection):
        draft.adopt_steps.append(f"Give {case.redactor.path(found.path)} its live value in the body.")
    elif not isinstance(node, Block):
        _adopt_link(case, draft, str(step), case.redactor.change(found).live)
    elif isinstance(step, Key) and is_whole(step.name) and node.imported_as:
        _adopt_listed(case, draft, node, step.name, case.member(found, node, found.live))
    elif isinstance(step, Key) and is_whole(step.name) and (kind := _separate_type(case, node)):
        live = as_recorded(node, found.live, members(case.declared.attributes.get(str(found.path[0]))))
        _adopt_inline(case, draft, node, kind, step.name, case.member(found, node, live))
    else:
        draft.adopt_steps.append("Import the child whose name is hidden as a resource of its own.")


def _adopt_inline(case: Case, draft: Draft, node: Block, kind: str, name: str, live: JsonObject) -> None:
    """Adopts a child of a kind that its parent's block can list too, such as a subnet."""
    lacks = _ONLY_INLINE.get(kind, ())
    own = {_RENAMED.get(key, key): value for key, value in live.items() if key not in lacks}
    named = {"name": own["name"]} if "name" in own else {}
    values = named | _parent_arguments(case, kind) | own
    child_id, label = f"{_own_id(case)}/{node.collection}/{name}", _label(case, draft, name)
    _add(case, draft, kind, label, child_id, node, values)
    for link, association in _SUBNET_LINKS.items():
        if link in lacks and live.get(link):
            argument = "network_security_group_id" if link == "security_group" else link
            _add(
                case, draft, association, label, child_id, node, {"subnet_id": child_id, argument: live[link]}
            )


def _adopt_listed(case: Case, draft: Draft, node: Block, name: str, live: JsonObject) -> None:
    """Adopts a child that its parent's attributes do not show, such as a firewall rule."""
    import_id, label = f"{_own_id(case)}/{node.collection}/{name}", _label(case, draft, name)
    if node.imported_as.startswith("azapi_"):
        import_id += f"?api-version={node.api_version}"
    arguments = CHILD_TYPES.get(node.imported_as)
    if arguments is not None and all(path in live for path in arguments.values()):
        own = {argument: live[path] for argument, path in arguments.items()}
        values = {"name": name} | _parent_arguments(case, node.imported_as) | own
        _add(case, draft, node.imported_as, label, import_id, node, values)
    else:
        add_import(draft, f"{node.imported_as}.{label}", import_id)
        generate_config(draft)


def _label(case: Case, draft: Draft, name: str) -> str:
    return draft.label(f"{ResourceId.parse(_own_id(case)).name}_{name}")


def _parent_arguments(case: Case, kind: str) -> JsonObject:
    """Returns the arguments by which a type names the parent: its ID, or else its name and group."""
    parent, argument = ResourceId.parse(_own_id(case)), pairs_named(kind)[0].parents[-1]
    if argument.endswith("_name"):
        return {"resource_group_name": parent.resource_group, argument: parent.name}
    return {argument: _own_id(case)}


def _adopt_link(case: Case, draft: Draft, attribute: str, live: str) -> None:
    own_id = case.declared.id
    if _is_subnet(case):
        kind = _SUBNET_LINKS.get(attribute, _SUBNET_LINKS["security_group"])
        import_id, values = own_id, {"subnet_id": own_id}
    else:
        kind = "azurerm_network_interface_security_group_association"
        import_id, values = f"{own_id}|{live}", {"network_interface_id": own_id}
    owner = ResourceId.parse(own_id)
    name = draft.label(f"{owner.parent.name}_{owner.name}" if _is_subnet(case) else owner.name)
    _add(case, draft, kind, name, import_id, case.schema, values | {attribute: live})


def _add(
    case: Case, draft: Draft, kind: str, name: str, import_id: str, block: Block, values: JsonObject
) -> None:
    add_import(draft, f"{kind}.{name}", import_id, Editor(case, draft).whole(block, values, name))


def _separate_type(case: Case, block: Block) -> str | None:
    """Returns the Terraform type that manages a block's member apart from its parent, if there is one."""
    if block.imported_as:
        return block.imported_as
    name = terraform_type_of(f"{ResourceId.parse(case.claims.target).arm_type}/{block.collection}")
    return f"azurerm_{name}" if name else None


def _is_subnet(case: Case) -> bool:
    return ResourceId.parse(case.claims.target).arm_type.endswith("/subnets")


def _own_id(case: Case) -> str:
    """Returns the resource's ID without the API version, which one that azapi imported can carry."""
    return case.declared.id.partition("?")[0]

"""Works out the advice for a resource that exists in Azure and in no state."""

from collections.abc import Sequence

from azdrift.advice import hcl
from azdrift.advice.commands import az, terraform
from azdrift.advice.draft import Command, Draft
from azdrift.compare.secrets import is_whole
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Severity
from azdrift.model.ids import ResourceId

# The Azure CLI has a command of its own for these types. `az resource delete` takes the rest.
_DELETERS = {
    "microsoft.authorization/locks": "lock",
    "microsoft.authorization/roleassignments": "role assignment",
    "microsoft.compute/virtualmachines/extensions": "vm extension",
    "microsoft.network/networksecuritygroups/securityrules": "network nsg rule",
    "microsoft.network/routetables/routes": "network route-table route",
    "microsoft.network/virtualnetworks/subnets": "network vnet subnet",
    "microsoft.network/virtualnetworks/virtualnetworkpeerings": "network vnet peering",
    "microsoft.storage/storageaccounts/blobservices/containers": "storage container-rm",
}
# These commands take no ID, but the parent's name and the child's, by the two options that follow them here.
_REMOVERS = {
    "microsoft.compute/virtualmachines/datadisks": ("vm disk detach", "vm_name", "name"),
    "microsoft.compute/virtualmachinescalesets/extensions": ("vmss extension delete", "vmss_name", "name"),
    **{
        f"microsoft.network/azurefirewalls/{kind}rulecollections": (
            f"network firewall {kind}-rule collection delete",
            "firewall_name",
            "collection_name",
        )
        for kind in ("application", "nat", "network")
    },
    "microsoft.network/loadbalancers/inboundnatrules": (
        "network lb inbound-nat-rule delete",
        "lb_name",
        "name",
    ),
    "microsoft.network/loadbalancers/loadbalancingrules": ("network lb rule delete", "lb_name", "name"),
    "microsoft.network/loadbalancers/outboundrules": ("network lb outbound-rule delete", "lb_name", "name"),
}


def import_advice(
    terraform_type: str,
    import_id: str,
    severity: Severity = Severity.MEDIUM,
    *,
    address: str | None = None,
    resource_id: str | None = None,
) -> JsonObject:
    """Returns advice to delete or import a resource. Pass `resource_id` if the import ID is no ARM ID."""
    draft = Draft(
        commands=[Command(delete_command(resource_id or import_id.partition("?")[0]), "Delete it", severity)]
    )
    draft.warnings += [
        "An apply will not help: no state owns it.",
        "Deleting it destroys all that it holds. Ask whoever made it first.",
    ]
    add_import(draft, address or import_address(terraform_type, import_id), import_id)
    draft.adopt_steps.append("Add the import block to the root module (Terraform 1.5 or later).")
    generate_config(draft)
    draft.then_check()
    return draft.to_json()


def generate_config(draft: Draft) -> None:
    command = terraform(draft.invocation, "plan", "-generate-config-out=imported.tf")
    draft.then_run("Have Terraform write its resource block", command)
    draft.last_steps.append("Correct that file until a plan shows the import and no change.")


def import_address(terraform_type: str, import_id: str) -> str:
    name = import_id.partition("?")[0].rstrip("/").rpartition("/")[2].rpartition("|")[2]
    return f"{terraform_type}.{hcl.identifier(name)}"


def add_import(
    draft: Draft, address: str, import_id: str, body: Sequence[hcl.BodyItem] | None = None
) -> None:
    """Adds an import block. If the resource's arguments are known, its resource block goes before that."""
    if body is not None:
        kind, name = address.split(".", 1)
        draft.blocks.append(hcl.block(f'resource "{kind}" "{name}"', body))
    arguments = [hcl.Argument("to", [address]), hcl.Argument("id", draft.expression(import_id, "import_id"))]
    draft.blocks.append(hcl.block("import", arguments))
    draft.imported.append(address)


def delete_command(resource_id: str) -> str | None:
    """Returns the `az` command that deletes a resource, or None unless the ID names exactly one thing."""
    resource = ResourceId.try_parse(resource_id)
    if not resource or str(resource) != resource_id or "|" in resource_id or not is_whole(resource_id):
        return None
    where = {"subscription": resource.subscription, "resource_group": resource.resource_group}
    names = {kind.lower(): name for kind, name in resource.pairs}
    if resource.arm_type.startswith("microsoft.keyvault/vaults/objectid"):
        principal = {"object_id": names["objectid"], "application_id": names.get("applicationid", "")}
        return az("keyvault delete-policy", **where, name=names["vaults"], **principal)
    if resource.arm_type in _REMOVERS:
        words, parent, child = _REMOVERS[resource.arm_type]
        return az(words, **where, **{parent: resource.parent.name, child: resource.name})
    if "/" in resource.arm_type:
        return az(f"{_DELETERS.get(resource.arm_type, 'resource')} delete", ids=resource_id)
    if len(resource.pairs) == 2 and resource.resource_group:
        return az("group delete", subscription=resource.subscription, name=resource.name)
    return None

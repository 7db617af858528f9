"""Writes the block of an unmanaged resource whose name, place and tags are all that its type needs."""

from azdrift.advice import hcl
from azdrift.advice.draft import Draft
from azdrift.advice.imports import add_import
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Subject
from azdrift.model.ids import ResourceId

_GROUP = "azurerm_resource_group"
# A security group's rules are left out. The next scan finds them, and they get resources of their own.
TYPES = (
    _GROUP,
    "azurerm_application_security_group",
    "azurerm_network_security_group",
    "azurerm_user_assigned_identity",
)


def draft_of(subject: Subject, live: JsonObject) -> Draft:
    resource, draft = ResourceId.parse(subject.resource_id), Draft()
    values = {
        "name": resource.name,
        "resource_group_name": None if subject.type == _GROUP else resource.resource_group,
        **live,
    }
    arguments = [hcl.Argument(name, draft.expression(value, name)) for name, value in values.items() if value]
    add_import(draft, subject.address, subject.resource_id, arguments)
    return draft

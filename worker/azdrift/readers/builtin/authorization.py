"""Declares role assignments and locks."""

from azdrift.compare.noise import LETTER_CASE
from azdrift.compare.schema import NoiseRule
from azdrift.model.documents import JsonObject
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Observation, Unread
from azdrift.readers.api_versions import LOCK_API, ROLE_API
from azdrift.readers.builtin.common import caseless
from azdrift.readers.fields import Field
from azdrift.readers.sources import Endpoint, Reading
from azdrift.readers.types import ResourceType
from azdrift.rules.normalisers import CONDITION_SPACING, ROLE_SCOPE

INFERRED_PRINCIPAL_TYPE = NoiseRule(
    "inferred-principal-type",
    "Azure works out a principal's type, and does not always report it.",
    lambda difference, _: not difference.declared or not difference.live,
)


_ASSIGNMENT_FIELDS = (
    Field("role_definition_id", "properties.roleDefinitionId", normalisers=(LETTER_CASE, ROLE_SCOPE)),
    caseless("principal_id", "properties.principalId"),
    caseless("principal_type", "properties.principalType", noise=(INFERRED_PRINCIPAL_TYPE,)),
    Field("description", "properties.description"),
    Field("condition", "properties.condition", normalisers=(CONDITION_SPACING,)),
    Field("condition_version", "properties.conditionVersion", default="2.0"),
    caseless("delegated_managed_identity_resource_id", "properties.delegatedManagedIdentityResourceId"),
)


def _doubt_absence(
    _reading: Reading, _id: ResourceId, declared: JsonObject, seen: Observation
) -> Observation:
    # A tenant follows the bar. We ask without it, so a 404 does not prove that the assignment is gone.
    if seen.values is None and "|" in str(declared.get("id")):
        unread = Unread("the assignment was made across tenants, and was not found from this one")
        return Observation({field.name: unread for field in _ASSIGNMENT_FIELDS})
    return seen


TYPES = (
    ResourceType(
        names=("azurerm_role_assignment",),
        source=Endpoint(ROLE_API),
        fields=_ASSIGNMENT_FIELDS,
        follow_up=_doubt_absence,
        not_compared={
            "role_definition_name": "The role is compared by its ID, which a new name does not change.",
            "skip_service_principal_aad_check": "It only steers how the provider creates the assignment.",
        },
    ),
    ResourceType(
        names=("azurerm_management_lock",),
        source=Endpoint(LOCK_API),
        fields=(caseless("lock_level", "properties.level"), Field("notes", "properties.notes")),
    ),
)

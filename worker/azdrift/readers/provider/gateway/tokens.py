"""Decides which of azdrift's real tokens a provider process may borrow. By default it gets none."""

import time
from enum import Enum, auto

from azdrift.arm.client import Arm
from azdrift.model.documents import JsonObject, member
from azdrift.model.errors import ReadFailed

_STORAGE = "https://storage.azure.com"
# The members of a cloud's description that name the audience of a data plane.
_AUDIENCES = ("batch", "attestationResourceId", "synapseAnalyticsResourceId")


class Lending(Enum):
    NONE = auto()
    # The setting `read_data_plane` lends tokens for vaults, storage and the like, but not for ARM or Graph.
    DATA_PLANE = auto()
    # A provider that does not trust the gateway reads from Azure directly, and needs every token.
    ALL = auto()


def real_token(arm: Arm, resource: str, lending: Lending) -> JsonObject:
    """Returns what a managed identity's endpoint would answer. Raises ReadFailed if it is not lent."""
    resource = resource.rstrip("/")
    if not (lending is Lending.ALL or (lending is Lending.DATA_PLANE and _is_data_plane(arm, resource))):
        raise ReadFailed("the provider gets no such token")
    token = arm.token(resource)
    return {
        "access_token": token.token,
        "token_type": "Bearer",
        "expires_in": str(int(token.expires_on - time.time())),
    }


def _is_data_plane(arm: Arm, resource: str) -> bool:
    cloud, description = arm.cloud(), arm.cloud_description()
    named = (str(member(description, name)).rstrip("/") for name in _AUDIENCES)
    return resource in (_STORAGE, *named, *(f"https://{suffix}" for suffix in cloud.service_suffixes))

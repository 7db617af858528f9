"""Declares a storage account's containers, shares and queues.

They are read from ARM even where their Terraform ID is a URL. The provider would read those from the data
plane, with an access key.
"""

from functools import partial

from azdrift.compare.schema import Shape
from azdrift.model.documents import Json, JsonObject
from azdrift.readers.bodies import text
from azdrift.readers.builtin.common import caseless, negated
from azdrift.readers.builtin.storage_services import ACCOUNT
from azdrift.readers.fields import Field, Nested
from azdrift.readers.types import ResourceType
from azdrift.rules.normalisers import TIME_FORMAT

_METADATA = Field("metadata", "properties.metadata", shape=Shape.MAP, keys_ignore_case=True)
_SEGMENTS_OF_AN_ACCOUNT_ID = 9


def _arm_id(collection: str, attributes: JsonObject) -> Json:
    if not text(attributes.get("id")).startswith("https://"):
        return attributes.get("id")
    # Only the account is taken from `resource_manager_id`. A share's says `fileshares`, which ARM refuses.
    within = str(attributes.get("resource_manager_id") or attributes.get("storage_account_id") or "")
    account = "/".join(within.split("/")[:_SEGMENTS_OF_AN_ACCOUNT_ID])
    return f"{account}/{collection}/{attributes.get('name')}" if account else None


TYPES = (
    ResourceType(
        names=("azurerm_storage_container",),
        target=partial(_arm_id, "blobServices/default/containers"),
        source=ACCOUNT,
        fields=(
            caseless(
                "container_access_type",
                "properties.publicAccess",
                convert=lambda access: "private" if text(access) == "none" else text(access),
                default="private",
            ),
            caseless("default_encryption_scope", "properties.defaultEncryptionScope"),
            negated("encryption_scope_override_enabled", "properties.denyEncryptionScopeOverride"),
            _METADATA,
        ),
    ),
    ResourceType(
        names=("azurerm_storage_share",),
        target=partial(_arm_id, "fileServices/default/shares"),
        source=ACCOUNT,
        fields=(
            Field("quota", "properties.shareQuota"),
            caseless("access_tier", "properties.accessTier"),
            caseless("enabled_protocol", "properties.enabledProtocols", default="SMB"),
            Nested(
                "acl",
                "properties.signedIdentifiers",
                (
                    Field("id", "id"),
                    Nested(
                        "access_policy",
                        "accessPolicy",
                        (
                            Field("permissions", "permission"),
                            Field("start", "startTime", normalisers=(TIME_FORMAT,)),
                            Field("expiry", "expiryTime", normalisers=(TIME_FORMAT,)),
                        ),
                    ),
                ),
                key="id",
            ),
            _METADATA,
        ),
    ),
    ResourceType(
        names=("azurerm_storage_queue",),
        target=partial(_arm_id, "queueServices/default/queues"),
        source=ACCOUNT,
        fields=(_METADATA,),
    ),
)

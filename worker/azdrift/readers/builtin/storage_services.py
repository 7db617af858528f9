"""Declares a storage account's blob and file services, which ARM serves apart from the account."""

from azdrift.compare.schema import NoiseRule, Shape
from azdrift.model.documents import Json, JsonObject
from azdrift.model.errors import Refused
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Unread
from azdrift.readers.api_versions import STORAGE_API
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.common import caseless_set
from azdrift.readers.fields import Field, Nested
from azdrift.readers.sources import Endpoint, Reading

ACCOUNT = Endpoint(STORAGE_API)


def services(reading: Reading, account_id: ResourceId, _declared: JsonObject) -> JsonObject:
    """Reads the services that the account has. Asking for one that it lacks would be an error."""

    def read(path: str) -> Json:
        try:
            found = reading.get(f"{account_id}/{path}", ACCOUNT.api_version)
        except Refused as refusal:
            return Unread(f"it needs to read {path}, and {refusal}")
        return found or Unread(f"Azure did not find {path}")

    account = ACCOUNT.fetch(reading, account_id)
    kind, sku = text(dig(account, "kind")), text(dig(account, "sku.name"))
    return {
        "@blob": read("blobServices/default") if kind != "filestorage" else None,
        "@file": read("fileServices/default") if _has_shares(kind, sku) else None,
    }


def _has_shares(kind: str, sku: str) -> bool:
    if kind == "storage":
        return sku in ("standard_lrs", "standard_grs", "standard_ragrs")
    return kind == "filestorage" or (kind == "storagev2" and not sku.startswith("premium"))


TRAILING_SEPARATOR = NoiseRule(
    "trailing-separator",
    "A semicolon at the end of a list adds nothing to it.",
    lambda difference, _: (
        {"", *map(text, difference.declared or ())} == {"", *map(text, difference.live or ())}
    ),
)


def _retention(name: str, at: str, *more: Field) -> Nested:
    return Nested(name, at, (Field("days", "days"), *more), when=lambda policy: dig(policy, "enabled"))


def _smb_choices(name: str, at: str) -> Field:
    return caseless_set(
        name, at, convert=lambda words: words.split(";") if words else [], noise=(TRAILING_SEPARATOR,)
    )


# The first rule that matches a request decides, so the rules have an order. What each lists has none.
_CORS = Nested(
    "cors_rule",
    "cors.corsRules",
    (
        Field("allowed_origins", "allowedOrigins", shape=Shape.SET),
        caseless_set("allowed_methods", "allowedMethods"),
        caseless_set("allowed_headers", "allowedHeaders"),
        caseless_set("exposed_headers", "exposedHeaders"),
        Field("max_age_in_seconds", "maxAgeInSeconds"),
    ),
    ordered=True,
)

SERVICE_FIELDS = (
    Nested(
        "blob_properties",
        "@blob.properties",
        (
            Field("versioning_enabled", "isVersioningEnabled"),
            Field("change_feed_enabled", "changeFeed.enabled"),
            Field("change_feed_retention_in_days", "changeFeed.retentionInDays"),
            Field("default_service_version", "defaultServiceVersion"),
            Field("last_access_time_enabled", "lastAccessTimeTrackingPolicy.enable"),
            _retention(
                "delete_retention_policy",
                "deleteRetentionPolicy",
                Field("permanent_delete_enabled", "allowPermanentDelete"),
            ),
            _retention("container_delete_retention_policy", "containerDeleteRetentionPolicy"),
            _retention("restore_policy", "restorePolicy"),
            _CORS,
        ),
    ),
    Nested(
        "share_properties",
        "@file.properties",
        (
            _retention("retention_policy", "shareDeleteRetentionPolicy"),
            Nested(
                "smb",
                "protocolSettings.smb",
                (
                    _smb_choices("versions", "versions"),
                    _smb_choices("authentication_types", "authenticationMethods"),
                    _smb_choices("kerberos_ticket_encryption_type", "kerberosTicketEncryption"),
                    _smb_choices("channel_encryption_type", "channelEncryption"),
                    Field("multichannel_enabled", "multichannel.enabled"),
                ),
            ),
            _CORS,
        ),
    ),
)

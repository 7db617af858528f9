"""Declares the blocks that each come from one piece of a site: connection strings, mounts, backup, logs."""

from azdrift.compare.schema import NoiseRule
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.app_service.pieces import if_enabled, named
from azdrift.readers.builtin.common import caseless, caseless_set
from azdrift.readers.fields import Field, Nested
from azdrift.rules.normalisers import QUERY_ENCODING, TIME_FORMAT

UNRECORDED_START = NoiseRule(
    "unrecorded-backup-start",
    "The state holds no start time for the backup, and Azure chooses one.",
    lambda difference, _: not difference.declared,
)
UNUSED_LOG_STORE = NoiseRule(
    "unused-log-store",
    "Azure remembers the container of application logs that are switched off.",
    lambda difference, _: difference.declared is None and text(difference.live["level"]) in ("", "off"),
)


def _signed_url(name: str, at: str) -> Field:
    return Field(name, at, secret=True, normalisers=(QUERY_ENCODING,))


CONNECTION_STRINGS = Nested(
    "connection_string",
    "@strings",
    (caseless("name", "name"), caseless("type", "type"), Field("value", "value", secret=True)),
    convert=named,
    key="name",
)
MOUNTS = Nested(
    "storage_account",
    "@mounts",
    (
        caseless("name", "name"),
        caseless("type", "type"),
        caseless("account_name", "accountName"),
        Field("share_name", "shareName"),
        Field("mount_path", "mountPath"),
        Field("access_key", "accessKey", secret=True),
    ),
    convert=named,
    key="name",
)
STICKY_SETTINGS = Nested(
    "sticky_settings",
    "@sticky",
    (
        caseless_set("app_setting_names", "appSettingNames"),
        caseless_set("connection_string_names", "connectionStringNames"),
    ),
)
BACKUP = Nested(
    "backup",
    "@backup",
    (
        Field("name", "backupName"),
        Field("enabled", "enabled"),
        _signed_url("storage_account_url", "storageAccountUrl"),
        Nested(
            "schedule",
            "backupSchedule",
            (
                Field("frequency_interval", "frequencyInterval"),
                caseless("frequency_unit", "frequencyUnit"),
                Field("keep_at_least_one_backup", "keepAtLeastOneBackup"),
                Field("retention_period_days", "retentionPeriodInDays"),
                Field("start_time", "startTime", normalisers=(TIME_FORMAT,), noise=(UNRECORDED_START,)),
            ),
        ),
    ),
)

_RETENTION = Field("retention_in_days", "retentionInDays")
_BLOBS = (_RETENTION, _signed_url("sas_url", "sasUrl"))

LOGS = Nested(
    "logs",
    "@logs",
    (
        Field("detailed_error_messages", "detailedErrorMessages.enabled"),
        Field("failed_request_tracing", "failedRequestsTracing.enabled"),
        Nested(
            "application_logs",
            "applicationLogs",
            (
                caseless("file_system_level", "fileSystem.level", default="Off"),
                Nested(
                    "azure_blob_storage",
                    "azureBlobStorage",
                    (caseless("level", "level"), *_BLOBS),
                    when=lambda store: dig(store, "sasUrl") is not None,
                    noise=(UNUSED_LOG_STORE,),
                ),
            ),
        ),
        Nested(
            "http_logs",
            "httpLogs",
            (
                Nested(
                    "file_system",
                    "fileSystem",
                    (_RETENTION, Field("retention_in_mb", "retentionInMb")),
                    when=if_enabled,
                ),
                Nested("azure_blob_storage", "azureBlobStorage", _BLOBS, convert=if_enabled),
            ),
        ),
    ),
)

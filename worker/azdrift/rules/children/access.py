"""Keys, credentials and public containers, and children that send a resource's data elsewhere."""

from azdrift.compare.matching import OFF, ON, Globs, Types
from azdrift.model.documents import JsonObject, member
from azdrift.rules.children.child import Child, Effect, ParentSetting

_STORAGE = Types("storage_account", "storage/storageaccounts")
_REGISTRIES = Types("container_registry", "containerregistry/registries")
_TOPICS = Types("servicebus_topic", "servicebus/namespaces/topics")
_ROOT_KEY = ("RootManageSharedAccessKey",)


def _shared_access(parent: Types, version: str, azures: Globs = ()) -> Child:
    return Child(
        parent,
        "authorization_rule",
        "authorizationRules",
        version,
        f"{parent.terraform}_authorization_rule",
        Effect.ACCESS,
        "rights",
        azures=azures,
    )


def _is_source(policy: JsonObject) -> bool:
    """Tells whether a replication policy takes data out of this account. Both of its accounts list it."""
    source = str(member(member(policy, "properties"), "sourceAccount")).rpartition("/")[2]
    return f"/storageaccounts/{source}/".lower() in str(policy.get("id")).lower()


PUBLIC_CONTAINERS = Child(
    _STORAGE,
    "container",
    "blobServices/default/containers",
    "2025-08-01",
    "storage_container",
    Effect.DATA,
    "publicAccess",
    unless=(
        ParentSetting("allow_nested_items_to_be_public", "properties.allowBlobPublicAccess", OFF),
        ParentSetting("account_kind", "kind", ("FileStorage",)),
    ),
    left_out=("properties.publicAccess", ("None", "")),
)

CHILDREN = (
    PUBLIC_CONTAINERS,
    _shared_access(Types("servicebus_namespace", "servicebus/namespaces"), "2024-01-01", _ROOT_KEY),
    _shared_access(Types("servicebus_queue", "servicebus/namespaces/queues"), "2024-01-01"),
    _shared_access(_TOPICS, "2024-01-01"),
    _shared_access(Types("eventhub_namespace", "eventhub/namespaces"), "2024-01-01", _ROOT_KEY),
    _shared_access(Types("eventhub", "eventhub/namespaces/eventhubs"), "2024-01-01"),
    _shared_access(Types("relay_namespace", "relay/namespaces"), "2021-11-01", _ROOT_KEY),
    _shared_access(Types("relay_hybrid_connection", "relay/namespaces/hybridconnections"), "2021-11-01"),
    _shared_access(
        Types("notification_hub", "notificationhubs/namespaces/notificationhubs"),
        "2023-09-01",
        ("DefaultListenSharedAccessSignature", "DefaultFullSharedAccessSignature"),
    ),
    Child(
        Types("user_assigned_identity", "managedidentity/userassignedidentities"),
        "federated_identity_credential",
        "federatedIdentityCredentials",
        "2024-11-30",
        "federated_identity_credential",
        Effect.ACCESS,
        "issuer subject audiences",
    ),
    Child(
        _STORAGE,
        "local_user",
        "localUsers",
        "2025-08-01",
        "storage_account_local_user",
        Effect.ACCESS,
        "permissionScopes",
        only_if=ParentSetting("sftp_enabled", "properties.isSftpEnabled", ON),
    ),
    Child(
        _STORAGE,
        "object_replication",
        "objectReplicationPolicies",
        "2025-08-01",
        "",
        Effect.DATA,
        "destinationAccount",
        # Replication reads the change feed, of which the account's own body says nothing.
        only_if=ParentSetting(
            "blob_properties[].change_feed_enabled", "kind", ("true", "StorageV2", "BlockBlob*")
        ),
        applies=_is_source,
    ),
    Child(
        Types("eventgrid_system_topic", "eventgrid/systemtopics"),
        "event_subscription",
        "eventSubscriptions",
        "2025-02-15",
        "eventgrid_system_topic_event_subscription",
        Effect.DATA,
        "destination.endpointType",
        azures=("StorageAntimalwareSubscription",),
        # The topic also lists the subscriptions that were made on its source, under other IDs.
        beside_owned=True,
    ),
    Child(
        _REGISTRIES, "token", "tokens", "2025-11-01", "container_registry_token", Effect.ACCESS, "scopeMapId"
    ),
    Child(
        _REGISTRIES,
        "webhook",
        "webHooks",
        "2025-11-01",
        "container_registry_webhook",
        Effect.DATA,
        "actions scope",
    ),
    Child(
        Types("automation_account", "automation/automationaccounts"),
        "webhook",
        "webHooks",
        "2015-10-31",
        "automation_webhook",
        Effect.ACCESS,
        "runbook.name",
    ),
    Child(
        _TOPICS,
        "forwarding_subscription",
        "subscriptions",
        "2024-01-01",
        "servicebus_subscription",
        Effect.DATA,
        "forwardTo",
        # Applications make plain subscriptions as they start.
        left_out=("properties.forwardTo", ("",)),
    ),
    Child(
        Types("log_analytics_workspace", "operationalinsights/workspaces"),
        "data_export_rule",
        "dataExports",
        "2020-08-01",
        "log_analytics_data_export_rule",
        Effect.DATA,
        "destination.resourceId tableNames",
    ),
    Child(
        Types("stream_analytics_job", "streamanalytics/streamingjobs"),
        "stream_output",
        "outputs",
        "2020-03-01",
        "",
        Effect.DATA,
        "datasource.type",
        at="properties.outputs",
    ),
)

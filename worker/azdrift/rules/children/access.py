"""Keys, credentials and public containers, and children that send a resource's data elsewhere."""

from azdrift.compare.matching import OFF, ON, Globs
from azdrift.model.documents import JsonObject, member
from azdrift.rules.children.child import Child, Effect, ParentSetting

_ROOT_KEY = ("RootManageSharedAccessKey",)


def _shared_access(parent: str, version: str, azures: Globs = ()) -> Child:
    return Child(
        f"{parent}/authorizationRules", "authorization_rule", version, Effect.ACCESS, "rights", azures=azures
    )


def _is_source(policy: JsonObject) -> bool:
    """Tells whether a replication policy takes data out of this account. Both of its accounts list it."""
    source = str(member(member(policy, "properties"), "sourceAccount")).rpartition("/")[2]
    return f"/storageaccounts/{source}/".lower() in str(policy.get("id")).lower()


PUBLIC_CONTAINERS = Child(
    "Storage/storageAccounts/blobServices/containers",
    "container",
    "2025-08-01",
    Effect.DATA,
    "publicAccess",
    through="blobServices",
    unless=(
        ParentSetting("allow_nested_items_to_be_public", "properties.allowBlobPublicAccess", OFF),
        ParentSetting("account_kind", "kind", ("FileStorage",)),
    ),
    left_out=("properties.publicAccess", ("None", "")),
)

CHILDREN = (
    PUBLIC_CONTAINERS,
    _shared_access("ServiceBus/namespaces", "2024-01-01", _ROOT_KEY),
    _shared_access("ServiceBus/namespaces/queues", "2024-01-01"),
    _shared_access("ServiceBus/namespaces/topics", "2024-01-01"),
    _shared_access("EventHub/namespaces", "2024-01-01", _ROOT_KEY),
    _shared_access("EventHub/namespaces/eventhubs", "2024-01-01"),
    _shared_access("Relay/namespaces", "2021-11-01", _ROOT_KEY),
    _shared_access("Relay/namespaces/hybridConnections", "2021-11-01"),
    _shared_access(
        "NotificationHubs/namespaces/notificationHubs",
        "2023-09-01",
        ("DefaultListenSharedAccessSignature", "DefaultFullSharedAccessSignature"),
    ),
    Child(
        "ManagedIdentity/userAssignedIdentities/federatedIdentityCredentials",
        "federated_identity_credential",
        "2024-11-30",
        Effect.ACCESS,
        "issuer subject audiences",
    ),
    Child(
        "Storage/storageAccounts/localUsers",
        "local_user",
        "2025-08-01",
        Effect.ACCESS,
        "permissionScopes",
        only_if=ParentSetting("sftp_enabled", "properties.isSftpEnabled", ON),
    ),
    Child(
        "Storage/storageAccounts/objectReplicationPolicies",
        "object_replication",
        "2025-08-01",
        Effect.DATA,
        "destinationAccount",
        # Replication reads the change feed, of which the account's own body says nothing.
        only_if=ParentSetting(
            "blob_properties[].change_feed_enabled", "kind", ("true", "StorageV2", "BlockBlob*")
        ),
        applies=_is_source,
    ),
    Child(
        "EventGrid/systemTopics/eventSubscriptions",
        "event_subscription",
        "2025-02-15",
        Effect.DATA,
        "destination.endpointType",
        azures=("StorageAntimalwareSubscription",),
        # The topic also lists the subscriptions that were made on its source, under other IDs.
        beside_owned=True,
    ),
    Child("ContainerRegistry/registries/tokens", "token", "2025-11-01", Effect.ACCESS, "scopeMapId"),
    Child("ContainerRegistry/registries/webHooks", "webhook", "2025-11-01", Effect.DATA, "actions scope"),
    Child("Automation/automationAccounts/webHooks", "webhook", "2015-10-31", Effect.ACCESS, "runbook.name"),
    Child(
        "ServiceBus/namespaces/topics/subscriptions",
        "forwarding_subscription",
        "2024-01-01",
        Effect.DATA,
        "forwardTo",
        # Applications make plain subscriptions as they start.
        left_out=("properties.forwardTo", ("",)),
    ),
    Child(
        "OperationalInsights/workspaces/dataExports",
        "data_export_rule",
        "2020-08-01",
        Effect.DATA,
        "destination.resourceId tableNames",
    ),
    Child(
        "StreamAnalytics/streamingJobs/outputs",
        "stream_output",
        "2020-03-01",
        Effect.DATA,
        "datasource.type",
        at="properties.outputs",
    ),
)

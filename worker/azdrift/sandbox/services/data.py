"""Storage accounts, databases and messaging. Only their ARM side exists here."""

from azdrift.sandbox.messages import JsonBody
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.services.quirks import DOMAIN, KEY, Quirks, answer, computed
from azdrift.sandbox.store import BodyStore
from azdrift.sandbox.trees import dig

_POSTGRESQL = "Microsoft.DBforPostgreSQL/flexibleServers"
_DATABASE_DEFAULTS = {"status": "Online", "collation": "SQL_Latin1_General_CP1_CI_AS", "maxSizeBytes": 2**35}
_DATABASE_SETTINGS: dict[str, JsonBody] = {
    "auditingSettings/default": {"state": "Disabled"},
    "backupLongTermRetentionPolicies/default": {
        **dict.fromkeys(("weeklyRetention", "monthlyRetention", "yearlyRetention"), "PT0S"),
        "weekOfYear": 0,
    },
    "backupShortTermRetentionPolicies/default": {"retentionDays": 7, "diffBackupIntervalInHours": 12},
    "extendedAuditingSettings/default": {"state": "Disabled"},
    "geoBackupPolicies/default": {"state": "Enabled"},
    "securityAlertPolicies/default": {"state": "Disabled"},
    "transparentDataEncryption/current": {"state": "Enabled"},
}

_STORAGE_SERVICES = ("blob", "file", "queue", "table")
_STORAGE_KEYS = answer(
    {"keys": [{"keyName": name, "value": KEY, "permissions": "FULL"} for name in ("key1", "key2")]}
)


def _write_database(store: BodyStore, path: ArmPath, database: JsonBody) -> None:
    # azurerm sends an empty text for what is not set, and Azure takes that as its default.
    sent = {name: value for name, value in database["properties"].items() if value != ""}
    size = dig(database, "sku.name") or ("ElasticPool" if "elasticPoolId" in sent else "GP_Gen5_2")
    database.setdefault("sku", {"name": size})
    objectives = {"currentServiceObjectiveName": size, "requestedServiceObjectiveName": size}
    database["properties"] = _DATABASE_DEFAULTS | sent | objectives


def _write_account(store: BodyStore, path: ArmPath, account: JsonBody) -> None:
    endpoints = {service: f"https://{path.name}.{service}.{DOMAIN}/" for service in _STORAGE_SERVICES}
    account["properties"].setdefault("primaryEndpoints", endpoints)
    if sku := dig(account, "sku.name"):
        account["sku"]["tier"] = str(sku).partition("_")[0]


QUIRKS = (
    Quirks(
        "Microsoft.Storage/storageAccounts",
        on_write=_write_account,
        singletons={f"{service}Services/default": {} for service in _STORAGE_SERVICES},
        actions={"listKeys": _STORAGE_KEYS, "regenerateKey": _STORAGE_KEYS},
    ),
    Quirks(
        "Microsoft.Sql/servers",
        withheld=("properties.administratorLoginPassword",),
        on_write=computed(
            lambda path: {"state": "Ready", "fullyQualifiedDomainName": f"{path.name}.database.{DOMAIN}"}
        ),
        singletons={
            "connectionPolicies/default": {"properties": {"connectionType": "Default"}},
            "sqlVulnerabilityAssessments/default": {"properties": {"state": "Disabled"}},
        },
    ),
    Quirks(
        "Microsoft.Sql/servers/databases",
        on_write=_write_database,
        withheld=("properties.createMode", "properties.sampleName"),
        singletons={name: {"properties": values} for name, values in _DATABASE_SETTINGS.items()},
        provisioned=False,
    ),
    Quirks(_POSTGRESQL, written=202, withheld=("properties.administratorLoginPassword",)),
    Quirks(f"{_POSTGRESQL}/firewallRules", written=202),
    Quirks("Microsoft.ServiceBus/namespaces", singletons={"networkRuleSets/default": {}}),
)

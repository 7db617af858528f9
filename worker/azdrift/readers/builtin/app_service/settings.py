"""Declares app settings, some of which the provider hides or turns into attributes of their own."""

from collections.abc import Callable, Collection
from typing import Any

from azdrift.compare.schema import NoiseRule, Shape
from azdrift.model.documents import Json, JsonObject, is_empty
from azdrift.model.paths import dotted
from azdrift.readers.bodies import dig
from azdrift.readers.fields import Field

STORAGE = "AzureWebJobsStorage"
STORAGE_BY_IDENTITY = "AzureWebJobsStorage__accountName"
DASHBOARD = "AzureWebJobsDashboard"
RUNTIME_VERSION = "FUNCTIONS_EXTENSION_VERSION"
WORKER_RUNTIME = "FUNCTIONS_WORKER_RUNTIME"
NODE_VERSION = "WEBSITE_NODE_DEFAULT_VERSION"
REGISTRY_URL = "DOCKER_REGISTRY_SERVER_URL"
REGISTRY_USERNAME = "DOCKER_REGISTRY_SERVER_USERNAME"
REGISTRY_PASSWORD = "DOCKER_REGISTRY_SERVER_PASSWORD"
CONTENT_SHARE = ("WEBSITE_CONTENTAZUREFILECONNECTIONSTRING", "WEBSITE_CONTENTSHARE")

_DASHBOARDS = (DASHBOARD, f"{DASHBOARD}__accountName")
_EVICTION = "WEBSITE_HEALTHCHECK_MAXPINGFAILURES"
_INSIGHTS_KEY = "APPINSIGHTS_INSTRUMENTATIONKEY"
_INSIGHTS_STRING = "APPLICATIONINSIGHTS_CONNECTION_STRING"
_VAULT_REFERENCE = "@Microsoft.KeyVault"

_HIDDEN_IN_ALL = (
    REGISTRY_URL,
    REGISTRY_USERNAME,
    REGISTRY_PASSWORD,
    "WEBSITE_HTTPLOGGING_RETENTION_DAYS",
    "WEBSITE_VNET_ROUTE_ALL",
)
_HIDDEN_IN_FUNCTION_APPS = (*_HIDDEN_IN_ALL, *CONTENT_SHARE, *_DASHBOARDS, WORKER_RUNTIME, NODE_VERSION)
_HIDDEN_IN_WEB_APPS = (
    *_HIDDEN_IN_ALL,
    "DIAGNOSTICS_AZUREBLOBCONTAINERSASURL",
    "DIAGNOSTICS_AZUREBLOBRETENTIONINDAYS",
    "WEBSITE_HTTPLOGGING_CONTAINER_URL",
    "spring.datasource.password",
    "spring.datasource.url",
    "spring.datasource.username",
)


EMPTY_SETTING = NoiseRule(
    "empty-setting",
    "An app setting that is empty and one that is absent are one value.",
    lambda difference, _: is_empty(difference.declared) and is_empty(difference.live),
)


def setting(body: Json, name: str) -> Json:
    return (dig(body, "@settings") or {}).get(name)


def app_settings(*, hidden: Collection[str], elsewhere: Collection[str]) -> Field:
    """Declares the map of app settings.

    Unless the state lists them, the `hidden` settings are noise, and those `elsewhere` are left to other
    fields.
    """

    def live(body: JsonObject) -> JsonObject:
        listed = body["@declared"].get("app_settings") or ()
        found = dig(body, "@settings") or {}
        return {name: value for name, value in found.items() if name in listed or name not in elsewhere}

    managed = NoiseRule(
        "provider-managed-settings",
        "The provider or Azure writes this app setting, and the provider keeps it out of the state.",
        lambda difference, _: difference.declared is None and dotted(difference.path[-1:]) in hidden,
    )
    return Field(
        "app_settings", "", convert=live, shape=Shape.MAP, secret=True, noise=(managed, EMPTY_SETTING)
    )


def listed_setting(*names: str) -> NoiseRule:
    """Makes the noise rule for an attribute that the provider derives from one of these app settings."""
    return NoiseRule(
        "listed-setting",
        "The state has this value among its app settings instead, and it is compared there.",
        lambda difference, facts: (
            not (difference.declared and difference.live)
            and any(name in facts.get("listed_settings", ()) for name in names)
        ),
    )


def from_setting(name: str, key: str, rewrite: Callable[[str], Json] = str, **options: Any) -> Field:
    def live(body: Json) -> Json:
        value = setting(body, key)
        return None if value is None else rewrite(str(value))

    return Field(name, "", convert=live, noise=(listed_setting(key),), **options)


def connection_part(label: str) -> Callable[[str], Json]:
    start = f"{label}="
    return lambda string: next(
        (part.removeprefix(start) for part in string.split(";") if part.startswith(start)), None
    )


def _storage_account(body: JsonObject) -> Json:
    names = (connection_part("AccountName")(setting(body, STORAGE) or ""), setting(body, STORAGE_BY_IDENTITY))
    # With both settings the provider records either, by chance. The runtime prefers the first.
    declared = body["@declared"].get("storage_account_name")
    return declared if declared and declared in names else names[0] or names[1]


def _vault_secret(reference: str) -> Json:
    if not reference.startswith(_VAULT_REFERENCE):
        return None
    return reference.removesuffix(")").removeprefix(f"{_VAULT_REFERENCE}(SecretUri=")


STORAGE_KEY = from_setting("storage_account_access_key", STORAGE, connection_part("AccountKey"), secret=True)
EVICTION_TIME = from_setting(
    "health_check_eviction_time_in_min", _EVICTION, lambda text: int(text) if text.isdecimal() else None
)
APPLICATION_INSIGHTS = (
    from_setting("application_insights_key", _INSIGHTS_KEY, secret=True),
    from_setting("application_insights_connection_string", _INSIGHTS_STRING, secret=True),
)

FUNCTION_APP_SETTINGS = (
    app_settings(
        hidden=_HIDDEN_IN_FUNCTION_APPS,
        elsewhere=(RUNTIME_VERSION, STORAGE, STORAGE_BY_IDENTITY, _EVICTION, _INSIGHTS_KEY, _INSIGHTS_STRING),
    ),
    from_setting("functions_extension_version", RUNTIME_VERSION),
    Field(
        "builtin_logging_enabled",
        "",
        convert=lambda body: any(setting(body, name) is not None for name in _DASHBOARDS),
        noise=(listed_setting(*_DASHBOARDS),),
    ),
    Field(
        "storage_account_name",
        "",
        convert=_storage_account,
        noise=(listed_setting(STORAGE, STORAGE_BY_IDENTITY),),
    ),
    STORAGE_KEY,
    from_setting("storage_key_vault_secret_id", STORAGE, _vault_secret),
    from_setting("storage_uses_managed_identity", STORAGE_BY_IDENTITY, lambda _: True),
)
LINUX_WEB_APP_SETTINGS = app_settings(hidden=_HIDDEN_IN_WEB_APPS, elsewhere=(_EVICTION,))
WINDOWS_WEB_APP_SETTINGS = app_settings(hidden=_HIDDEN_IN_WEB_APPS, elsewhere=(_EVICTION, NODE_VERSION))

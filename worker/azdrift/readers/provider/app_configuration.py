"""Reads App Configuration's keys and feature flags into the provider's attributes.

The provider knows their hosts only in a named cloud, where it would need a real token for ARM.
"""

from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, embedded_json, member, objects
from azdrift.readers.bodies import dig, text
from azdrift.readers.sources import Reading

_FEATURE = "azurerm_app_configuration_feature"
TYPES = (_FEATURE, "azurerm_app_configuration_key")
_STORES_API = "2024-05-01"
_VAULT_REFERENCE = "application/vnd.microsoft.appconfig.keyvaultref+json"


def live_values(reading: Reading, declared: Declared) -> JsonObject | None:
    """Returns None if the key or its store is gone. The caller has made sure that the URL may get a token."""
    store = str(declared.attributes.get("configuration_store_id"))
    if store.startswith("/subscriptions/") and reading.get(store, _STORES_API) is None:
        return None
    url = urlsplit(declared.id)
    key = quote(unquote(url.path.removeprefix("/kv/")), safe="")
    query = urlencode([*parse_qsl(url.query), ("api-version", "1.0")])
    body = reading.arm.get_from_service(f"https://{url.netloc}", f"/kv/{key}?{query}")
    if body is None:
        return None
    shared = {"locked": bool(body.get("locked")), "tags": body.get("tags") or {}}
    # The `etag` stays as declared, since saving the same value again changes it.
    return declared.attributes | shared | (_feature(body) if declared.type == _FEATURE else _key(body))


def _key(body: JsonObject) -> JsonObject:
    is_reference = text(body.get("content_type")).startswith(_VAULT_REFERENCE)
    return {
        "type": "vault" if is_reference else "kv",
        "content_type": body.get("content_type"),
        "value": body.get("value"),
        "vault_key_reference": member(embedded_json(body.get("value")), "uri") if is_reference else None,
    }


def _feature(body: JsonObject) -> JsonObject:
    flag = embedded_json(body.get("value"))
    filters: dict[str, list[Json]] = {}
    for one in objects(dig(flag, "conditions.client_filters")):
        filters.setdefault(str(one.get("name")), []).append(one.get("parameters"))

    def take(name: str) -> list[Json]:
        return [it for known in [*filters] if known.lower() == name for it in filters.pop(known)]

    return {
        "name": member(flag, "id"),
        "description": member(flag, "description"),
        "enabled": bool(member(flag, "enabled")),
        "percentage_filter_value": next((member(it, "Value") for it in take("microsoft.percentage")), 0),
        "timewindow_filter": [
            {"start": member(it, "Start"), "end": member(it, "End")} for it in take("microsoft.timewindow")
        ],
        "targeting_filter": [_audience(member(it, "Audience")) for it in take("microsoft.targeting")],
        # Custom filters are those that `take` has left, so this comes last.
        "custom_filter": [{"name": name, "parameters": it} for name in filters for it in filters[name]],
    }


def _audience(audience: Json) -> JsonObject:
    return {
        "default_rollout_percentage": member(audience, "DefaultRolloutPercentage"),
        "users": member(audience, "Users"),
        "groups": [
            {"name": member(group, "Name"), "rollout_percentage": member(group, "RolloutPercentage")}
            for group in objects(member(audience, "Groups"))
        ],
    }

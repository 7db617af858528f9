"""App Service, which takes a site's configuration with the site and gives it back in pieces."""

from azdrift.sandbox.messages import JsonBody
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.services.quirks import DOMAIN, Quirks
from azdrift.sandbox.store import BodyStore
from azdrift.sandbox.trees import branch, dig, objects

_SECRET_PIECES = (
    "appsettings",
    "authsettings",
    "azurestorageaccounts",
    "backup",
    "connectionstrings",
    "metadata",
    "publishingcredentials",
    "pushsettings",
)
_CONSUMPTION_PLANS = ("Y1", "FC1")  # These have no workers of their own.
_OPEN_PIECES = ("web", "authsettingsV2", "slotConfigNames")
# Unless every log is listed as off, azurerm plans to remove a `logs` block after each apply.
_NO_LOGS = {
    "applicationLogs": {"fileSystem": {"level": "Off"}, "azureBlobStorage": {"level": "Off"}},
    "httpLogs": {"fileSystem": {"enabled": False}, "azureBlobStorage": {"enabled": False}},
    "detailedErrorMessages": {"enabled": False},
    "failedRequestsTracing": {"enabled": False},
}

_SINGLETONS: dict[str, JsonBody] = {
    **{f"config/{name}": {} for name in (*_OPEN_PIECES, *_SECRET_PIECES) if name != "backup"},
    "config/logs": {"properties": _NO_LOGS},
    "basicPublishingCredentialsPolicies/ftp": {"properties": {"allow": True}},
    "basicPublishingCredentialsPolicies/scm": {"properties": {"allow": True}},
    "networkConfig/virtualNetwork": {},
    "sourcecontrols/web": {},
}


def _set_piece(store: BodyStore, site: ArmPath, name: str, properties: JsonBody) -> None:
    path = site / "config" / name
    store.set(path, {"id": str(path), "name": name, "type": path.type, "properties": properties})


def _take_secret_pieces(store: BodyStore, site: ArmPath, config: JsonBody) -> None:
    """Moves the lists that hold secrets out of a site's configuration."""
    if (settings := config.pop("appSettings", None)) is not None:
        _set_piece(
            store, site, "appsettings", {str(s.get("name")): s.get("value") for s in objects(settings)}
        )
    if (strings := config.pop("connectionStrings", None)) is not None:
        by_name = {
            str(item.get("name")): {"value": item.get("connectionString"), "type": item.get("type")}
            for item in objects(strings)
        }
        _set_piece(store, site, "connectionstrings", by_name)


def _web_config(store: BodyStore, site: ArmPath, sent: JsonBody) -> JsonBody:
    """Merges a configuration into the stored one. Unlike most of ARM, this PUT keeps what it omits."""
    _take_secret_pieces(store, site, sent)
    current = dig(store.get(site / "config/web"), "properties") or {}
    return {**current, **{name: value for name, value in sent.items() if value is not None}}


def _write_site(store: BodyStore, path: ArmPath, site: JsonBody) -> None:
    properties = branch(site, "properties")
    config = branch(properties, "siteConfig")
    if any(value is not None for value in config.values()):
        _set_piece(store, path, "web", _web_config(store, path, config))
    # The site shows the keys, with null for each value.
    properties["siteConfig"] = dict.fromkeys(config)
    properties.setdefault("defaultHostName", f"{path.name}.{DOMAIN}")
    properties.setdefault("outboundIpAddresses", "203.0.113.1,203.0.113.2")
    properties.setdefault("possibleOutboundIpAddresses", "203.0.113.1,203.0.113.2,203.0.113.3")


def _write_piece(store: BodyStore, path: ArmPath, piece: JsonBody) -> None:
    if path.name.lower() == "web":
        piece["properties"] = _web_config(store, path.parent, piece["properties"])


def _write_plan(store: BodyStore, path: ArmPath, plan: JsonBody) -> None:
    plan.setdefault("kind", "linux" if plan["properties"].get("reserved") else "app")
    if isinstance(sku := plan.get("sku"), dict):
        sku.setdefault("capacity", 0 if str(sku.get("name")).upper() in _CONSUMPTION_PLANS else 1)


def _site_quirks(site: str) -> tuple[Quirks, ...]:
    return (
        Quirks(site, on_write=_write_site, singletons=_SINGLETONS),
        Quirks(
            f"{site}/config",
            on_write=_write_piece,
            actions={"list": lambda store, path, piece: piece},
            listed_by_post=frozenset(_SECRET_PIECES),
            provisioned=False,
        ),
        Quirks(f"{site}/basicPublishingCredentialsPolicies", provisioned=False),
    )


QUIRKS = (
    Quirks("Microsoft.Web/serverFarms", on_write=_write_plan),
    *_site_quirks("Microsoft.Web/sites"),
    *_site_quirks("Microsoft.Web/sites/slots"),
)

"""Reads the many ARM objects, called pieces here, that make up one app.

Fields reach a piece's properties as `@name`, and the declared attributes as `@declared`.
"""

from collections.abc import Iterable

from azdrift.compare.schema import NoiseRule
from azdrift.compare.values import first_member
from azdrift.model.documents import Json, JsonObject, member
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Unread
from azdrift.readers.bodies import dig, text
from azdrift.readers.sources import Endpoint, Reading, SubResource

WEB_API = "2023-12-01"
SITE = Endpoint(WEB_API)


def _listed(name: str) -> SubResource:
    return SubResource(f"config/{name}/list", WEB_API, action="Microsoft.Web/sites/config/list/action")


# Each piece is read only if the state has the attribute beside it.
_PIECES = {
    "web": (SubResource("config/web", WEB_API), "id"),
    "logs": (SubResource("config/logs", WEB_API), "id"),
    "sticky": (SubResource("config/slotConfigNames", WEB_API), "sticky_settings"),
    "ftp": (
        SubResource("basicPublishingCredentialsPolicies/ftp", WEB_API),
        "ftp_publish_basic_authentication_enabled",
    ),
    "scm": (
        SubResource("basicPublishingCredentialsPolicies/scm", WEB_API),
        "webdeploy_publish_basic_authentication_enabled",
    ),
    "source": (SubResource("sourcecontrols/web", WEB_API), "source_control"),
    "settings": (_listed("appsettings"), "id"),
    "strings": (_listed("connectionstrings"), "connection_string"),
    "mounts": (_listed("azurestorageaccounts"), "storage_account"),
    "backup": (_listed("backup"), "backup"),
    "metadata": (_listed("metadata"), "site_config"),
    "auth": (_listed("authsettings"), "auth_settings"),
    "auth_v2": (SubResource("config/authsettingsV2", WEB_API), "auth_settings_v2"),
}
# This gives each piece's name by its lower-cased path from the site.
PIECE_NAMES = {part.path.lower().removesuffix("/list"): name for name, (part, _) in _PIECES.items()}
# Azure answers 404 for these when they are not set up. Every site has all the others.
_OPTIONAL = ("backup", "source", "auth_v2")


def read_pieces(names: Iterable[str], reading: Reading, site: ResourceId, declared: JsonObject) -> JsonObject:
    """Reads the named pieces of a site or a slot. `auth` must come before `auth_v2`."""
    found: JsonObject = {"@declared": declared}
    if is_slot(site):
        found["@app"] = SITE.fetch(reading, site.parent)
    for name in names:
        if _PIECES[name][1] in declared and not (name == "auth_v2" and _auth_version(found) == "v1"):
            found[f"@{name}"] = _properties(reading, site, name)
    return found


def site_facts(declared: JsonObject, body: JsonObject) -> JsonObject:
    """Returns what the noise rules of app settings and authentication need to know about the whole site."""
    return {
        "listed_settings": list(declared.get("app_settings") or ()),
        "auth_version": _auth_version(body),
        "declares_auth_v1": bool(block_of(declared, "auth_settings").get("enabled")),
    }


def _properties(reading: Reading, site: ResourceId, name: str) -> Json:
    part = _PIECES[name][0]
    piece = part.fetch(reading, site)
    if piece is None and name == "web":
        raise ReadFailed("the site exists, but its configuration was not found", transient=True)
    if piece is None and name not in _OPTIONAL:
        return Unread(f"Azure did not find its {part.path.removesuffix('/list')}")
    return piece if isinstance(piece, Unread) else dig(piece, "properties")


def is_slot(site: ResourceId) -> bool:
    return site.pairs[-1][0].lower() == "slots"


def _auth_version(body: JsonObject) -> str:
    """Returns `v1` or `v2`, or the empty string if Azure does not say or may not be asked."""
    return text(member(body.get("@auth"), "configVersion"))


def block_of(values: Json, *names: str) -> JsonObject:
    """Follows nested blocks that occur once, in Terraform's shape. An absent one is empty."""
    found: JsonObject = values
    for name in names:
        found = first_member(found.get(name))
    return found


def named(dictionary: Json) -> list[JsonObject]:
    """Turns an ARM dictionary of objects into a list, with each key as a name."""
    entries = dictionary.items() if isinstance(dictionary, dict) else ()
    return [{**entry, "name": name} for name, entry in entries if isinstance(entry, dict)]


def if_enabled(feature: Json) -> Json:
    """Returns a feature only if it is on. Azure keeps the values of one that is off, unlike the provider."""
    return feature if dig(feature, "enabled") else None


def site_default(value: Json) -> NoiseRule:
    return NoiseRule(
        "site-default",
        "The state holds no value, and Azure shows the one that every new site has.",
        lambda difference, _: not difference.declared and difference.live == value,
    )

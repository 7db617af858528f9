"""Declares Automation accounts and their modules."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from azdrift.compare.noise import LETTER_CASE, WITHHELD
from azdrift.compare.schema import Difference, NoiseRule, Normaliser
from azdrift.model.documents import Json, JsonObject
from azdrift.readers.bodies import PROVISIONING_STATE, dig, settled_failure, text
from azdrift.readers.builtin.common import (
    IDENTITY,
    LOCATION,
    OWN_KEY,
    TAGS,
    caseless,
    negated,
    withheld,
)
from azdrift.readers.fields import Field, Nested
from azdrift.readers.sources import Endpoint
from azdrift.readers.types import ResourceType

AUTOMATION = Endpoint("2023-11-01")

_NUMBERS = r"\d{1,10}(?:\.\d{1,10}){1,3}"
_VERSION = rf"v?({_NUMBERS}(?:-[a-z][a-z0-9.-]{{0,64}})?)"


def version_in(url: str, module: str) -> str | None:
    """Returns the version that a package's URL gives for a module, and ignores any other number in it."""
    path = unquote(re.split(r"[?#]", url)[0]).rstrip("/")
    name = re.escape(module)
    for pattern in (
        rf"/{name}[._-]{_VERSION}\.(?:nupkg|zip)",
        rf"/(?:{name}|packages?/[^/]+)/{_VERSION}",
        rf"/{name}/{_VERSION}/{name}\.(?:nupkg|zip)",
        # NuGet names every package file this way, whatever the module is called in the account.
        rf"/[^/]+?\.{_VERSION}\.nupkg",
    ):
        if found := re.search(pattern + "$", path, re.IGNORECASE):
            return found[1]
    return None


def _with_version(attributes: JsonObject) -> JsonObject:
    links = dig(attributes, "module_link[].uri")
    module = attributes.get("name") or str(attributes.get("id")).rpartition("/")[2]
    return attributes | {"version": version_in(links[0], module) if links else None}


def _unpadded(version: str) -> str:
    numbers, dash, label = version.partition("-")
    if not re.fullmatch(_NUMBERS, numbers):
        return version
    parts = [str(int(part)) for part in numbers.split(".")]
    return ".".join([*parts, "0", "0"][:4]) + dash + label


def _lacks_only_the_label(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    numbers, _, label = text(difference.declared).partition("-")
    return bool(label) and _unpadded(numbers) == _unpadded(text(difference.live))


VERSION_PADDING = Normaliser("version-padding", "Padding a version with zeros does not change it.", _unpadded)
PRERELEASE_LABEL = NoiseRule(
    "prerelease-label", "A module's own version leaves out its package's label.", _lacks_only_the_label
)
UNVERSIONED_LINK = NoiseRule(
    "unversioned-link",
    "The state has no package URL that names a version.",
    lambda difference, _: difference.declared is None,
)


def _import_failure(module: JsonObject) -> str | None:
    # `Created` is the first step of an import, but the account's own modules are never imported.
    if dig(module, "properties.isGlobal") and text(dig(module, PROVISIONING_STATE)) == "created":
        return None
    return settled_failure(module)


TYPES = (
    ResourceType(
        names=("azurerm_automation_account",),
        source=AUTOMATION,
        fields=(
            LOCATION,
            TAGS,
            IDENTITY,
            caseless("sku_name", "properties.sku.name"),
            Field("public_network_access_enabled", "properties.publicNetworkAccess", default=True),
            negated("local_authentication_enabled", "properties.disableLocalAuth"),
            OWN_KEY,
        ),
        not_compared={"encryption.key_source": "The provider neither sends nor reads it."},
    ),
    ResourceType(
        names=("azurerm_automation_module",),
        source=AUTOMATION,
        fields=(
            Field(
                "version",
                "properties.version",
                normalisers=(LETTER_CASE, VERSION_PADDING),
                noise=(WITHHELD, UNVERSIONED_LINK, PRERELEASE_LABEL),
                derived_from=("module_link", 0, "uri"),
            ),
            Nested("module_link", None, (withheld("uri"),)),
        ),
        prepare=_with_version,
        failure=_import_failure,
        not_compared={"module_link.hash": "Azure checks it during the import, and does not return it."},
    ),
)

"""Names an azapi resource's comparison options, and knows how ARM returns or withholds what a body sets."""

import re

from azdrift.compare.schema import NoiseRule, Normaliser
from azdrift.compare.secrets import is_secret_name
from azdrift.model.documents import Json, JsonObject, is_empty
from azdrift.model.paths import StatePath, names_in
from azdrift.rules.attributes import ARM_REFERENCE, PERMISSION_LISTS, is_unordered

_VAULT_KEY = re.compile(r"https://[\w-]+\.(?:vault|managedhsm)\.[\w.:]+/keys/[\w/-]+")
# Azure takes these in and does not give them back: where a resource was copied from, and what holds secrets.
_WRITE_ONLY = re.compile(
    r"source(?:resource|server|serverresource|database|managedinstance)id"
    r"|(?:restor|recover|longtermretention)\w*(?:database|backup|point|backupresource)id"
    r"|restoreparameters|appsettings|connectionstrings|parameters|protectedsettings|credentials|secrets"
)
# Azure takes these to be on when they are absent.
ON_UNLESS_SET = ("allowsharedkeyaccess", "defaultoutboundaccess")
# These are the last names on the paths of protections that Azure returns while they are set, so that their
# absence is a removal. Live responses have shown each, or the azurerm provider reads it from one.
_ALWAYS_RETURNED = (
    # These restrict who can reach a resource, and over what.
    *("authorizedIPRanges", "enablePrivateCluster", "isVirtualNetworkFilterEnabled", "enableDdosProtection"),
    *("properties.httpsOnly", "supportsHttpsTrafficOnly", "enforceCertificateNameCheck", "requestBodyCheck"),
    *("properties.clientCertEnabled", "tls.clientCertEnabled", "mtls.enabled", "subscriptionRequired"),
    # These restrict how to sign in.
    *("disableLocalAccounts", "disableLocalAuth", "disableAccessKeyAuthentication", "enableRBAC"),
    *("disableKeyBasedMetadataWriteAccess", "disablePasswordAuthentication", "enableRbacAuthorization"),
    # These protect data and machines.
    *("enablePurgeProtection", "deleteRetentionPolicy.enabled", "azurepolicy.enabled"),
    *("enableDiskEncryption", "enableDoubleEncryption", "enableEncryptionAtHost", "encryptionAtHost"),
    *("enableSecureBoot", "enableVTPM", "secureBootEnabled", "vTpmEnabled"),
)
_ALWAYS_RETURNED_ENDS = tuple(f".{path.lower()}" for path in _ALWAYS_RETURNED)
_TWINS = (("Prefix", "Prefixes"), ("Prefixes", "Prefix"), ("Range", "Ranges"), ("Ranges", "Range"))


# The resource's own options are noise rules. `BodyWalk` decides where each applies.
IGNORED_PATH = NoiseRule("ignore_body_changes", "The resource's own argument lists it.")
WRITE_ONLY = NoiseRule("sensitive_body", "A write-only value overrides it, and no state holds that.")
IGNORED_CASE = NoiseRule("ignore_casing", "The resource's own argument sets letter case aside.")
IGNORED_MISSING = NoiseRule("ignore_missing_property", "Azure does not return it, which the resource allows.")
IGNORED_NULL = NoiseRule("ignore_null_property", "The body leaves it to Azure.")
IGNORED_ITEM = NoiseRule("ignore_other_items_in_list", "The resource manages only the items that it lists.")


QUOTED_VALUE = Normaliser("quoted-value", "Azure converts between a number or a switch and its text.", str)


def with_lower_case(values: JsonObject) -> JsonObject:
    """Adds each name in lower case, so that `live_member` finds any spelling without a search."""
    return {name.lower(): value for name, value in reversed(values.items())} | values


def _spelled(values: JsonObject, name: str) -> Json:
    return values.get(name, values.get(name.lower()))


def live_member(declared: JsonObject, live: JsonObject, key: str) -> Json:
    """Returns a live property, also where an edit has moved it between its singular and its plural name."""
    value = _spelled(live, key)
    twin = next((key.removesuffix(one) + other for one, other in _TWINS if key.endswith(one)), None)
    if twin is None or bool(declared.get(key)) == bool(_spelled(declared, twin)):
        return value
    other = _spelled(live, twin)
    if not declared.get(key):
        # If it moved here, the twin that the body sets reports it.
        return None if is_empty(other) else value
    if not is_empty(value) or is_empty(other):
        return value
    if isinstance(declared[key], list):
        return [other]
    return other[0] if isinstance(other, list) and len(other) == 1 else other


def is_reference(value: Json) -> bool:
    return isinstance(value, str) and bool(ARM_REFERENCE.fullmatch(value) or _VAULT_KEY.fullmatch(value))


def holds_reference(name: str, value: Json) -> bool:
    """Tells whether the value points at another resource, in a place that Azure gives back."""
    if _WRITE_ONLY.fullmatch(name.lower()):
        return False
    if isinstance(value, list):
        return any(holds_reference(name, item) for item in value)
    if isinstance(value, dict):
        return any(is_reference(key) or holds_reference(key, inner) for key, inner in value.items())
    return is_reference(value)


def is_returned(path: StatePath) -> bool:
    return not any(isinstance(step, str) and _WRITE_ONLY.fullmatch(step.lower()) for step in path)


def is_always_returned(path: StatePath) -> bool:
    return ".".join(names_in(path)).lower().endswith(_ALWAYS_RETURNED_ENDS)


def is_masked(name: str, value: Json) -> bool:
    """Tells whether Azure blanked a value. A lone star is a wildcard, unless it stands for a secret."""
    return isinstance(value, str) and (
        value in ("", "<redacted>") or (not value.strip("*") and (len(value) > 1 or is_secret_name(name)))
    )


def is_set(path: StatePath, items: list[Json]) -> bool:
    """Tells whether the order of the list at this path means nothing."""
    *_, holder, name = names_in(path)
    return (
        (holder.lower() == "permissions" and name.lower() in PERMISSION_LISTS)
        or is_unordered(name)
        or all(is_reference(item.get("id") if isinstance(item, dict) else item) for item in items)
    )

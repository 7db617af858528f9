"""Reads what an azapi resource declares, whichever release of the provider wrote it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, embedded_json, member
from azdrift.model.ids import ResourceId

RESOURCE, UPDATE = "azapi_resource", "azapi_update_resource"

# azurerm reads these children as settings of their parent.
_SETTINGS_CHILD = re.compile(r".*/(?:\w+services/default|(?:config|basicpublishingcredentialspolicies)/\w+)")
_LONGEST_CLAIM = 300


@dataclass(frozen=True)
class Options:
    """Holds the resource's own comparison options. A list's path is dotted, with no positions."""

    ignore_casing: bool
    ignore_missing: bool
    ignore_null: bool
    item_keys: Mapping[str, str]
    partial_lists: frozenset[str]
    ignored_paths: frozenset[str]
    # `sensitive_body` may have overwritten the body at these paths.
    write_only_paths: frozenset[str]

    @classmethod
    def of(cls, attributes: JsonObject) -> "Options":
        def paths(*names: str) -> frozenset[str]:
            return frozenset(str(path) for name in names for path in attributes.get(name) or ())

        return cls(
            ignore_casing=attributes.get("ignore_casing") is True,
            ignore_missing=attributes.get("ignore_missing_property") is not False,
            ignore_null=attributes.get("ignore_null_property") is True,
            item_keys=attributes.get("list_unique_id_property") or {},
            partial_lists=paths("ignore_other_items_in_list"),
            # `ignore_changes` is the older name of the same argument.
            ignored_paths=paths("ignore_body_changes", "ignore_changes"),
            write_only_paths=frozenset(
                re.sub(r"\[\d+\]", "", path) for path in paths("sensitive_body_version")
            ),
        )


def body_of(attributes: JsonObject) -> JsonObject | None:
    """Returns the declared body, or None if it is no JSON object. Before 2.0, azapi stored it as text."""
    body = embedded_json(attributes.get("payload") or attributes.get("body") or {})
    return body if isinstance(body, dict) else None


def path_of(declared: Declared) -> str:
    """Returns the resource's ARM path, without the API version that an imported ID can carry."""
    given = declared.attributes.get("resource_id") if declared.type != RESOURCE else None
    return str(given or declared.id).partition("?")[0]


def api_version_of(attributes: JsonObject) -> str:
    version = str(attributes.get("type")).partition("@")[2]
    return version if re.fullmatch(r"[\w.-]{1,64}", version) else ""


def is_policy_operation(target: ResourceId) -> bool:
    """Tells whether an ID is like a vault's `accessPolicies/add`, which takes writes and has no GET."""
    return "/microsoft.keyvault/" in target.key and target.pairs[-1][0].lower() == "accesspolicies"


def claimed_by(declared: Declared, target: ResourceId) -> list[tuple[str, str]]:
    """Returns each ARM object that a resource writes, with the property, or "" for the whole object."""
    # The keys are built once, so that many claims share one string.
    body, key, parent = body_of(declared.attributes) or {}, target.key, target.parent.key
    claims = [(key, "" if declared.type == RESOURCE else declared.type)]
    if is_policy_operation(target):
        policies = member(member(body, "properties"), "accessPolicies")
        names = map(policy_name, policies if isinstance(policies, list) else ())
        claims += [(f"{parent}/objectid/{name}", "") for name in names if name]
    elif _writes_properties(declared, target):
        claims += [(key, path) for path in _leaves(body, "")]
    return list(dict.fromkeys(claims))


def policy_name(policy: Json) -> str:
    """Returns what follows `objectId/` in the ID that azurerm gives a vault's access policy."""
    principal, application = member(policy, "objectId"), member(policy, "applicationId")
    name = f"{principal}/applicationid/{application}" if application else str(principal or "")
    return name.lower() if re.fullmatch(r"[\w/-]{1,100}", name) else ""


def claim_step(key: str) -> str:
    return key.lower().replace(".", "%2e")


def _writes_properties(declared: Declared, target: ResourceId) -> bool:
    if declared.type == RESOURCE:
        return _SETTINGS_CHILD.fullmatch(target.key) is not None
    attributes = declared.attributes
    return declared.type == UPDATE or (
        not attributes.get("action")
        and attributes.get("when") != "destroy"
        and str(attributes.get("method")).upper() in ("PATCH", "PUT")
    )


def _leaves(value: JsonObject, above: str) -> Iterator[str]:
    """Yields the path of each value in a body. A list is one value, and so is a map whose keys are IDs."""
    for key, inner in value.items():
        path = above + claim_step(key)
        if not key or key.startswith("/") or not key.isprintable() or len(path) > _LONGEST_CLAIM:
            yield from filter(None, [above.removesuffix(".")])
        elif isinstance(inner, dict):
            yield from _leaves(inner, f"{path}.")
        else:
            yield path

"""Declares a site's access restrictions, and those of its deployment site."""

from collections.abc import Mapping

from azdrift.compare.noise import LETTER_CASE
from azdrift.compare.schema import Difference, NoiseRule, Normaliser
from azdrift.compare.values import members
from azdrift.model.documents import Json, JsonObject
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.common import caseless, caseless_set
from azdrift.readers.fields import Field, Nested
from azdrift.rules.normalisers import HOST_PREFIX, WORD_ORDER

# Azure gives its own rule the last priority; older API versions gave a lone one the first.
_IMPLICIT_PRIORITIES = (None, 1, 2147483647)
_DEFAULT_ACTION = "_default_action"

# One rule can hold several addresses, with commas between them.
_HOST_PREFIXES = Normaliser(
    HOST_PREFIX.name,
    HOST_PREFIX.reason,
    lambda addresses: ",".join(HOST_PREFIX.canonical(address.strip()) for address in addresses.split(",")),
)


def _is_catch_all(rule: JsonObject) -> bool:
    return text(rule.get("ip_address")) == "any" and rule.get("priority") in _IMPLICIT_PRIORITIES


def _real_rules(block: JsonObject, name: str) -> list[JsonObject]:
    return [rule for rule in members(block.get(name)) if not _is_catch_all(rule)]


def _is_implicit(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    if difference.declared is not None or not _is_catch_all(difference.live):
        return False
    name, declared = str(difference.path[-2]), difference.declared_block
    # In a state from before the default action, this rule is the only sign that a list has lost its effect.
    return not (
        name + _DEFAULT_ACTION not in declared
        and text(difference.live["action"]) == "allow"
        and text(difference.live_block.get(name + _DEFAULT_ACTION)) == "allow"
        and any(text(rule.get("action")) == "allow" for rule in _real_rules(declared, name))
    )


def _has_same_effect(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    """Compares default actions by their effect. With none, a site admits everyone until it has a rule."""
    name = str(difference.path[-1]).removesuffix(_DEFAULT_ACTION)
    declared, live = (
        text(action) or ("deny" if _real_rules(block, name) else "allow")
        for action, block in (
            (difference.declared, difference.declared_block),
            (difference.live, difference.live_block),
        )
    )
    return declared == live


IMPLICIT_RESTRICTION = NoiseRule(
    "implicit-restriction",
    "Azure lists a site's default action as a last rule for any address.",
    _is_implicit,
)
IMPLICIT_DEFAULT_ACTION = NoiseRule(
    "implicit-default-action", "The default action is the one that its absence implies.", _has_same_effect
)


def _key(rule: JsonObject) -> str:
    """Names a restriction by its name, or by what it admits if it has none."""
    address = WORD_ORDER.canonical(_HOST_PREFIXES.canonical(rule.get("ip_address") or ""))
    return str(
        rule.get("name") or address or rule.get("service_tag") or rule.get("virtual_network_subnet_id")
    )


def _is_service_tag(rule: Json) -> bool:
    return text(dig(rule, "tag")) == "servicetag"


_RULE = (
    caseless("name", "name"),
    caseless("action", "action", default="Allow"),
    Field("priority", "priority"),
    Field("description", "description"),
    Field(
        "ip_address",
        "",
        convert=lambda rule: None if _is_service_tag(rule) else dig(rule, "ipAddress"),
        normalisers=(LETTER_CASE, _HOST_PREFIXES, WORD_ORDER),
    ),
    caseless(
        "service_tag", "", convert=lambda rule: dig(rule, "ipAddress") if _is_service_tag(rule) else None
    ),
    caseless("virtual_network_subnet_id", "vnetSubnetResourceId"),
    Nested(
        "headers",
        "headers",
        (
            caseless_set("x_azure_fdid", "x-azure-fdid"),
            caseless_set("x_fd_health_probe", "x-fd-healthprobe"),
            caseless_set("x_forwarded_for", "x-forwarded-for"),
            caseless_set("x_forwarded_host", "x-forwarded-host"),
        ),
    ),
)


def _restrictions(name: str, at: str) -> tuple[Nested, Field]:
    return (
        Nested(name, at, _RULE, key=_key, noise=(IMPLICIT_RESTRICTION,)),
        caseless(name + _DEFAULT_ACTION, f"{at}DefaultAction", noise=(IMPLICIT_DEFAULT_ACTION,)),
    )


RESTRICTIONS = (
    *_restrictions("ip_restriction", "@web.ipSecurityRestrictions"),
    *_restrictions("scm_ip_restriction", "@web.scmIpSecurityRestrictions"),
    Field("scm_use_main_ip_restriction", "@web.scmIpSecurityRestrictionsUseMain"),
)

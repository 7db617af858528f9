"""The addresses and networks that a service admits. A first entry restricts, and a further one widens."""

from azdrift.compare.direction import around, gains, lists_of, outside
from azdrift.compare.edits import Edit, all_listed, listed
from azdrift.compare.matching import ANY_TYPE, OFF, ON, SOMETHING, Types, globs_hold
from azdrift.compare.severity import critical, high
from azdrift.model.documents import Json, JsonObject, member, objects
from azdrift.rules.addresses import includes_everyone, range_of, spans_everyone

# With no entry at all, these admit everyone. Other services have a default action that decides.
_OPEN_WHEN_EMPTY = {
    "*authorized_ip_ranges": "authorizedIPRanges",
    "ip_range_filter inbound_ip_rule": "inboundIpRules",
    "*allowed_ips *allowed_ip_ranges": "allowedIPs allowedIpRange* ipAllowlist",
}
_CALLERS = {"allowed_caller_ip_address_range": "allowedCallerIpAddresses"}
_ADDRESSES = _OPEN_WHEN_EMPTY | {
    "*ip_rule *ip_rules": "*ipRules",
    "ip_filter_rule ipv4_firewall_rule": "ipFilterRules ipV4FirewallSettings.firewallRules",
}
_NETWORKS = {"*network_rule *network_rules *virtual_network_subnet_ids": "*NetworkRules *NetworkRules.subnet"}
_EXCEPTIONS = {
    "bypass network_rule_bypass_option": "bypass networkRuleBypassOptions networkAclBypass",
    "private_link_access network_acl_bypass_ids": "resourceAccessRules networkAclBypassResourceIds",
}
_RANGE = {"start_ip start_ip_address end_ip end_ip_address": "startIP startIp*Address endIP endIp*Address"}

_WITHOUT_DEFAULT = Types(
    "cosmosdb_account search_service", "documentdb/databaseaccounts search/searchservices"
)
_SUBNET_RULES = Types("*_virtual_network_rule", "*/virtualnetworkrules")
_SIGNALR = Types("*_network_acl", "signalrservice/*")
_PEERINGS = Types("virtual_network_peering", "network/virtualnetworks/virtualnetworkpeerings")
_APPS = Types(
    "*function_app* *_web_app* app_service* logic_app_standard container_app", "web/sites* app/containerapps"
)
_RESTRICTIONS = {"*ip_restriction ip_security_restriction": "*ipSecurityRestrictions"}
_SOURCES = "ip_address ip_address_range service_tag virtual_network_subnet_id vnet_subnet_resource_id"
_ALLOWS, _DENIES = {"action": ("Allow",)}, {"action": ("Deny",)}


def _is_wider(edit: Edit) -> bool:
    return bool(outside(range_of(edit.new), range_of(edit.old)))


def _was_restricted(edit: Edit) -> bool:
    """Tells whether anyone was kept out before. If nobody was, no new entry can let in more."""
    declared, live = around(edit, "default_action")
    # An azapi body need not declare the default action, and then Azure's is the only one known.
    if default := declared or (edit.in_body and live):
        return globs_hold(("Deny",), default)
    lists = "ip_range_filter ip_rules", "is_virtual_network_filter_enabled"
    return bool(lists_of(edit)[0] or any(around(edit, names)[0] for names in lists))


def _admits_more(edit: Edit) -> bool:
    return _was_restricted(edit) and not globs_hold(("Deny", "Reject"), edit.new("action"))


def _admits_everyone(edit: Edit) -> bool:
    return _admits_more(edit) and includes_everyone(gains(edit))


def _is_emptied(edit: Edit) -> bool:
    declared, live = lists_of(edit)
    _, is_filtered = around(edit, "is_virtual_network_filter_enabled")
    _, public_access = around(edit, "public_network_access_enabled public_network_access")
    return bool(declared and not live and not is_filtered and not globs_hold(OFF, public_access))


def _lists_callers(block: Json) -> bool:
    """Tells whether a workflow has a list of callers. Even an empty one restricts it, to other workflows."""
    return any(member(block, name) is not None for pair in _CALLERS.items() for name in pair)


def _restrictions(edit: Edit) -> tuple[list[JsonObject], list[JsonObject], Json, Json]:
    """Returns an app's declared and live rules, and then its declared and live default action."""
    scm = "scm_" if "scm" in edit.place else ""
    names = f"{scm}ip_restriction", f"{scm}ip_security_restriction", f"{scm}ip_security_restrictions"
    declared, live = around(edit, " ".join(names))
    defaults = around(edit, " ".join(f"{name}_default_action" for name in names))
    return objects(declared), objects(live), *defaults


def _is_allowing(rule: Json) -> bool:
    return not globs_hold(("Deny",), member(rule, "action"))


def _allows_more(edit: Edit) -> bool:
    declared, _, default, _ = _restrictions(edit)
    # Azure lists a site that has no restriction with one rule, which allows any address.
    was_open = all(_is_allowing(rule) and member(rule, "ipAddress") == "Any" for rule in declared)
    if was_open and (declared or not globs_hold(("Deny",), default)):
        return False
    before = all_listed(edit.old, _SOURCES) if globs_hold(("Allow",), edit.old("action")) else set()
    return bool(outside(all_listed(edit.new, _SOURCES), before))


def _allows_everyone(edit: Edit) -> bool:
    return _allows_more(edit) and includes_everyone(all_listed(edit.new, "ip_address ip_address_range"))


def _denies_less(edit: Edit) -> bool:
    after = all_listed(edit.new, _SOURCES) if globs_hold(("Deny",), edit.new("action")) else set()
    return bool(outside(all_listed(edit.old, _SOURCES), after))


def _lost_last_allow_rule(edit: Edit) -> bool:
    _, live, _, default = _restrictions(edit)
    return not globs_hold(("Deny",), default) and not any(map(_is_allowing, live))


SEVERITIES = (
    critical(
        "open-to-internet",
        "The firewall now lets in everyone.",
        ANY_TYPE.at(_RANGE, when=lambda edit: _is_wider(edit) and spans_everyone(edit)),
        ANY_TYPE.at(_ADDRESSES | _NETWORKS | _CALLERS, gained=SOMETHING, when=_admits_everyone),
    ),
    critical(
        "open-to-internet",
        "Its last IP restriction was removed, so it now lets in everyone.",
        ANY_TYPE.at(_OPEN_WHEN_EMPTY, lost=SOMETHING, when=_is_emptied),
        _WITHOUT_DEFAULT.at({"ip_range_filter allowed_ips": "ipRules"}, lost=SOMETHING, when=_is_emptied),
        ANY_TYPE.at(_CALLERS, declared=SOMETHING, when=lambda edit: not _lists_callers(edit.holders[0][1])),
        _APPS.at(_RESTRICTIONS, was=_ALLOWS, when=_lost_last_allow_rule),
    ),
    critical(
        "open-to-internet",
        "A rule now lets traffic in from the Internet.",
        _APPS.at(_RESTRICTIONS, where=_ALLOWS, when=_allows_everyone),
    ),
    high(
        "firewall-opened",
        "The app's access restrictions may admit more than they did.",
        _APPS.at({"*default_action": "*DefaultAction"}, live=("Allow",)),
        _APPS.at({"scm_use_main_ip_restriction": "scmIpSecurityRestrictionsUseMain"}, live=OFF),
        _APPS.at(_RESTRICTIONS, where=_ALLOWS, when=_allows_more),
        _APPS.at(_RESTRICTIONS, was=_DENIES, when=_denies_less),
        _APPS.at(
            {"*ip_restriction.headers": "*ipSecurityRestrictions.headers"},
            declared=SOMETHING,
            when=lambda edit: not edit.live or outside(listed(edit.live), listed(edit.declared)),
        ),
        # Rules are tried in the order of their priority, so one that allows can overtake one that denies.
        _APPS.at(
            {"*ip_restriction.priority": "*ipSecurityRestrictions.priority"},
            when=lambda edit: len(set(map(_is_allowing, _restrictions(edit)[1]))) > 1,
        ),
    ),
    high(
        "firewall-opened",
        "The firewall lets in more than before.",
        ANY_TYPE.at(_RANGE, when=_is_wider),
        ANY_TYPE.at(_ADDRESSES | _NETWORKS | _EXCEPTIONS, gained=SOMETHING, when=_admits_more),
        ANY_TYPE.at(
            {"allowed_caller_ip_address_range": "allowedCallerIpAddresses addressRange"},
            gained=SOMETHING,
            when=lambda edit: any(_lists_callers(declared) for declared, _ in edit.holders),
        ),
        ANY_TYPE.at({"*default_action": "*defaultAction"}, declared=("Deny",), live=("Allow", "")),
        ANY_TYPE.at({"*network_filter_enabled": "isVirtualNetworkFilterEnabled"}, live=OFF),
        ANY_TYPE.at(
            {
                "trusted_service*_allowed trusted_service_access_enabled": "trustedServiceAccessEnabled",
                "network_acl_bypass_for_azure_services": "networkAclBypass",
            },
            live=ON,
            when=_was_restricted,
        ),
        _SUBNET_RULES.at({"subnet_id": "virtualNetworkSubnetId"}, live=SOMETHING),
        _SIGNALR.at(
            {"public_network.allowed_request_types": "publicNetwork.allow"},
            gained=SOMETHING,
            when=_was_restricted,
        ),
    ),
    high(
        "firewall-opened",
        "The peering now lets more traffic through.",
        _PEERINGS.at({"allow_*": "allow*"}, live=ON),
    ),
)

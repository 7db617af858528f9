"""The rules of Azure Firewall and of Network Manager, and the policies that firewalls are attached to."""

from azdrift.compare.direction import around
from azdrift.compare.edits import Edit, all_listed, setting_in
from azdrift.compare.matching import ANY_TYPE, SOMETHING, Types, globs_hold
from azdrift.compare.severity import critical, high, low
from azdrift.model.documents import Json, member, objects
from azdrift.rules.addresses import includes_everyone

_FIREWALLS = Types(
    "firewall_*_rule_collection firewall_policy_rule_collection_group",
    "network/azurefirewalls network/firewallpolicies/rulecollectiongroups",
)
_ADMIN_RULES = Types("network_manager_admin_rule", "network/networkmanagers/*/rules")

_TRAFFIC = {
    "*rule_collection rule": "*ruleCollections rules",
    "source_* destination_* translated_*": "source* destination* translated*",
    "protocol* protocol*.port protocol*.type": "*protocols protocols.port protocols.protocolType",
    "target_fqdns fqdn_tags web_categories": "target* fqdnTags webCategories",
}
_ACTION = {"action": "action action.type"}
_DESTINATIONS = "destination_addresses destination_fqdns target_fqdns"


def _action(edit: Edit, *, live: bool) -> str:
    """Returns the action of the collection that the edit adds, removes or lies within."""
    action = (edit.new if live else edit.old)("action") or around(edit, "action")[live]
    return str(member(action, "type") or action).lower()


def _rules(edit: Edit, *, live: bool) -> list[Json]:
    """Returns the rules that the edit is about: all of a collection's, or one."""
    rules = (edit.new if live else edit.old)("rule rules")
    if edit.place.endswith(("collection", "collections", "action", "action.type")):
        return [*objects(rules)]
    return [(edit.live if live else edit.declared) if edit.whole else edit.holders[0][live]]


def is_open_to_everyone(rule: Json) -> bool:
    """Tells whether a rule forwards a port for any source, or is about any source and any destination."""

    def setting(names: str) -> Json:
        return setting_in([rule], names)

    return includes_everyone(all_listed(setting, "source_addresses")) and (
        bool(setting("translated_port")) or includes_everyone(all_listed(setting, _DESTINATIONS))
    )


def _allows(edit: Edit) -> bool:
    return _action(edit, live=True) in ("allow", "dnat") and bool(_rules(edit, live=True))


def _allows_everyone(edit: Edit) -> bool:
    return _allows(edit) and any(map(is_open_to_everyone, _rules(edit, live=True)))


def _denied(edit: Edit) -> bool:
    return _action(edit, live=False) == "deny" and bool(_rules(edit, live=False))


SEVERITIES = (
    low("description", "Only a rule's description changed.", _FIREWALLS.at({"description": "description"})),
    critical(
        "open-to-internet",
        "A firewall rule now forwards traffic from anywhere, or allows it from anywhere to anywhere.",
        _FIREWALLS.at(_TRAFFIC | _ACTION, gained=SOMETHING, when=_allows_everyone),
    ),
    high(
        "deny-rule-weakened",
        "A rule that denied traffic was narrowed or removed.",
        _FIREWALLS.at(_TRAFFIC | _ACTION, lost=SOMETHING, when=_denied),
        _ADMIN_RULES.at({"action": "access"}, declared=("Deny",)),
        _ADMIN_RULES.at(
            {"source* destination* protocol": "source* destination* protocol"},
            lost=SOMETHING,
            when=lambda edit: globs_hold(("Deny",), around(edit, "action access")[0]),
        ),
    ),
    high(
        "firewall-opened",
        "A firewall rule that allows or forwards traffic was added, widened or pointed elsewhere.",
        _FIREWALLS.at(_TRAFFIC, gained=SOMETHING, when=_allows),
        _ADMIN_RULES.at({"action": "access"}, live=("AlwaysAllow",)),
    ),
    high(
        "firewall-detached",
        "The firewall policy that guarded it was removed or replaced.",
        ANY_TYPE.at(
            {
                "*firewall_policy_id": "firewallPolicy wafPolicy",
                "*firewall_policy_link_id": "*FirewallPolicyLink",
                "base_policy_id": "basePolicy",
            },
            declared=SOMETHING,
        ),
        ANY_TYPE.at(
            {
                "firewall.association association.domain": "parameters.associations associations.domains",
                "association.patterns_to_match": "associations.patternsToMatch",
            },
            lost=SOMETHING,
        ),
    ),
)

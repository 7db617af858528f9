"""Web application firewalls, of Application Gateway and of Front Door."""

from azdrift.compare.direction import around, falls, gains, lists_of, losses
from azdrift.compare.edits import Edit, setting_in
from azdrift.compare.matching import A_BLOCK, NOTHING, OFF, SOMETHING, Types, globs_hold
from azdrift.compare.severity import high
from azdrift.model.documents import Json, member, objects

_POLICIES = Types(
    "web_application_firewall_policy *frontdoor_firewall_policy", "*webapplicationfirewallpolicies"
)
_GATEWAYS = Types("application_gateway", "network/applicationgateways")
_FIREWALLS = Types(f"{_POLICIES.terraform} {_GATEWAYS.terraform}", f"{_POLICIES.arm} {_GATEWAYS.arm}")

_CUSTOM = {"custom_rule*": "customRules"}
_OVERRIDES = {"rule_group_override override": "ruleGroupOverrides"}
_STOPS = ("Block", "Redirect", "JSChallenge", "CAPTCHA", "AnomalyScoring")
_SWITCH = "enabled state enabled_state"
_NEGATED = "negation_condition negation_conditon negate_condition"


def _acts(edit: Edit, actions: tuple[str, ...], *, live: bool) -> bool:
    """Tells whether the custom rule that the edit is about is switched on and takes one of these actions."""
    action, switch = ((edit.new if live else edit.old)(names) for names in ("action", _SWITCH))
    if action is None:
        action, switch = (around(edit, names)[live] for names in ("action", _SWITCH))
    return globs_hold(actions, action) and not globs_hold(OFF, switch)


def _may_match(edit: Edit, *, more: bool) -> bool:
    """Tells whether a change to a rule's conditions can make it match more requests, or else fewer."""
    if "condition" not in edit.place:
        return False
    if edit.place.endswith(("conditions", "match_condition")):
        # A request has to meet every condition.
        return (edit.live if more else edit.declared) is None
    if edit.place.endswith(("values", "matchvalue")):
        return bool(gains(edit) if more != bool(edit.new(_NEGATED)) else losses(edit))
    return True


def _blocks_less(edit: Edit) -> bool:
    return _acts(edit, _STOPS, live=False) and (
        not _acts(edit, _STOPS, live=True) or _may_match(edit, more=False)
    )


def _allows_more(edit: Edit) -> bool:
    allows = ("Allow",)
    return _acts(edit, allows, live=True) and (
        not _acts(edit, allows, live=False) or _may_match(edit, more=True)
    )


def _is_lenient(override: Json) -> bool:
    """Tells whether an override lets requests through. One that names no rule switches its group off."""
    if rules := objects(setting_in([override], "rule rules")):
        return any(map(_is_lenient, rules))
    is_off = globs_hold(OFF, setting_in([override], _SWITCH))
    is_group = bool(setting_in([override], "rule_group_name"))
    return is_off or is_group or globs_hold(("Allow", "Log"), member(override, "action"))


def _is_shorter(edit: Edit) -> bool:
    declared, live = map(objects, lists_of(edit))
    return len(live) < len(declared)


SEVERITIES = (
    high(
        "waf-disabled",
        "The web application firewall was switched off, or inspects less.",
        _POLICIES.at({"^enabled policy_settings.enabled": "policySettings.*state"}, live=OFF),
        _GATEWAYS.at({"waf_configuration.enabled": "webApplicationFirewallConfiguration.enabled"}, live=OFF),
        _GATEWAYS.at({"sku.tier": "sku.tier"}, when=falls("Standard* Basic", "WAF*")),
        _FIREWALLS.at({"request_body_check* *_enforcement": "requestBodyCheck *Enforcement"}, live=OFF),
    ),
    high(
        "protection-disabled",
        "The web application firewall now only logs.",
        _FIREWALLS.at({"mode firewall_mode": "mode firewallMode"}, declared=("Prevention",)),
    ),
    high(
        "waf-rule-weakened",
        "A rule that blocked requests was undone, or one now lets requests past the others.",
        _POLICIES.at(_CUSTOM, when=lambda edit: _blocks_less(edit) or _allows_more(edit)),
        _POLICIES.at({"managed_rule_set managed_rule": "managedRuleSets"}, lost=SOMETHING, when=_is_shorter),
        _POLICIES.at({"managed_rule*.action": "ruleSetAction"}, declared=_STOPS, live=("Allow", "Log")),
        _POLICIES.at(_OVERRIDES, declared=NOTHING, live=A_BLOCK, when=lambda edit: _is_lenient(edit.live)),
        _POLICIES.at(
            {"*override.rule.enabled *override.rule.action": "ruleGroupOverrides.rules"},
            live=(*OFF, "Allow", "Log"),
        ),
        _FIREWALLS.at(
            {
                "exclusion exclusion.selector* exclusion.operator": "exclusions exclusions.selector*",
                "excluded_rules": "exclusionManagedRuleSets",
                "disabled_rule_group": "disabledRuleGroups",
                "disabled_rule_group.rules": "disabledRuleGroups.rules",
            },
            gained=SOMETHING,
        ),
    ),
)

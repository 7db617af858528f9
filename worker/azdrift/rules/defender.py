"""What Defender for Cloud adds: just-in-time rules in security groups, and its agents in AKS clusters."""

import re
from dataclasses import replace

from azdrift.compare.direction import outside
from azdrift.compare.edits import Edit, all_listed, text_of
from azdrift.compare.matching import NOTHING, ON, Excuse, Types, globs_hold
from azdrift.compare.severity import likely, low
from azdrift.rules.evidence import GuardedPort, RuleEvidence

_GROUPS = Types("network_security_group", "network/networksecuritygroups")
_RULES = Types("network_security_group network_security_rule", "network/networksecuritygroups*")
_CLUSTERS = Types("kubernetes_cluster", "containerservice/managedclusters")

_RULE = {"security_rule": "securityRules"}
_JUST_IN_TIME = {
    "name": ("MicrosoftDefenderForCloud-JITRule*", "SecurityCenter-JITRule*"),
    "direction": ("Inbound",),
}
_FEW_ADDRESSES = re.compile(r"[\d.]{8,}(?:/(?:1[6-9]|[23]\d))?")
_ADDED = _GROUPS.at(_RULE, declared=NOTHING, where=_JUST_IN_TIME, when=lambda edit: edit.whole)


def _sources(edit: Edit) -> set[str]:
    """Returns a rule's sources. One with no address admits an application group, which no request can."""
    return all_listed(edit.new, "source_address_prefix source_address_prefixes") or {"a group"}


def _guarded(edit: Edit, ports: list[GuardedPort]) -> list[GuardedPort]:
    """Returns the guarded ports that a rule is about, or none if it is about anything else too."""
    numbers = all_listed(edit.new, "destination_port_range destination_port_ranges")
    addresses = all_listed(edit.new, "destination_address_prefix destination_address_prefixes")
    found = [port for port in ports if port.number in numbers and addresses and addresses <= port.addresses]
    return found if {port.number for port in found} == numbers else []


def _is_defenders(edit: Edit, ports: list[GuardedPort]) -> bool:
    found, denies = _guarded(edit, ports), globs_hold(("Deny",), edit.new("access"))
    return bool(found) and (denies or all(_sources(edit) <= port.requested for port in found))


def _could_be_requested(edit: Edit, ports: list[GuardedPort]) -> bool:
    found, sources = _guarded(edit, ports), _sources(edit)
    is_narrow = all(_FEW_ADDRESSES.fullmatch(source) for source in sources)
    return bool(found) and is_narrow and not any(outside(sources, port.allowed) for port in found)


def _workspace(edit: Edit) -> str:
    """Returns the sensor's workspace, if it is in the cluster's own subscription."""
    workspace = text_of(edit.new("log_analytics_workspace_id log_analytics_workspace_resource_id")).lower()
    return workspace if workspace.startswith(f"{edit.subscription}/") else ""


_SENSOR = _CLUSTERS.at(
    {"microsoft_defender": "securityProfile.defender"},
    declared=("", "false"),
    was={"log_analytics_workspace_id log_analytics_workspace_resource_id": NOTHING},
    when=_workspace,
)
_ADD_ON = _CLUSTERS.at({"azure_policy_enabled": "addonProfiles.azurepolicy.enabled"}, live=ON)
_AGENTS = ("defender-for-containers", "Defender for Containers switches on its sensor and the policy add-on.")

NOISE = (
    Excuse(
        "just-in-time",
        "Defender closes the ports of a just-in-time policy, and opens them on request.",
        _ADDED,
        RuleEvidence.JUST_IN_TIME,
        _is_defenders,
    ),
    Excuse(
        "just-in-time",
        "Defender removed the rule of a request that has ended, which a refresh had copied into the state.",
        _GROUPS.at(
            _RULE, live=NOTHING, was=_JUST_IN_TIME | {"access": ("Allow",)}, when=lambda edit: edit.whole
        ),
    ),
    Excuse(
        *_AGENTS,
        replace(_SENSOR, when=lambda edit: "/workspaces/defaultworkspace-" in _workspace(edit)),
        RuleEvidence.DEFENDER_PLAN,
    ),
    Excuse(*_AGENTS, _ADD_ON, RuleEvidence.DEFENDER_PLAN),
)

SEVERITIES = (
    likely(
        "likely-just-in-time-request",
        "Defender probably opened the port on request, as the machine's just-in-time policy allows.",
        _ADDED,
        RuleEvidence.JUST_IN_TIME,
        _could_be_requested,
    ),
    likely(
        "likely-just-in-time-priority",
        "Defender probably moved the rule behind its just-in-time rules.",
        _RULES.at(
            {"priority": "priority"},
            where={"access": ("Allow",), "direction": ("Inbound",)},
            when=lambda edit: isinstance(edit.declared, int) and (edit.live or 0) > edit.declared,
        ),
        RuleEvidence.JUST_IN_TIME,
    ),
    low(
        "likely-defender",
        "Defender for Cloud probably closed the port, for just-in-time access.",
        replace(_ADDED, where=_JUST_IN_TIME | {"access": ("Deny",)}),
    ),
    low(
        "likely-defender",
        "Defender for Containers or Azure Policy probably switched it on.",
        _SENSOR,
        _ADD_ON,
    ),
)

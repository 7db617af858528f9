"""Rules of network security groups, rated by the traffic that they matched and match."""

from azdrift.compare.direction import outside
from azdrift.compare.edits import Edit, Side, all_listed, text_of
from azdrift.compare.matching import A_BLOCK, NOTHING, Excuse, Types
from azdrift.compare.severity import critical, high, low
from azdrift.rules.addresses import includes_everyone
from azdrift.rules.evidence import RuleEvidence

_GROUPS = Types("network_security_group network_security_rule", "network/networksecuritygroups*")
_RULE = {
    "security_rule": "securityRules",
    "access direction protocol priority": "access direction protocol priority",
    "source_* destination_*": "source* destination*",
}

_SOURCES = (
    "source_address_prefix source_address_prefixes"
    " source_application_security_group_ids source_application_security_groups"
)
_DESTINATIONS = _SOURCES.replace("source", "destination")


_CONDITIONS = (
    *("access", "direction", "protocol"),
    *("source_port_range source_port_ranges", "destination_port_range destination_port_ranges"),
    *(_SOURCES, _DESTINATIONS),
)


def _covers(outer: Side, inner: Side, *, apart_from: str = "") -> bool:
    """Tells whether one rule does the same as the other to all of the other's traffic."""
    return not any(
        outside(all_listed(inner, names), all_listed(outer, names))
        for names in _CONDITIONS
        if names != apart_from
    )


def _is_open(rule: Side) -> bool:
    sources = all_listed(rule, _SOURCES)
    return includes_everyone(sources) or "0.0.0.0" in sources


def _opens_more(edit: Edit) -> bool:
    return _is_open(edit.new) and not (
        _is_open(edit.old) and _covers(edit.old, edit.new, apart_from=_SOURCES)
    )


_DATABRICKS = "microsoft.databricks-workspaces_useonly_databricks-"
_NETWORK = "virtualnetwork"
# How a name goes on, with the rule's source and destination. Databricks changes the ports over time.
_ENDS = {
    "control-plane-to-worker": ("azuredatabricks", _NETWORK),
    "worker-to-worker": (_NETWORK, _NETWORK),
    "worker-to-databricks": (_NETWORK, "azuredatabricks"),
    "worker-to-sql": (_NETWORK, "sql"),
    "worker-to-storage": (_NETWORK, "storage"),
    "worker-to-eventhub": (_NETWORK, "eventhub"),
}


def _looks_like_databricks(edit: Edit) -> bool:
    ends = all_listed(edit.new, _SOURCES), all_listed(edit.new, _DESTINATIONS)
    return any(
        text_of(edit.new("name")).lower().startswith(_DATABRICKS + name) and ends == ({source}, {destination})
        for name, (source, destination) in _ENDS.items()
    )


_ALLOWS = {"access": ("Allow",)}
_LETS_IN = {"direction": ("Inbound",), **_ALLOWS}

NOISE = (
    Excuse(
        "databricks-rules",
        "Databricks adds its rules to the group of a subnet delegated to it.",
        _GROUPS.at(_RULE, declared=NOTHING, live=A_BLOCK, where=_ALLOWS, when=_looks_like_databricks),
        RuleEvidence.SUBNETS,
        lambda _, subnets: any("microsoft.databricks/workspaces" in one.delegations for one in subnets),
    ),
)

SEVERITIES = (
    low("description", "Only a rule's description changed.", _GROUPS.at({"description": "description"})),
    critical(
        "open-to-internet",
        "A rule now lets more traffic in from the Internet.",
        _GROUPS.at(_RULE, where=_LETS_IN, when=_opens_more),
    ),
    high(
        "deny-rule-weakened",
        "A rule that denied traffic was narrowed or removed.",
        _GROUPS.at(_RULE, was={"access": ("Deny",)}, when=lambda edit: not _covers(edit.new, edit.old)),
    ),
    high(
        "firewall-opened",
        "A rule that lets traffic in was added or widened.",
        _GROUPS.at(_RULE, where=_LETS_IN, when=lambda edit: not _covers(edit.old, edit.new)),
    ),
)

"""Exposure in an azapi body. Azure's services name these properties alike."""

from dataclasses import dataclass, replace

from azdrift.compare.schema import Block, Difference
from azdrift.compare.severity import SeverityRule
from azdrift.model.documents import Json, JsonObject, member
from azdrift.model.findings import Kind, Severity
from azdrift.model.paths import dotted
from azdrift.readers.builtin import traffic

_TYPES = ("azapi_*",)
# A security rule's properties, as azurerm names them.
_RULE = (
    "access",
    "direction",
    "protocol",
    *(
        f"{side}_{name}"
        for side in ("source", "destination")
        for name in ("port_range", "port_ranges", "address_prefix", "address_prefixes")
    ),
)


@dataclass(frozen=True, kw_only=True)
class _AsSecurityRule(SeverityRule):
    """Rates a security rule in a body as the same rule of azurerm's is rated."""

    like: SeverityRule

    def applies(self, resource_type: str, kind: Kind, difference: Difference | None) -> bool:
        if difference is None or not super().applies(resource_type, kind, difference):
            return False
        if dotted(difference.path[-1:]).replace("_", "").lower() in (n.replace("_", "") for n in _RULE):
            before, after = _rule(difference.declared_block), _rule(difference.live_block)
        else:
            before, after = (
                _rule(member(side, "properties")) for side in (difference.declared, difference.live)
            )
        if not any(rule and rule["direction"] for rule in (before, after)):
            return False
        whole = replace(difference, node=Block(attributes={}), declared=before, live=after)
        return self.like.applies("azurerm_network_security_rule", kind, whole)


def _rule(properties: Json) -> JsonObject | None:
    return {name: member(properties, name.replace("_", "")) for name in _RULE} if properties else None


def _high(name: str, why: str, properties: str, *live: str) -> SeverityRule:
    paths = tuple(f"body.*.{property_}" for property_ in properties.split())
    return SeverityRule(name=name, severity=Severity.HIGH, why=why, types=_TYPES, paths=paths, live=live)


_PUBLIC = ("public-access", "It can now be reached from outside.")
_OPENED = ("firewall-opened", "Its firewall may let in more than before.")
_WEAK = ("tls-lowered", "It accepts weaker connections than before.")
_KEYS = ("wider-rights", "It can now be used with a key or a password.")

SEVERITIES = (
    *(
        _AsSecurityRule(name=rule.name, severity=rule.severity, why=rule.why, types=_TYPES, like=rule)
        for rule in traffic.SEVERITIES
        if isinstance(rule, traffic.TrafficRule)
    ),
    replace(_high(*_PUBLIC, "allowBlobPublicAccess", "true"), severity=Severity.CRITICAL),
    replace(_high(*_PUBLIC, "publicAccess", "Blob", "Container"), severity=Severity.CRITICAL),
    _high(*_PUBLIC, "publicNetworkAccess* ingress.external anonymousPullEnabled", "Enabled", "true"),
    _high(*_OPENED, "defaultAction", "Allow"),
    _high(*_OPENED, "ipRules virtualNetworkRules ipSecurityRestrictions authorizedIPRanges *IpAddress"),
    replace(_high(*_WEAK, "min*TlsVersion"), lowered=True),
    _high(*_WEAK, "supportsHttpsTrafficOnly httpsOnly", "false"),
    _high(*_WEAK, "allowInsecure enableNonSslPort", "true"),
    _high(*_KEYS, "allowSharedKeyAccess adminUserEnabled", "true"),
    _high(*_KEYS, "disableLocalAuth disableLocalAccounts", "false"),
    _high("wider-rights", "Who may use it has changed.", "accessPolicies roleDefinitionId"),
    _high("security-group-changed", "Its security group was changed or removed.", "networkSecurityGroup"),
    _high("route-table-changed", "Its route table was changed or removed.", "routeTable"),
)

"""Exposure, on types that have no rules of their own. The provider names such settings alike everywhere."""

from collections.abc import Mapping
from dataclasses import replace
from ipaddress import IPv4Address

from azdrift.compare.schema import Difference
from azdrift.compare.severity import SeverityRule, Widening
from azdrift.model.documents import Json
from azdrift.model.findings import Kind, Severity
from azdrift.readers.registry import TYPES

_ALLOWED = (
    "*ip_rules",
    "*authorized_ip_ranges",
    "*ip_range_filter",
    "*allowed_ips",
    "*allowed_ip_ranges",
    "*allowed_cidrs",
)
_RULES = ("*ip_rule", "*ip_rules", "*virtual_network_rule", "*virtual_network_rules", "*network_rules")
_EVERYONE = ("*/0", "Internet", "Any", "0.0.0.0-255.255.255.255")
_TLS = ("*min*_tls_version*", "*tls_min_version", "*tls_version", "*min_protocol_version")
# A range of this many addresses is no one's office.
_VAST = 2**28


class _General(SeverityRule):
    def applies(self, resource_type: str, kind: Kind, difference: Difference | None) -> bool:
        return resource_type not in TYPES and super().applies(resource_type, kind, difference)


class _Gained(_General, Widening):
    pass


class _Range(_General):
    """A firewall rule from one address to another, which now lets in some that it did not."""

    def applies(self, resource_type: str, kind: Kind, difference: Difference | None) -> bool:
        if difference is None or not super().applies(resource_type, kind, difference):
            return False
        before, after = _span(difference.declared_block), _span(difference.live_block)
        if not after or (after[0] in before and after[-1] in before):
            return False
        return self.name != "open-to-internet" or after[-1] - after[0] >= _VAST


def _span(rule: Mapping[str, Json]) -> range:
    try:
        first, last = (
            int(IPv4Address(rule.get(f"{end}_ip_address") or rule.get(f"{end}_ip")))
            for end in ("start", "end")
        )
    except ValueError:
        return range(0)
    return range(first, last + 1)


def _switched(rule: SeverityRule, *, on: str, off: str) -> tuple[SeverityRule, ...]:
    """The rule for switches that expose when they go on, and for those that do when they go off."""
    return tuple(
        replace(rule, paths=tuple(f"*{name}" for name in names.split()), live=live)
        for names, live in ((on, ("true", "Enabled", "Public")), (off, ("false", "Disabled")))
    )


_OPEN = _General(
    name="open-to-internet", severity=Severity.CRITICAL, why="The firewall now lets in everyone."
)
_OPENED = _General(
    name="firewall-opened", severity=Severity.HIGH, why="The firewall lets in more than before."
)
_PUBLIC = _General(name="public-access", severity=Severity.HIGH, why="It can now be reached from outside.")
_WEAK = _General(name="tls-lowered", severity=Severity.HIGH, why="It accepts weaker connections than before.")
_LOCAL = _General(
    name="local-auth-enabled",
    severity=Severity.HIGH,
    why="It can now be used with a key, a password or no sign-in, instead of an Entra identity.",
)
_UNPROTECTED = _General(
    name="protection-disabled", severity=Severity.HIGH, why="A protection was switched off."
)
_ENDS = ("*start_ip*", "*end_ip", "*end_ip_address")

SEVERITIES: tuple[SeverityRule, ...] = (
    _Range(name=_OPEN.name, severity=_OPEN.severity, why=_OPEN.why, paths=_ENDS),
    _Gained(name=_OPEN.name, severity=_OPEN.severity, why=_OPEN.why, paths=_ALLOWED, live=_EVERYONE),
    replace(_OPEN, paths=_RULES, declared=("",), where={"ip_*": _EVERYONE}),
    # For these, no range means no limit.
    replace(_OPEN, paths=("*authorized_ip_ranges", "ip_range_filter"), live=("",)),
    _Range(name=_OPENED.name, severity=_OPENED.severity, why=_OPENED.why, paths=_ENDS),
    _Gained(name=_OPENED.name, severity=_OPENED.severity, why=_OPENED.why, paths=_ALLOWED),
    replace(_OPENED, paths=_RULES, declared=("",), live=("{…}",)),
    replace(_OPENED, paths=("*default_action",), declared=("Deny",), live=("Allow", "")),
    *_switched(
        _OPENED, on="trusted_service*_allowed trusted_service_access_enabled", off="network_filter_enabled"
    ),
    replace(
        _PUBLIC, paths=("container_access_type",), live=("blob", "container"), severity=Severity.CRITICAL
    ),
    *_switched(
        _PUBLIC,
        on="public_network_access* public_network_enabled public_access_enabled public_ip_enabled"
        " enable_node_public_ip public_data_endpoint_enabled internet_ingestion_enabled"
        " internet_query_enabled external_enabled anonymous_*_enabled",
        off="private_cluster_enabled no_public_ip",
    ),
    replace(_PUBLIC, paths=("*public_ip_address_id",), declared=("",)),
    replace(_WEAK, paths=_TLS, live=("None", "*Disabled")),
    replace(_WEAK, paths=_TLS, declared=("*1*",), lowered=True),
    *_switched(
        _WEAK,
        on="non_ssl_port* tls10* tls11* ssl30* allow_insecure_connections",
        off="https_only* ssl_enforcement_enabled",
    ),
    replace(_WEAK, paths=("value",), live=("off",), where={"name": ("require_secure_transport",)}),
    *_switched(
        _LOCAL,
        on="admin_enabled local_auth*_enabled access_keys_authentication_enabled shared_access_key_enabled"
        " password_auth_enabled basic_authentication_enabled",
        off="local_auth*_disabled local_account_disabled azuread_authentication_only*"
        " role_based_access_control_enabled azure_rbac_enabled .authentication_enabled",
    ),
    replace(
        _UNPROTECTED,
        paths=("*purge_protection_enabled", "*soft_delete_enabled", "*encryption_enabled"),
        live=("false",),
    ),
    replace(_UNPROTECTED, paths=("*.mode", "*firewall_mode", "mode"), declared=("Prevention",)),
)

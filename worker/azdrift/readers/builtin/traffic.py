"""How grave a change to a security rule is, going by the traffic that the rule matched and matches."""

from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import ip_network

from azdrift.compare.schema import Block, Difference
from azdrift.compare.severity import SeverityRule
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Kind, Severity
from azdrift.readers.bodies import text

_TYPES = ("azurerm_network_security_group", "azurerm_network_security_rule")
_ANYTHING = ("*", "any", "0.0.0.0/0")
_SOURCES = ("source_address_prefix", "source_address_prefixes", "source_application_security_group_ids")
_DESTINATIONS = tuple(name.replace("source", "destination") for name in _SOURCES)
# A few prefixes this short add up to the whole Internet.
_VAST_PREFIX = 4


def listed(rule: JsonObject, *names: str) -> set[str]:
    """The lower-cased values of singular and plural attributes together."""
    values = (rule.get(name) for name in names)
    return {
        text(item) for value in values for item in (value if isinstance(value, list) else [value]) if item
    }


@dataclass(frozen=True, kw_only=True)
class TrafficRule(SeverityRule):
    """Globs cannot tell a wider rule from a narrower one, so this also tests the rule before and after."""

    types: tuple[str, ...] = _TYPES
    when: Callable[[JsonObject, JsonObject], bool]

    def applies(self, resource_type: str, kind: Kind, difference: Difference | None) -> bool:
        if difference is None or not super().applies(resource_type, kind, difference):
            return False
        if isinstance(difference.node, Block):
            return self.when(difference.declared or {}, difference.live or {})
        return self.when(difference.declared_block, difference.live_block)


def _ports_within(inner: str, outer: str) -> bool:
    (low, high), (lowest, highest) = _port_range(inner), _port_range(outer)
    return lowest <= low and high <= highest


def _port_range(ports: str) -> tuple[int, int]:
    low, _, high = ("0-65535" if ports == "*" else ports).partition("-")
    return int(low), int(high or low)


def _addresses_within(inner: str, outer: str) -> bool:
    part, whole = ip_network(inner, strict=False), ip_network(outer, strict=False)
    return part.network_address in whole and part.broadcast_address in whole


def _is_within(inner: str, outer: str, within: Callable[[str, str], bool]) -> bool:
    try:
        return outer in (inner, *_ANYTHING) or within(inner, outer)
    except ValueError:  # a service tag or an application security group
        return False


_CONDITIONS = {
    ("access",): str.__eq__,
    ("direction",): str.__eq__,
    ("protocol",): str.__eq__,
    ("source_port_range", "source_port_ranges"): _ports_within,
    ("destination_port_range", "destination_port_ranges"): _ports_within,
    _SOURCES: _addresses_within,
    _DESTINATIONS: _addresses_within,
}


def _covers(outer: JsonObject, inner: JsonObject, *, apart_from: tuple[str, ...] = ()) -> bool:
    """Whether one rule does the same as the other to all of the other's traffic."""
    return all(
        any(_is_within(value, bound, within) for bound in listed(outer, *names))
        for names, within in _CONDITIONS.items()
        if names != apart_from
        for value in listed(inner, *names)
    )


def _is_open(rule: JsonObject) -> bool:
    return any(
        source in (*_ANYTHING, "internet", "0.0.0.0")
        or source.partition("/")[2] in map(str, range(_VAST_PREFIX + 1))
        for source in listed(rule, *_SOURCES)
    )


def _opens_more(before: JsonObject, after: JsonObject) -> bool:
    return _is_open(after) and not (_is_open(before) and _covers(before, after, apart_from=_SOURCES))


_LETS_IN = {"direction": ("Inbound",), "access": ("Allow",)}

SEVERITIES = (
    SeverityRule(
        name="description",
        severity=Severity.LOW,
        why="Only a rule's description changed.",
        types=_TYPES,
        paths=("description", "security_rule.*.description"),
    ),
    TrafficRule(
        name="open-to-internet",
        severity=Severity.CRITICAL,
        why="A rule now lets more traffic in from the Internet.",
        where=_LETS_IN,
        when=_opens_more,
    ),
    TrafficRule(
        name="deny-rule-weakened",
        severity=Severity.HIGH,
        why="A rule that denied traffic was narrowed or removed.",
        was={"access": ("Deny",)},
        when=lambda before, after: not _covers(after, before),
    ),
    TrafficRule(
        name="firewall-opened",
        severity=Severity.HIGH,
        why="A rule that lets traffic in was added or widened.",
        where=_LETS_IN,
        when=lambda before, after: not _covers(before, after),
    ),
)

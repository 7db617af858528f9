"""How grave a change to a security rule is, going by the traffic that the rule matched and matches."""

from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_network
from itertools import accumulate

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


def _port_range(ports: str) -> tuple[int, int]:
    low, _, high = ("0-65535" if ports == "*" else ports).partition("-")
    return int(low), int(high or low)


def _address_range(prefix: str) -> tuple[int, int]:
    network = ip_network(prefix, strict=False)
    # Keeps IPv6 apart from IPv4.
    offset = 2**32 if network.version == 6 else 0
    return offset + int(network.network_address), offset + int(network.broadcast_address)


_Range = Callable[[str], tuple[int, int]]


def _ranges(values: set[str], range_of: _Range | None) -> list[tuple[int, int]]:
    found = []
    for value in values:
        # A service tag or an application security group has none.
        with suppress(ValueError):
            found += [range_of(value)] if range_of else []
    return sorted(found)


def _all_within(values: set[str], bounds: set[str], range_of: _Range | None) -> bool:
    """Whether each value lies within one of the bounds. A rule can list thousands of both."""
    rest = values - bounds
    if not rest or not bounds.isdisjoint(_ANYTHING):
        return True
    parts, wholes = _ranges(rest, range_of), _ranges(bounds, range_of)
    starts, reach = [low for low, _ in wholes], list(accumulate((high for _, high in wholes), max))
    return len(parts) == len(rest) and all(
        (count := bisect_right(starts, low)) and high <= reach[count - 1] for low, high in parts
    )


_CONDITIONS: dict[tuple[str, ...], _Range | None] = {
    ("access",): None,
    ("direction",): None,
    ("protocol",): None,
    ("source_port_range", "source_port_ranges"): _port_range,
    ("destination_port_range", "destination_port_ranges"): _port_range,
    _SOURCES: _address_range,
    _DESTINATIONS: _address_range,
}


def _covers(outer: JsonObject, inner: JsonObject, *, apart_from: tuple[str, ...] = ()) -> bool:
    """Whether one rule does the same as the other to all of the other's traffic."""
    return all(
        _all_within(listed(inner, *names), listed(outer, *names), range_of)
        for names, range_of in _CONDITIONS.items()
        if names != apart_from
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

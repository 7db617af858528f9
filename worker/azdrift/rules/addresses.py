"""Tells when the addresses that a firewall of any kind admits amount to the whole Internet."""

from collections.abc import Iterable

from azdrift.compare.direction import ANYTHING, span_of
from azdrift.compare.edits import Edit, Side


def includes_everyone(addresses: Iterable[str]) -> bool:
    """Tells whether any of these lower-cased words, prefixes or ranges stands for the whole Internet."""
    return any(it in (*ANYTHING, "internet") or it.endswith("/0") or _is_vast(it) for it in addresses)


def range_of(rule: Side) -> set[str]:
    """Returns `FIRST-LAST` for a firewall rule that has a first and a last address, or else nothing."""
    first, last = (rule(f"{end}_ip_address {end}_ip {end}_ipv6_address") for end in ("start", "end"))
    return {f"{first}-{last}"} if first and last else set()


def spans_everyone(edit: Edit) -> bool:
    return includes_everyone(range_of(edit.new))


def _is_vast(addresses: str) -> bool:
    """Tells whether a range is a /4 or wider. A few of those add up to the whole Internet."""
    first, last = span_of(addresses) or (0, 0)
    bits = 128 if ":" in addresses else 32
    return bool(last - first + 1 >= 2 ** (bits - 4))

"""Tells which way a value moved, so that a rule can match a weakening and leave its opposite alone."""

import re
from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from ipaddress import ip_address, ip_network
from itertools import accumulate

from azdrift.compare.edits import Edit, listed, text_of
from azdrift.compare.patterns import matches
from azdrift.model.documents import Json, member
from azdrift.model.paths import last_name

ANYTHING = ("*", "any", "all", "0.0.0.0/0")
# These limits keep the work linear in the size of a list. Past them, more counts as gained or lost.
_MOST_NEIGHBOURS, _MOST_WILDCARDS = 200, 200
_PORTS = re.compile(r"(\d{1,5})(?:-(\d{1,5}))?")


def gains(edit: Edit) -> set[str]:
    """Returns what the live value lists and nothing declared includes. A narrower range is no gain."""
    return _beyond(edit.live, edit.declared, lists_of(edit)[0])


def losses(edit: Edit) -> set[str]:
    """Returns what the declared value lists and nothing live includes."""
    return _beyond(edit.declared, edit.live, lists_of(edit)[1])


def falls(*levels: str) -> Callable[[Edit], bool]:
    """Returns a test for a move down a scale. Each level holds globs, and the weakest comes first."""

    def rank(value: Json) -> int | None:
        return next(
            (at for at, globs in enumerate(levels) if matches(globs.split(" "), text_of(value))), None
        )

    def test(edit: Edit) -> bool:
        before, after = rank(edit.declared), rank(edit.live)
        return before is not None and after is not None and after < before

    return test


def lists_of(edit: Edit) -> tuple[Json, Json]:
    """Returns the declared and the live list that a whole member belongs to, or else the two values."""
    if not edit.whole:
        return edit.declared, edit.live
    name = last_name(edit.path)
    declared, live = edit.holders[0]
    return member(declared, name), member(live, name)


def around(edit: Edit, names: str) -> tuple[Json, Json]:
    """Returns the declared and the live value of a setting beside the value, or beside a whole member."""
    beside = replace(edit, whole=False)
    return beside.old(names), beside.new(names)


def outside(values: set[str], bounds: set[str]) -> set[str]:
    """Returns the values that no bound includes, be it the same word, a wildcard or a wider range."""
    rest = values - bounds
    if not rest or not bounds.isdisjoint(ANYTHING):
        return set()
    wildcards = sorted(bound for bound in bounds if "*" in bound)[:_MOST_WILDCARDS]
    ranges = sorted(filter(None, map(span_of, bounds)))
    starts, reach = [low for low, _ in ranges], list(accumulate((high for _, high in ranges), max))

    def is_in_range(value: str) -> bool:
        span = span_of(value) if ranges else None
        return bool(span and (count := bisect_right(starts, span[0])) and span[1] <= reach[count - 1])

    return {value for value in rest if not (matches(wildcards, value) or is_in_range(value))}


def _beyond(value: Json, other: Json, others: Json) -> set[str]:
    # A member whose address was narrowed shows as one member removed and another added.
    is_member = isinstance(value, dict) and isinstance(others, list) and len(others) <= _MOST_NEIGHBOURS
    own = listed(value) - {"none"}
    return outside(own, listed(other) | (listed(others) - own if is_member else set()))


def span_of(text: str) -> tuple[int, int] | None:
    """Returns the ends of a range as numbers, on which ports, IPv4 and IPv6 addresses never overlap."""
    if ports := _PORTS.fullmatch(text):
        return int(ports[1]), int(ports[2] or ports[1])
    # A service tag, a name or an ID has no range.
    with suppress(ValueError):
        first, dash, last = text.partition("-")
        network = ip_network(first, strict=False)
        offset = 2**16 if network.version == 4 else 2**33
        end = ip_address(last) if dash else network.broadcast_address
        return offset + int(network.network_address), offset + int(end)
    return None

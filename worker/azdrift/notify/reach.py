"""Works out what a matcher covers: the watched resources that it fits, and the open findings.

The index holds no attributes, so a condition on a tag, a path, a kind or a severity is known only for open
findings. For the other resources it is taken to hold.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy import Connection

from azdrift.ledger import declarations, index
from azdrift.model.declared import without_keys
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Severity
from azdrift.model.ids import subscription_of
from azdrift.notify.traits import open_findings, traits_of, traits_of_state
from azdrift.settings.matchers import Matcher, Traits

MOST_LISTED = 5

_ON_STATES = {"state", "owner", "label"}
_ON_RESOURCES = {"finding", "subscription", "type", "address", "resource_id"}


@dataclass(frozen=True)
class Reach:
    resources: list[Traits]
    findings: list[Traits]
    # This is true if the matcher also has a condition that only a finding can meet.
    is_partial: bool

    @property
    def owners(self) -> set[str | None]:
        return {one.owner for one in (*self.resources, *self.findings)}

    def to_json(self) -> JsonObject:
        addresses = dict.fromkeys(one.address for one in (*self.findings, *self.resources))
        return {
            "resources": len(self.resources),
            "states": len({one.state for one in self.resources}),
            "open_findings": len(self.findings),
            "partial": self.is_partial,
            "examples": list(addresses)[:MOST_LISTED],
        }


class Watched:
    """What is watched now. It reads each part of the ledger once, however many matchers ask."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._read: dict[tuple[str, tuple[str, ...]], list[Traits]] = {}

    def reach(self, matcher: Matcher) -> Reach:
        on_states, on_resources = _only(matcher, _ON_STATES), _only(matcher, _ON_RESOURCES)
        resources = list(self._resources_in(on_states, matcher.finding))
        if on_resources != Matcher():
            resources = list(filter(on_resources.covers, resources))
        is_partial = matcher != _only(matcher, _ON_STATES | _ON_RESOURCES)
        return Reach(resources, list(filter(matcher.covers, self._findings)), is_partial)

    def warning(self, matcher: Matcher, reach: Reach) -> str | None:
        """Questions a matcher that covers nothing, and offers the names that may have been meant."""
        if reach.resources or reach.findings:
            return None
        known = {
            "state": {state.state_name for state in self._states},
            "owner": {state.owner for state in self._states if state.owner},
        }
        meant = [
            f"{condition} {name}"
            for condition, names in known.items()
            if not any(map(_only(matcher, {condition}).covers, self._states))
            for name in sorted(names)
            if any(glob.strip("*?").lower() in name.lower() for glob in getattr(matcher, condition))
        ]
        hint = f" Did you mean {' or '.join(meant[:MOST_LISTED])}?" if meant else ""
        return f"These conditions match no watched resource.{hint}"

    @cached_property
    def _findings(self) -> list[Traits]:
        return list(map(traits_of, open_findings(self._connection, Matcher())))

    @cached_property
    def _states(self) -> list[Traits]:
        return [traits_of_state(state, Severity.LOW) for state in index.all_states(self._connection).values()]

    def _resources_in(self, on_states: Matcher, findings: tuple[str, ...]) -> Iterator[Traits]:
        # Most silences name one finding, and the ledger can look that up.
        ids = () if re.search(r"[*?]", "".join(findings)) else tuple(map(str.lower, findings))
        for state in filter(on_states.covers, self._states):
            if (state.state, ids) not in self._read:
                found = declarations.addresses_in(self._connection, state.state, ids)
                self._read[state.state, ids] = [
                    _resource(state, name, *found[name]) for name in sorted(found)
                ]
            yield from self._read[state.state, ids]


def _only(matcher: Matcher, conditions: Collection[str]) -> Matcher:
    return Matcher(**{name: getattr(matcher, name) for name in conditions})


def _resource(state: Traits, address: str, finding_id: str, target: str) -> Traits:
    subscription = subscription_of(target)
    return replace(
        state,
        id=finding_id,
        address=address,
        type=without_keys(address).rpartition(".")[0].rpartition(".")[2],
        resource_id=target,
        subscriptions=[subscription] if subscription else [],
    )

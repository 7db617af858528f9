"""The routing policy: the receivers, the routes that lead to them, and the limits on storms and flapping.

`serve` publishes its policy in the ledger, so that a worker with other settings still routes alike.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection

from azdrift.ledger.named_values import published_policy
from azdrift.receivers.setup import ReceiverKind
from azdrift.settings.matchers import Traits
from azdrift.settings.receivers import WEBHOOK
from azdrift.settings.routes import Route, Topic
from azdrift.settings.schema import Settings

# The receiver of the `webhook` setting is "plain": its programs count on every finding and on nothing else.
PolicyKind = ReceiverKind | Literal["plain"]


@dataclass(frozen=True)
class RouteOptions:
    """What the routes that match one finding say for one receiver."""

    damp: bool
    remind_seconds: float | None = None
    routed: bool = True


class Policy(BaseModel):
    receivers: dict[str, PolicyKind]
    routes: tuple[Route, ...]
    observe_only: bool
    storm_limit: int
    flap_seconds: float

    @classmethod
    def of(cls, settings: Settings) -> "Policy":
        kinds: dict[str, PolicyKind] = {name: setup.kind for name, setup in settings.receivers.items()}
        if settings.webhook:
            kinds[WEBHOOK] = "plain"
        return cls(
            receivers=dict(sorted(kinds.items())),
            routes=settings.routes,
            observe_only=settings.observe_only,
            storm_limit=settings.storm_limit,
            flap_seconds=settings.flap_seconds,
        )

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    def options(self, receiver: str, traits: Traits) -> RouteOptions:
        routes = self._matching(receiver, "findings", [traits])
        damps = [route.damp for route in routes if route.damp is not None]
        intervals = [route.remind_seconds for route in routes if route.remind_seconds]
        return RouteOptions(
            all(damps) if damps else self.receivers[receiver] != "plain",
            min(intervals, default=None),
            bool(routes),
        )

    def receivers_of_trouble(self, concerned: Sequence[Traits], but: str | None) -> list[str]:
        """Returns the receivers that should hear of a trouble. `but` names one that is itself broken."""
        offered = [name for name in self.receivers if name != but and any(self._routes(name, "troubles"))]
        matched = [name for name in offered if self._matching(name, "troubles", concerned, but)]
        # Chat is the last resort, or routes that all go by owner or type would let the watcher fail unheard.
        return matched or [name for name in offered if self.receivers[name] == "chat"]

    def _matching(
        self, receiver: str, topic: Topic, concerned: Sequence[Traits], but: str | None = None
    ) -> list[Route]:
        """Returns the receiver's routes that apply. A route to the receiver `but` keeps no fallback away."""

        def covering(name: str) -> list[Route]:
            return [route for route in self._routes(name, topic) if any(map(route.covers, concerned))]

        routes = covering(receiver)
        if not any(route.fallback for route in routes):
            return routes
        # The route that the `webhook` setting implies names no receiver, and would take everything.
        others = (route for name in self.receivers if name != but for route in covering(name))
        is_taken = any(route.receivers and not route.fallback for route in others)
        return [route for route in routes if not (is_taken and route.fallback)]

    def _routes(self, receiver: str, topic: Topic) -> Iterator[Route]:
        is_plain = self.receivers[receiver] == "plain"
        named = [route for route in self.routes if receiver in route.receivers]
        if not named and (not self.routes or is_plain):
            named = [Route()]
        usual = ("findings",) if is_plain else ("findings", "troubles")
        return (route for route in named if topic in (route.notices or usual))


def in_force(connection: Connection, own: Policy) -> Policy:
    """Returns the published policy, or this process's own until there is one."""
    document = published_policy(connection)
    policy = document and _parsed(document)
    if not policy:
        return own
    if own.receivers.keys() <= policy.receivers.keys():
        return policy
    # A receiver may be set up on the workers alone, since only they send.
    return policy.model_copy(update={"receivers": own.receivers | policy.receivers})


@lru_cache(maxsize=4)
def _parsed(document: str) -> Policy | None:
    try:
        policy = Policy.model_validate_json(document)
    except ValidationError:
        # A later azdrift wrote it, in the middle of an upgrade.
        return None
    # The fingerprint is cached now, so that a copy with more receivers keeps it.
    _ = policy.fingerprint
    return policy

"""Gives the rest of azdrift the provider's schemas, reads and plans, from processes that it supervises."""

import json
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import msgpack

from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed
from azdrift.readers.provider.gateway.attribution import ANY_SUBSCRIPTION
from azdrift.readers.provider.gateway.exchange import Exchange
from azdrift.readers.provider.gateway.tokens import Lending
from azdrift.readers.provider.process.failures import GatewayUntrusted, TimedOut
from azdrift.readers.provider.process.launch import configure, is_before_5, packed, start
from azdrift.readers.provider.process.quarantine import Quarantine
from azdrift.readers.provider.process.registrations import Registrations
from azdrift.readers.provider.process.schemas import ProviderBlock, block_from, filled, fits
from azdrift.readers.provider.process.slots import Slots

if TYPE_CHECKING:
    from azdrift.arm.client import Arm
    from azdrift.readers.provider.process.plugin import Plugin

READ_SECONDS = 30.0
# A program can take a minute to fail to start, so the failure is remembered for this long.
UNUSABLE_SECONDS = 300.0

_T = TypeVar("_T")
# Where the plugin SDK looks for a resource's timeouts in its private data.
_TIMEOUTS = "e2bfb730-ecaa-11e6-8f88-34363bc7c4c0"
# Each repetition of a read gets at least one call further, so few are ever needed.
_MOST_REPETITIONS = 64


class Refreshed(NamedTuple):
    # The state's values, upgraded to the binary's schema.
    declared: JsonObject
    # None when the provider takes the resource to be gone, which it does on any 404.
    live: JsonObject | None


class _Description(NamedTuple):
    provider: ProviderBlock
    # These stay as the protocol's compact messages, since few of the thousand types are ever asked for.
    resource_schemas: Any


class ProviderPool:
    """Runs provider processes for any number of threads, and starts none before it is needed."""

    def __init__(
        self,
        environment: Mapping[str, str] = os.environ,
        processes: int = 4,
        *,
        reads_follow: bool = False,
        read_seconds: float = READ_SECONDS,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """With `reads_follow`, the process that gave the schemas goes on to read, which saves a start."""
        self._environment, self._reads_follow = environment, reads_follow
        self._read_seconds = read_seconds
        # The provider gives up by itself first. Only one that is stuck reaches this deadline.
        self._call_seconds = read_seconds * 1.2 + 1
        self._clock = clock
        self._quarantine = Quarantine(clock)
        self._registrations = Registrations(clock)
        self._slots = Slots(processes)
        # The binaries that do not trust the gateway's certificate.
        self._untrusting: set[Path] = set()
        self._descriptions: dict[Path, _Description] = {}
        self._unusable: dict[Path, tuple[float, str]] = {}
        self._schemas: dict[tuple[Path, str], ProviderBlock] = {}
        self._repeating = threading.Lock()
        self._describing = threading.Lock()

    def close(self) -> None:
        self._slots.close()

    @property
    def process_ids(self) -> list[int]:
        return self._slots.process_ids

    def schema(self, binary: Path, type_name: str) -> ProviderBlock | None:
        """Returns a type's schema without asking Azure, or None if this version has no such type."""
        if (binary, type_name) not in self._schemas:
            types = self._description(binary).resource_schemas
            if type_name not in types:
                return None
            message = types[type_name]
            self._schemas[binary, type_name] = block_from(message.block, version=message.version)
        return self._schemas[binary, type_name]

    def reads_directly(self, binary: Path, arm: "Arm") -> bool:
        """Tells whether the provider cannot be made to trust the gateway. It is started to find that out."""
        if binary not in self._untrusting:
            try:
                with self._process(binary, arm, Lending.NONE, ANY_SUBSCRIPTION, alone=False):
                    return False
            except GatewayUntrusted:
                self._untrusting.add(binary)
        return True

    def read(
        self,
        binary: Path,
        exchange: Exchange,
        type_name: str,
        attributes: JsonObject,
        schema_version: int,
        lending: Lending = Lending.NONE,
    ) -> Refreshed:
        """Returns what a refresh would record."""
        schema = self._known(binary, type_name)
        if schema_version > schema.version:
            raise ReadFailed("the state was written by a newer provider than the one installed")
        # An upgrade would change nothing in what this version wrote, and costs a third of the read.
        is_current = schema_version == schema.version and fits(schema, attributes)

        def refresh(plugin: "Plugin") -> Refreshed:
            if is_current:
                live = self.read_state(plugin, type_name, packed(attributes), exchange.subscription)
                return Refreshed(attributes, live)
            state = plugin.call(
                "UpgradeResourceState",
                self._call_seconds,
                type_name=type_name,
                version=schema_version,
                raw_state={"json": json.dumps(attributes).encode()},
            ).upgraded_state
            live = self.read_state(plugin, type_name, state, exchange.subscription)
            return Refreshed(_unpacked(state, exchange.subscription), live)

        return self.run(binary, exchange, ("read", type_name, str(attributes.get("id"))), refresh, lending)

    def read_state(
        self, plugin: "Plugin", type_name: str, state: Any, subscription: str
    ) -> JsonObject | None:
        private = json.dumps({_TIMEOUTS: {"read": int(self._read_seconds * 1e9)}}).encode()
        answer = plugin.call(
            "ReadResource", self._call_seconds, type_name=type_name, current_state=state, private=private
        )
        return _unpacked(answer.new_state, subscription) or None

    def replacing_paths(
        self, binary: Path, exchange: Exchange, type_name: str, declared: JsonObject, live: JsonObject
    ) -> list[tuple[str | int, ...]]:
        """Returns the attributes for which going from `live` back to `declared` replaces the resource.

        There are none if it is updated in place. Both sides are in the shape that `read` returns.
        """
        schema = self._known(binary, type_name)
        states = {
            "prior_state": packed(filled(schema, live)),
            "proposed_new_state": packed(filled(schema, declared)),
            "config": packed(filled(schema, {**declared, "id": None}, as_configuration=True)),
        }
        answer = self.run(
            binary,
            exchange,
            ("plan", type_name, str(declared.get("id"))),
            lambda plugin: plugin.call(
                "PlanResourceChange", self._call_seconds, type_name=type_name, **states
            ),
        )
        paths = (
            tuple(getattr(step, step.WhichOneof("selector")) for step in path.steps)
            for path in answer.requires_replace
        )
        # The plugin SDK adds `id` to any replacement.
        return sorted({path for path in paths if path != ("id",)}, key=str)

    def run(
        self,
        binary: Path,
        exchange: Exchange,
        subject: tuple[str, str, str],
        action: Callable[["Plugin"], _T],
        lending: Lending = Lending.NONE,
    ) -> _T:
        """Runs calls on a configured process. If they break it, `subject` (purpose, type, ID) is blamed."""
        arm, subscription = exchange.reading.arm, exchange.subscription

        def attempt(alone: bool) -> _T:
            if lending is not Lending.ALL and binary not in self._untrusting:
                try:
                    with self._process(binary, arm, lending, ANY_SUBSCRIPTION, alone) as plugin:
                        return self._through_gateway(plugin, exchange, action)
                except GatewayUntrusted:
                    self._untrusting.add(binary)
            exchange.is_bypassed = True
            exchange.reading.once(subject, lambda: arm.budget.take(subscription, exchange.target.key))
            if "resource_provider_registrations" not in self._description(binary).provider.attributes:
                self._registrations.require(arm, subscription, subject[2])
            with self._process(binary, arm, Lending.ALL, subscription, alone) as plugin:
                return action(plugin)

        return self._quarantine.run((binary, *subject), attempt)

    def _through_gateway(self, plugin: "Plugin", exchange: Exchange, action: Callable[["Plugin"], _T]) -> _T:
        """Runs an action through the gateway.

        It is repeated if one of its calls could not be attributed, or was held back too long. A repetition
        costs no call that was already answered.
        """
        assert plugin.gateway
        is_confused = False
        for _ in range(_MOST_REPETITIONS):
            outcome: _T | ReadFailed
            with (
                self._repeating if is_confused else nullcontext(),
                plugin.gateway.attribution.visit(exchange) as visit,
            ):
                try:
                    outcome = action(plugin)
                except ReadFailed as failure:
                    outcome = failure
                # The read budget can hold a call back for longer than the provider waits.
                was_kept_waiting = isinstance(outcome, TimedOut) and visit.waiting
            with exchange.lock:
                if exchange.failure:
                    raise exchange.failure
            if not ((is_confused := visit.is_confused) or was_kept_waiting):
                if isinstance(outcome, ReadFailed):
                    raise outcome
                return outcome
        raise ReadFailed("the provider's calls could not be answered in time", transient=True)

    def _process(
        self, binary: Path, arm: "Arm", lending: Lending, subscription: str, alone: bool
    ) -> AbstractContextManager["Plugin"]:
        schema = self._description(binary).provider

        def launch() -> "Plugin":
            # These come first, so that no process is started while they fail.
            arm.cloud()
            if lending is not Lending.ALL:
                arm.cloud_description()
            plugin = self._slots.detach(binary)
            self._end_unconfigured(*self._descriptions)
            plugin = plugin or start(binary, self._environment, is_before_5=is_before_5(schema))
            with ExitStack() as on_failure:
                on_failure.callback(plugin.close)
                configure(plugin, schema, arm, lending, subscription)
                on_failure.pop_all()
            return plugin

        return self._slots.use((binary, lending, subscription, alone), launch)

    def _known(self, binary: Path, type_name: str) -> ProviderBlock:
        if schema := self.schema(binary, type_name):
            return schema
        raise ReadFailed(f"the installed provider has no type {type_name}")

    def _description(self, binary: Path) -> _Description:
        if binary not in self._descriptions:
            with self._describing:
                if binary not in self._descriptions:
                    self._descriptions[binary] = self._describe(binary)
        return self._descriptions[binary]

    def _describe(self, binary: Path) -> _Description:
        if (known := self._unusable.get(binary)) and self._clock() < known[0]:
            raise ReadFailed(known[1])
        self._end_unconfigured(*self._descriptions)
        try:
            with self._slots.use(binary, lambda: start(binary, self._environment)) as plugin:
                answer = plugin.call("GetSchema")
        except ReadFailed as failure:
            self._end_unconfigured(binary)
            if not failure.transient:
                self._unusable[binary] = (self._clock() + UNUSABLE_SECONDS, str(failure))
            raise
        provider = block_from(answer.provider.block)
        if not (self._reads_follow and is_before_5(provider)):
            self._end_unconfigured(binary)
        return _Description(provider, answer.resource_schemas)

    def _end_unconfigured(self, *binaries: Path) -> None:
        for plugin in filter(None, map(self._slots.detach, binaries)):
            plugin.close()


def _unpacked(value: Any, subscription: str) -> JsonObject:
    if not value.msgpack:
        return {}
    # An extension stands for a value that is not known yet.
    values = msgpack.unpackb(value.msgpack, ext_hook=lambda *_: None) or {}
    if ANY_SUBSCRIPTION.encode() in value.msgpack:
        return dict(json.loads(json.dumps(values).replace(ANY_SUBSCRIPTION, json.dumps(subscription)[1:-1])))
    return values

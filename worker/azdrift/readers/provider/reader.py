"""Reads a resource by asking the real azurerm provider to refresh it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from azdrift.arm.client import Arm
from azdrift.model.claims import Claim
from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed, Refused
from azdrift.model.findings import Impact
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Observation
from azdrift.readers.provider import app_configuration
from azdrift.readers.provider.absence import confirm_gone, confirm_parts_gone, has_lost_values
from azdrift.readers.provider.binaries import Binaries
from azdrift.readers.provider.blocks import resource_block
from azdrift.readers.provider.built_in import with_built_in
from azdrift.readers.provider.decodings import Decodings
from azdrift.readers.provider.gateway.actions import EVERYTHING
from azdrift.readers.provider.gateway.attribution import ANY_SUBSCRIPTION
from azdrift.readers.provider.gateway.exchange import Exchange
from azdrift.readers.provider.gateway.tokens import Lending
from azdrift.readers.provider.impact import impact_of
from azdrift.readers.provider.observation import observation_of
from azdrift.readers.provider.ownership import without_owned
from azdrift.readers.provider.process.failures import Crashed, NoToken
from azdrift.readers.provider.process.finding import Binary
from azdrift.readers.provider.process.pool import Refreshed
from azdrift.readers.provider.process.schemas import ProviderBlock, filled
from azdrift.readers.provider.versions import as_recorded, differs_in_shape, unknown_to, with_old_names
from azdrift.readers.reader import NotCompared, Reader, Sides
from azdrift.readers.registry import NO_ARM_ID, TYPES, target_of
from azdrift.readers.sources import Reading

_DATA_PLANE = "it lives in a data plane, which is read only with the setting read_data_plane"
_PARTLY_DATA_PLANE = (
    "the provider reads a part of it from a data plane, which needs the setting read_data_plane"
)
_FOREIGN = "its URL is on no host of the configured cloud, so it gets no token; check ARM_ENVIRONMENT"
_UNKNOWN = "the installed provider has no such attribute; install the version that wrote the state"
# Their IDs look like ARM's, but the provider reads them from the service itself.
_DATA_PLANE_TYPES = (
    "azurerm_storage_account_queue_properties",
    "azurerm_storage_account_static_website",
    "azurerm_storage_account_table_properties",
    "azurerm_synapse_linked_service",
    "azurerm_synapse_managed_private_endpoint",
    "azurerm_synapse_role_assignment",
)


class _NeedsDataPlane(NotCompared):
    """The provider asked for a token for a data plane, and the settings do not allow one."""


@dataclass(frozen=True)
class AzurermReader:
    binaries: Binaries
    # This reader asks ARM itself. It stands in when the provider fails, and confirms that a resource is gone.
    plain: Reader
    decodings: Decodings | None
    read_data_plane: bool = False
    name: str = "provider"

    def declines(self, declared: Declared) -> str | None:
        return self._out_of_reach(declared) or self._why_none_suits(declared)

    def why_unusable(self, declared: Declared) -> str | None:
        return None if self._out_of_reach(declared) else self._why_none_suits(declared)

    def not_compared(self, declared: Declared) -> Mapping[str, str]:
        try:
            _, schema = self._provider_for(declared)
        except (NotCompared, ReadFailed) as reason:
            return {"*": str(reason)}
        return dict.fromkeys(unknown_to(schema, [declared.attributes]), _UNKNOWN)

    def read(self, reading: Reading, declared: Declared, claims: Sequence[Claim]) -> Sides:
        binary, schema = self._provider_for(declared)
        target, version = target_of(declared), declared.schema_version
        if target is None:
            raise NotCompared(NO_ARM_ID)
        if declared.id.startswith("https://") and not reading.arm.cloud().serves(declared.id):
            # For some types the provider signs in to whichever host the state names.
            raise ReadFailed(_FOREIGN)
        # Another version of the provider wrote the state.
        gap = version not in (None, schema.version) or differs_in_shape(schema, [declared.attributes])
        try:
            exchange, refreshed = self._refresh(binary, reading, declared, target, schema)
        except _NeedsDataPlane as reason:
            sides = self._without_provider(reading, declared, claims, reason)
            return replace(sides, partial="; ".join(filter(None, (sides.partial, str(reason)))))
        except ReadFailed as failure:
            # Another version makes other calls and expects other bodies, and trying again will not help it.
            if (
                not gap
                or isinstance(failure, Refused)
                or (failure.transient and not isinstance(failure, Crashed))
            ):
                raise
            sides = self._without_provider(reading, declared, claims, failure)
            return replace(sides, no_provider=f"{failure}; {self.binaries.remedy(binary, starts=True)}")
        values = as_recorded(declared.attributes, filled(schema, refreshed.declared))
        if refreshed.live is None:
            confirm_gone(self.plain, exchange, declared)
            return Sides(declared, Observation(None), resource_block(schema, values))

        live = filled(schema, refreshed.live)
        unknown = sorted(unknown_to(schema, [declared.attributes])) if gap else []
        if gap:
            schema = with_old_names(schema, [values], [live])
        block = resource_block(schema, values, live)
        if has_lost_values(block, values, live):
            confirm_parts_gone(exchange)
        sides = Sides(
            replace(declared, attributes=values),
            observation_of(exchange, declared, live, {"version_gap": gap}),
            block,
            partial=f"{', '.join(unknown)} not compared: {_UNKNOWN}" if unknown else None,
            unread=tuple(unknown),
        )
        if declared.type in TYPES:
            sides = with_built_in(sides, TYPES[declared.type], reading, target)
        return replace(sides, schema=without_owned(sides.schema, declared, target.key, claims))

    def impact(self, arm: Arm, declared: Declared, live: JsonObject) -> Impact | None:
        target = target_of(declared)
        if target is None or not declared.type.startswith("azurerm_") or self.declines(declared):
            return None
        binary, schema = self._provider_for(declared)
        pool, exchange = self.binaries.pool, self._exchange(Reading(arm), target)
        return impact_of(
            schema,
            declared,
            live,
            lambda wanted, found: pool.replacing_paths(binary.path, exchange, declared.type, wanted, found),
        )

    def close(self) -> None:
        self.binaries.pool.close()

    def _refresh(
        self,
        binary: Binary,
        reading: Reading,
        declared: Declared,
        target: ResourceId,
        schema: ProviderBlock,
    ) -> tuple[Exchange, Refreshed]:
        """Refreshes a resource. The provider gets a real token only if it turns out to need a data plane."""
        version = schema.version if declared.schema_version is None else declared.schema_version
        exchange = self._exchange(reading, target)
        if declared.type in app_configuration.TYPES and _is_data_plane(declared):
            live = app_configuration.live_values(reading, declared)
            return exchange, Refreshed(declared.attributes, live)
        if self.decodings and (remembered := self.decodings.recall(binary.path, declared, exchange)):
            return exchange, remembered
        lendings = [] if _is_data_plane(declared) else [Lending.NONE]
        if self.read_data_plane:
            lendings.append(Lending.DATA_PLANE)
        for lending in lendings:
            exchange = self._exchange(reading, target)
            try:
                refreshed = self.binaries.pool.read(
                    binary.path, exchange, declared.type, declared.attributes, version, lending
                )
            except ReadFailed as failure:
                if exchange.own and exchange.own.is_absent:
                    # A few types take their own 404 for an error.
                    return exchange, Refreshed(declared.attributes, None)
                if isinstance(failure, NoToken) and lending is Lending.NONE and not exchange.is_bypassed:
                    continue
                if failure.status == 404:
                    confirm_parts_gone(exchange)
                if exchange.failure or EVERYTHING not in exchange.unread:
                    raise
            if reason := exchange.unread.get(EVERYTHING):
                raise NotCompared(reason)
            if self.decodings and lending is Lending.NONE:
                self.decodings.keep(binary.path, declared, exchange, refreshed)
            return exchange, refreshed
        raise _NeedsDataPlane(_PARTLY_DATA_PLANE)

    def _out_of_reach(self, declared: Declared) -> str | None:
        """Returns why no version of the provider would be asked about the resource, if that is so."""
        if declared.opaque:
            return declared.opaque
        if _is_data_plane(declared) and not self.read_data_plane:
            return _DATA_PLANE
        return NO_ARM_ID if target_of(declared) is None else None

    def _why_none_suits(self, declared: Declared) -> str | None:
        try:
            self._provider_for(declared)
        except NotCompared as reason:
            return str(reason)
        except ReadFailed:
            # The fault may pass, so the read reports it and is tried again.
            pass
        return None

    def _provider_for(self, declared: Declared) -> tuple[Binary, ProviderBlock]:
        """Picks a provider. Raises NotCompared if none suits, and ReadFailed for a fault that may pass."""
        binaries = self.binaries
        binary = binaries.find(declared)
        if binary is None:
            raise NotCompared(f"no azurerm provider is installed; run `{binaries.install_command}`")
        try:
            schema = binaries.pool.schema(binary.path, declared.type)
        except ReadFailed as failure:
            if failure.transient:
                raise
            raise NotCompared(f"{failure}; {binaries.remedy(binary, starts=False)}") from None
        if schema and (declared.schema_version or 0) <= schema.version:
            return binary, schema
        name = f"the installed azurerm provider{f' ({binary.version})' if binary.version else ''}"
        fault = "is older than the state" if schema else "has no such type"
        raise NotCompared(f"{name} {fault}; {binaries.remedy(binary, starts=True)}")

    def _exchange(self, reading: Reading, target: ResourceId) -> Exchange:
        environment = self.binaries.environment
        # The provider looks in this subscription for the vault or the account that a bare URL names.
        default = environment.get("ARM_SUBSCRIPTION_ID") or environment.get("AZURE_SUBSCRIPTION_ID")
        return Exchange(reading, target, target.subscription or (default or ANY_SUBSCRIPTION).lower())

    def _without_provider(
        self, reading: Reading, declared: Declared, claims: Sequence[Claim], failure: Exception
    ) -> Sides:
        """Reads what ARM alone can tell of the resource. Raises `failure` if that is nothing."""
        if self.plain.declines(declared):
            raise failure
        try:
            return self.plain.read(reading, declared, claims)
        except NotCompared:
            raise failure from None


def _is_data_plane(declared: Declared) -> bool:
    return declared.id.startswith("https://") or declared.type in _DATA_PLANE_TYPES

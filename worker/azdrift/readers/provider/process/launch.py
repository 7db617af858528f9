"""Starts a provider process beside a gateway of its own, and configures it to read and do nothing else."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import msgpack

from azdrift.arm.client import Arm
from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed
from azdrift.readers.provider.gateway.tokens import Lending
from azdrift.readers.provider.process.child import VALIDATION_VARIABLE
from azdrift.readers.provider.process.failures import GatewayUntrusted, Untrusting
from azdrift.readers.provider.process.schemas import ProviderBlock, filled

if TYPE_CHECKING:
    from azdrift.readers.provider.process.plugin import Plugin

_CONFIGURATION: JsonObject = {
    "use_cli": False,
    "use_oidc": False,
    # The "managed identity" is the gateway's token endpoint.
    "use_msi": True,
    # It would otherwise sign its calls to storage with the account's keys.
    "storage_use_azuread": True,
    # It would list every location and resource provider at each start.
    "enhanced_validation": [{"locations": False, "resource_providers": False}],
    "features": [{"storage": [{"data_plane_available": False}]}],
}


def start(binary: Path, environment: Mapping[str, str], *, is_before_5: bool = True) -> "Plugin":
    """Returns a process that is not configured yet. Any version can give its schemas, whatever is assumed."""
    from azdrift.readers.provider.process.plugin import Plugin

    variables = {name: value for name, value in environment.items() if name != VALIDATION_VARIABLE}
    if is_before_5:
        # Only this variable turns validation off there. Version 5 refuses to be configured with it.
        variables[VALIDATION_VARIABLE] = "false"
    return Plugin(binary, variables)


def is_before_5(schema: ProviderBlock) -> bool:
    return "skip_provider_registration" in schema.attributes


def configure(plugin: "Plugin", schema: ProviderBlock, arm: Arm, lending: Lending, subscription: str) -> None:
    """Configures a process, given the schema of the provider's own block. Raises ReadFailed."""
    from azdrift.readers.provider.gateway.server import Gateway

    # Version 4 refuses to be given both.
    no_registration: JsonObject = (
        {"resource_provider_registrations": "none"}
        if "resource_provider_registrations" in schema.attributes
        else {"skip_provider_registration": True}
    )
    gateway = plugin.gateway = Gateway(arm, lending, plugin.authority)
    place = {
        "msi_endpoint": gateway.url + gateway.token_path,
        "subscription_id": subscription,
        "environment": arm.cloud().name,
        "metadata_host": arm.metadata_host if lending is Lending.ALL else gateway.host,
    }
    configuration = filled(schema, _CONFIGURATION | no_registration | place)
    try:
        plugin.call("Configure", terraform_version="1.15.5", config=packed(configuration))
    except ReadFailed as failure:
        # No resource is to blame, so this must not count as its crash, its timeout or its 403.
        kind = (
            GatewayUntrusted if isinstance(failure, Untrusting) and lending is not Lending.ALL else ReadFailed
        )
        raise kind(str(failure), transient=failure.transient) from None


def packed(values: JsonObject) -> dict[str, bytes]:
    return {"msgpack": msgpack.packb(values)}

"""Fetches the bodies of compute resources through azure-mgmt-compute."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from azdrift.model.documents import JsonObject, objects
from azdrift.model.ids import ResourceId
from azdrift.readers.api_versions import DISK_API
from azdrift.readers.bodies import dig, last_segment, settled_failure, text
from azdrift.readers.sources import BodySource, Reading

if TYPE_CHECKING:
    from azure.mgmt.compute import ComputeManagementClient

# The API versions are pinned, because the SDK's own defaults are newer than some clouds serve.
_MACHINES = {"api_version": "2024-11-01"}
_DISKS = {"api_version": DISK_API}
# Azure returns user data only when asked for it.
_WITH_USER_DATA = _MACHINES | {"expand": "userData"}

SCALE_SET_EXTENSIONS = "properties.virtualMachineProfile.extensionProfile.extensions"
MACHINE_EXTENSIONS = "resources"


@dataclass(frozen=True)
class _Compute:
    # This picks a `get` operation of the client. Each takes the group's name, then the names in the ID.
    operation: Callable[["ComputeManagementClient"], Callable[..., Any]]
    arguments: dict[str, str]

    def fetch(self, reading: Reading, resource: ResourceId) -> JsonObject | None:
        names = (resource.resource_group, *(name for _, name in resource.pairs[3:]))
        return reading.once(
            ("get", resource.key),
            lambda: reading.arm.compute(
                resource,
                lambda client, options: self.operation(client)(*names, **self.arguments, **options),
            ),
        )


SCALE_SET: BodySource = _Compute(lambda client: client.virtual_machine_scale_sets.get, _WITH_USER_DATA)
MACHINE: BodySource = _Compute(lambda client: client.virtual_machines.get, _WITH_USER_DATA)
DISK: BodySource = _Compute(lambda client: client.disks.get, _DISKS)
_OWN_EXTENSION: BodySource = _Compute(lambda client: client.virtual_machine_extensions.get, _MACHINES)


def extension_name(extension: JsonObject) -> str:
    """Returns an extension's own name. Some bodies spell it `machine/extension`, or give only the ID."""
    return last_segment(dig(extension, "name") or dig(extension, "id"))


def _listed(parent: JsonObject | None, at: str, extension: ResourceId) -> JsonObject | None:
    wanted = extension.name.lower()
    return next((item for item in objects(dig(parent, at)) if text(extension_name(item)) == wanted), None)


class ScaleSetExtension:
    def fetch(self, reading: Reading, resource: ResourceId) -> JsonObject | None:
        scale_set = SCALE_SET.fetch(reading, resource.parent)
        if scale_set is not None:
            # The scale set says when a write is under way: the extension's own state can stay `Creating`.
            settled_failure(scale_set)
        return _listed(scale_set, SCALE_SET_EXTENSIONS, resource)


class MachineExtension:
    def fetch(self, reading: Reading, resource: ResourceId) -> JsonObject | None:
        # Compute allows twelve reads a minute of one machine and its extensions, so they share a body.
        listed = _listed(MACHINE.fetch(reading, resource.parent), MACHINE_EXTENSIONS, resource)
        return listed if dig(listed, "properties") else _OWN_EXTENSION.fetch(reading, resource)

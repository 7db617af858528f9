"""Declares scale sets in Flexible orchestration, whose OS profile Terraform puts in a nested block."""

from dataclasses import replace

from azdrift.model.documents import Json
from azdrift.readers.bodies import dig, text
from azdrift.readers.builtin.common import caseless, caseless_set, with_alias
from azdrift.readers.builtin.compute import extensions, profiles
from azdrift.readers.builtin.compute.noise import UNREPORTED_ASSESSMENT
from azdrift.readers.builtin.compute.profiles import under
from azdrift.readers.builtin.compute.scale_sets import NAME_PREFIX, PROFILE, scale_set
from azdrift.readers.builtin.compute.sources import SCALE_SET_EXTENSIONS
from azdrift.readers.fields import Field, Nested


def _full_size(name: Json) -> Json:
    return name if text(name).startswith("standard") or text(name) == "mix" else f"Standard_{name}"


_LINUX = (NAME_PREFIX, *profiles.LINUX_FIELDS, *profiles.LINUX_PATCHING)
_WINDOWS = (
    NAME_PREFIX,
    *profiles.WINDOWS_FIELDS,
    *profiles.WINDOWS_PATCHING,
    *with_alias(profiles.WINDOWS_UPDATE, "automatic_updates_enabled"),
    replace(profiles.WINDOWS_ASSESSMENT, noise=(UNREPORTED_ASSESSMENT,)),
)
_OS_PROFILE = (
    profiles.CUSTOM_DATA,
    Nested("linux_configuration", "", _LINUX, when=lambda it: dig(it, "linuxConfiguration") is not None),
    Nested(
        "windows_configuration", "", _WINDOWS, when=lambda it: dig(it, "windowsConfiguration") is not None
    ),
)
_SIZES = (
    caseless("allocation_strategy", "allocationStrategy"),
    caseless_set("vm_sizes", "vmSizes[].name"),
    Nested(
        "virtual_machine_size",
        "vmSizes",
        # Azure counts ranks from 0, and azurerm 5 from 1.
        (caseless("name", "name"), Field("rank", "rank", convert=lambda rank: rank + 1)),
        key="name",
        superseded_by="vm_sizes",
    ),
)
_PRIORITY_MIX = (
    Field("base_regular_count", "baseRegularPriorityCount"),
    Field("regular_percentage_above_base", "regularPriorityPercentageAboveBase"),
)

TYPES = (
    scale_set(
        "azurerm_orchestrated_virtual_machine_scale_set",
        (
            caseless("sku_name", "sku.name", convert=_full_size),
            Nested("sku_profile", "properties.skuProfile", _SIZES),
            Nested("priority_mix", "properties.priorityMixPolicy", _PRIORITY_MIX),
            extensions.listed(SCALE_SET_EXTENSIONS, extensions.ORCHESTRATED_FIELDS),
            *under(
                PROFILE,
                Nested("os_profile", "osProfile", _OS_PROFILE),
                replace(profiles.USER_DATA, name="user_data_base64"),
                Field("network_api_version", "networkProfile.networkApiVersion", default="2020-11-01"),
            ),
        ),
    ),
)

"""Gives the few attributes of another resource that are known. A provider may change any other."""

import re
from contextlib import suppress

from azdrift.terraform.evaluation.conversion import convert
from azdrift.terraform.evaluation.values import STRING, Invalid, Type, Unsure, Value, scalar, unknown

_KEPT_AS_WRITTEN = {
    "name": STRING,
    "resource_group_name": STRING,
    "location": STRING,
    "tags": Type("map", (STRING,)),
    "address_prefixes": Type("list", (STRING,)),
}


def as_recorded(resource_type: str, name: str, written: Value) -> Value:
    """Returns what the provider records for an argument, or an unknown value with the argument's marks."""
    is_azure = resource_type.startswith(("azurerm_", "azapi_"))
    if not is_azure or name not in _KEPT_AS_WRITTEN or any(part.data is None for part in written.walk()):
        return unknown(written)
    if name == "location" and not re.fullmatch("[a-z0-9]+", str(written.data)):
        # Only this type is known to record `West Europe` as `westeurope`.
        if resource_type == "azurerm_resource_group" and isinstance(written.data, str):
            return written.holding(scalar(written.data.lower().replace(" ", "")))
        return unknown(written)
    with suppress(Invalid, Unsure):
        return convert(written, _KEPT_AS_WRITTEN[name]) if written.data else unknown(written)
    return unknown(written)

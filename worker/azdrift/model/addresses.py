"""Works with Terraform's resource addresses, such as `module.web["prod"].azurerm_subnet.app[0]`."""

import re

_INSTANCE_KEY = re.compile(r'\[(?:\d+|"(?:[^"\\]|\\.)*+")\]')


def without_keys(address: str) -> str:
    """Returns the address of the block that an instance belongs to."""
    return _INSTANCE_KEY.sub("", address)

"""Internal. The built-in types: a module for each service, and one line for it here."""

from azdrift.compare.severity import SeverityRule
from azdrift.readers.builtin import (
    resource_groups,
    security_groups,
    virtual_networks,
)
from azdrift.readers.types import Owner

OWNERS: tuple[Owner, ...] = (
    *resource_groups.TYPES,
    *security_groups.TYPES,
    *virtual_networks.TYPES,
)

SEVERITIES: tuple[SeverityRule, ...] = (
    *security_groups.SEVERITIES,
    *virtual_networks.SEVERITIES,
)

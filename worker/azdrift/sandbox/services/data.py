"""Databases and messaging."""

from azdrift.sandbox.services.quirks import Quirks

_POSTGRESQL = "Microsoft.DBforPostgreSQL/flexibleServers"

QUIRKS = (
    Quirks(_POSTGRESQL, written=202, withheld=("properties.administratorLoginPassword",)),
    Quirks(f"{_POSTGRESQL}/firewallRules", written=202),
    Quirks("Microsoft.ServiceBus/namespaces", singletons={"networkRuleSets/default": {}}),
)

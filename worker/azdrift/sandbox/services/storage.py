"""Storage accounts and databases. Only their ARM side exists here."""

from azdrift.sandbox.messages import Body
from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.services.quirks import DOMAIN, KEY, Quirks, answer, computed

_SERVICES = ("blob", "file", "queue", "table")
_KEYS = answer(
    {"keys": [{"keyName": name, "value": KEY, "permissions": "FULL"} for name in ("key1", "key2")]}
)


def _endpoints(path: ArmPath) -> Body:
    return {
        "primaryEndpoints": {service: f"https://{path.name}.{service}.{DOMAIN}/" for service in _SERVICES}
    }


QUIRKS = (
    Quirks(
        "Microsoft.Storage/storageAccounts",
        on_write=computed(_endpoints),
        singletons={f"{service}Services/default": {} for service in _SERVICES},
        actions={"listKeys": _KEYS, "regenerateKey": _KEYS},
    ),
    Quirks("Microsoft.Sql/servers", withheld=("properties.administratorLoginPassword",)),
)

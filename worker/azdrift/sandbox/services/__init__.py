"""Imitates what each Azure service does beyond storing a body, such as computing or hiding values.

A type with no entry here still works: the sandbox gives back what it was sent.
"""

from azdrift.sandbox.paths import ArmPath
from azdrift.sandbox.services import data, infrastructure, management, roles, vaults, web
from azdrift.sandbox.services.quirks import Quirks

_NONE = Quirks("")
_BY_TYPE: dict[str, Quirks] = {
    quirks.type.lower(): quirks
    for service in (data, infrastructure, management, roles, vaults, web)
    for quirks in service.QUIRKS
}


def quirks_of(path: ArmPath) -> Quirks:
    return _BY_TYPE.get(path.type.lower(), _NONE)

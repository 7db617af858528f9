"""Lists the built-in types, and finds the ARM objects and properties that each resource claims."""

from collections.abc import Iterator

from azdrift.model.claims import Claim
from azdrift.model.declared import Declared, State
from azdrift.model.ids import ResourceId
from azdrift.readers.azapi.declaration import claimed_by, path_of
from azdrift.readers.builtin import OWNERS
from azdrift.readers.targets import WHOLE_OBJECTS, arm_id_of
from azdrift.readers.types import ResourceType

_OWNERS = {name: owner for owner in OWNERS for name in owner.names}

NO_ARM_ID = "the state holds no ARM ID for it"
TYPES = {name: owner for name, owner in _OWNERS.items() if isinstance(owner, ResourceType)}


def target_of(declared: Declared) -> ResourceId | None:
    """Returns the ID of the ARM object that a resource is, or is a part of."""
    if declared.type.startswith("azapi_"):
        target: object = path_of(declared)
    elif declared.type in _OWNERS:
        target = _OWNERS[declared.type].target(declared.attributes)
    else:
        target = arm_id_of(declared)
    # Some IDs are two joined by a bar, of which the first is the object.
    return ResourceId.try_parse(str(target).partition("|")[0])


def claims_of(declared: Declared) -> list[Claim]:
    target = target_of(declared)
    if target is None:
        return []
    if declared.type.startswith("azapi_"):
        root = target.root
        return [Claim(declared.state, declared.address, root, *part) for part in claimed_by(declared, target)]
    return [
        Claim(declared.state, declared.address, target.root, target.key, owned.lower())
        for owned in _owned_properties(declared) or ("",)
    ]


def claims_in(state: State) -> Iterator[tuple[Declared, Claim]]:
    for declared in (*state.resources.values(), *state.deposed):
        for claim in claims_of(declared):
            yield declared, claim


def _owned_properties(declared: Declared) -> tuple[str, ...]:
    if declared.type in _OWNERS:
        return _OWNERS[declared.type].owns
    # These borrow the ID of an object that they do not own.
    borrows = declared.type.endswith(("_association", "_action")) or "|" in declared.id
    return (declared.type,) if borrows and declared.type not in WHOLE_OBJECTS else ()

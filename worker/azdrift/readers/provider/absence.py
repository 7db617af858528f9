"""To the provider any 404 means "gone", and for some types a 403 does. ARM's own answer tells."""

from dataclasses import replace

from azdrift.model.declared import Declared
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.readers.bodies import text
from azdrift.readers.reader import NotCompared, Reader
from azdrift.readers.sources import Reading
from azdrift.readers.targets import UNPLACED


def confirm_gone(plain: Reader, reading: Reading, declared: Declared, target: ResourceId) -> None:
    """Raises ReadFailed if this identity cannot see the place, or if the resource is there after all."""
    if target.key.startswith(UNPLACED):
        # The provider looks for the account in one subscription, and takes any other for gone.
        raise NotCompared(
            "the provider did not find it, and the state does not say which subscription has it"
        )
    # An association or a setting can be gone from an object that is still there.
    is_the_object = text(declared.attributes.get("name")) == target.name.lower() and "://" not in declared.id
    exists = _exists(plain, reading, declared, target) if is_the_object else None
    if exists:
        raise ReadFailed("the provider did not find it, but Azure has it; this identity may lack a role")
    if exists is None:
        _exists(plain, reading, declared, ResourceId.parse(target.root))


def _exists(plain: Reader, reading: Reading, declared: Declared, resource: ResourceId) -> bool | None:
    """None where ARM cannot be asked."""
    bare = replace(declared, type="azurerm_resource", id=str(resource), attributes={"name": resource.name})
    if plain.declines(bare):
        return None
    try:
        return plain.read(reading, bare, ()).observation.values is not None
    except NotCompared:
        return None

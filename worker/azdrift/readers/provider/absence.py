"""Confirms from Azure's own answers that a resource, or a part of one, is gone.

The provider's word is not enough, since it takes any 404 for a deletion, and for some types a 403 too.
"""

from dataclasses import replace

from azdrift.compare.schema import Attribute, Block
from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject
from azdrift.model.errors import ReadFailed
from azdrift.model.ids import ResourceId
from azdrift.readers.provider.gateway.exchange import Exchange
from azdrift.readers.provider.observation import is_the_object
from azdrift.readers.reader import NotCompared, Reader
from azdrift.readers.sources import Reading
from azdrift.readers.targets import UNPLACED


def confirm_gone(plain: Reader, exchange: Exchange, declared: Declared) -> None:
    """Raises ReadFailed or NotCompared unless the resource that the provider did not find is really gone."""
    target, answers = exchange.target, exchange.answers.values()
    if target.key.startswith(UNPLACED):
        # The provider looks for the account in one subscription, and takes any other for gone.
        raise NotCompared(
            "the provider did not find it, and the state does not say which subscription has it"
        )
    if exchange.is_bypassed:
        _confirm_by_asking(plain, exchange.reading, declared, target)
    elif exchange.own and exchange.own.is_absent:
        return
    elif failure := next((answer.failure for answer in answers if answer.failure), None):
        raise failure
    elif exchange.own and is_the_object(declared, target) and any(answer.is_absent for answer in answers):
        raise ReadFailed("Azure has it, but did not find a part that the provider needs", transient=True)
    elif exchange.withheld and not any(answer.is_absent for answer in answers):
        raise NotCompared("the provider looks for it among access keys, which azdrift does not list")


def confirm_parts_gone(exchange: Exchange) -> None:
    """Repeats each call that found nothing, and raises a transient ReadFailed if one now does."""
    for request, answer in exchange.answers.items():
        if answer.is_absent and not exchange.reading.arm.relay(request).is_absent:
            raise ReadFailed("Azure found a part of it only at the second attempt", transient=True)


def has_lost_values(block: Block, declared: JsonObject, live: JsonObject) -> bool:
    """Tells whether anything is now empty, as after a 404 for a part. Secrets are often withheld anyway."""
    return any(
        declared.get(name) and not live.get(name) and not (isinstance(node, Attribute) and node.secret)
        for name, node in block.attributes.items()
    )


def _confirm_by_asking(plain: Reader, reading: Reading, declared: Declared, target: ResourceId) -> None:
    exists = _exists(plain, reading, declared, target) if is_the_object(declared, target) else None
    if exists:
        raise ReadFailed("the provider did not find it, but Azure has it", transient=True)
    if exists is None:
        _exists(plain, reading, declared, ResourceId.parse(target.root))


def _exists(plain: Reader, reading: Reading, declared: Declared, resource: ResourceId) -> bool | None:
    """Asks ARM whether a resource exists. Returns None for a type that ARM cannot be asked about."""
    bare = replace(declared, type="azurerm_resource", id=str(resource), attributes={"name": resource.name})
    if plain.declines(bare):
        return None
    try:
        return plain.read(reading, bare, ()).observation.values is not None
    except NotCompared:
        return None

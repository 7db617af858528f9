"""Leaves out the attributes of a parent that another resource, in any state, owns.

The parent holds only a copy of those. If their owner has just been removed, that copy may be stale.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from azdrift.compare.diff import STALE_COPY
from azdrift.compare.schema import Attribute, Block, Difference, NoiseRule
from azdrift.model.claims import Claim
from azdrift.model.declared import Declared, without_keys
from azdrift.model.documents import is_empty
from azdrift.model.ids import is_within
from azdrift.readers.azapi.namesakes import with_overrides
from azdrift.rules.siblings import BESIDE, takes


def _only_lost(difference: Difference, _facts: object) -> bool:
    declared, live = difference.declared, difference.live
    return is_empty(live) or (
        isinstance(declared, list) and isinstance(live, list) and all(item in declared for item in live)
    )


_STALE = NoiseRule(STALE_COPY.name, STALE_COPY.reason, _only_lost)


def without_owned(block: Block, declared: Declared, target: str, claims: Sequence[Claim]) -> Block:
    nodes = dict(block.attributes)
    parent = declared.type.removeprefix("azurerm_")
    others = [claim for claim in claims if (claim.state, claim.address) != (declared.state, declared.address)]
    siblings = {
        (sibling, claim.removed)
        for claim in others
        if (sibling := _type_of(claim.address)) in BESIDE or is_within(claim.target, target)
    }
    for sibling, removed in siblings:
        # An attribute with an `origin` stays, since its built-in declaration tells one child from another.
        for name in [
            name for name, node in nodes.items() if not node.origin and takes(sibling, parent, name)
        ]:
            if removed:
                nodes[name] = _may_be_stale(nodes[name])
            else:
                del nodes[name]
    return with_overrides(replace(block, attributes=nodes), declared, target, claims)


# This is cached, since each child of a large root asks about every other.
@lru_cache(maxsize=16_384)
def _type_of(address: str) -> str:
    return without_keys(address).rpartition(".")[0].rpartition(".")[2].removeprefix("azurerm_")


def _may_be_stale(node: Attribute | Block) -> Attribute | Block:
    if isinstance(node, Block) and node.key is None and not node.ordered:
        node = replace(
            node, attributes={name: _may_be_stale(inner) for name, inner in node.attributes.items()}
        )
    return replace(node, noise=(*node.noise, _STALE))

"""Finds the arguments that a plan's configuration sets. For others, a plan may just copy its refresh."""

from collections.abc import Iterator

from azdrift.model.documents import Json, objects
from azdrift.model.paths import StatePath
from azdrift.terraform.plans.document import Plan


def written_by_address(plan: Plan) -> dict[str, frozenset[StatePath]]:
    """Returns the paths of the arguments that each address sets. A plan leaves dynamic blocks out."""
    # The instances of a block share one set.
    blocks = {id(entry.block): entry.block for entry in plan.entries if entry.block}
    written = {key: frozenset(_names(block.get("expressions"), ())) for key, block in blocks.items()}
    return {entry.address: written[id(entry.block)] for entry in plan.entries if entry.block}


def _names(expressions: Json, above: StatePath) -> Iterator[StatePath]:
    for name, value in expressions.items() if isinstance(expressions, dict) else ():
        if isinstance(value, list):
            for block in objects(value):
                yield from _names(block, (*above, name))
        elif value != {"constant_value": None}:
            yield (*above, name)

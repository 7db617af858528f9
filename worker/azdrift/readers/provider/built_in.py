"""Adds what azdrift's own declaration of a type knows, when the settings have the provider read that type."""

from dataclasses import replace

from azdrift.compare.schema import Attribute, Block
from azdrift.model.ids import ResourceId
from azdrift.model.observation import Observation
from azdrift.readers.reader import Sides
from azdrift.readers.sources import Reading
from azdrift.readers.types import ResourceType


def with_built_in(sides: Sides, built_in: ResourceType, reading: Reading, target: ResourceId) -> Sides:
    """Adds children, noise rules, a failed provisioning and the values that Terraform does not read."""
    declared = built_in.prepare(sides.declared.attributes)
    own = built_in.observe(reading, target, declared)
    block = _merged(sides.schema, built_in.schema)
    live = built_in.prepare(sides.observation.values or {})
    extra = {name: value for name, value in (own.values or {}).items() if name not in block.attributes}
    nodes = {name: node for name, node in built_in.schema.attributes.items() if name in extra}
    return replace(
        sides,
        declared=replace(sides.declared, attributes=declared),
        observation=Observation(live | extra, own.failure, {**own.facts, **sides.observation.facts}),
        schema=replace(block, attributes={**block.attributes, **nodes}),
    )


def _merged(block: Block, built_in: Block) -> Block:
    nodes = dict(block.attributes)
    for name, node in block.attributes.items():
        known = built_in.attributes.get(name)
        if isinstance(node, Block) and isinstance(known, Block):
            nodes[name] = replace(known, attributes=_merged(node, known).attributes)
        elif isinstance(node, Attribute) and isinstance(known, Attribute):
            nodes[name] = replace(
                known, secret=known.secret or node.secret, noise=(*known.noise, *node.noise)
            )
    return replace(block, attributes=nodes)

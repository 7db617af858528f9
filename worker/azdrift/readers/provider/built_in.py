"""For a built-in type that the provider reads: what its declaration knows, and no schema says."""

from dataclasses import replace

from azdrift.compare.schema import Attribute, Block


def with_built_in(block: Block, built_in: Block) -> Block:
    """Both are in Terraform's shape. The declaration has children, defaults and its service's noise rules."""
    nodes = dict(block.attributes)
    for name, node in block.attributes.items():
        known = built_in.attributes.get(name)
        if isinstance(node, Block) and isinstance(known, Block):
            nodes[name] = replace(known, attributes=with_built_in(node, known).attributes)
        elif isinstance(node, Attribute) and isinstance(known, Attribute):
            nodes[name] = replace(
                known, secret=known.secret or node.secret, noise=(*known.noise, *node.noise)
            )
    return replace(block, attributes=nodes)

"""Guesses which attributes an azapi resource overrides on a resource that the provider reads.

The provider does not say which ARM property is behind an attribute, so only the likeness of their names can
tell. A match is therefore set aside, where `--explain` shows it, and not dropped.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from azdrift.compare.schema import Attribute, Block, Difference, NoiseRule
from azdrift.model.claims import Claim
from azdrift.model.declared import Declared
from azdrift.model.paths import Key, names_in
from azdrift.readers.azapi.declaration import claim_step
from azdrift.readers.azapi.overrides import overriding

SET_BY_AZAPI = NoiseRule(
    "set-by-azapi", "An azapi resource sets a property of this name, and is checked for it."
)

_FILLER = re.compile(r"(?:en|dis)abled?|allowed|ids?|in|is|of|for|profile|config(?:uration)?|properties")
_SHORT = re.compile(r"^(auth|min|max).*")
_RENAMED = {
    "agentpoolprofiles": "defaultnodepool",
    "count": "nodecount",
    "enablerbac": "rolebasedaccesscontrolenabled",
    "disablelocalauth": "accesskeysauthenticationenabled",
}


def with_overrides(block: Block, declared: Declared, target: str, claims: Sequence[Claim]) -> Block:
    written = [
        claim.target.removeprefix(target).removesuffix("/default") + claim.property.replace("properties.", "")
        for claim in overriding(declared, claims)
        if not claim.property.startswith("azapi_")
        and (claim.target == target or re.fullmatch(rf"{re.escape(target)}/\w+/default", claim.target))
    ]
    if not written:
        return block
    rule = replace(SET_BY_AZAPI, applies=lambda found, _: any(_is_namesake(found, path) for path in written))
    return replace(block, attributes={name: _with(node, rule) for name, node in block.attributes.items()})


def _with(node: Attribute | Block, rule: NoiseRule) -> Attribute | Block:
    if isinstance(node, Block):
        node = replace(node, attributes={name: _with(inner, rule) for name, inner in node.attributes.items()})
    return replace(node, noise=(*node.noise, rule))


def _is_namesake(found: Difference, written: str) -> bool:
    last = found.path[-1]
    if found.path[0] == "tags" or written.startswith("tags."):
        return isinstance(last, Key) and written == f"{found.path[0]}.{claim_step(last.name)}"
    *blocks, name = names_in(found.path)
    leaf = written.rpartition(".")[2]
    # A list is set whole, so all within its block counts.
    whole = [*blocks, name] if "_" in name or (not blocks and written == leaf) else blocks
    if _stem(_RENAMED.get(written, leaf)) in (_stem(step.replace("_", "")) for step in whole):
        return True
    words, block_words = _words(name), _words(blocks[-1]) if blocks else []
    # One word such as `mode` says too little without the name of its block.
    anchored = len(words) > 1 or not blocks or any(word in written for word in block_words)
    wanted = words or block_words
    if len(wanted) == 1:
        # Within a longer name it is likely another thing, as `version` is in `minimalTlsVersion`.
        return anchored and re.search(rf"(?:^|[./]|able){re.escape(wanted[0])}", written) is not None
    return anchored and bool(wanted) and all(word in written for word in wanted)


def _words(name: str) -> list[str]:
    return [_SHORT.sub(r"\1", _stem(word)) for word in name.split("_") if not _FILLER.fullmatch(word)]


def _stem(word: str) -> str:
    return re.sub(r"(?:ies|y|s)$", "", word)

"""Noise rules that hold for many types. A rule for one service lives beside its readers."""

from collections.abc import Mapping

from azdrift.compare.schema import Attribute, Difference, NoiseRule
from azdrift.compare.values import canonical
from azdrift.model.documents import Json, is_empty
from azdrift.model.paths import Key

HIDDEN_TAG_PREFIXES = ("hidden-link:", "hidden-related:")


def _is_hidden_tag(difference: Difference, _facts: Mapping[str, Json]) -> bool:
    step = difference.path[-1]
    return (
        difference.declared is None
        and isinstance(step, Key)
        and step.name.lower().startswith(HIDDEN_TAG_PREFIXES)
    )


def singular_or_plural(singular: str, plural: str) -> NoiseRule:
    """For each of two attributes whose union is the real value."""

    def union(node: Attribute, block: Mapping[str, Json]) -> set[str]:
        many = block.get(plural)
        values = [block.get(singular), *(many if isinstance(many, list) else ())]
        return {str(canonical(Attribute(spellings=node.spellings), value)) for value in values if value}

    def applies(difference: Difference, _facts: Mapping[str, Json]) -> bool:
        node = difference.node
        return isinstance(node, Attribute) and (
            union(node, difference.declared_block) == union(node, difference.live_block)
        )

    return NoiseRule("singular-or-plural", "ARM holds one value in either of two fields.", applies)


WITHHELD = NoiseRule(
    "withheld", "Azure does not return this value.", lambda difference, _: is_empty(difference.live)
)
HIDDEN_TAGS = NoiseRule("hidden-tags", "Azure adds hidden-link and hidden-related tags.", _is_hidden_tag)

"""Sets aside differences that come from the way in which the provider records values, and not from Azure."""

import re
from collections.abc import Mapping

from azdrift.compare.diff import EMPTY
from azdrift.compare.noise import WITHHELD
from azdrift.compare.schema import Block, Difference, NoiseRule, Shape
from azdrift.compare.values import meaningful
from azdrift.model.documents import Json, is_empty
from azdrift.model.paths import Key, names_in
from azdrift.readers.bodies import text


def _is_version_gap(difference: Difference, facts: Mapping[str, Json]) -> bool:
    node = difference.node
    if not facts.get("version_gap"):
        return False
    if isinstance(node, Block):
        return not any(any(meaningful(node, side or {})) for side in (difference.declared, difference.live))
    # The provider records an absent value as a zero, so a null means that the old version never read it.
    if node.shape is not Shape.VALUE or difference.declared is not None or isinstance(difference.live, list):
        return False
    # The old version may have skipped a whole block too, unless the block holds something that a user chose.
    return bool(difference.declared_block) or not (
        difference.path[0] == "identity" or any(map(_was_chosen, difference.live_block.values()))
    )


def _was_chosen(value: Json) -> bool:
    return bool(value) if isinstance(value, list | dict) else "/" in text(value)


def _is_masked(difference: Difference, facts: Mapping[str, Json]) -> bool:
    if difference.declared is None and isinstance(difference.path[-1], Key):
        # Only the values of a map are withheld, so a new key was added.
        return False
    if not is_empty(difference.live):
        return bool(re.search(r"\*{4}|^<hidden>$", text(difference.live)))
    # An action that gives out secrets withholds none, so one that it lacks was removed.
    place = "".join(f"{step}." for step in names_in(difference.path))
    return not any(place.startswith(f"{path}.") for path in facts.get("disclosed") or ())


VERSION_GAP = NoiseRule(
    "version-gap",
    "Another version of the provider wrote the state, and recorded no value here.",
    _is_version_gap,
)
SPELLED_NONE = NoiseRule(
    EMPTY.name,
    'An absent value and "None" are one value.',
    lambda difference, _: {text(difference.declared), text(difference.live)} == {"", "none"},
)
MASKED = NoiseRule(WITHHELD.name, WITHHELD.reason, _is_masked)

"""Tells whether the code agrees with a value that the state took. An unknown value decides nothing."""

from collections.abc import Callable

from azdrift.compare.schema import Block
from azdrift.lifecycle.change import TrackedChange
from azdrift.lifecycle.code_values import has_unknown, written_at
from azdrift.lifecycle.evidence import Code
from azdrift.lifecycle.places import NOTHING, Place, along, place_at
from azdrift.model.declared import Configured, Declared
from azdrift.model.evaluated import OTHER_KEYS
from azdrift.model.paths import Path, PathSet, name_of, names_in


def says(
    schema: Block, declared: Declared, change: TrackedChange, path: Path, is_old: Callable[[str], bool]
) -> Code:
    """Tells whether the code asks for the value that the state has now, or still for the old one.

    The old value is stored only as a fingerprint, so `is_old` is asked whether a text is that value.
    """
    configured = declared.configured
    if configured is None or configured.unknown or not path:
        return Code.UNKNOWN
    recorded = place_at(schema, declared.attributes, path)
    written = written_at(schema, configured.evaluated, path, (recorded.value, change.shown.get("declared")))
    text = written.text_like(recorded.value)
    if written.place.value is None:
        if not _leaves_out(schema, configured, path):
            return Code.UNKNOWN
        if recorded.text == text:
            # Code that never had the argument has not agreed to anything.
            return Code.AGREES if change.in_code else Code.UNKNOWN
        return Code.HAS_OLD_VALUE if is_old(text) else Code.UNKNOWN
    if has_unknown(written.place.value):
        # Whatever its values are, the code still has what the state has lost.
        return Code.HAS_OLD_VALUE if recorded.text == NOTHING and not written.assumed else Code.UNKNOWN
    if text == recorded.text:
        # A default that differed from the state all along is one that the pipeline overrides.
        return Code.AGREES if change.in_code or not written.assumed else Code.UNKNOWN
    is_lost = recorded.text == NOTHING and not written.assumed
    return Code.HAS_OLD_VALUE if is_old(text) or is_lost else Code.UNKNOWN


def says_of_dropped(declares: bool | None) -> Code:
    """Judges a resource that the state dropped, by whether the code still declares it, if that is known."""
    return {True: Code.HAS_OLD_VALUE, False: Code.AGREES, None: Code.UNKNOWN}[declares]


def decides(schema: Block, declared: Declared, path: Path) -> bool:
    """Tells whether the code sets this place. An assumed variable counts only if the state has its value."""
    if declared.configured is None or not path:
        return False
    recorded = place_at(schema, declared.attributes, path)
    written = written_at(schema, declared.configured.evaluated, path, [recorded.value])
    if written.place.value is None:
        return recorded.text == NOTHING and _leaves_out(schema, declared.configured, path)
    return not written.assumed or written.text_like(recorded.value) == recorded.text


def plan_sets(planned: Declared, path: Path) -> bool:
    """Tells whether a planned value can come from the code. Elsewhere a plan may copy its refresh."""
    if planned.written is None:
        return True
    # Only the `.tf` files show a dynamic block.
    dynamic = (planned.configured.arguments if planned.configured else frozenset()) - {
        written[0] for written in planned.written
    }
    return PathSet((*planned.written, *zip(dynamic))).touches(names_in(path))


def ignores(configured: Configured | None, path: Path) -> bool:
    """Tells whether the resource's `ignore_changes` covers a path."""
    ignored = PathSet(map(names_in, configured.ignore_changes if configured else ()))
    return ignored.covers(name_of(step) for step in path if not isinstance(step, int))


def _leaves_out(schema: Block, configured: Configured, path: Path) -> bool:
    """Tells whether the code certainly lacks a place, and does not merely hide it in an unknown value."""
    if path[0] not in configured.evaluated.values:
        return path[0] not in configured.arguments
    places = list(along(schema, configured.evaluated.values, path))
    for step, above, place in zip(path, places, places[1:], strict=False):
        if isinstance(above.value, dict) and not above.repeated and name_of(step) in above.value:
            raw = above.value[name_of(step)]
            if raw is None or (isinstance(raw, list) and None in raw):
                return False
        if place.value is None:
            if isinstance(above.value, dict) and OTHER_KEYS in above.value:
                return False
            return not above.repeated or _all_named(above)
    return False


def _all_named(repeated: Place) -> bool:
    listed = repeated.value if isinstance(repeated.value, list) else [repeated.value]
    return all(isinstance(item, dict) and (item.get("name") or not has_unknown(item)) for item in listed)

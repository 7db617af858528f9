"""Finds what the code has at the place of a change, and the line that sets it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from azdrift.compare.schema import Attribute, Block
from azdrift.lifecycle.places import Place, along, place_at
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, embedded_json, parts_of, parts_with_paths, stable_text
from azdrift.model.evaluated import Evaluated, Setting, place_key, value_fingerprint
from azdrift.model.findings import source_text
from azdrift.model.paths import Path, StatePath, name_of


@dataclass(frozen=True)
class Written:
    """Holds what the code has at one place."""

    place: Place
    # This is the value's own setting or, where the code has no value, that of the nearest map or block.
    setting: Setting
    # The value, a part of it, or its absence rests on an assumed variable.
    assumed: bool

    def text_like(self, recorded: Json) -> str:
        return replace(self.place, value=typed_like(self.place.value, recorded)).text


def written_at(schema: Block, evaluated: Evaluated, path: Path, guesses: Iterable[Json] = ()) -> Written:
    """Looks a path up in the evaluated code.

    A manifest may hold only the fingerprint of a text. The value is then the guess that has that fingerprint.
    """
    places = list(along(schema, evaluated.values, path))
    at: StatePath = ()
    setting, is_reached = Setting(), True
    for step, above, place in zip(path, places, places[1:], strict=False):
        if isinstance(above.value, list):
            index = next((i for i, it in enumerate(above.value) if it is place.value), None)
            steps: StatePath = () if index is None or place.value is None else (index,)
        else:
            name = name_of(step)
            keys = above.value if isinstance(above.value, dict) and name not in above.value else ()
            steps = (next((key for key in keys if key.lower() == name.lower()), name),)
        if not (is_reached := bool(steps) and place_key((*at, *steps)) in evaluated.settings):
            break
        at = (*at, *steps)
        is_single = isinstance(place.node, Block) and not place.repeated and not above.repeated
        if is_single and place_key((*at, 0)) in evaluated.settings:
            at = (*at, 0)
        setting = evaluated.settings[place_key(at)]
    place = places[-1]
    if is_reached and place.value is None and isinstance(place.node, Attribute):
        fitting = (it for it in guesses if value_fingerprint(at, it) == setting.fingerprint)
        place = replace(place, value=next(fitting, None))
    within = (evaluated.settings.get(place_key(it), Setting()) for it, _ in parts_with_paths(place.value, at))
    return Written(place, setting, setting.assumed or any(inner.assumed for inner in within))


def source_of(schema: Block, declared: Declared, live: JsonObject | None, path: Path) -> JsonObject | None:
    """Returns the file and line that set the value at a path, or None if that is unknown."""
    if declared.configured is None:
        return None
    sides = [place_at(schema, side, path) for side in (declared.attributes, live)]
    written = written_at(schema, declared.configured.evaluated, path, [side.value for side in sides])
    is_comparable = written.place.value is not None and not isinstance(written.place.value, dict)
    # An assumed value that neither side has was probably overridden from somewhere that we cannot see.
    if written.setting.assumed and is_comparable and written.text_like(sides[0].value) != sides[0].text:
        return None
    return written.setting.source


def has_live_value(schema: Block, declared: Declared, live: JsonObject | None, path: Path) -> bool:
    """Tells whether the code is known to ask for the value that Azure has at a path."""
    if declared.configured is None:
        return False
    found = place_at(schema, live, path)
    written = written_at(schema, declared.configured.evaluated, path, [found.value])
    is_known = written.place.value is not None and not has_unknown(written.place.value)
    return is_known and not written.assumed and written.text_like(found.value) == found.text


def source_outside(schema: Block, declared: Declared, path: Path) -> str | None:
    """Returns the `FILE:LINE` that sets a value, if that is known to be outside the resource's block."""
    if not (
        declared.configured and written_at(schema, declared.configured.evaluated, path).setting.is_outside
    ):
        return None
    return source_text({"source": source_of(schema, declared, None, path)}) or None


def typed_like(written: Json, recorded: Json) -> Json:
    """Converts between strings, numbers and booleans as Terraform did to get the recorded value."""
    if isinstance(written, dict):
        like = recorded if isinstance(recorded, dict) else {}
        return {name: typed_like(item, like.get(name)) for name, item in written.items()}
    if isinstance(written, list):
        first = recorded[0] if isinstance(recorded, list) and recorded else None
        return [typed_like(item, first) for item in written]
    is_text = isinstance(recorded, str) and isinstance(embedded_json(recorded), str)
    if is_text and not isinstance(written, str | None):
        return stable_text(written)
    return recorded if isinstance(recorded, int | float) and written == stable_text(recorded) else written


def has_unknown(value: Json) -> bool:
    return any(part is None for part in parts_of(value))

"""Lays out a change as Terraform does, from the declared value to the live one."""

import json
from collections.abc import Iterator

from azdrift.advice import hcl
from azdrift.compare.secrets import HIDDEN
from azdrift.model.documents import Json, JsonObject, stable_text

# Two values with more characters than this together are shown one above the other.
_SIDE_BY_SIDE = 70


def value_text(value: Json) -> str:
    return HIDDEN if value == HIDDEN else json.dumps(value, ensure_ascii=False)


def change_lines(change: JsonObject) -> list[str]:
    path, declared, live = change["path"], change["declared"], change["live"]
    if declared is None and live is not None:
        return list(_whole("+", path, live))
    if live is None and declared is not None:
        return list(_whole("-", path, declared))
    before, after = value_text(declared), value_text(live)
    if isinstance(declared, list) and isinstance(live, list) and (items := _items(declared, live)):
        return [f"~ {path} = [", *(f"    {line}" for line in items), "  ]"]
    if len(before) + len(after) <= _SIDE_BY_SIDE:
        return [f"~ {path} = {before} -> {after}"]
    return [f"~ {path}", f"    - {before}", f"    + {after}"]


def _whole(sign: str, name: str, value: Json) -> Iterator[str]:
    """Yields the lines of a value that was added or removed, with each key of an object on its own line."""
    if not (isinstance(value, dict) and value):
        yield f"{sign} {name} = {value_text(value)}"
        return
    yield f"{sign} {name} = {{"
    # One long key must not pad every line.
    width = min(60, max(len(hcl.key(key)) for key in value))
    for key, inner in value.items():
        yield from (f"    {line}" for line in _whole(sign, hcl.key(key).ljust(width), inner))
    yield "  }"


def _items(declared: list[Json], live: list[Json]) -> list[str]:
    """Lists the items removed and added. Returns nothing if those that stayed changed their order."""
    before, after = ([stable_text(item) for item in side] for side in (declared, live))
    shared = set(before) & set(after)
    if [text for text in before if text in shared] != [text for text in after if text in shared]:
        return []
    lines = [
        f"{sign} {value_text(item)},"
        for sign, side, texts in (("-", declared, before), ("+", live, after))
        for item, text in zip(side, texts, strict=True)
        if text not in shared
    ]
    kept = sum(text in shared for text in before)
    return [*lines, f"# ({kept} unchanged)"] if lines and kept else lines

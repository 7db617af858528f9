"""Tells what a state's earlier version declared when no process has that version in memory.

An outline has the shape of a resource's attributes, with a short keyed fingerprint in place of each name and
value, so the ledger can hold it. It shows where a later version differs. It gives an old value back only by
confirming a guess, such as what the code says; any other old value is `UNKNOWN`.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from azdrift.ledger.index import IndexedClaim
from azdrift.model.claims import Claim
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, JsonObject, embedded_json, is_empty, stable_text
from azdrift.model.fingerprints import Fingerprints

UNKNOWN = "(unknown)"
_USUAL_WORDS = ("Allow", "Deny", "Enabled", "Disabled", "Inbound", "Outbound", "TLS1_2", "1.2", "private")
_USUAL_NUMBERS = range(4097)


def outline_of(declared: Declared, claim: Claim, fingerprints: Fingerprints) -> str:
    """Returns a resource's outline, with the type and ID that are needed to look for it in Azure."""
    is_whole = not claim.property and declared.id.lower() == claim.target
    outline = {
        "key": fingerprints.key_id,
        "type": declared.type,
        "id": declared.id if is_whole else None,
        "arm_type": declared.attributes.get("type") if declared.type.startswith("azapi_") else None,
        "attributes": _Outliner(fingerprints, claim.target).outline(declared.attributes),
    }
    return json.dumps(outline, separators=(",", ":"), sort_keys=True)


def as_outlined(
    declared: Declared, claim: Claim, outline: str, fingerprints: Fingerprints, *, with_nameless: bool
) -> Declared | None:
    """Return the resource as it was when the outline was made, or None if another key made that.

    A member of a block that is gone, and that the code does not name, is left out unless `with_nameless`.
    """
    stored = json.loads(outline)
    if stored["key"] != fingerprints.key_id:
        return None
    code = declared.configured.evaluated.values if declared.configured else {}
    outliner = _Outliner(fingerprints, claim.target, with_nameless)
    return replace(declared, attributes=outliner.block(stored["attributes"], declared.attributes, code))


def as_dropped(item: IndexedClaim) -> Declared | None:
    """Return enough of a resource that its state has dropped to tell whether it still exists."""
    stored, claim = json.loads(item.earlier_outline or "{}"), item.claim
    if not stored.get("id"):
        return None
    attributes = {"id": stored["id"], "type": stored["arm_type"]}
    return Declared(claim.state, claim.address, stored["type"], stored["id"], item.finding_id, attributes)


@dataclass(frozen=True)
class _Outliner:
    fingerprints: Fingerprints
    # Equal values of two resources get different fingerprints.
    salt: str
    with_nameless: bool = False

    def outline(self, value: Json) -> Json:
        value = embedded_json(value)
        if not _has_parts(value):
            return self._short(_spelled(value))
        parts = _parts(value).items()
        return {
            _name(self.fingerprints, name): self.outline(part) for name, part in parts if not is_empty(part)
        }

    def block(self, old: JsonObject, now: JsonObject, code: JsonObject) -> JsonObject:
        """Returns a block as it was. Unlike a map, a block keeps the attributes that are empty."""
        emptied = {
            name: type(it)() if isinstance(it, str | list | dict) else None for name, it in now.items()
        }
        return emptied | self._earlier_parts(old, now, code)

    def _earlier_parts(self, old: JsonObject, now: Json, code: Json) -> JsonObject:
        present, written, earlier = _parts(now), _parts(code), {}
        for name in present | written:
            part, hint = present.get(name), written.get(name)
            outline = old.get(_name(self.fingerprints, name))
            if outline is None:
                if name in present and is_empty(part):
                    earlier[name] = part
            elif outline == self.outline(part):
                earlier[name] = part
            elif isinstance(outline, str):
                earlier[name] = self._earlier_value(outline, part, hint)
            elif isinstance(now or code, list):
                earlier[name] = self.block(outline, _parts(part), _parts(hint))
            else:
                earlier[name] = self._earlier_whole(outline, part, hint)
        return earlier

    def _earlier_whole(self, old: JsonObject, now: Json, code: Json) -> Json:
        """Return a map or a list of blocks, as text if it is a JSON document in a string."""
        is_text = isinstance(code if now is None else now, str)
        now, code = embedded_json(now), embedded_json(code)
        is_list = isinstance(now or code, list) or now == []
        earlier = (self._earlier_members if is_list else self._earlier_parts)(old, now, code)
        return json.dumps(earlier) if is_text else earlier

    def _earlier_members(self, old: JsonObject, now: Json, code: Json) -> list[Json]:
        members = list(self._earlier_parts(old, now, code).values())
        return [*members, {"name": UNKNOWN}] if self.with_nameless and len(members) < len(old) else members

    def _earlier_value(self, outline: str, now: Json, code: Json) -> Json:
        unknown = [UNKNOWN] if isinstance(now, list) else UNKNOWN if isinstance(now, str | None) else None
        return next((it for it in _guesses(now, code) if self._short(_spelled(it)) == outline), unknown)

    def _short(self, text: str) -> str:
        return _shortened(self.fingerprints, f"{self.salt} {text}")


def _shortened(fingerprints: Fingerprints, text: str) -> str:
    return fingerprints.of(text.encode(errors="backslashreplace"))[-8:]


# The same names recur in every resource of a type.
_name = lru_cache(maxsize=4096)(_shortened)


def _guesses(now: Json, code: Json) -> Iterator[Json]:
    if code is not None:
        yield stable_text(code) if isinstance(now, str) and not isinstance(code, str) else code
    if isinstance(now, str):
        yield from _USUAL_WORDS
    else:
        yield from (True, False)
        yield from _USUAL_NUMBERS if isinstance(now, int | float) else ()


def _has_parts(value: Json) -> bool:
    is_blocks = isinstance(value, list) and bool(value) and all(isinstance(it, dict) for it in value)
    return is_blocks or isinstance(value, dict)


def _parts(value: Json) -> JsonObject:
    """Return a map's entries, or a list's blocks by their names. A block without one goes by its position."""
    if isinstance(value, dict):
        return value
    parts: JsonObject = {}
    for position, member in enumerate(value if _has_parts(value) else ()):
        name = str(member.get("name") or member.get("object_id") or "")
        parts[name if name and name not in parts else f"{name}#{position}"] = member
    return parts


def _spelled(value: Json) -> str:
    """Writes a value so that its type, a set's order and a document's spacing make no difference."""
    if isinstance(value, int):
        return str(value).lower()
    value = embedded_json(value)
    if isinstance(value, list):
        return stable_text(sorted(map(_spelled, value)))
    return value if isinstance(value, str) else stable_text(value)

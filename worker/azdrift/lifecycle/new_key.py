"""Carries changes over to a new digest key, which makes their fingerprints worthless.

Values that are shown in full get new fingerprints. Nothing can tell whether a secret changed.
"""

import json
from dataclasses import replace

from azdrift.compare.secrets import HIDDEN
from azdrift.lifecycle.change import SeenChange, TrackedChange
from azdrift.lifecycle.comparison import Compared, Comparison
from azdrift.lifecycle.evidence import Fate
from azdrift.lifecycle.places import place_at
from azdrift.model.fingerprints import Fingerprints
from azdrift.model.paths import parse_path


def _looks(change: SeenChange) -> object:
    return change.kind, change.path, {name: it for name, it in change.shown.items() if name != "source"}


def is_shown_in_full(change: SeenChange) -> bool:
    """Tells whether the stored change hides and cuts nothing, so that it can be fingerprinted again."""
    text = json.dumps(_looks(change), ensure_ascii=False)
    # A long value is cut, with an ellipsis.
    return HIDDEN not in text and "…" not in text


def under_this_key(change: TrackedChange, compared: Comparison, fingerprints: Fingerprints) -> TrackedChange:
    """Returns the change with fingerprints of the present key, as far as those can be worked out."""
    if fingerprints.made_with_this_key(change.fingerprint) or compared.fate(change) is Fate.UNREAD:
        return change
    twin = next((it for it in compared.changes.values() if _looks(it) == _looks(change)), None)
    if twin and (change.is_difference or is_shown_in_full(change)):
        return change.seen_as(twin).with_origin(rest="")
    if not isinstance(compared, Compared):
        return change
    path, place = parse_path(change.path), parse_path(change.place)
    if change.path and path == place and is_shown_in_full(change):
        there = place_at(compared.schema, None, path)
        old, new = (
            compared.fingerprint(replace(there, value=change.shown[it]).text) for it in ("declared", "live")
        )
    elif change.is_difference:
        return change
    else:
        # The state took a value that cannot be told any more, so it is taken to be the one that it holds now.
        old, new = "", compared.at(place)[0]
    return replace(
        change.with_origin(rest=""),
        fingerprint=compared.fingerprint(change.fingerprint),
        declared=old,
        live=new,
        taken=None if change.taken is None else new,
    )

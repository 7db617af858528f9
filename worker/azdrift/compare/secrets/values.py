"""Hides what is known or looks to be a secret within one JSON value, and cuts long texts short."""

import re

from azdrift.compare.noise import HIDDEN_TAG_PREFIXES
from azdrift.compare.secrets.known import Known
from azdrift.compare.secrets.places import secret_places
from azdrift.compare.secrets.text import HIDDEN, scrub
from azdrift.model.documents import Json, embedded_json, is_empty, is_past_limits, stable_text

MAX_TEXT = 2000

_CUT = re.compile(r"… \(\d+ characters\)")


def safe_value(value: Json, *known: Known) -> Json:
    if isinstance(value, str):
        document = embedded_json(value)
        if isinstance(document, str) and is_past_limits(value):
            # The document is too large to open, so the names of its secrets cannot be read.
            return HIDDEN
        if not isinstance(document, str) and (clean := safe_value(document, *known)) != document:
            value = stable_text(clean)
        return safe_text(value, *known)
    if not isinstance(value, list | dict):
        return value
    secret = secret_places(value)
    if isinstance(value, list):
        return [
            hide(item) if index in secret else safe_value(item, *known) for index, item in enumerate(value)
        ]
    return {
        safe_text(key, *known): hide(item)
        if key in secret or is_hidden_tag(key)
        else safe_value(item, *known)
        for key, item in value.items()
    }


def safe_text(text: str, *known: Known) -> str:
    # Redact before truncating: a cut could spoil the shape by which a secret is known.
    clean = scrub(text, *known)
    return clean if len(clean) <= MAX_TEXT else f"{clean[:MAX_TEXT]}… ({len(clean)} characters)"


def is_whole(text: str) -> bool:
    """Tells whether redaction left a text as it was, so that it can go into code or a command."""
    return HIDDEN not in text and not _CUT.search(text)


def hide(value: Json) -> Json:
    """Replaces a secret. That a value is empty is no secret."""
    return None if is_empty(value) else HIDDEN


def is_hidden_tag(name: str) -> bool:
    """Tells whether a tag is one of Azure's `hidden-` links, whose values can be secret."""
    return name.lower().startswith(HIDDEN_TAG_PREFIXES)

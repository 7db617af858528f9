"""Hides what is known or looks to be a secret in a JSON value or in tags, and cuts long texts short."""

import re
from functools import lru_cache
from itertools import islice

from azdrift.compare.noise import HIDDEN_TAG_PREFIXES
from azdrift.compare.secrets.known import Known, searchable
from azdrift.compare.secrets.names import is_secret_name, may_be_secret
from azdrift.compare.secrets.places import labelled_places, secret_places
from azdrift.compare.secrets.text import HIDDEN, scrub
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, embedded_json, is_empty, is_past_limits, parts_of, stable_text

MAX_TEXT = 2000

_CUT = re.compile(r"… \(\d+ characters\)")

MAX_TAGS = 50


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


def redacted_tags(declared: Declared) -> dict[str, str]:
    """Returns the tags that a finding carries, so that routes and silences can match them.

    They are cut to Azure's own limits. A tag that holds a secret is hidden whole.
    """
    tags = declared.attributes.get("tags")
    if not isinstance(tags, dict) or not tags:
        return {}
    marked = {mark[1:2] for mark in declared.marks if mark[:1] in ((), ("tags",))}
    if () in marked:
        # Their names can be sensitive too.
        return {}
    labelled, shown = labelled_places(tags), {}
    for name, value in islice(tags.items(), MAX_TAGS):
        if value is not None:
            text = value if isinstance(value, str) else stable_text(value)
            # The cache outlives the state, so it takes no tag that is longer than Azure allows.
            classify = _classify_tag if len(name) + len(text) <= 512 + 256 else _classify_tag.__wrapped__
            safe_name, is_plain = classify(name, text, searchable(declared.known_secrets))
            hidden = not is_plain or name in labelled or (name,) in marked
            shown[safe_name[:512]] = HIDDEN if hidden else text[:256]
    return shown


# An estate has few distinct tags, and a scan meets each many times.
@lru_cache(maxsize=1024)
def _classify_tag(name: str, text: str, known: Known) -> tuple[str, bool]:
    named = is_hidden_tag(name) or (is_secret_name(name) and may_be_secret(text))
    document = embedded_json(text)
    nested = is_past_limits(text) if isinstance(document, str) else _names_a_secret(document)
    return safe_text(name, known), not (named or nested) and scrub(text, known) == text


def _names_a_secret(value: Json) -> bool:
    return any(secret_places(part) for part in parts_of(value) if isinstance(part, list | dict))

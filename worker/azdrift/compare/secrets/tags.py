"""Redacts a resource's declared tags, which findings carry so that routes and silences can match them."""

from functools import lru_cache
from itertools import islice

from azdrift.compare.secrets.known import Known, searchable
from azdrift.compare.secrets.names import is_secret_name, may_be_secret
from azdrift.compare.secrets.places import labelled_places, secret_places
from azdrift.compare.secrets.text import HIDDEN, scrub
from azdrift.compare.secrets.values import is_hidden_tag, safe_text
from azdrift.model.declared import Declared
from azdrift.model.documents import Json, embedded_json, is_past_limits, parts_of, stable_text

MAX_TAGS = 50


def redacted_tags(declared: Declared) -> dict[str, str]:
    """Returns the tags, cut to Azure's own limits. A tag that holds a secret is hidden whole."""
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

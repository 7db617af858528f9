"""Recognises secrets by name and by shape. In doubt it hides.

A long value must cost linear time. So each pattern starts at a literal or at the start of a run, and
what it repeats is possessive, bounded, or ends where the next match could begin.
"""

from azdrift.compare.secrets.names import is_secret_name, may_be_secret
from azdrift.compare.secrets.places import labelled_places, secret_places
from azdrift.compare.secrets.text import HIDDEN, SHORTEST, holds_copy, scrub, secrets_in

__all__ = [
    "HIDDEN",
    "SHORTEST",
    "holds_copy",
    "is_secret_name",
    "labelled_places",
    "may_be_secret",
    "scrub",
    "secret_places",
    "secrets_in",
]

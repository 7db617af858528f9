"""Redacts secrets. Nothing that a state, a plan or Azure says leaves the process without passing here.

A value is hidden if the state marks it (`marks`), if its type declares it secret, if it is a copy of a secret
of the same state (`of_states`), or if its name or shape gives it away (`names`, `places`, `shapes`). In doubt
it is hidden. The only thing that lifts a mark is a `model.declared.Proof` from the Terraform code.

`Redactor` applies all of this to one resource, for findings, advice and `explain` alike. `scrub` serves a
text that belongs to no resource, such as a log line. Other packages import only the names listed here.

A long value must cost linear time. So each pattern starts at a literal or at the start of a run, and
what it repeats is possessive, bounded, or ends where the next match could begin.
"""

from azdrift.compare.secrets.app_settings import steps_within
from azdrift.compare.secrets.known import KnownSecrets, copies
from azdrift.compare.secrets.marks import has_sensitive_child_names
from azdrift.compare.secrets.names import is_plain_key, is_secret_name, may_be_secret
from azdrift.compare.secrets.of_states import known_secrets
from azdrift.compare.secrets.places import (
    is_secret_attribute,
    labelled_places,
    names_a_secret_header,
    secret_places,
)
from azdrift.compare.secrets.redactor import Redactor
from azdrift.compare.secrets.text import HIDDEN, scrub
from azdrift.compare.secrets.values import hide, is_whole, redacted_tags

__all__ = [
    "HIDDEN",
    "KnownSecrets",
    "Redactor",
    "copies",
    "has_sensitive_child_names",
    "hide",
    "is_plain_key",
    "is_secret_attribute",
    "is_secret_name",
    "is_whole",
    "known_secrets",
    "labelled_places",
    "may_be_secret",
    "names_a_secret_header",
    "redacted_tags",
    "scrub",
    "secret_places",
    "steps_within",
]

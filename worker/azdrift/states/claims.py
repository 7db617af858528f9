"""Builds a state's rows in the index: what each address owns, and a fingerprint of its declaration."""

import json
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import fields, replace
from typing import Any

from azdrift.compare.secrets import has_sensitive_child_names
from azdrift.ledger.index import IndexedClaim
from azdrift.model.claims import SENSITIVE_NAMES
from azdrift.model.declared import Declared, State
from azdrift.model.documents import TooLarge
from azdrift.model.fingerprints import Fingerprints
from azdrift.model.paths import StatePath
from azdrift.readers.registry import TYPES, claims_of
from azdrift.states.outlines import outline_of
from azdrift.states.warnings import owned_as

# A change to any of these can change a resource's verdict. What its whole state shares is left out, or
# each new secret or resource would make every root due.
_DECLARING = [
    field.name for field in fields(Declared) if field.name not in ("known_secrets", "state_ids", "configured")
]
_LONGEST_SHARED = 8192
# An azapi resource can claim each property of its body, and each claim is a row with its address and IDs.
_CLAIM_CHARACTERS_PER_BYTE = 64
_FREE_CLAIM_CHARACTERS = 16 * 2**20


def indexed_claims(
    state: State, fingerprints: Fingerprints, outlines: Mapping[str, str]
) -> Iterator[IndexedClaim]:
    """Yields a state's claims. Raises TooLarge if they are out of all proportion to the state's size.

    `outlines` has the outlines that the index holds, by fingerprint, so that only changes are outlined again.
    """
    shared: dict[int, object] = {}
    # Many instances can share one long list of marks.
    distinct: dict[int, tuple[StatePath, ...]] = {}
    room = _FREE_CLAIM_CHARACTERS + _CLAIM_CHARACTERS_PER_BYTE * state.size

    def once(value: object, spell: Callable[[Any], object]) -> object:
        """Serialise once what a block's instances share. A long value is replaced by its fingerprint."""
        if value and id(value) not in shared:
            text = _text(plain := spell(value))
            shared[id(value)] = plain if len(text) <= _LONGEST_SHARED else fingerprints.of(text)
        return shared.get(id(value), value)

    for declared in (*state.resources.values(), *state.deposed):
        if not (claims := claims_of(declared)):
            continue
        own = [
            once(declared.written, _spelled) if name == "written" else getattr(declared, name)
            for name in _DECLARING
        ]
        if code := declared.configured:
            own += once(code.ignore_changes, list), once(code.arguments, sorted), code.unknown
            own.append(code.evaluated.values)
        fingerprint = fingerprints.of(_text(own))
        outline = outlines.get(fingerprint)
        if not outline and declared.finding_id and not (state.is_plan or declared.opaque):
            outline = outline_of(declared, claims[0], fingerprints)
        for claim in claims:
            room -= len(claim.address) + len(claim.root) + len(claim.target) + len(claim.property)
            if room < 0:
                raise TooLarge(f"its claims come to more than {_CLAIM_CHARACTERS_PER_BYTE} times its size")
            owner = owned_as(state, declared, claim)
            yield IndexedClaim(
                claim, declared.finding_id, fingerprint, owner, outline if claim is claims[0] else None
            )
        known = TYPES.get(declared.type)
        if id(declared.marks) not in distinct:
            distinct[id(declared.marks)] = _without_positions(declared.marks)
        marked = replace(declared, marks=distinct[id(declared.marks)])
        if declared.marks and has_sensitive_child_names(marked, known.schema if known else None):
            yield IndexedClaim(replace(claims[0], property=SENSITIVE_NAMES), "", fingerprint)


def _without_positions(marks: tuple[StatePath, ...]) -> tuple[StatePath, ...]:
    return tuple({tuple(0 if isinstance(step, int) else step for step in mark) for mark in marks})


def _text(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, default=_spelled).encode()


def _spelled(value: object) -> object:
    return sorted(map(repr, value)) if isinstance(value, Set) else repr(value)

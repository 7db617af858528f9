"""Words the warnings about readable states: that one was replaced, or that two share a resource."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from azdrift.model.claims import Claim
from azdrift.model.declared import Declared, State
from azdrift.readers.registry import TYPES, claims_in

if TYPE_CHECKING:
    from azdrift.ledger.index import IndexedState

# Each state lists at most this many conflicts, since a copied state shares every one of its resources.
MAX_CONFLICTS = 20
_ANY_TYPE = "azapi_resource"


def setback(before: "IndexedState", state: State) -> tuple[str | None, str | None]:
    """Return the warning about a version that breaks the state's history, and the lineage before the break.

    The state's next ordinary write clears both.
    """
    if state.serial is None or before.serial is None:
        return None, None
    if state.lineage != before.lineage:
        # `init` writes an empty state, which a migrated one then replaces.
        if state.lineage == before.former_lineage or not (before.resources or before.setback):
            return None, None
        warning = f"its lineage changed from {before.lineage!s:.64} to {state.lineage!s:.64}"
        return (
            f"{state.name}: {warning}, so another state has replaced it",
            before.former_lineage or before.lineage,
        )
    if state.serial < before.serial:
        warning = f"its serial went down from {before.serial} to {state.serial}"
        return f"{state.name}: {warning}, so an older version has replaced it", before.former_lineage
    return (before.setback, before.former_lineage) if state.serial == before.serial else (None, None)


def owned_as(state: State, declared: Declared, claim: Claim) -> str | None:
    """Return the resource's type if it owns the claimed object whole. A resource in a plan never does."""
    if state.is_plan or claim.property or not declared.finding_id:
        return None
    return declared.type if declared.type == _ANY_TYPE or declared.id.lower() == claim.target else None


def whole_claims(states: Iterable[State]) -> Iterator[tuple[Claim, str]]:
    for state in states:
        for declared, claim in claims_in(state):
            if kind := owned_as(state, declared, claim):
                yield claim, kind


def conflicts(claims: Iterable[tuple[Claim, str]], names: Mapping[str, str]) -> dict[str, list[str]]:
    """Return the warnings for each state in `names`. Two states that share a resource get the same one."""
    by_target: dict[str, list[tuple[Claim, str]]] = {}
    for claim, kind in claims:
        if claim.state in names:
            by_target.setdefault(claim.target, []).append((claim, kind))
    found: dict[str, list[str]] = {}
    for target, owners in sorted(by_target.items()):
        rivals = [
            claim for claim, kind in owners if any(_are_rivals(claim, kind, *other) for other in owners)
        ]
        owners_named = sorted(f"{claim.address} in {names[claim.state]}" for claim in rivals)
        for key in {claim.state for claim in rivals}:
            found.setdefault(key, []).append(
                f"{target} is claimed by several states: {' and '.join(owners_named[:5])}"
            )
    for key, warnings in found.items():
        if (more := len(warnings) - MAX_CONFLICTS) > 0:
            warnings[MAX_CONFLICTS:] = [
                f"{names[key]}: {more} more of its resources are claimed by another state"
            ]
    return found


def _are_rivals(claim: Claim, kind: str, other: Claim, other_kind: str) -> bool:
    """Tell whether two states own one object. Types that set only a part of it also have its ID."""
    whole = all(name in TYPES or name == _ANY_TYPE for name in (kind, other_kind))
    return claim.state != other.state and (kind == other_kind or whole or _ANY_TYPE in (kind, other_kind))

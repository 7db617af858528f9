"""Completes a finding's stored advice with what is known only when it is shown."""

from collections.abc import Iterable

from azdrift.model.declared import without_keys
from azdrift.model.documents import JsonObject
from azdrift.model.wording import first_few

REPLACES = "An apply would REPLACE the resource, and lose what it holds"
_UNKNOWN = "This state's variables are unknown"
UNKNOWN_VARIABLES = _UNKNOWN + ": {why}. So this is only a plan: add your usual variables, and then apply."
BY_HAND = "Or by hand:"
MAX_NAMED = 10


def dependencies_of(stored: JsonObject | None) -> list[str] | None:
    """Returns the blocks that the revert's `-target` includes, or None if it has no target."""
    return (stored or {}).get("dependencies")


def advice_json(
    stored: JsonObject | None, impact: JsonObject | None, neighbours: Iterable[JsonObject] = ()
) -> JsonObject | None:
    """Returns advice as docs/reference/findings.md describes it.

    `neighbours` are the other findings of its state that an apply would revert. Each has an `id`, an
    `address` and a `severity`.
    """
    if not stored:
        return None
    revert = stored["revert"]
    included, warnings = set(dependencies_of(stored) or ()), list(revert["warnings"])
    others = [other for other in neighbours if without_keys(other["address"]) in included] if included else []
    added = []
    if impact:
        # The provider's answer outranks what was presumed without it.
        warnings = [line for line in warnings if not line.startswith(REPLACES)]
        if impact["action"] == "replace":
            names = ", ".join(impact["attributes"])
            added.append(f"{REPLACES}: {names} cannot change in place." if names else f"{REPLACES}.")
    if others:
        named = first_few([f"{other['address']} ({other['severity']})" for other in others], MAX_NAMED)
        added.append(f"The target includes what it depends on, so an apply also reverts {named}.")
    warnings = sorted([*added, *warnings], key=lambda line: not line.startswith(_UNKNOWN))
    return {"revert": revert | {"warnings": warnings, "also_reverts": others}, "adopt": stored["adopt"]}


def prose_steps(revert: JsonObject) -> list[str]:
    """Returns the steps of reverting, without those that only repeat one of its commands."""
    repeats = {f"{item['purpose']}: {item['command']}" for item in revert.get("commands") or ()}
    return [step for step in revert.get("steps") or () if step not in repeats]


def caption(command: JsonObject) -> str:
    """Returns the line that goes before one of the commands that revert a finding."""
    return (
        f"{command['purpose']} ({command['severity']}):" if command["severity"] else f"{command['purpose']}:"
    )

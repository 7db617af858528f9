"""Asks the provider what the next apply would do about a drift. Planning changes nothing in Azure."""

from collections.abc import Callable, Iterable

from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Impact
from azdrift.model.paths import StatePath
from azdrift.readers.provider.process.schemas import ProviderBlock

Planner = Callable[[JsonObject, JsonObject], Iterable[StatePath]]


def impact_of(schema: ProviderBlock, declared: Declared, drifted: JsonObject, plan: Planner) -> Impact | None:
    """Returns what an apply would do about the drifted values, or None if it would not touch them.

    `plan` takes the declared and the live values, and returns the paths that force a replacement.
    """
    live = {name: value for name, value in drifted.items() if _is_enforced(schema, declared, name)}
    if not live:
        return None
    # A state from another version lacks defaults, for which the plan would blame attributes that never moved.
    paths = [path for path in plan(declared.attributes, declared.attributes | live) if path[0] in live]
    names = {_named(schema, path) for path in paths}
    return Impact(replaces=bool(paths) or declared.tainted, attributes=tuple(sorted(names)))


def _is_enforced(schema: ProviderBlock, declared: Declared, name: str) -> bool:
    """Tells whether an apply would put this attribute back, which it does not for one left to Azure."""
    attribute, configured = schema.attributes.get(name), declared.configured
    if attribute is None:
        return name in schema.blocks
    left_to_azure = (
        attribute.computed and configured and not configured.unknown and name not in configured.arguments
    )
    return not (attribute.computed_only or left_to_azure)


def _named(schema: ProviderBlock, path: StatePath) -> str:
    """Writes a path with its attribute names alone.

    A position means nothing to a reader, and a map's key is a user's own text, which may be secret.
    """
    names = []
    for step in path:
        if isinstance(step, str):
            names.append(step)
            if step not in schema.blocks:
                break
            schema = schema.blocks[step]
    return ".".join(names)

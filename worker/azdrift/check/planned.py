"""Checks a resource that a plan creates. It is clean while Azure lacks it, and otherwise needs an import."""

from collections.abc import Sequence

from azdrift.compare.rules import Rules
from azdrift.compare.severity import rate
from azdrift.model.claims import Claim
from azdrift.model.declared import Declared
from azdrift.model.documents import JsonObject
from azdrift.model.findings import Change, Drift, Kind, SetAside, Verdict
from azdrift.readers.azapi.declaration import api_version_of
from azdrift.readers.choice import Readers
from azdrift.readers.reader import Reader
from azdrift.readers.registry import target_of
from azdrift.readers.sources import Reading

WHY = 'The plan creates it, but it exists already: the apply can fail with "already exists".'
_STALE = "If this plan has been applied since, make a new one instead."
_OWNED = "Another state owns it. Take it out of that one before you import it here."


def check_create(
    reading: Reading,
    readers: Readers,
    reader: Reader,
    declared: Declared,
    claims: Sequence[Claim],
    rules: Rules,
) -> Verdict:
    """Asks Azure whether the resource exists already. Raises ReadFailed or NotCompared, as a reader does."""
    target = target_of(declared)
    on_it = [claim for claim in claims if target and claim.target == target.key and not claim.removed]
    owned = {
        claim.property
        for claim in on_it
        if claim.state == declared.state and claim.address == declared.address
    }
    others = [claim for claim in on_it if claim.state != declared.state and claim.property in owned]
    if any(claim.address == declared.address for claim in others):
        # The plan has been applied, and its state is watched too.
        return Verdict()
    # Existence is all that matters, and ARM tells that with fewer calls and rights than the provider.
    asked = reader if readers.plain.declines(declared) else readers.plain
    if asked.read(reading, declared, claims).observation.values is None:
        return Verdict()
    if ignore := next((rule for rule in rules.ignores if rule.covers(declared, ())), None):
        return Verdict(
            set_aside=(SetAside(Change("", None, Kind.UNMANAGED.value), ignore.name, ignore.reason),)
        )
    rated = rate(rules.severities, declared, Kind.UNMANAGED)
    return Verdict(
        drift=Drift(
            kind=Kind.UNMANAGED,
            severity=rated.severity,
            why=WHY,
            notes=(_OWNED if others else _STALE,),
            evidence=declared.id.lower().encode(errors="backslashreplace"),
            advice=_advice(declared),
        )
    )


def _advice(declared: Declared) -> JsonObject:
    from azdrift.advice.imports import import_advice

    version = api_version_of(declared.attributes) if declared.type.startswith("azapi_") else ""
    import_id = f"{declared.id}?api-version={version}" if version else declared.id
    advice = import_advice(declared.type, import_id, address=declared.address)
    # The resource block exists already. Deletion is not advised, since Azure may have made the resource.
    steps = [
        "Add the import block to the root module (Terraform 1.5 or later).",
        "Plan again, and apply that plan.",
    ]
    return {
        "revert": {
            "command": None,
            "commands": [],
            "warnings": [],
            "steps": ["Give the planned resource another name."],
        },
        "adopt": advice["adopt"] | {"steps": steps, "commands": []},
    }
